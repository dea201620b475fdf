package replay

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
)

func rewriter() *Rewriter {
	under := func(prefix string) func(link.URL) string {
		return func(u link.URL) string { return prefix + url.QueryEscape(strings.TrimPrefix(string(u), "https://")) }
	}
	return New("https://a/d/p", Addresses{Link: under("/link/"), Asset: under("/asset/")})
}

var cases = []struct{ in, want string }{
	{`<!doctype html PUBLIC "x"><!-- gone --><P Class=a hidden>1 < 2 &amp; 3`, `<!DOCTYPE html PUBLIC "x"><p class="a" hidden="">1 &lt; 2 &amp; 3`},
	{`<a href=" ../q#(x) " ping=z target=_blank onclick=f()>`, `<a href="/link/a%2Fq#%28x%29" target="_top">`},
	{`<a href="#x"><a href="p#y"><a href="java&#9;script:f()"><a href=mailto:a>`, `<a href="#x"><a href="#y"><a><a>`},
	{`<base href="//b/"><base href="//c/"><img src=i>`, `<img src="/asset/b%2Fi">`},
	{`<img srcset="/i?a&amp;b 1x,/j,k 2x" src="data:image/gif,x">`, `<img srcset="/asset/a%2Fi%3Fa%26b 1x,/asset/a%2Fj%2Ck 2x" src="data:image/gif,x">`},
	{`<img data-original=/real.jpg>`, `<img data-original="/real.jpg" src="/asset/a%2Freal.jpg">`},
	{`<img src=blank data-src=/real crossorigin>`, `<img data-src="/real" src="/asset/a%2Freal">`},
	{`<script>a("</p>")</script><noscript><b>shown</b></noscript>`, `<b>shown</b>`},
	{`<script src=s /><title/>after`, `<title></title>after`},
	{`<meta http-equiv=refresh content=0><meta name=viewport http-equiv=refresh content=1>`, `<meta name="viewport" content="1">`},
	{`<link rel=preconnect href=//b><link rel="dns-prefetch Stylesheet" href=/s integrity=x>`, `<link href="/asset/a%2Fs" rel="stylesheet">`},
	{`<link rel=preload as=style href=/s media=print onload=f()>`, `<link as="style" href="/asset/a%2Fs" rel="stylesheet">`},
	{`<form action=//b><button formaction=//b>`, `<form><button>`},
	{`<iframe src="data:text/html,x" srcdoc="<script></script><a href=/q>"></iframe>`,
		`<iframe srcdoc="&lt;a href=&#34;/link/a%2Fq&#34; target=&#34;_top&#34;&gt;"></iframe>`},
	{`<object type=image/svg+xml data=/i>no</object><embed src=/f>`, `<img type="image/svg+xml" src="/asset/a%2Fi">no`},
	{`<svg><use href="/s#i"/><use href="#i"/><set attributeName=HREF to=//b /><a xlink:href=//b>`,
		`<svg><use/><use href="#i"/><set to="//b"/><a xlink:href="/link/b%2F" target="_top">`},
	{`<p style="background:url('/i')">`, `<p style="background:url(&#39;/asset/a%2Fi&#39;)">`},
	{`<style><!-- @import "/s"; @media (1px<width){a>b{c:url(ftp://b)}} --></style>`, `<style>  @import "/asset/a%2Fs"; @media (1px< width){a>b{c:url(about:invalid)}} --></style>`},
	{`<svg><style><link rel=preconnect></style>`, `<svg><style>\3c link rel=preconnect></style>`},
	{`<xmp><b></xmp><textarea></p></textarea>`, `<pre>&lt;b&gt;</pre><textarea>&lt;/p&gt;</textarea>`},
}

func TestHTML(t *testing.T) {
	for _, c := range cases {
		if got := string(rewriter().HTML([]byte(c.in))); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}

func TestALongBaseDoesNotMultiply(t *testing.T) {
	page := fmt.Sprintf(`<base href="/%s/">%s`, strings.Repeat("a", 15_000), strings.Repeat("<a href=b>", 100_000))
	if size := len(rewriter().HTML([]byte(page))); size > maxAddresses+len(page) {
		t.Errorf("%d bytes became %d", len(page), size)
	}
}

var (
	opening   = regexp.MustCompile(`<[a-zA-Z/!?]`)
	wellMade  = regexp.MustCompile(`^(?:<!DOCTYPE [^<>]*>|</[-\w:.]+>|<([-\w:.]+)((?: [-\w:.]+="[^"<>]*")*)/?>)`)
	attribute = regexp.MustCompile(` ([-\w:.]+)="([^"]*)"`)
	forbidden = regexp.MustCompile(`^(?:script|base|object|embed)$`)
	ours      = regexp.MustCompile(`^(?:/link/|/asset/|#|(?i:data:))`)
)

// FuzzHTML reads the result with no regard to context, so what it finds holds for any parser.
func FuzzHTML(f *testing.F) {
	for _, c := range cases {
		f.Add(c.in)
	}
	f.Fuzz(func(t *testing.T, in string) {
		rewriter().CSS([]byte(in))
		out := string(rewriter().Page([]byte(in)))
		for _, at := range opening.FindAllStringIndex(out, -1) {
			tag := wellMade.FindStringSubmatch(out[at[0]:])
			if tag == nil || forbidden.MatchString(tag[1]) {
				t.Fatalf("an unvetted tag at %d of %q", at[0], out)
			}
			for _, a := range attribute.FindAllStringSubmatch(tag[2], -1) {
				name, value := a[1], a[2]
				if (name == "href" || name == "xlink:href" || name == "src") && !ours.MatchString(value) || strings.HasPrefix(name, "on") ||
					name == "http-equiv" || tag[1] == "link" && name == "rel" && strings.TrimPrefix(value, "alternate ") != "stylesheet" {
					t.Fatalf("%s is left in %q", a[0], out)
				}
			}
		}
	})
}
