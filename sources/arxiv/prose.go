package arxiv

import (
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Describe implements [sources.Describer].
func (s source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var e entry
	if !sources.ReadDocument(s, key, document, &e) || e.Title == "" {
		return sources.Prose{}, false
	}
	var body sources.Body
	// An abstract's lines are wrapped, and an indent starts a paragraph.
	for paragraph := range strings.SplitSeq(e.Summary, "\n  ") {
		body.Text(strings.Join(strings.Fields(paragraph), " "))
	}
	var subjects []string
	for _, category := range e.Categories {
		subjects = append(subjects, category.Term)
	}
	body.Field("Comments", e.Comment)
	body.Field("Subjects", strings.Join(subjects, ", "))
	body.Field("Journal", e.JournalRef)
	body.Field("DOI", e.DOI)
	return sources.Prose{Title: e.Title, Author: strings.Join(e.Authors, ", "), Date: sources.Time(e.Published), HTML: body.String()}, true
}
