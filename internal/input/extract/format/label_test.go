package format

import "testing"

func TestLinkText(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		text, want string
	}{
		{Markdown, "See [a] and [wooden boats](https://a.test/).", "wooden boats"},
		{Markdown, "[wooden boats]: https://a.test/", "wooden boats"},
		{Markdown, "[https://ann:pw@a.test/](https://a.test/)", ""},
		{Markdown, "Boats: https://a.test/", ""},
		{HTML, `<a class=x href="https://a.test/" rel=y><em>Oak</em> &amp; larch</a>`, "Oak & larch"},
		{HTML, `<link rel=icon href="https://a.test/"><a>boats</a>`, ""},
		{RST, "`wooden boats <https://a.test/>`_", "wooden boats"},
		{AsciiDoc, "https://a.test/[wooden boats]", "wooden boats"},
	} {
		doc, err := Read(c.kind, "", []byte(c.text))
		if err != nil || len(doc.Refs) == 0 || doc.Refs[len(doc.Refs)-1].Text != c.want {
			t.Errorf("%s: %+v, %v; want the text %q", c.text, doc, err, c.want)
		}
	}
}
