package article

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestTextStaysTextInMarkdown(t *testing.T) {
	const tag, picture = "&lt;img src=x&gt;", "![t](https://a.test/t.png)"
	for _, a := range []Article{
		{Text: "<img src=x> \\<img src=x> " + picture},
		{HTML: "<pre><code class='language-a`b'>" + tag + "</code></pre>"},
		{HTML: "<table><tr><th>A<th>B<tr><td><code>a|" + tag + "</code><td>b</table>"},
		{HTML: "<p><math alttext='" + picture + "'></math>"},
		{HTML: "<p><math alttext='`'></math> and <code>" + tag + "</code>"},
	} {
		markdown, err := a.Markdown()
		if err != nil {
			t.Fatal(err)
		}
		var page strings.Builder
		goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page)
		if strings.Contains(page.String(), "<img") || !strings.Contains(page.String(), "img src") && !strings.Contains(page.String(), "t.png") {
			t.Errorf("%q is shown as %q", markdown, &page)
		}
	}
}
