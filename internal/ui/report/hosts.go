package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/web"
)

// A HostLine is a host's state as it is shown.
type HostLine struct {
	Host         string    `json:"host"`
	DelaySeconds float64   `json:"delay_s"`
	InFlight     int       `json:"in_flight"`
	Pace         string    `json:"-"`
	Why          string    `json:"why"`
	Left         string    `json:"left,omitempty"`
	Parked       string    `json:"parked,omitempty"`
	ParkedUntil  time.Time `json:"parked_until,omitzero"`
}

const hostTimeLayout = "2006-01-02 15:04:05 UTC"

// DescribeHost words a host's state.
func DescribeHost(h web.Host) HostLine {
	line := HostLine{Host: h.Name, DelaySeconds: h.Delay.Seconds(), InFlight: h.InFlight,
		Pace: Pace(h.Delay, h.InFlight), Why: h.Why, ParkedUntil: h.ParkedUntil.UTC()}
	var left []string
	for _, budget := range h.Budgets {
		left = append(left, fmt.Sprintf("%d of %v", budget.Left, budget.Budget))
	}
	if q := h.Quota; q != nil {
		left = append(left, fmt.Sprintf("%d of its quota until %s", q.Left, q.Reset.UTC().Format(hostTimeLayout)))
	}
	line.Left = strings.Join(left, ", ")
	if !h.ParkedUntil.IsZero() {
		line.Parked = fmt.Sprintf("parked until %s: %s", line.ParkedUntil.Format(hostTimeLayout), h.Parked)
	} else if h.Parked != "" {
		line.Parked = "parked until the next run's one request is answered: " + h.Parked
	}
	return line
}

// Pace words a delay and a number of requests in flight.
func Pace(delay time.Duration, inFlight int) string {
	if delay == 0 {
		return fmt.Sprintf("%d at once", inFlight)
	}
	return fmt.Sprintf("%v apart, %d at once", delay, inFlight)
}

// Hosts writes the hosts' states: the parked first, then the slowed.
func Hosts(w io.Writer, format Format, hosts []web.Host) error {
	rank := func(h web.Host) int { return slices.Index([]bool{h.Parked != "", h.Slowed, true}, true) }
	var lines []HostLine
	for _, h := range slices.SortedStableFunc(slices.Values(hosts), func(a, b web.Host) int { return rank(a) - rank(b) }) {
		lines = append(lines, DescribeHost(h))
	}
	return Table(w, format, lines, []string{"HOST", "PACE", "SET BY", "LEFT", "STATE"}, func(l HostLine) []string {
		return []string{l.Host, l.Pace, l.Why, cmp.Or(l.Left, "-"), cmp.Or(l.Parked, "open")}
	})
}
