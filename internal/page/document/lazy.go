package document

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// lazyNames are the attributes in which the common loaders keep an image's address.
var lazyNames = []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-echo", "data-actualsrc"}

var (
	imageAddress = regexp.MustCompile(`(?i)^[^\s"<>]+\.(jpe?g|png|gif|webp|avif|svg)(\?\S*)?$`)
	number       = regexp.MustCompile(`\d+`)
)

// LazySource returns the address that a script would put in the src of an
// element with these attributes, and the name of the one that holds it.
func LazySource(attributes []html.Attribute) (address, name string) {
	get := func(name string) string {
		i := slices.IndexFunc(attributes, func(a html.Attribute) bool { return a.Key == name })
		if i < 0 {
			return ""
		}
		return strings.TrimSpace(attributes[i].Val)
	}
	for _, name := range lazyNames {
		// Some of these hold a flag at times, as in data-lazy="true".
		if value := get(name); value != "" && (strings.HasSuffix(name, "src") || strings.ContainsAny(value, "./")) {
			return fillTemplate(value, get("data-widths")), name
		}
	}
	// Beside a true source, other addresses are for a lightbox or a pinboard.
	if src := get("src"); src != "" && !strings.HasPrefix(src, "data:") && !strings.Contains(get("class"), "lazy") {
		return "", ""
	}
	for _, a := range attributes {
		if strings.HasPrefix(a.Key, "data-") && imageAddress.MatchString(a.Val) {
			return fillTemplate(a.Val, get("data-widths")), a.Key
		}
	}
	return "", ""
}

// fillTemplate puts the widest of the offered widths that a screen needs in
// the place of "{width}". It returns "" for a template that it cannot fill.
func fillTemplate(address, widths string) string {
	const widestScreen = 2048
	best := 0
	for _, text := range number.FindAllString(widths, 64) {
		if width, _ := strconv.Atoi(text); width <= widestScreen {
			best = max(best, width)
		}
	}
	if best > 0 {
		address = strings.ReplaceAll(address, "{width}", strconv.Itoa(best))
	}
	if strings.Contains(address, "{") {
		return ""
	}
	return address
}

// lazyImage adds the source that a script would give to the current <img>.
func (c *collector) lazyImage(z *tokenizer) {
	if !slices.ContainsFunc(z.attributes, func(a attribute) bool { return bytes.HasPrefix(a.name, []byte("data-")) }) {
		return
	}
	attributes := make([]html.Attribute, len(z.attributes))
	for i, a := range z.attributes {
		attributes[i] = html.Attribute{Key: string(a.name), Val: string(unescaped(z.text, a.value).text)}
	}
	address, name := LazySource(attributes)
	value, _ := z.attribute(name)
	c.add(Assets, []byte(address), trimmed(z.text, value))
}

// lazyAsset reads an address that waits in an attribute for a script, unless it is a template.
func (c *collector) lazyAsset(text []byte) {
	if bytes.IndexByte(text, '{') < 0 {
		c.asset(text)
	}
}

// lazyBackground reads an attribute that may as well hold a colour or a flag.
func (c *collector) lazyBackground(text []byte) {
	if imageAddress.Match(text) {
		c.lazyAsset(text)
	}
}
