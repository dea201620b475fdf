package format

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast/holdfast/internal/dev/pdftest"
)

// expand makes the samples short: "@/x" stands for a URL.
var expand = strings.NewReplacer("@/", "https://a.test/", "´", "`").Replace

// Each want lists line:URL, with "!" after one that a comment excludes.
var samples = []struct{ name, text, want string }{
	{"prose.txt", "See @/a. (Or @/b_(c)), “@/d”; '@/e', <@/f>\n**@/g** HTTP://A.test/h! 见@/页，然后 @/i—so @/1–2 @/l’eau", "1:@/a 1:@/b_(c) 1:@/d 1:@/e 1:@/f 2:@/g 2:HTTP://A.test/h 2:@/页 2:@/i 2:@/1–2 2:@/l’eau"},
	{"list.txt", "# list\n\n  @/a?f=x|y  \n@/b,@/c\n@/web/1/@/d\nhttp://[bad/x\ndoi:10.1000/1#2\n|@/e|title\n7,@/f,draft\n", "3:@/a?f=x|y 4:@/b 4:@/c 5:@/web/1/@/d 6:http://[bad/x 7:https://doi.org/10.1000/1%232 8:@/e 9:@/f"},
	{"none.txt", `Use https:// or https://... with ftp://a.test/x, <svg xmlns="http://www.w3.org/2000/svg">`, ""},
	{"template.txt", "Get @/{{ id }}/x or @/${id}.json now", "1:@/{{ id }}/x 1:@/${id}.json"},
	{"links.md", "[a](@/a \"t\") ![b](<@/b c>) [![c](@/c)](@/d)\n[e](@/e\\_\\(1?a&amp;b&copy=2) <@/f> <mailto:x@a.test> [g](rel.md#h)\n[@/text](@/h) [i](javascript:x) ![j](data:,)", "1:@/a 1:@/b c 1:@/c 1:@/d 2:@/e_(1?a&b&copy=2 2:@/f 2:mailto:x@a.test 2:rel.md#h 3:@/h"},
	{"references.md", "[a][r] x[^1]\n\n[r]:\n  @/r 'T'\n[//]: # (no @/comment)\n[^1]: See @/note.\n\n    And @/more\n", "4:@/r 6:@/note 8:@/more"},
	{"code.md", "´@/a´ ´´ ´ @/b ´´ <code>@/c</code>\n\n~~~\n@/d\n~~~\n\n    @/e\n\n<!--\n\n@/f\n--> @/one\n\n- item\n\n  ´´´\n  @/g\n  ´´´\n\n  a ´ @/two <!-- [x](@/h) -->", "12:@/one 20:@/two"},
	{"bare.md", "_@/a_ ~~@/b~~ @/c\\_d @/e[^1]\n\n|x|y|\n|-|-|\n|@/f|[g](@/g)|\n\n> quoted [h](\n> @/h)", "1:@/a 1:@/b 1:@/c_d 1:@/e 5:@/f 5:@/g 8:@/h"},
	{"html.md", "<a href=\"@/a?b&amp;c\">@/text</a> <img\nsrc='@/i'>\n\n<details>\n[b](@/b)\n</details>\n\n!!! note\n\n    [c](@/c)", "1:@/a?b&c 2:@/i 5:@/b 10:@/c"},
	{"liquid.md", `[a]({{ site.url }}/a) [b]({% post_url b %}) [c]({{< ref "c.md" >}})`, `1:{{ site.url }}/a 1:{% post_url b %} 1:{{< ref "c.md" >}}`},
	{"tags.md", `<a href="{{< ref "a.md" >}}#b">A</a> {% link c.md %} ´{% link no.md %}´`, `1:{{< ref "a.md" >}}#b 1:{% link c.md %}`},
	{"maths.md", "$$\n[f](x)\n- [g](u.v)\n$$\n[a](a) $[f](y)$ \\([f](z)\\) [h](\\mathbf{M}) $5 or [b](b) $6 \\[[1](refs.md)\\]\n\\begin{align}[f](w)\\end{align}", "5:a 5:b 5:refs.md"},
	{"myst.md", "´´´´{note} See @/a\n[b](@/b)\n´´´{python}\n@/no\n´´´\n´´´´\n{doc}´C <c>´\n´´´{image} d.png\n´´´\n´´´{toctree}\n:glob:\ne\nf/*\n´´´\n´´´{eval-rst}\n´G <@/g>´_\n´´´", "1:@/a 2:@/b 7:c 8:d.png 12:e 16:@/g"},
	{"wiki.md", "[[A page|text]] ![[b.png]] [[1]](@/c) x[[2]] [[ -f d ]] ´[[no]]´", "1:A page|text 1:b.png 1:@/c"},
	{"proofer.html", "<div data-proofer-ignore><div><a href=@/a></a></div><a href=@/b></a></div><img data-proofer-ignore src=@/c><a href=@/d>\n<li data-proofer-ignore><a href=@/e></a><li><a href=@/f>", "1:@/a! 1:@/b! 1:@/c! 1:@/d 2:@/e! 2:@/f"},
	{"proofer.md", "´<p data-proofer-ignore>´ [a](@/a){:data-proofer-ignore=''} [b](@/b)", "1:@/a! 1:@/b"},
	{"targets.rst", ".. _a: @/one/\n   two\n.. _´b: c´:\n   @/b\\_\n__ @/c\\*d\n.. _label:\n\n.. _alias: a_\n.. _e: e.html", "1:@/one/two 4:@/b_ 5:@/c*d 9:e.html"},
	{"sphinx.rst", ":doc:´a´ :download:´B\n</b.zip>´ :ref:´no´\n\n.. |c| image:: c.png\n   :target: @/d\n.. include:: <isonum.txt>\n.. literalinclude:: e.py\n.. toctree::\n   :caption: No\n\n   f\n   G <@/g>\n\nText", "1:a 2:/b.zip 4:c.png 5:@/d 7:e.py 11:f 12:@/g"},
	{"macros.adoc", "link:++@/a[1]__b++[A] link:pass:[@/c_d][C]\nimage::e.png[] xref:f.adoc#g[F] xref:id[] <<h.adoc#,H>>\n:imagesdir: img\ninclude::i.adoc[]\nimage:j k.png[]", "1:@/a[1]__b 1:@/c_d 2:e.png 2:f.adoc#g 2:h.adoc# 4:i.adoc 5:img/j k.png"},
	{"front.md", "---\nsource: \"@/a\"\n# @/no\n---\n@/b", "2:@/a 5:@/b"},
	{"toml.md", "+++\nsource = '@/a'\n+++\n", "2:@/a"},
	{"POST.MDX", "import X from './x'\n\n<X to=\"@/a\">\n\n    [b](@/b)\n\n</X>\n\n{/* @/no\n\n@/no */}", "3:@/a 5:@/b"},
	{"page.html", "<img src=@/i>\n<!-- <a href=@/no> --><A HREF=' @/a?b&amp;c '>", "1:@/i 2:@/a?b&c"},
	{"Bookmarks", "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF=\"@/a\" ICON=\"data:,\">A</A>", "2:@/a"},
	{"style.css", "/* @/no */ a { background: url(@/a) }", "1:@/a"},
	{"feed.rss", "<rss><channel><item><link>@/a?b&amp;c</link>\n<description><![CDATA[<a href=\"@/d\">]]></description></item></channel></rss>", "1:@/a?b&c 2:@/d"},
	{"site.webloc", "<?xml version=\"1.0\"?>\n<!DOCTYPE plist PUBLIC \"x\" \"@/dtd\">\n<plist xmlns=\"@/ns\"><string>\n@/a?b&amp;c</string></plist>", "4:@/a?b&c"},
	{"doc.rst", "´A <@/a\nb>´_ ´´@/no´´ ´B <name_>´_::\n\n  @/no\n\n.. _t: @/t\n.. a comment\n   @/no\n\n.. code-block:: sh\n\n   @/no\n\n.. note::\n\n   See @/n.\n\n>>> get('@/no')\n", "1:@/ab 6:@/t 16:@/n"},
	{"doc.adoc", "Title\n-----\n@/a[A^] link:b.html[B] ´@/no´ @/c.\n// @/no\n\n----\n@/no\n----\n\n  curl @/no\n\nimage::@/i[]", "3:@/a 3:b.html 3:@/c 12:@/i"},
	{"shown.rst", "´@/shown <@/a>´__ :ref:´x´ @/b ´C <@/c>´_", "1:@/a 1:@/b 1:@/c"},
	{"shown.adoc", "@/a[@/shown] @/b", "1:@/a 1:@/b"},
	{"paper.tex", "\\url{@/a%20b} 5\\% \\href{@/c\\#d\\_e}{@/text} % @/no\n\\verb|@/no| \\doi{10.1/x} (@/f\\_g).\n\\begin{verbatim}\n@/no\n\\end{verbatim}\\newcommand{\\x}[1]{\\url{@/#1}}", "1:@/a%20b 1:@/c#d_e 2:https://doi.org/10.1/x 2:@/f_g"},
	{"refs.bib", "% @/no\n@misc{k, URL = {@/a%20b},\n doi = \"10.1/x\\_y\", note = {5% \\url{@/c}},\n DOI={https://doi.org/10.1/z}}", "2:@/a%20b 3:https://doi.org/10.1/x_y 3:@/c 4:https://doi.org/10.1/z"},
	{"n.ipynb", `{"cells": [{"source": ["é \"[a](@/a)\"\n",` + "\n" + `"´@/no´ @/b"], "cell_type": "markdown"}, {"cell_type": "code", "source": "@/no"}]}`, "1:@/a 2:@/b"},
	{"comma.csv", "id,url\n1,@/a;v=1\n2,\"@/b,c\"\n3,\"see \"\"@/d\"\"\nand @/e.\"\n4,5\" disk @/f\n5,@/Inc.", "2:@/a;v=1 3:@/b,c 4:@/d 5:@/e 6:@/f 7:@/Inc."},
	{"semicolon.csv", "Reading, 2020\n\nURL;Price\n@/a,b;1,50\n;\n @/c ;2,00\n", "4:@/a,b 6:@/c"},
	{"column.csv", "url\n@/map/1,2\n@/b\n", "2:@/map/1,2 3:@/b"},
	{"headless.csv", "@/a,first\n@/b,second\n", "1:@/a 2:@/b"},
	{"tabs.tsv", "@/a,b\tone, two and a stray \x00 from an export\n", "1:@/a,b"},
	{"rows.jsonl", `{"u": "https:\/\/a.test\/a?b\u0026c\ud83d\ude00"}` + "\n" + `{"t": "see\n@/d.", "h": "<a href=\"@/e?f&amp;g\">"} // "@/no"`, "1:@/a?b&c😀 2:@/d 2:@/e?f&g"},
	{"data.yml", "a: @/a#b # @/no\nb: ['@/it''s', \"@/c\", @/d]\nc: |\n  # see @/e\nd: it's @/f.\n# @/no\ne: &x\n  - @/Inc.\nf: *x", "1:@/a#b 2:@/it's 2:@/c 2:@/d 4:@/e 5:@/f 8:@/Inc."},
	{"quote.yml", "a: @/a?q='b'&c", "1:@/a?q='b'&c"},
	{"ignore.md", "@/a <!-- holdfast-ignore -->\n<!-- holdfast-ignore-next-line -->\n\n@/b\n@/c ´<!-- holdfast-ignore-file -->´\n<!-- holdfast-off -->\n@/d\n<!--holdfast-on-->\n@/e#holdfast-ignore", "1:@/a! 4:@/b! 5:@/c 7:@/d! 9:@/e#holdfast-ignore"},
	{"ignore.yaml", "a: @/a\n# holdfast-ignore-file", "1:@/a!"},
	{"ignore.rst", ".. holdfast-ignore-next-line\n\n@/a\n@/b", "3:@/a! 4:@/b"},
	{"ignore.tex", "\\url{@/a}% holdfast-ignore\n\\url{@/b}", "1:@/a! 2:@/b"},
	{"ignore.adoc", "// holdfast-ignore-next-line\n@/a[A]", "2:@/a!"},
}

