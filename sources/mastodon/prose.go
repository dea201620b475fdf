package mastodon

import (
	"cmp"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

type savedPost struct {
	Content, Language string
	Created           string `json:"created_at"`
	Warning           string `json:"spoiler_text"`
	Account           struct {
		Acct string
		Name string `json:"display_name"`
	}
	Media  []struct{ Type, URL, Description string } `json:"media_attachments"`
	Poll   struct{ Options []struct{ Title string } }
	Reblog *savedPost
}

// Describe implements [sources.Describer].
func (s *source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var p savedPost
	if !sources.ReadDocument(s, key, document, &p) || p.Account.Acct == "" {
		return sources.Prose{}, false
	}
	if p.Reblog != nil {
		p = *p.Reblog
	}
	var body sources.Body
	body.Field("Content warning", p.Warning)
	body.Markup(p.Content)
	for _, option := range p.Poll.Options {
		body.Field("Poll option", option.Title)
	}
	for _, media := range p.Media {
		body.Link(cmp.Or(media.Description, media.Type), media.URL)
	}
	author := cmp.Or(p.Account.Name, p.Account.Acct)
	return sources.Prose{Title: sources.Headline(author, cmp.Or(p.Warning, sources.PlainText(p.Content))), Author: author,
		Date: sources.Time(p.Created), Language: p.Language, HTML: body.String()}, true
}
