package hackernews_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	hn "github.com/holdfast/holdfast/sources/hackernews"
)

const document = `{"id":1,"type":"story","by":"op","time":60,"score":1,"title":"Vec<T> &amp; *you*","url":"https://example.org/a",
"comments":[{"id":2,"dead":true,"text":"[flagged]","comments":[
 {"id":3,"by":"b","time":120,"text":"1. It&#x27;s <i>so</i>\u001b<p>See <a href=\"https:&#x2F;&#x2F;example.org&#x2F;long\">https:&#x2F;&#x2F;example.org&#x2F;l...</a><p><pre><code>  a &lt; b\n  c\n</code></pre>"}]},
 {"id":4,"by":"c","time":180,"text":"&gt; quoted"}]}`

func TestRender(t *testing.T) {
	thread, err := hn.ParseThread([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(`Vec<T> & *you*

https://example.org/a

op, 1970-01-01 00:01 UTC, 1 point

    [dead]

        b, 1970-01-01 00:02 UTC

        1. It's so

        See https://example.org/long

          a < b
          c

    c, 1970-01-01 00:03 UTC

    > quoted
`, thread.PlainText()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(strings.ReplaceAll(`# Vec\<T\> \& \*you\*

<https://example.org/a>

op, 1970-01-01 00:01 UTC, 1 point

> \[dead\]
>
> > b, 1970-01-01 00:02 UTC
> >
> > 1\. It's so
> >
> > See <https://example.org/long>
> >
> > ~~~
> >   a < b
> >   c
> > ~~~

> c, 1970-01-01 00:03 UTC
>
> \> quoted
`, "~", "`"), thread.Markdown()); diff != "" {
		t.Error(diff)
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"&lt;script&gt; ![x](y) # a<p>- b<p>===", "<pre>```\n# x</pre>", `<a href="javascript:x">y</a>`, "\\<a href=/x>", "a&#13;# b&#27;[2J",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		thread := hn.Thread{Item: hn.Item{ID: 1, By: markup, URL: markup, Text: markup}}
		if plain := thread.PlainText(); strings.ContainsFunc(plain, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("control character in %q", plain)
		}
		markdown := []byte(thread.Markdown())
		ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(markdown)), func(n ast.Node, _ bool) (ast.WalkStatus, error) {
			switch n := n.(type) {
			case *ast.Document, *ast.Paragraph, *ast.Text, *ast.FencedCodeBlock:
			case *ast.AutoLink:
				if !bytes.HasPrefix(n.URL(markdown), []byte("http")) {
					t.Errorf("link to %s", n.URL(markdown))
				}
			default:
				t.Errorf("%s in %q", n.Kind(), markdown)
			}
			return ast.WalkContinue, nil
		})
	})
}

func FuzzParseThread(f *testing.F) {
	f.Add([]byte(document))
	f.Add([]byte(`{"id":1,"comments":[null]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		thread, err := hn.ParseThread(data)
		if err != nil {
			return
		}
		again, err := hn.ParseThread(thread.Document())
		if err != nil || again.Markdown() != thread.Markdown() {
			t.Errorf("%s does not survive being written: %v", data, err)
		}
	})
}