func links(name string, data []byte) (string, error) {
	doc, err := Read(Detect(name, data), "", data)
	if err != nil {
		return "", err
	}
	var found []string
	for _, ref := range doc.Refs {
		found = append(found, fmt.Sprintf("%d:%s", ref.Line, ref.URL))
		if ref.Ignored {
			found[len(found)-1] += "!"
		}
	}
	return strings.Join(found, " "), nil
}

func inUTF16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return wide
	}
}

// savings are the ways in which editors save one text.
var savings = []func(string) string{
	func(text string) string { return text },
	func(text string) string { return utf8BOM + strings.ReplaceAll(text, "\n", "\r\n") },
	func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	inUTF16(unicode.LittleEndian),
	inUTF16(unicode.BigEndian),
}

func TestRead(t *testing.T) {
	for _, s := range samples {
		for i, save := range savings {
			if got, err := links(s.name, []byte(save(expand(s.text)))); err != nil || got != expand(s.want) {
				t.Errorf("%s, saved in way %d: %v\n got %s\nwant %s", s.name, i, err, got, expand(s.want))
				break
			}
		}
	}
}

func TestGuess(t *testing.T) {
	for text, want := range map[string]Kind{
		"    @/a\n    @/b": Text, "[a](@/a)": IndentedMarkdown, "\n<!DOCTYPE html>": HTML, "<urlset>": XML,
		`[{"u": 1}]`: JSON, "[1] @/a": Text, "%PDF-1.4": PDF, "URL,title\n@/a,A": CSV, "\x00\x01": Binary,
	} {
		if got := Guess([]byte(expand(text))); got != want {
			t.Errorf("Guess(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestHeadings(t *testing.T) {
	text := "# Hello, *World*!\n## Hello World\nA [link](x) & `<b>_c_`\n---\n# _Über_ snake_case_name {#own}\n<a name=raw></a>\n\n" +
		"<h2 align=center>\n  Quick <b>start</b>\n</h2>\n\n{#before}\n(myst)=\n# Classy {.wide}\n\n* item{ .c #inline }\n{: id=\"below\"}\n\n`{#shown}`\n\n```{figure} a.png\n:name: fig\n```\n``` { .sh #code }\n```\n# Long {/* #short */}"
	outline, _ := ReadOutline(Markdown, []byte(text))
	got := outline.Anchors
	if want := "hello-world hello-world-1 a-link--b_c_ über-snake_case_name-own own raw quick-start myst before classy classy-wide inline below fig code short long--short-"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func zipped(namesAndTexts ...string) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for i := 0; i < len(namesAndTexts); i += 2 {
		part, _ := w.Create(namesAndTexts[i])
		part.Write([]byte(expand(namesAndTexts[i+1])))
	}
	w.Close()
	return buf.Bytes()
}

func pdfOf(objects ...string) []byte {
	text, table := "%PDF-1.4\n", ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(text))
		text += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, expand(object))
	}
	return fmt.Appendf(nil, "%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", text, len(objects)+1, table, len(text))
}

