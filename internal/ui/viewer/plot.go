package viewer

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/link"
)

const (
	oneDay = 24 * time.Hour
	// A plot has room for at least minColumns, so that a young store's are not slabs.
	minColumns, maxColumns = 21, 60
)

// A plot stacks the links that were not simply alive, which would dwarf them.
// Its measures are in percent, so that it fits any width and its text keeps its size.
type plot struct {
	Columns []column
	Levels  []level
	// Slot is the room of a column, and Inset the gap at each side of its Bar.
	Slot, Inset, Bar float64
}

type column struct {
	Day time.Time
	catalogue.Tally
	X     float64
	Parts []share // From counts down from the top
}

type level struct {
	Count int
	Y     float64
}

func newPlot(c *catalogue.Catalogue) (p plot) {
	if len(c.Days) == 0 {
		return p
	}
	start, end := c.Days[0].Start, c.Days[len(c.Days)-1].Start
	if ran := c.LastRun.Ended.UTC().Truncate(oneDay); ran.After(end) {
		end = ran
	}
	step := int(end.Sub(start)/oneDay)/maxColumns + 1
	tallest := 0
	for day, i := end, len(c.Days)-1; !day.Before(start); day = day.AddDate(0, 0, -step) {
		for c.Days[i].Start.After(day) {
			i--
		}
		t := c.Days[i].Tally
		p.Columns, tallest = append(p.Columns, column{Day: day, Tally: t}), max(tallest, t.Dead+t.Unknown+t.Moved)
	}
	slices.Reverse(p.Columns)

	top := 2 * roundUp((tallest+1)/2)
	p.Levels = []level{{top, 0}, {top / 2, 50}, {0, 100}}
	p.Slot = percent(1, max(len(p.Columns), minColumns))
	p.Inset, p.Bar = 0.14*p.Slot, 0.72*p.Slot
	for i := range p.Columns {
		col, y := &p.Columns[i], 100.0
		col.X = 100 - float64(len(p.Columns)-i)*p.Slot
		for _, verdict := range []link.Verdict{link.Dead, link.Unknown, link.Moved} {
			if n := col.Of(verdict); n > 0 {
				y -= percent(n, top)
				col.Parts = append(col.Parts, share{verdict, n, y, percent(n, top)})
			}
		}
	}
	return p
}

// Last returns the newest column.
func (p plot) Last() column { return p.Columns[len(p.Columns)-1] }

// roundUp returns the least round number that is n or more.
func roundUp(n int) int {
	for scale := 1; ; scale *= 10 {
		for _, tenths := range []int{10, 15, 20, 25, 30, 40, 50, 60, 80} {
			if round := tenths * scale / 10; round >= n {
				return round
			}
		}
	}
}
