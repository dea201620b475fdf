package declared

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// mark stands in for each part while a template goes through the URL parser.
const mark = "~part~"

var (
	placeholder = regexp.MustCompile(`\{(\w+)(\.\.\.)?\}`)
	// plainOrigin wants the whole host before the first part, and no credentials.
	plainOrigin = regexp.MustCompile(`^(?i:https?)://[^/?#@{}\\]+([/?]|$)`)
)

type part struct {
	name  string
	spans bool // it may hold slashes
}

// A template is a URL with parts in its path and query.
type template struct {
	url   link.URL // with a mark for each part
	parts []part
}

func parseTemplate(text string) (*template, error) {
	t := &template{}
	for _, found := range placeholder.FindAllStringSubmatch(text, -1) {
		t.parts = append(t.parts, part{found[1], found[2] != ""})
	}
	marked := placeholder.ReplaceAllLiteralString(text, mark)
	switch {
	case text == "":
		return nil, errors.New("it is missing")
	case !plainOrigin.MatchString(text):
		return nil, errors.New("it must start with http:// or https:// and a host, with no {part} or password in that")
	case strings.ContainsAny(marked, "{}#"):
		return nil, errors.New("it has a #, or a brace that is no {name} or {name...}")
	}
	ref, err := link.Parse(marked)
	if err != nil {
		return nil, err
	}
	if t.url = ref.URL; strings.Count(t.url.RequestURI(), mark) != len(t.parts) || strings.Count(string(t.url), mark) != len(t.parts) {
		return nil, fmt.Errorf("it cannot hold %q, or a .. after a part", mark)
	}
	return t, nil
}

// prefix returns the start that all of the template's URLs share.
func (t *template) prefix() string {
	prefix, _, _ := strings.Cut(string(t.url), mark)
	prefix, _, _ = strings.Cut(prefix, "*") // which would be a wildcard
	return prefix
}

// fill escapes each value for the place where it goes.
func (t *template) fill(values map[string]value) string {
	literals := strings.Split(string(t.url), mark)
	filled := literals[0]
	for i, p := range t.parts {
		switch v := values[p.name]; {
		case strings.Contains(filled, "?"):
			filled += url.QueryEscape(v.text)
		case v.spans:
			filled += sources.EscapePath(v.text)
		default:
			filled += url.PathEscape(v.text)
		}
		filled += literals[i+1]
	}
	return filled
}

// A value is the text that a part matched, unescaped.
type value struct {
	part
	text string
}

// A pattern is a template that links are matched against.
type pattern struct {
	*template
	path   *regexp.Regexp
	params []param
}

// A param is a query parameter that is a part, or else must have a given value.
type param struct {
	name, value string
	isPart      bool
}

func parsePattern(text string) (*pattern, error) {
	t, err := parseTemplate(text)
	if err != nil {
		return nil, err
	}
	for i, p := range t.parts {
		if slices.ContainsFunc(t.parts[:i], func(q part) bool { return q.name == p.name }) {
			return nil, fmt.Errorf("{%s} is there twice", p.name)
		}
	}
	expression := "^"
	literals := strings.Split(strings.TrimSuffix(t.url.Path(), "/"), mark)
	for i, literal := range literals {
		if i > 0 && t.parts[i-1].spans {
			expression += "(.+?)"
		} else if i > 0 {
			expression += "([^/]+)"
		}
		expression += regexp.QuoteMeta(literal)
	}
	p := &pattern{template: t}
	if p.path, err = regexp.Compile(expression + "/?$"); err != nil {
		return nil, err
	}
	_, query, _ := strings.Cut(string(t.url), "?")
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, want, _ := strings.Cut(pair, "=")
		if strings.Contains(name, mark) || want != mark && strings.Contains(want, mark) {
			return nil, errors.New("in the query, a part must be a parameter's whole value")
		}
		p.params = append(p.params, param{link.Unescape(name), link.Unescape(strings.ReplaceAll(want, "+", " ")), want == mark})
	}
	return p, nil
}

// match returns u's key and the values of its parts, or "". The scheme, "www.",
// and parameters that the pattern does not name make no difference.
func (p *pattern) match(u link.URL) (link.URL, map[string]value) {
	if link.PaceKey(u.Authority()) != link.PaceKey(p.url.Authority()) {
		return "", nil
	}
	found := p.path.FindStringSubmatch(u.Path())
	if found == nil {
		return "", nil
	}
	var texts []string
	for _, escaped := range found[1:] {
		texts = append(texts, link.Unescape(escaped))
	}
	query, kept := u.Query(), url.Values{}
	for _, param := range p.params {
		got := query.Get(param.name)
		if param.isPart {
			texts = append(texts, got)
		} else if got != param.value {
			return "", nil
		}
		kept.Set(param.name, got)
	}
	values := map[string]value{}
	for i, part := range p.parts {
		// No escape keeps dots alone from naming a folder.
		if strings.Trim(texts[i], ".") == "" {
			return "", nil
		}
		values[part.name] = value{part, texts[i]}
	}
	key := p.url.Origin() + u.Path()
	if len(kept) > 0 {
		key += "?" + kept.Encode()
	}
	return link.URL(key), values
}
