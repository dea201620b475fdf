package document

import (
	"bytes"
	"encoding/json"
	"strings"
)

// manifest reads the icons of a web app manifest.
func (c *collector) manifest(text []byte) {
	inIcons := false
	c.jsonAssets(text, func(key string) {
		if key == "icons" || key == "screenshots" {
			inIcons = key == "icons"
		}
	}, func(key, _ string) bool { return inIcons && key == "src" })
}

// importMap reads the modules of an import map. A value that ends in a slash is only a prefix.
func (c *collector) importMap(text []byte) {
	inHashes := false
	c.jsonAssets(text, func(key string) {
		if key == "imports" || key == "scopes" || key == "integrity" {
			inHashes = key == "integrity"
		}
	}, func(_, value string) bool { return !inHashes && !strings.HasSuffix(value, "/") })
}

// jsonAssets tells onKey of each key, and records the string values that
// isAsset accepts, as far as the text is well formed.
func (c *collector) jsonAssets(text []byte, onKey func(key string), isAsset func(key, value string) bool) {
	if c.want&Assets == 0 {
		return
	}
	var key string
	for d := json.NewDecoder(bytes.NewReader(text)); ; {
		from := int(d.InputOffset())
		token, err := d.Token()
		if err != nil {
			return
		}
		value, ok := token.(string)
		if !ok {
			continue
		}
		to := int(d.InputOffset())
		if next := skip(text, to, space); next < len(text) && text[next] == ':' {
			key = value
			onKey(key)
		} else if isAsset(key, value) {
			from += bytes.IndexByte(text[from:], '"')
			c.add(Assets, []byte(strings.TrimSpace(value)), span{from + 1, to - 1})
		}
	}
}
