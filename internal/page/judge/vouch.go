package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// A fit says how a page's headlines agree with the words of a link.
type fit uint8

const (
	// untold is for a link with too few words to tell by, such as /item?id=12.
	untold fit = iota
	vouches
	differs
)

// fitOf compares a page's headlines with the link's slug, and then with its texts.
func (c Cited) fitOf(page *document.Page) fit {
	headlines := page.Title + " " + page.Heading + " " + page.SocialTitle
	if !isArticle(page) {
		headlines = withoutEcho(headlines, c.URL)
	}
	headlines = " " + strings.Join(splitWords(headlines), " ") + " "

	slug := slugOf(c.URL)
	found := countIn(headlines, slug)
	if found > 0 && 2*found >= len(slug) {
		return vouches
	}
	result := untold
	if len(slug) > 1 && !isNumber(slug[0]) {
		result = differs
	}
	for _, text := range c.Texts {
		// A link's text is often the site's name, which the front page has too, so more must agree.
		words := tellingWords(splitWords(text), c.URL)
		found := countIn(headlines, words)
		enough := found >= 3 && 2*found >= len(words) || found == 2 && len(words) == 2 && result == untold
		if enough && !callsItselfFront(c.URL, page) {
			return vouches
		}
	}
	return result
}

// isArticle reports a page that is one long article, under its own title.
func isArticle(p *document.Page) bool {
	return p.Article && len(p.Prose) > maxShort && p.Heading != "" && strings.Contains(p.Title, p.Heading)
}

// canonicalOf returns the address that a page gives as its own, or "".
func canonicalOf(at link.URL, p *document.Page) link.URL {
	if p.Canonical == "" {
		return ""
	}
	ref, _ := at.Resolve(p.Canonical)
	return ref.URL
}

func callsItselfFront(at link.URL, p *document.Page) bool {
	canonical := canonicalOf(at, p)
	return canonical != "" && isFrontPage(canonical)
}

// withoutEcho removes the address from a text that repeats it, as in "No page at /a/b-c".
func withoutEcho(text string, u link.URL) string {
	for _, echo := range [...]string{u.RequestURI(), u.Path(), path.Base(u.Path())} {
		// A plain word is no echo: "/about" is rightly titled "about".
		if len(echo) > 1 && strings.ContainsAny(echo, "/-_.") {
			text = strings.ReplaceAll(strings.ReplaceAll(text, echo, " "), link.Unescape(echo), " ")
		}
	}
	return text
}

// slugOf returns the words of the part of an address that names the page: the
// segment or parameter that has the most, or else the numbers in the last one.
func slugOf(u link.URL) (slug []string) {
	parts := strings.FieldsFunc(u.Path(), func(r rune) bool { return r == '/' })
	if n := len(parts); n > 0 {
		parts[n-1] = strings.TrimSuffix(parts[n-1], extensionOf(parts[n-1]))
	}
	if _, query, ok := strings.Cut(u.RequestURI(), "?"); ok {
		for parameter := range strings.SplitSeq(query, "&") {
			name, value, _ := strings.Cut(parameter, "=")
			if pageQuery().MatchString("?" + name + "=" + value) {
				parts = append(parts, value)
			}
		}
	}
	var words []string
	for i, part := range parts {
		words = splitWords(link.Unescape(part))
		// One word in a folder's name, such as "news", tells nothing of the page.
		if telling := tellingWords(words, u); len(telling) > 0 && len(telling) >= len(slug) && (len(telling) > 1 || i == len(parts)-1) {
			slug = telling
		}
	}
	if slug == nil {
		return slices.DeleteFunc(words, func(word string) bool { return !isNumber(word) })
	}
	return slug
}

// extensionOf returns an ending such as ".html", or "".
func extensionOf(name string) string {
	const longest = len(".xhtml")
	if ext := path.Ext(name); len(ext) <= longest && !isNumber(strings.TrimPrefix(ext, ".")) {
		return ext
	}
	return ""
}

// splitWords returns a text's folded words, with letters and numbers apart: "rfc9110" is two.
func splitWords(text string) (words []string) {
	for word := range strings.FieldsSeq(fold(text)) {
		start := 0
		for i := 1; i < len(word); i++ {
			if isNumber(word[i:]) != isNumber(word[i-1:]) {
				words, start = append(words, word[start:i]), i
			}
		}
		words = append(words, word[start:])
	}
	return words
}

// isNumber reports whether a word starts with a digit.
func isNumber(word string) bool { return word != "" && '0' <= word[0] && word[0] <= '9' }

// commonWords are in too many addresses and titles to tie one to the other.
var commonWords = strings.Fields(`the and for with from you your our this that are how why what not
	der die das und von les des pour los las del que para con com index default page www`)

// tellingWords returns the words that would tell one page of the host from another.
func tellingWords(words []string, u link.URL) (telling []string) {
	for _, word := range words {
		if len(word) >= 3 && !isNumber(word) && !slices.Contains(commonWords, word) && !strings.Contains(u.Host(), word) {
			telling = append(telling, word)
		}
	}
	return telling
}

// countIn returns how many of the words are in a folded text.
func countIn(folded string, words []string) (n int) {
	for _, word := range words {
		if strings.Contains(folded, " "+word+" ") {
			n++
		}
	}
	return n
}
