package youtube

import (
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Describe implements [sources.Describer]. oEmbed tells no date.
func (s *source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var record struct {
		Title     string
		Author    string `json:"author_name"`
		Channel   string `json:"author_url"`
		Thumbnail string `json:"thumbnail_url"`
	}
	if !sources.ReadDocument(s, key, document, &record) || record.Title == "" {
		return sources.Prose{}, false
	}
	var body sources.Body
	body.Link(record.Title+", on YouTube", string(key))
	body.Link("Channel: "+record.Author, record.Channel)
	body.Link("Thumbnail", record.Thumbnail)
	return sources.Prose{Title: record.Title, Author: record.Author, HTML: body.String()}, true
}
