package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
)

const everything = Links | Assets | Anchors | Summary

func urls(refs []Ref) string {
	var list []string
	for _, r := range refs {
		list = append(list, r.URL)
	}
	return strings.Join(list, " ")
}

var references = []struct {
	name                string
	kind                Kind
	text, links, assets string
}{
	{"links", HTML, `<A HREF=" a ">x</A><area href=b><link rel="Next" href='c'><a href=""><a name=x><a href=d href=e>`, "a b c d", ""},
	{"entities", HTML, `<a href="?a&copy=2&amp;b&notice&#x3d;&#61;&copy"><a href="one&#10;two">`, "?a&copy=2&b&notice==© onetwo", ""},
	{"not markup", HTML, `<!-- <a href=a> --><script>"<a href=b>"</script><textarea><a href=c></textarea><template><img src=d></template><a href=e`, "", ""},
	{"hints", HTML, `<link rel=preconnect href=a><link rel=dns-prefetch href=b><link rel=canonical href=c><base href=d>`, "", ""},
	{"images", HTML, `<body background=a><img src=b srcset="c,1.png 1x,d 2x, e, f"><source srcset=g><input src=h><img src="data:,">`, "", "a b c,1.png d e f g h"},
	{"media", HTML, `<video src=a poster=b><source src=c><track src=d></video><audio src=e>`, "", "a b c d e"},
	{"lazy", HTML, `<img data-src=a data-srcset="b 2x"><img data-lazy-src=c><noscript><img src=d></noscript>`, "", "a b c d"},
	{"other loaders", HTML, `<img data-original=a.jpg><img data-lazy=true data-hi=b.png?v=1><img src=c data-zoom=no.jpg>
		<div data-bg=d.webp></div><div data-bg=red data-src="{{no}}"></div>`, "", "a.jpg b.png?v=1 c d.webp"},
	{"link", HTML, `<link rel="alternate stylesheet" href=a><link rel=preload imagesrcset="b 1x"><link rel=modulepreload href=c>
		<link rel="shortcut icon" href=d><link rel=manifest href=e><link rel=apple-touch-icon href=f>`, "", "a b c d e f"},
	{"styles", HTML, `<style>@import "a"; p { background: url( "b" ) }</style><p style="background:url(&quot;c&quot;)">`, "", "a b c"},
	{"scripts", HTML, `<script src=a></script><script type=importmap>{"imports":{"x":"./b","y/":"/y/"},"integrity":{"./b":"sha384-0"}}</script>`, "", "a ./b"},
	{"embeds", HTML, `<iframe src=a srcdoc="<img src=&quot;b&amp;amp;c&quot;>"></iframe><frame src=d><embed src=e><object data=f><iframe src=about:blank>`, "", "a b&c d e f"},
	{"meta", HTML, `<meta property=og:image content=a><meta name=twitter:image content=b><meta name=author content=c><meta http-equiv=refresh content="5; url=d">`, "d", "a b"},
	{"inline SVG", HTML, `<svg><style/><image xlink:href=a /><use href="b#i"/><use href="#i"/><a href=c></a></svg><img src=d>`, "c", "a b#i d"},
	{"SVG", SVG, `<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><script href="a"/><style><![CDATA[a{fill:url(b)}]]></style></svg>`, "", "a b"},
	{"XHTML", HTML, `<?xml version="1.0"?><html><script src="a"/><a href="b"/></html>`, "b", "a"},
	{"CSS", CSS, `@namespace x url(no); @IMPORT url(a) print; @import /**/ 'b'; /* url(no) */ p::after { content: "url(no)"; fill: url(#no);
		background: image-set("c" 1x type("image/avif"), url(d) 2x), URL(e\29 \(f) }`, "", "a b c d e)(f"},
	{"manifest", Manifest, `{"name":"src","screenshots":[{"src":"no"}],"icons":[{"src":"\/a","sizes":"1x1"}]}`, "", "/a"},
	{"RSS", XML, `<rss xmlns:dc="http://purl.org/dc/"><channel><link> http://a/?x&copy=1 </link><title>A & B` + "\x01" + `</title><item>
		<link><![CDATA[http://b/]]></link><guid>http://c/</guid><guid isPermaLink="false">http://no/</guid><guid>7</guid><enclosure url="d"/>
		<description>&lt;a href="e?1&amp;amp;2"&gt;</description><content:encoded><![CDATA[<img src=f>]]></content:encoded></item></channel></rss>`,
		"http://a/?x&copy=1 http://b/ http://c/ d e?1&2", "f"},
	{"Atom", XML, `<feed xmlns="http://www.w3.org/2005/Atom"><link rel="hub" href="no"/><entry xml:base="http://a/1/"><id>http://no/</id><link href="b"/>
		<content type="xhtml"><div><a href="c">x</a></div></content></entry><entry><id>tag:a,2026:1</id><link href="d"/></entry></feed>`,
		"http://a/1/b http://a/1/c d", ""},
	{"OPML", XML, `<opml><body><outline text="t" xmlUrl="a" htmlUrl="b"><outline url="c"/></outline></body></opml>`, "a b c", ""},
	{"sitemap", XML, `<s:urlset><s:url><s:loc>a</s:loc><image:image><image:loc>b</image:loc></image:image></s:url></s:urlset>`, "a", "b"},
	{"plain sitemap", XML, "<urlset><url>\n<loc>a</loc></url><url><loc>b</loc></url></urlset>", "a b", ""},
}

