package dataset

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// shown is how many items a summary lists: one page of the site.
const shown = 30

// A Summary is what a run collected, and what it did not.
type Summary struct {
	Collection
	Stories, Comments, Others int
	// Recalled counts the items that were read from the store.
	Recalled int
	Articles Articles

	first    []hackernews.Item
	selected int
}

// Articles counts the stories' pages. One that is kept may have died since.
type Articles struct{ Total, Kept, Dead, Unknown int }

func (a *Articles) add(verdict link.Verdict, kept bool) {
	if a.Total++; kept {
		a.Kept++
	}
	switch verdict {
	case link.Dead:
		a.Dead++
	case link.Unknown:
		a.Unknown++
	}
}

func (a *Articles) addResult(result link.Result) {
	a.add(result.Verdict, result.Archive != nil && result.Archive.Change != link.Uncaptured)
}

// add counts a selected item and the rest of its thread.
func (s *Summary) add(thread []hackernews.Hit, recalled bool) {
	if s.selected++; len(s.first) < shown {
		s.first = append(s.first, thread[0].Item)
	}
	if recalled {
		s.Recalled += len(thread)
	}
	for _, it := range thread {
		switch {
		case slices.Contains(storyTypes, it.Type):
			s.Stories++
		case it.Type == hackernews.Comment:
			s.Comments++
		default:
			s.Others++
		}
	}
}

// Incomplete returns an error that counts the gaps, if there are any.
func (s Summary) Incomplete() error {
	if s.Gaps == 0 {
		return nil
	}
	return fmt.Errorf("the collection is incomplete, with %s; the same command goes on from here", counted(s.Gaps, "gap", "gaps"))
}

// String gives the counts in a line.
func (s Summary) String() string {
	line := counted(s.Stories, "story", "stories") + ", " + counted(s.Comments, "comment", "comments")
	if s.Others > 0 {
		line += ", " + counted(s.Others, "other item", "other items")
	}
	if s.Recalled > 0 {
		line += " (" + humanize.Comma(int64(s.Recalled)) + " from the store)"
	}
	if a := s.Articles; a.Total > 0 {
		line += fmt.Sprintf("; %s: %d kept, %d dead, %d unknown", counted(a.Total, "article", "articles"), a.Kept, a.Dead, a.Unknown)
	}
	return line
}

// WriteText lists the first items, and then the counts.
func (s Summary) WriteText(w io.Writer) error {
	end := s.String() + "\n"
	if more := s.selected - len(s.first); more > 0 {
		end = "and " + humanize.Comma(int64(more)) + " more; --format jsonl prints every item\n" + end
	}
	if len(s.first) > 0 {
		if err := report.Table(w, report.Text, s.first, []string{"ID", "POSTED", "POINTS", "COMMENTS", "TITLE"}, cells); err != nil {
			return err
		}
		end = "\n" + end
	}
	_, err := io.WriteString(w, end)
	return err
}

// WriteLines writes a line for each item, in columns of a fixed width, for a list that has no end.
func WriteLines(w io.Writer, items []hackernews.Hit) error {
	for _, it := range items {
		posted := time.Unix(it.Time, 0).UTC().Format(time.DateTime)
		if _, err := fmt.Fprintf(w, "%-8d  %s  %-7s  %s\n", it.ID, posted, report.Clean(string(it.Type)), report.Clean(headline(it.Item))); err != nil {
			return err
		}
	}
	return nil
}

func headline(it hackernews.Item) string {
	switch {
	case it.Deleted:
		return "[deleted]"
	case it.Dead:
		return "[dead]"
	case it.Title == "":
		return fmt.Sprintf("%s: %.60s", it.By, strings.Join(strings.Fields(hackernews.PlainText(it.Text)), " "))
	}
	return html.UnescapeString(it.Title)
}

func cells(it hackernews.Item) []string {
	points, comments := "-", "-"
	if it.Score != 0 {
		points = strconv.Itoa(it.Score)
	}
	if it.Descendants != nil {
		comments = strconv.Itoa(*it.Descendants)
	}
	return []string{it.ID.String(), time.Unix(it.Time, 0).UTC().Format(time.DateOnly), points, comments, headline(it)}
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(int64(n)) + " " + many
}
