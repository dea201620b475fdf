package article

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/link"
)

// metadata is what a page says of itself to programs.
type metadata struct {
	// tags has the values of each <meta> by its lowercase name, property or itemprop.
	tags map[string][]string
	// links has the first address for each relation.
	links map[string]string
	// linked has the JSON-LD objects, those that describe an article first.
	linked []map[string]any
}

// readMetadata also moves it to the head, where Readability will find it.
func readMetadata(root, head *html.Node) metadata {
	m := metadata{tags: map[string][]string{}, links: map[string]string{}}
	var tags, scripts []*html.Node
	for n := range elements(root) {
		switch n.DataAtom {
		case atom.Meta:
			tags = append(tags, n)
			for _, key := range [...]string{"name", "property", "itemprop", "http-equiv"} {
				for name := range strings.FieldsSeq(strings.ToLower(attr(n, key))) {
					m.tags[name] = append(m.tags[name], attr(n, "content"))
				}
			}
		case atom.Link, atom.A:
			for relation := range strings.FieldsSeq(strings.ToLower(attr(n, "rel"))) {
				// A licence beside a picture is the picture's.
				if n.DataAtom == atom.Link || relation == "license" && !within(n, is(atom.Figure)) {
					m.links[relation] = cmp.Or(m.links[relation], attr(n, "href"))
				}
			}
		case atom.Script:
			if attr(n, "type") == "application/ld+json" {
				scripts = append(scripts, n)
			}
		}
	}
	for _, script := range scripts {
		// Strings with bare line ends in them are common, and are no JSON.
		text := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(rawText(script))
		var value any
		json.NewDecoder(strings.NewReader(text[max(strings.IndexAny(text, "{["), 0):])).Decode(&value)
		m.addLinked(value)
	}
	for _, n := range append(tags, scripts...) {
		detach(n)
		head.AppendChild(n)
	}
	slices.SortStableFunc(m.linked, func(a, b map[string]any) int { return articleRank(a) - articleRank(b) })
	return m
}

func (m *metadata) addLinked(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.addLinked(item)
		}
	case map[string]any:
		m.linked = append(m.linked, value)
		m.addLinked(value["@graph"])
		m.addLinked(value["mainEntity"])
	}
}

// articleRank is 0 for an object that describes an article, and 1 for any other.
func articleRank(object map[string]any) int {
	for _, kind := range texts(object["@type"]) {
		if strings.HasSuffix(kind, "Article") || strings.HasSuffix(kind, "Posting") {
			return 0
		}
	}
	return 1
}

// texts returns the strings in a JSON-LD value, which may be one or a list.
// An object stands for the first of the keys that it has.
func texts(value any, keys ...string) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, texts(item, keys...)...)
		}
	case map[string]any:
		for _, key := range keys {
			if text, _ := value[key].(string); text != "" {
				return []string{text}
			}
		}
	}
	return found
}

// tag returns the first value under any of the names.
func (m metadata) tag(names ...string) string {
	for _, name := range names {
		if value := cmp.Or(m.tags[name]...); value != "" {
			return value
		}
	}
	return ""
}

// property returns the first value of a JSON-LD property. The keys are those of [texts].
func (m metadata) property(name string, keys ...string) string {
	for _, object := range m.linked {
		if value := cmp.Or(texts(object[name], keys...)...); value != "" {
			return value
		}
	}
	return ""
}

// linkedAuthors returns those of the article that JSON-LD describes.
func (m metadata) linkedAuthors() string {
	if len(m.linked) == 0 || articleRank(m.linked[0]) != 0 {
		return ""
	}
	var names []string
	for _, byline := range texts(m.linked[0]["author"], "name") {
		if name := authorOf(byline); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// isPost reports whether the page calls itself an article, as news and blogs do, and manuals and front pages do not.
func (m metadata) isPost() bool {
	return strings.EqualFold(m.tag("og:type"), "article") || m.tag("article:published_time", "datepublished") != "" ||
		len(m.linked) > 0 && articleRank(m.linked[0]) == 0
}

func (m metadata) canonical(base link.URL) link.URL {
	if m.links["canonical"] == "" {
		return ""
	}
	ref, _ := base.Resolve(m.links["canonical"])
	return ref.URL
}

// license returns the address of the page's licence, or failing that its name.
func (m metadata) license(base link.URL) string {
	if address := m.links["license"]; address != "" && address[0] != '#' {
		return absolute(address, base)
	}
	return cmp.Or(m.property("license", "url", "@id", "name"), m.tag("dcterms.license", "dc.rights.license", "license"))
}

// authorOf reduces a byline to its names.
func authorOf(byline string) string {
	// What follows on another line is a date or a job title.
	for text := range strings.Lines(byline) {
		words := strings.Fields(text)
		for i, word := range words[:min(len(words), 2)] {
			word = strings.ToLower(strings.TrimSuffix(word, ":"))
			if word == "by" || i == 0 && set(" author authors autor auteur por par von door di автор ").has(word) {
				words = words[i+1:]
				break
			}
		}
		name := strings.Join(words, " ")
		if at := datePattern().FindStringIndex(name); at != nil {
			name = name[:at[0]]
		}
		for _, ending := range []string{" | ", " · ", " • ", " Last updated", " Last Updated", " Published", " Updated", " Posted"} {
			name, _, _ = strings.Cut(" "+name, ending)
		}
		name = strings.TrimSuffix(strings.Trim(name, " ,-–—|·•"), " on")
		if name != "" && !strings.Contains(name, "://") && !set(" Monday Tuesday Wednesday Thursday Friday Saturday Sunday ").has(name) {
			return name
		}
	}
	return ""
}

// bylineIn returns the text of the page's byline with its lines apart, where Readability has run them together.
func bylineIn(scope *html.Node, flat string) string {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	want := squeeze(flat)
	if want == "" {
		return ""
	}
	for n := range elements(scope) {
		names := strings.ToLower(attr(n, "class") + attr(n, "id") + attr(n, "rel") + attr(n, "itemprop"))
		if strings.Contains(names, "byline") || strings.Contains(names, "author") {
			if squeeze(rawText(n)) == want {
				return plainText(n)
			}
		}
	}
	return flat
}