func TestReferences(t *testing.T) {
	for _, c := range references {
		p := Scan(c.kind, []byte(c.text), everything)
		if links, assets := urls(p.Links), urls(p.Assets); links != c.links || assets != c.assets {
			t.Errorf("%s: links %q and assets %q, want %q and %q", c.name, links, assets, c.links, c.assets)
		}
		for _, r := range slices.Concat(p.Links, p.Assets) {
			if raw := c.text[r.Offset:r.End]; !strings.HasSuffix(r.URL, raw) && !strings.ContainsAny(raw, `&\`) || raw == "" {
				t.Errorf("%s: the span of %q holds %q", c.name, r.URL, raw)
			}
		}
		if p := Scan(c.kind, []byte(c.text), Anchors); p.Links != nil || p.Assets != nil {
			t.Errorf("%s: references that were not asked for", c.name)
		}
	}
}

func TestSpanOfEscapedReference(t *testing.T) {
	text := `<img srcset="a?1&amp;2 1x, b&amp; 2x">`
	var got []string
	for _, r := range Scan(HTML, []byte(text), Assets).Assets {
		got = append(got, text[r.Offset:r.End])
	}
	if want := []string{"a?1&amp;2", "b&amp;"}; !slices.Equal(got, want) {
		t.Errorf("spans hold %q, want %q", got, want)
	}
}

func TestSitemapIndex(t *testing.T) {
	for root, want := range map[string]bool{"sitemapindex": true, "urlset": false} {
		if p := Scan(XML, []byte("<"+root+"><x><loc>a</loc></x>"), Links); p.Links[0].Sitemap != want {
			t.Errorf("an entry of %s has Sitemap %v", root, !want)
		}
	}
}

func TestAnchors(t *testing.T) {
	p := Scan(HTML, []byte(`<p id=b><a name="a&amp;" id=b><input name=no><template><p id=no></template><svg><g id="C"/></svg>`), Anchors)
	if want := []string{"C", "a&", "b"}; !slices.Equal(p.Anchors, want) {
		t.Errorf("anchors are %q, want %q", p.Anchors, want)
	}
}

func TestResolve(t *testing.T) {
	p := Scan(HTML, []byte(`<a href=x#1><base href=/d/><base href=/e/><a href=x#2><a href=mailto:a@b><a href=//b.example>`), Links)
	if got, want := p.Resolve("https://a.example/p", p.Links), []link.URL{"https://a.example/d/x", "https://b.example/"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSummary(t *testing.T) {
	menu := strings.Repeat("<li><a href=x>Section</a>", 1000)
	for text, want := range map[string]string{ // title|heading|text|prose
		"<svg><title>Icon</title></svg><title> A &amp;\n B</title><h1>O<b>n</b>e</h1><h1>Two</h1>": "A & B|One|One Two|One Two",
		"<header><h1>Site</h1></header><nav>a<nav>b</nav>c</nav><p>x<p>y<footer>z</footer>":        "|Site|x y|x y",
		"<script>a</script><style>b</style><noscript>c</noscript><div hidden><div></div>d</div>e":  "||e|e",
		"a<main><header>b</header><a href=x>c</a><div class='x sidebar'>d</div></main>e":           "||a b c d e|b",
		"<aside><h1>Site</h1></aside><h1>Page</h1>":                                                "|Page|Site Page|Page",
		"<nav>left open<main>text":  "||text|text",
		menu + "<h1>Late</h1>words": "|Late|" + strings.TrimSpace(strings.Repeat("Section ", 512)) + "|Late words",
	} {
		p := Scan(HTML, []byte(text), Summary)
		if got := strings.Join([]string{p.Title, p.Heading, p.Text, p.Prose}, "|"); got != want {
			t.Errorf("%.80q gives %.200q, want %.200q", text, got, want)
		}
	}
	p := Scan(HTML, []byte(`<noscript><meta http-equiv=refresh content="0;url=no"></noscript>
		<META HTTP-EQUIV=Refresh content="2; URL='a?b&amp;c'"><script></script><input type=PASSWORD>`), Summary)
	if p.Refresh != "a?b&c" || p.RefreshAfter != 2*time.Second || !p.Scripts || !p.Password {
		t.Errorf("got %+v", p)
	}
}

func TestParseRefresh(t *testing.T) {
	for value, want := range map[string]string{
		"0;url=/a": "/a 0s", ` 3.9 , URL = "/a" x`: "/a 3s", "1 /a": "/a 1s", ".5;url='/a": "/a 0s",
		"30": " 30s", "url=/a": " 0s", "1x;url=/a": " 0s", "99999999999999999999;a": "a 596523h14m7s",
	} {
		if target, after := ParseRefresh(value); target+" "+after.String() != want {
			t.Errorf("ParseRefresh(%q) = %q, %v, want %q", value, target, after, want)
		}
	}
}

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		contentType, head string
		want              Kind
	}{
		{"Text/HTML; charset=x", "", HTML}, {"text/plain", "<html>", Text}, {"image/png", "<html>", Other},
		{"", "<!DOCTYPE html><p>", HTML}, {"", "words", Text}, {"", "%PDF-1.4", Other}, {"", "<urlset>", XML},
		{"application/octet-stream", "", Other}, {"application/octet-stream", "\ufeff<?xml?>\n<rss>", XML},
		{"application/xml", "<svg>", SVG}, {"application/atom+xml", "", XML},
		{"application/json", `{"icons":[]}`, Manifest}, {"application/json", "{}", Text},
	} {
		if got := KindOf(c.contentType, []byte(c.head)); got != c.want {
			t.Errorf("KindOf(%q, %q) = %d, want %d", c.contentType, c.head, got, c.want)
		}
	}
}

func TestToUTF8(t *testing.T) {
	for _, c := range [][2]string{
		{"text/html; charset=latin1", "\xe9"}, {"text/html", "<meta charset=koi8-r><meta>\xd1"}, {"text/html", "\xff\xfe\xe9\x00"},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-1'?>\xe9"}, {"text/css", strings.Repeat(" ", 2000) + "é"}, {"text/plain", "\ufeffé"},
	} {
		got := string(ToUTF8(c[0], []byte(c[1])))
		if !strings.HasSuffix(got, "é") && !strings.HasSuffix(got, ">я") || strings.HasPrefix(got, "\ufeff") {
			t.Errorf("ToUTF8(%q, %.50q) = %.50q", c[0], c[1], got)
		}
	}
}

func TestFragmentNames(t *testing.T) {
	for _, fragment := range []string{"", "TOP", ":~:text=a", "a:~:text=b", "!/a", "/a", "page=2", "L10-L20", "issuecomment-77", "discussion_r12"} {
		if _, always := FragmentNames(fragment); !always {
			t.Errorf("#%s needs an anchor", fragment)
		}
	}
	if names, always := FragmentNames("Caf%C3%A9"); always || !slices.Equal(names, []string{"Caf%C3%A9", "Café", "user-content-café"}) {
		t.Errorf("got %q, %v", names, always)
	}
}

func FuzzScan(f *testing.F) {
	for _, c := range references {
		f.Add(uint8(c.kind), []byte(c.text))
	}
	f.Fuzz(func(t *testing.T, kind uint8, text []byte) {
		before := bytes.Clone(text)
		p := Scan(Kind(kind)%(Text+1), text, everything)
		for _, r := range slices.Concat(p.Links, p.Assets) {
			if r.Offset < 0 || r.End < r.Offset || r.End > len(text) {
				t.Errorf("%+v lies outside %d bytes", r, len(text))
			}
		}
		if !bytes.Equal(text, before) {
			t.Error("the text was changed")
		}
		Read("", text, everything)
	})
}

func BenchmarkScan(b *testing.B) {
	page := []byte("<title>A page</title><h1>A page</h1>" + strings.Repeat(
		`<div class="entry"><p>Some words &amp; <em>more</em> of them, with <a class="reference" href="../other.html#part">a link</a>.</p></div>`, 1000))
	for name, want := range map[string]Part{"summary": Summary, "references": Links | Assets, "everything": everything} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(page)))
			for b.Loop() {
				Read("text/html; charset=utf-8", page, want)
			}
		})
	}
}

// BenchmarkRepetition shows that no input costs more for each byte as it grows.
func BenchmarkRepetition(b *testing.B) {
	for _, unit := range []string{"<", "<!--", "<a b ", "<a href=&", "<script><!--<script>", "<svg>", "url(", "<link><x>", "<![CDATA[", `<iframe srcdoc="`, "&#x", "["} {
		for _, size := range []int{1 << 18, 1 << 22} {
			text := []byte(strings.Repeat(unit, size/len(unit)))
			b.Run(fmt.Sprintf("%s/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					for kind := HTML; kind <= Text; kind++ {
						Scan(kind, text, everything)
					}
				}
			})
		}
	}
}
