package doi

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Describe implements [sources.Describer].
func (s *source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var saved struct {
		Handle struct {
			Values []struct {
				Type string
				Data struct{ Value json.RawMessage }
			}
		}
		Metadata json.RawMessage
	}
	if !sources.ReadDocument(s, key, document, &saved) {
		return sources.Prose{}, false
	}
	// Each agency's names mean nothing in the other's record, and a member of an
	// unforeseen type is only left out.
	var crossref crossrefWork
	var datacite dataciteWork
	json.Unmarshal(saved.Metadata, &crossref)
	json.Unmarshal(saved.Metadata, &datacite)

	var body sources.Body
	prose := crossref.describe(&body)
	if len(datacite.Titles) > 0 {
		prose = datacite.describe(&body)
	}
	for _, value := range saved.Handle.Values {
		var target string
		if value.Type == "URL" && json.Unmarshal(value.Data.Value, &target) == nil {
			body.Link(target, target)
		}
	}
	prose.Title, prose.HTML = cmp.Or(prose.Title, "doi:"+nameIn(key)), body.String()
	return prose, true
}

type crossrefWork struct {
	Title              []string
	Journal            []string `json:"container-title"`
	Abstract, Language string
	Author             []struct{ Given, Family, Name string }
	License            []struct{ URL string }
	Issued             struct {
		Parts [][]int `json:"date-parts"`
	}
}

// jats turns an abstract's JATS elements into HTML's, most of which have the same names.
var jats = strings.NewReplacer("jats:title", "h2", "jats:italic", "i", "jats:bold", "b", "<jats:", "<", "</jats:", "</")

func (w crossrefWork) describe(body *sources.Body) sources.Prose {
	var authors []string
	for _, author := range w.Author {
		authors = append(authors, cmp.Or(author.Name, strings.TrimSpace(author.Given+" "+author.Family)))
	}
	body.Markup(jats.Replace(w.Abstract))
	body.Field("Published in", sources.PlainText(first(w.Journal)))
	return sources.Prose{Title: sources.PlainText(first(w.Title)), Author: strings.Join(authors, ", "),
		Date: date(first(w.Issued.Parts)...), Language: w.Language, License: first(w.License).URL}
}

type dataciteWork struct {
	Titles          []struct{ Title string }
	Creators        []struct{ GivenName, FamilyName, Name string }
	Descriptions    []struct{ Description string }
	RightsList      []struct{ RightsURI, Rights string }
	Publisher       string
	Language        string
	PublicationYear json.Number // some records quote it
}

func (w dataciteWork) describe(body *sources.Body) sources.Prose {
	var authors []string
	for _, creator := range w.Creators {
		authors = append(authors, cmp.Or(strings.TrimSpace(creator.GivenName+" "+creator.FamilyName), creator.Name))
	}
	for _, d := range w.Descriptions {
		body.Text(sources.PlainText(d.Description))
	}
	body.Field("Publisher", w.Publisher)
	year, _ := w.PublicationYear.Int64()
	rights := first(w.RightsList)
	return sources.Prose{Title: sources.PlainText(first(w.Titles).Title), Author: strings.Join(authors, ", "),
		Date: date(int(year)), Language: w.Language, License: cmp.Or(rights.RightsURI, rights.Rights)}
}

// date takes a year, and then a month and a day if they are known.
func date(parts ...int) time.Time {
	if first(parts) == 0 {
		return time.Time{}
	}
	parts = append(parts, 1, 1)
	return time.Date(parts[0], time.Month(parts[1]), parts[2], 0, 0, 0, 0, time.UTC)
}

func first[T any](list []T) (element T) {
	if len(list) > 0 {
		return list[0]
	}
	return element
}
