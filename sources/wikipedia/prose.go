package wikipedia

import (
	"fmt"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A record is the archived document. The article's text and dates are in the page that is kept beside it.
type record struct {
	page
	Permalink string `json:"permalink,omitempty"`
}

func document(origin string, p page) []byte {
	r := record{page: p}
	if p.Revision > 0 {
		r.Permalink = fmt.Sprint(origin, "/w/index.php?oldid=", p.Revision)
	}
	return sources.Document(r, "categoryinfo")
}

// Describe implements [sources.Describer].
func (s source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var r record
	if !sources.ReadDocument(s, key, document, &r) || r.Title == "" {
		return sources.Prose{}, false
	}
	var body sources.Body
	body.Link(r.Title+", on "+key.Host(), string(key))
	body.Link(fmt.Sprint("Revision ", r.Revision), r.Permalink)
	return sources.Prose{Title: r.Title, Author: "Contributors to " + key.Host(), HTML: body.String()}, true
}
