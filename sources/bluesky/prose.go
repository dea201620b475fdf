package bluesky

import (
	"cmp"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

type savedProfile struct{ Handle, DisplayName, Description, CreatedAt string }

func (p savedProfile) name() string { return cmp.Or(p.DisplayName, p.Handle) }

type savedRecord struct {
	Text, CreatedAt string
	Langs           []string
	// Facets hold the whole of each address that the text shortens.
	Facets []struct{ Features []struct{ URI string } }
}

// An embed is pictures, a link's card, a quoted post, or a quoted post with one of the others.
type embed struct {
	Images   []struct{ Alt, Fullsize string }
	External struct{ Title, URI string }
	Author   savedProfile
	Value    savedRecord
	Media    *embed
	Record   *embed
}

func (e *embed) describe(body *sources.Body) {
	if e == nil {
		return
	}
	for _, image := range e.Images {
		body.Link(cmp.Or(image.Alt, "image"), image.Fullsize)
	}
	body.Link(cmp.Or(e.External.Title, e.External.URI), e.External.URI)
	body.Field("Quoting "+e.Author.name(), e.Value.Text)
	e.Media.describe(body)
	e.Record.describe(body)
}

// Describe implements [sources.Describer].
func (s *source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var saved struct {
		savedProfile
		Author savedProfile
		Record savedRecord
		Embed  *embed
	}
	if !sources.ReadDocument(s, key, document, &saved) {
		return sources.Prose{}, false
	}
	var body sources.Body
	if saved.Handle != "" {
		body.Text(saved.Description)
		body.Field("Handle", saved.Handle)
		return sources.Prose{Title: saved.name(), Author: saved.name(), Date: sources.Time(saved.CreatedAt), HTML: body.String()}, true
	}
	post, author := saved.Record, saved.Author.name()
	body.Text(post.Text)
	for _, facet := range post.Facets {
		for _, feature := range facet.Features {
			body.Link(feature.URI, feature.URI)
		}
	}
	saved.Embed.describe(&body)
	prose := sources.Prose{Title: sources.Headline(author, post.Text), Author: author, Date: sources.Time(post.CreatedAt), HTML: body.String()}
	if len(post.Langs) > 0 {
		prose.Language = post.Langs[0]
	}
	return prose, prose.Title != ""
}
