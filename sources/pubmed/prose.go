package pubmed

import (
	"cmp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Describe implements [sources.Describer].
func (s source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var article summary
	if !sources.ReadDocument(s, key, document, &article) || article.Title == "" {
		return sources.Prose{}, false
	}
	var authors []string
	for _, author := range article.Authors {
		authors = append(authors, author.Name)
	}
	var body sources.Body
	body.Field("Journal", cmp.Or(article.Journal, article.Source))
	for _, id := range article.IDs {
		if id.IDType == "doi" {
			body.Link("doi:"+id.Value, "https://doi.org/"+sources.EscapePath(id.Value))
		}
	}
	date, _ := time.Parse("2006/01/02 15:04", cmp.Or(article.PubMedDate, article.PMCDate))
	return sources.Prose{Title: sources.PlainText(article.Title), Author: strings.Join(authors, ", "), Date: date, HTML: body.String()}, true
}
