package fix

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

// In each text, CODE stands for a moved URL that must stay, and LINK for the same one where it is a link.
var withCode = map[string]string{
	"draw.js":           `createElementNS("CODE", "svg")`,
	"package-lock.json": `{"resolved": "CODE"}`,
	"LICENSE":           "See CODE for the terms.",
	"requirements.txt":  "CODE",
	"ci.yml":            "url: CODE",
	"site.css":          "a { background: url(CODE) }",
	"page.php":          `<!doctype html><a href="CODE">`,

	"liquid.md":    "`{% highlight %}` LINK\n\n{%- highlight sh -%}\ncurl CODE\n\n[é](CODE)\n{%- endhighlight -%}\n\n{% raw %}LINK {% endraw %}",
	"hugo.md":      "{{< highlight sh >}}\ncurl CODE\n{{< / highlight >}}\n{{% note %}}\nLINK\n{{% /note %}}\n{{% code-toggle %}}\nCODE\n{{% /code-toggle %}}",
	"hexo.md":      "{% codeblock lang:sh %}\nCODE\n{% endcodeblock %} {% assign api = \"CODE\" %} LINK",
	"zola.md":      "{% code(lang=\"sh\") %}\nCODE\n{% end %}\n{% note() %}\nLINK\n{% end %}",
	"wordpress.md": "[code](LINK)\n\n[code lang=sh]\nCODE\n[/code]",
	"elements.md":  "<div><pre>\none\n\ncurl CODE\n</pre></div>\n\n<kbd>CODE</kbd> <code> LINK\n\n<code>CODE</code>",
	"mkdocs.md":    "!!! note\n\n    LINK\n\n    ~~~\n    CODE\n    ~~~\n\n        CODE\n",
	"page.mdx": "import x from 'CODE'\n\nexport function f() {\n  g()\n\n  return get('CODE')\n}\n\nLINK {get('CODE')} <X at={'CODE'} /> <X to=\"LINK\" />\n\n" +
		"<CodeBlock>\n\ncurl CODE\n\n</CodeBlock>",
	"page.html": `<a href="LINK"></a>{% highlight html %}<a href="CODE">{% endhighlight %}<script>get("CODE")</script>` +
		`<style>@import "CODE"; a { background: url(CODE) }</style><p style="background: url('CODE')"><pre>CODE</pre>`,
	"doc.rst": ":samp:`curl CODE now` LINK\n\n.. prompt:: bash\n\n   CODE\n\n.. parsed-literal::\n\n   CODE\n\n" +
		".. raw:: html\n\n   <script>get('CODE')</script>\n\n.. note:: LINK\n",
	"doc.adoc":  "+curl CODE now+ pass:[CODE] LINK\n\n[listing]\nCODE\n\n[source,sh]\n--\none\n\nCODE\n--\n\n++++\n<script>get('CODE')</script>\n++++\n\nLINK",
	"paper.tex": `\lstinline|curl CODE| \mintinline{sh}{curl CODE} \begin{alltt} CODE \end{alltt} \begin{bashcode} CODE \end{bashcode} \url{LINK}`,
	"n.ipynb":   `{"cells": [{"cell_type": "code", "source": "CODE"}, {"cell_type": "markdown", "source": "LINK <tt>CODE</tt>"}]}`,
}

func TestCodeIsLeft(t *testing.T) {
	const old, current = "https://a.test/old", "https://a.test/new"
	fill := func(text, link string) string { return strings.NewReplacer("CODE", old, "LINK", link).Replace(text) }
	inLab(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": webtest.Article("Tides")})
		for name, text := range withCode {
			l.write("r/"+name, fill(text, old))
		}
		o := l.fix(true, "r")
		l.expectNote(o, "LICENSE:1: "+old+" has moved to "+current+", and is left: its file is not prose")
		for name, text := range withCode {
			l.expect("r/"+name, fill(text, current))
		}

		l.fix(true, "r", "r/LICENSE")
		l.expect("r/LICENSE", "See "+current+" for the terms.")
		l.expect("r/ci.yml", "url: "+old)
	})
}
