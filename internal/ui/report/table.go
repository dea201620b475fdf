package report

import (
	"encoding/json"
	"hash/maphash"
	"io"
	"iter"
	"strings"
	"text/tabwriter"

	"github.com/holdfast/holdfast/link"
)

func newLineEncoder(w io.Writer) *json.Encoder {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return lines
}

// Table writes rows as JSON Lines if that is the format, and otherwise in aligned columns.
func Table[T any](w io.Writer, f Format, rows []T, head []string, cells func(T) []string) error {
	if f == JSONL {
		lines := newLineEncoder(w)
		for _, row := range rows {
			if err := lines.Encode(row); err != nil {
				return err
			}
		}
		return nil
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	io.WriteString(columns, strings.Join(head, "\t")+"\n")
	for _, row := range rows {
		texts := cells(row)
		for i, text := range texts {
			texts[i] = Clean(text)
		}
		io.WriteString(columns, strings.Join(texts, "\t")+"\n")
	}
	return columns.Flush()
}

// Mentions writes each distinct link on a line or, as JSON Lines, every mention with its place.
func Mentions(w io.Writer, f Format, mentions iter.Seq[link.Mention]) (err error) {
	// 128 bits of hash stand for each URL, so that a long list is not held whole.
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	seen, lines := map[[2]uint64]struct{}{}, newLineEncoder(w)
	isNew := func(url string) bool {
		before := len(seen)
		seen[[2]uint64{maphash.String(seeds[0], url), maphash.String(seeds[1], url)}] = struct{}{}
		return len(seen) > before
	}
	for m := range mentions {
		if m.URL = link.Redact(m.URL); f == JSONL {
			err = lines.Encode(struct {
				URL string `json:"url"`
				link.Citation
			}{m.URL, m.Citation})
		} else if isNew(m.URL) {
			_, err = io.WriteString(w, Clean(m.URL)+"\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
