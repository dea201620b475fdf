package declared

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Describe implements [sources.Describer]. Nothing is known of the API's shape,
// so it goes by the members' usual names, and lists the others as they come.
func (s *source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var whole json.RawMessage
	if !sources.ReadDocument(s, key, document, &whole) {
		return sources.Prose{}, false
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(whole, &members) != nil {
		members = map[string]json.RawMessage{"answer": whole}
	}
	texts := map[string]string{}
	for name, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		texts[name] = text
	}
	take := func(names ...string) string {
		for _, name := range names {
			if text := texts[name]; text != "" && members[name][0] == '"' {
				delete(texts, name)
				return text
			}
		}
		return ""
	}
	prose := sources.Prose{Title: cmp.Or(take("title", "name", "subject"), string(key)), Author: take("author", "author_name"),
		Date: sources.Time(cmp.Or(texts["published_at"], texts["created_at"], texts["date"]))}
	var body sources.Body
	body.Text(take("body", "text", "content", "description"))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		body.Field(name, texts[name])
	}
	prose.HTML = body.String()
	return prose, true
}