var binarySamples = []struct {
	name string
	data []byte
	want string
}{
	{"a.docx", zipped(
		"word/_rels/document.xml.rels", `<Relationships><Relationship Type="@/rel/hyperlink" Target="@/a?b&amp;c"/><Relationship Type="@/rel/styles" Target="styles.xml"/></Relationships>`,
		"word/document.xml", `<w:document xmlns:w="@/ns"><w:p><w:hyperlink><w:t>@/shortened</w:t></w:hyperlink><w:t>See @/sp</w:t><w:t>lit</w:t></w:p>`+
			`<w:p><w:instrText>HYPERLINK "@/field"</w:instrText><w:fldChar w:fldCharType="separate"/><w:t>@/text</w:t><w:delText>@/deleted</w:delText></w:p></w:document>`,
	), "0:@/split 0:@/field 0:@/a?b&c"},
	{"fragments.docx", zipped(
		"word/_rels/document.xml.rels", `<Relationships><Relationship Id="r1" Type="@/rel/hyperlink" Target="@/a"/></Relationships>`,
		"word/document.xml", `<w:p><w:hyperlink r:id="r1" w:anchor="one"/><w:hyperlink r:id="r1"/><w:hyperlink w:anchor="inner"/>`+
			`<w:fldSimple w:instr='HYPERLINK "@/b" \l "two"'/></w:p>`,
	), "0:@/b#two 0:@/a#one 0:@/a"},
	{"fragments.xlsx", zipped(
		"xl/worksheets/_rels/sheet1.xml.rels", `<Relationships><Relationship Id="r1" Type="@/rel/hyperlink" Target="@/a"/></Relationships>`,
		"xl/worksheets/sheet1.xml", `<c><is><t>@/b_x000D_ next line</t></is></c><hyperlink ref="A1" r:id="r1" location="part"/>`,
	), "0:@/b 0:@/a#part"},
	{"a.pptx", zipped(
		"ppt/slides/_rels/slide1.xml.rels", `<Relationships><Relationship Id="r1" Type="@/rel/hyperlink" Target="@/a"/></Relationships>`,
		"ppt/slides/slide1.xml", `<a:p><a:r><a:rPr><a:hlinkClick r:id="r1"/></a:rPr><a:t>@/shown</a:t></a:r><a:r><a:t> @/b</a:t></a:r></a:p>`,
	), "0:@/b 0:@/a"},
	{"a.xlsx", zipped(
		"xl/sharedStrings.xml", `<sst><si><t>@/a</t></si><si><t>@/b</t></si></sst>`,
		"xl/worksheets/sheet1.xml", `<row><c><v>0</v></c><c><f>HYPERLINK("@/c","C")</f><v>C</v></c><c><f>"@/part/"&amp;A1</f><v>@/part/1</v></c></row>`,
	), "0:@/a 0:@/b 0:@/c 0:@/part/1"},
	{"a.pdf", pdfOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		`<</Type/Page/Parent 2 0 R/Annots[<</Subtype/Link/A<</S/URI/URI(@/a\(1\))>>>> 4 0 R]>>`, "<</Subtype/Link/A 5 0 R>>", "<</S/URI/URI<687474703a2f2f62>>>",
	), "0:@/a(1) 0:http://b"},
	{"printed.pdf", pdftest.Text("", expand("See @/a. Or @/long/"), "path.html, and", expand("@/a again.")), "0:@/a 0:@/long/path.html"},
}

