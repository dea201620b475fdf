package site

import (
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// settings are the values of a generator's configuration or of a page's front
// matter, by their dotted keys in lower case. Each item of a list has the list's key.
type settings map[string][]string

func (s settings) first(keys ...string) string {
	for _, key := range keys {
		if values := s[key]; len(values) > 0 && values[0] != "" {
			return values[0]
		}
	}
	return ""
}

// maxSettingsDepth is more than any key that is looked for has.
const maxSettingsDepth = 8

// read adds the values in TOML, YAML or JSON under a key. What cannot be read is for the generator to report.
func (s settings) read(key, text string, isTOML bool) {
	if isTOML {
		var table map[string]any
		if toml.Unmarshal([]byte(text), &table) == nil {
			s.addTOML(key, table, 0)
		}
		return
	}
	// A node's aliases are not expanded, and its tags are not run.
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil {
		s.addYAML(key, &document, 0)
	}
}

var scriptSetting = memo.Regexp(`\b(\w+)\s*:\s*['"]([^'"\n]*)['"]`)

// readScript adds the properties of a configuration in JavaScript that are plain strings, whatever holds them.
func (s settings) readScript(text string) {
	for _, m := range scriptSetting().FindAllStringSubmatch(text, -1) {
		key := subkey("", m[1])
		s[key] = append(s[key], m[2])
	}
}

func subkey(key, name string) string { return strings.TrimPrefix(key+"."+strings.ToLower(name), ".") }

func (s settings) addTOML(key string, value any, depth int) {
	if depth > maxSettingsDepth {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			s.addTOML(subkey(key, name), inner, depth+1)
		}
	case []any:
		for _, item := range value {
			s.addTOML(key, item, depth+1)
		}
	default:
		s[key] = append(s[key], fmt.Sprint(value))
	}
}

func (s settings) addYAML(key string, node *yaml.Node, depth int) {
	switch {
	case depth > maxSettingsDepth:
	case node.Kind == yaml.ScalarNode:
		s[key] = append(s[key], node.Value)
	case node.Kind == yaml.MappingNode:
		for pair := node.Content; len(pair) >= 2; pair = pair[2:] {
			s.addYAML(subkey(key, pair[0].Value), pair[1], depth+1)
		}
	default:
		for _, item := range node.Content {
			s.addYAML(key, item, depth+1)
		}
	}
}
