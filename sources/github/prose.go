package github

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

type user struct{ Login string }

// A saved is what is shown of any REST resource. Each kind fills its own fields.
type saved struct {
	Title, Name, Login, Path string
	FullName                 string `json:"full_name"`
	Tag                      string `json:"tag_name"`
	Address                  string `json:"html_url"`
	Body, Description, Bio   string
	Content, Encoding        string
	Created                  string `json:"created_at"`
	Published                string `json:"published_at"`
	User, Owner, Author      user
	License                  struct {
		ID string `json:"spdx_id"`
	}
	Commit struct {
		Message string
		Author  struct{ Name, Date string }
	}
	// Files is a commit's list of changes, or a gist's files by name.
	Files json.RawMessage
}

// Describe implements [sources.Describer].
func (*source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var parts struct {
		Resource json.RawMessage
		Readme   saved
		Comments []saved
	}
	p := parse(key)
	if p.kind == 0 || json.Unmarshal(document, &parts) != nil {
		return sources.Prose{}, false
	}
	var body sources.Body
	var entries []saved
	if json.Unmarshal(parts.Resource, &entries) == nil {
		for _, entry := range entries {
			body.Link(entry.Name, entry.Address)
		}
		return sources.Prose{Title: p.fullName() + "/" + strings.Join(p.names, "/"), Author: p.owner, HTML: body.String()}, true
	}
	var r saved
	if json.Unmarshal(parts.Resource, &r) != nil {
		return sources.Prose{}, false
	}
	subject, message, _ := strings.Cut(r.Commit.Message, "\n")
	body.Text(cmp.Or(r.Description, r.Bio, message))
	body.Markup(markdown(r.Body))
	addFile(&body, r)
	firstFile := addFiles(&body, r.Files)
	addFile(&body, parts.Readme)
	for _, comment := range parts.Comments {
		body.Heading(sources.Byline("Comment", comment.User.Login, sources.Time(comment.Created)))
		body.Markup(markdown(comment.Body))
	}
	prose := sources.Prose{
		Title:  cmp.Or(r.Title, r.FullName, subject, r.Path, r.Name, r.Tag, r.Login, r.Description, firstFile),
		Author: cmp.Or(r.User.Login, r.Commit.Author.Name, r.Author.Login, r.Owner.Login, p.owner),
		Date:   sources.Time(cmp.Or(r.Published, r.Commit.Author.Date, r.Created)),
		HTML:   body.String(),
	}
	if r.License.ID != "NOASSERTION" {
		prose.License = r.License.ID
	}
	return prose, prose.Title != ""
}

// addFile adds a file's content, if that is text.
func addFile(body *sources.Body, file saved) {
	content := file.Content
	if file.Encoding == "base64" {
		decoded, _ := base64.StdEncoding.DecodeString(content)
		content = string(decoded)
	}
	switch extension := strings.ToLower(path.Ext(file.Name)); {
	case !utf8.ValidString(content) || strings.Contains(content, "\x00"):
	case extension == ".md" || extension == ".markdown":
		body.Markup(markdown(content))
	default:
		body.Code(content)
	}
}

// addFiles adds a commit's changes or a gist's files, and returns the name of a gist's first.
func addFiles(body *sources.Body, files json.RawMessage) (first string) {
	var changes []struct{ Filename, Patch string }
	json.Unmarshal(files, &changes)
	for _, change := range changes {
		body.Heading(change.Filename)
		body.Code(change.Patch)
	}
	var byName map[string]saved
	json.Unmarshal(files, &byName)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		first = cmp.Or(first, name)
		body.Heading(name)
		addFile(body, saved{Name: name, Content: byName[name].Content})
	}
	return first
}

const (
	// maxMarkdown is about where the site, too, stops rendering.
	maxMarkdown = 512 << 10
	// maxPerLine bounds a line's links and its depth of quotation, for which the parser takes quadratic time.
	maxPerLine = 200
)

func isTooComplex(text string) bool {
	for line := range strings.Lines(text) {
		markers := len(line) - len(strings.TrimLeft(line, "> \t-*+.0123456789"))
		if strings.Count(line, "](") > maxPerLine || strings.Count(line[:markers], ">") > maxPerLine {
			return true
		}
	}
	return len(text) > maxMarkdown
}

// markdown keeps the HTML that is in text, since READMEs rely on it and prose is sanitised where it is shown.
func markdown(text string) string {
	var body sources.Body
	var out strings.Builder
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if isTooComplex(text) || converter.Convert([]byte(text), &out) != nil {
		body.Code(text)
		return body.String()
	}
	return out.String()
}