func TestReadBinary(t *testing.T) {
	for _, s := range binarySamples {
		if got, err := links(s.name, s.data); err != nil || got != expand(s.want) {
			t.Errorf("%s: got %s, %v, want %s", s.name, got, err, expand(s.want))
		}
	}
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", UncompressedSize64: 1 << 40})
	w.Close()
	for _, c := range []struct{ name, text, want string }{
		{"deep.md", strings.Repeat("> ", 5000) + "x", "nested deeper"},
		{"large.html", strings.Repeat(" ", MaxMarkupSize+1), "limit of 16 MiB"},
		{"bomb.docx", bomb.String(), "limit of 256 MiB"},
		{"cut.docx", string(binarySamples[0].data[:100]), "not a valid Office file"},
		{"cut.pdf", "%PDF-1.4\n1 0 obj", "not a readable PDF"},
		{"deep.pdf", string(pdfOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[]/Count 0>>", strings.Repeat("[", 500)+strings.Repeat("]", 500))), "nested deeper"},
		{"cut.json", "[\n\"https://a.te", "line 2"},
		{"deep.ipynb", `{"cells":` + strings.Repeat("[", 100_000), "max depth"},
		{"font.woff2", "wOF2\x00\x01", "binary"},
	} {
		if _, err := links(c.name, []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v, want one with %q", c.name, err, c.want)
		}
	}
}

func TestLargeSitemap(t *testing.T) {
	entry := expand("<url><loc>@/a</loc></url>") + strings.Repeat(" ", 1<<20)
	doc, err := Read(XML, "", []byte("<urlset>"+strings.Repeat(entry, 18)+"</urlset>"))
	if err != nil || len(doc.Refs) != 18 {
		t.Errorf("got %v, %v, want 18 links", doc, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples {
		f.Add(uint8(Detect(s.name, []byte(s.text))), []byte(expand(s.text)))
	}
	for _, s := range binarySamples {
		f.Add(uint8(Named(s.name)), s.data)
	}
	f.Fuzz(func(t *testing.T, k uint8, data []byte) {
		kind := Kind(int(k) % len(readers))
		ReadOutline(kind, data)
		s, err := read(kind, "", data)
		if err != nil {
			if kind != PDF && strings.Contains(err.Error(), "the reader failed") {
				t.Fatal(err)
			}
			return
		}
		for _, ref := range s.Refs {
			if ref.URL == "" || ref.Offset < 0 || ref.End < ref.Offset || ref.End > len(s.text) {
				t.Fatalf("%+v in a text of %d bytes", ref, len(s.text))
			}
			Rewrite(kind, data, []Edit{{ref.Offset, ref.URL, "https://b.test/"}}) // may refuse, but not panic
		}
	})
}

func BenchmarkList(b *testing.B) {
	data := []byte(strings.Repeat("https://www.example.org/2020/01/a-post-with-a-fairly-long-title-as-many-have?utm_source=a-newsletter\n", 1_000_000))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Read(Text, "", data)
	}
}
