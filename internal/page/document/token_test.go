package document

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// ourTags lists each start tag's name, and its href with entities undone.
func ourTags(text string) (tags []string) {
	for z := (tokenizer{text: []byte(text)}); z.next(); {
		if z.kind == startTag {
			href, _ := z.attribute("href")
			tags = append(tags, string(z.name), string(unescaped(z.text, href).text))
			if isRawText(z.atom) {
				z.rawText()
			}
		}
	}
	return tags
}

func libraryTags(text string) (tags []string) {
	for z := html.NewTokenizer(strings.NewReader(text)); z.Next() != html.ErrorToken; {
		t := z.Token()
		if t.Type != html.StartTagToken && t.Type != html.SelfClosingTagToken {
			continue
		}
		if t.DataAtom == atom.Noscript || t.DataAtom == atom.Noframes {
			z.NextIsNotRawText()
		}
		href := ""
		if i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == "href" }); i >= 0 {
			href = t.Attr[i].Val
		}
		tags = append(tags, t.Data, href)
	}
	return tags
}

// In a script's comment, the library forgets the comment at a "<" that opens no tag. The standard does not.
var libraryDeparts = regexp.MustCompile(`(?is)<script.*<!--.*<[^/a-z]`)

func FuzzTokenizer(f *testing.F) {
	for _, seed := range []string{
		`<a/href=x/ ><a =href href = 'y'z><a href="&ampx&amp=&lt;&notit;&#xZ&#0;&nvlt;">`,
		`<!--><a><!---><b><!-- --!><i><!--!><u>--></ <s>><?x <p>><![CDATA[><q>]]>`,
		`<script><!--<script></script><a>--></script><b>`,
		`<script><!--</script ><i><title></titles><u></TITLE><s><plaintext></plaintext><p>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The library also rewrites NUL and CR, and leaves the case of other alphabets alone.
		if len(text) > 2*maxAttributes || libraryDeparts.MatchString(text) ||
			strings.ContainsFunc(text, func(r rune) bool { return r == 0 || r == '\r' || r > '~' }) {
			t.Skip()
		}
		if got, want := ourTags(text), libraryTags(text); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	})
}
