package reading

import (
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"

	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/ui/viewer/replay"
)

// mathElements are MathML's, without those that can hold HTML.
const mathElements = "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle merror mpadded mphantom menclose mfenced " +
	"msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mtd semantics annotation"

const mathAttributes = "display displaystyle scriptlevel mathvariant linethickness stretchy symmetric fence separator form largeop " +
	"movablelimits accent accentunder lspace rspace minsize maxsize width height depth columnspan rowspan columnalign encoding"

var articlePolicy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.UGCPolicy()
	p.AllowDataURIImages()
	p.AllowElements("kbd")
	p.AllowNoAttrs().OnElements(strings.Fields(mathElements)...)
	p.AllowAttrs(strings.Fields(mathAttributes)...).OnElements(strings.Fields(mathElements)...)
	p.AllowAttrs("start", "reversed").OnElements("ol")
	// The library's own patterns refuse many a real id and description.
	p.AllowAttrs("id", "title").Globally()
	p.AllowAttrs("alt").OnElements("img")
	p.AllowAttrs("class").Matching(regexp.MustCompile("^" + article.LabelsClass + "$")).OnElements("span")
	p.RequireNoReferrerOnFullyQualifiedLinks(true)
	return p
})

func articleView(a article.Article, rewriter *replay.Rewriter) *View {
	markup := articlePolicy().SanitizeBytes(rewriter.HTML([]byte(a.HTML)))
	return &View{Title: a.Title, Author: a.Author, Language: a.Language, Direction: a.Direction, Date: a.Date, HTML: template.HTML(markup), Text: a.Text}
}
