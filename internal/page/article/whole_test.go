package article

import (
	"encoding/base64"
	"encoding/xml"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/pdftest"
)

// inBoth returns markup in the middle of a post and of a manual's page, which are pruned by different rules.
func inBoth(t *testing.T, markup string) []Article {
	body := tides + markup + tides
	return []Article{mustExtract(t, site("Home", body, "")), mustExtract(t, "<title>Tides</title><div>"+body+"</div>")}
}

func TestTheInsideIsKept(t *testing.T) {
	const half = `<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>`
	for _, c := range []struct{ markup, text, html, markdown string }{
		{"<p>Take " + half + " of it.", `Take $\frac{1}{2}$ of it.`, half, `Take $\frac{1}{2}$ of it.`},
		{"<p>So <math><msup><mn>2</mn><mn>10</mn></msup></math>.", "So $2^{10}$.", "<msup>", "$2^{10}$"},
		{"<p>The 1<sup>st</sup> 2<sup>10</sup> x<sub>i</sub> CO<sub>2</sub>", "The 1st 2^10 x_i CO2", "<sup>10</sup>", "2<sup>10</sup>"},
		{`<p>So <span class="katex"><span class="katex-mathml"><math><semantics><mi>π</mi><annotation encoding="application/x-tex">\pi</annotation>` +
			`</semantics></math></span><span class="katex-html" aria-hidden="true">π</span></span> it is.`, `So $\pi$ it is.`, "</math> it is.", `So $\pi$ it is.`},
		{`<p>So <script type="math/tex">a^2</script> it is.`, "So $a^2$ it is.", "$a^2$", "a^2"},
		{`<svg viewBox="0 0 300 90"><path d="M0 0"/><text>ebb</text><text>flow</text></svg>`, "ebb flow", `src="data:image/svg+xml;base64,`, "![](data:image/svg"},
		{`<object data="plan.svg">The plan</object>`, "", `src="https://example.org/posts/plan.svg"`, "![The plan]("},
		{`<aside class="footnote" id="f1"><a href="#r1">1</a> At springs.</aside>`, "1 At springs.", `<aside id="f1"><a href="#r1">`, "At springs."},
		{`<div class="admonition seealso"><p>See also<p><a href="/moon">The moon and the length of the month</a></div>`, "See also\n\nThe moon", "<aside>", "[The moon"},
		{`<h2>See also</h2><ul><li><a href="/moon">The moon and the length of the month</a></ul>`, "The moon", "", ""},
		{`<div><ul><li><a href="//other.example/1">A survey of the estuary, made in 1890</a></ul></div>`, "A survey", "", ""},
		{`<p>It is <a href="javascript:f()" class="popup">slack</a> water.`, "It is slack water.", "", ""},
		{`<aside>Neaps are the weakest.</aside>`, "Neaps are", "<aside>", "Neaps are"},
		{`<pre><div>low()</div><div>  <span class="comment">// ebb</span></div></pre>`, "low()\n  // ebb", "low()\n  // ebb", "low()\n  // ebb"},
		{`<ol start="7"><li>Moor<li>Wait</ol>`, "7. Moor\n8. Wait", `<ol start="7">`, "7. Moor"},
		{`<ul><li><input type="checkbox" checked disabled> Rope<li><input type="checkbox" disabled> Paint</ul>`, "☑ Rope\n☐ Paint", "☑", "☐ Paint"},
		{`<a name="neaps"></a><h2>Neaps<a class="headerlink" href="#neaps">¶</a></h2>`, "Neaps\n", `<span id="neaps">`, "## Neaps\n"},
		{`<video><source src="bore.mp4"></video>`, "[Video]", `href="https://example.org/posts/bore.mp4"`, "bore.mp4"},
		{`<iframe src="//maps.example/1" title="The bar"></iframe>`, "[Embedded content: The bar]", `href="https://maps.example/1"`, "maps.example/1"},
		{`<div><div>High</div>water<dl><dt>Ebb<dd>falls</dl>twice</div>`, "High\nwater\n\nEbb\nfalls\n\ntwice", "", "Ebb\n\nfalls\n\ntwice"},
		{`<img srcset="a,1.png 400w, b.png 800w">`, "", `src="https://example.org/posts/b.png"`, "b.png"},
		{`<picture><source srcset="c.webp"><img alt="Mud"></picture>`, "", `src="https://example.org/posts/c.webp"`, "![Mud]("},
		{`<img src="data:image/gif;base64,R0lG" data-srcset="d.png 2x">`, "", `src="https://example.org/posts/d.png"`, "d.png"},
		{`<p>A<img class="lazyload" data-original="e.png"><noscript><img src="e.png"></noscript>B`, "", `A<img src="https://example.org/posts/e.png"/>B`, "e.png"},
		{`<div role="tabpanel" hidden><p>On Windows, wait.</div>`, "On Windows", "<details>", "On Windows"},
		{`<section id="neaps"><h2>Neaps</h2><p>Weak.</section><section id="comments"><h2>Comments</h2><p>They begin with #.</section>`, "They begin", "", ""},
	} {
		for _, a := range inBoth(t, c.markup) {
			markdown, err := a.Markdown()
			if err != nil {
				t.Fatal(err)
			}
			for _, form := range [][2]string{{a.Text, c.text}, {a.HTML, c.html}, {markdown, c.markdown}} {
				if !strings.Contains(form[0], form[1]) {
					t.Errorf("%s\nwant %q in\n%s", c.markup, form[1], form[0])
				}
			}
		}
	}
}

func TestFurnitureInsideAPostIsLeftOut(t *testing.T) {
	for _, markup := range []string{
		`<div class="shareBar"><a href="//social.example">Unwanted</a></div>`,
		`<div class="newsletter"><p>Unwanted news in your inbox, every morning, free of charge.</div>`,
		`<p>Related: <a href="/other">Unwanted boats are left to rot along the whole of the coast</a></p>`,
		`<p hidden>Unwanted</p>`,
		`<noscript>` + strings.Repeat("<p>Unwanted, until you turn scripts on.</p>", 15) + `</noscript>`,
		`<p><svg class="icon" viewBox="0 0 24 24"><title>Unwanted</title><path d="M0 0"/></svg>`,
		`<iframe src="/Unwanted" width="0" height="0"></iframe>`,
	} {
		if a := inBoth(t, markup)[0]; strings.Contains(a.HTML, "Unwanted") {
			t.Errorf("%s is kept", markup)
		}
	}
}

func TestADrawingIsWellFormed(t *testing.T) {
	a := inBoth(t, `<svg xmlns:xlink="x" a:b=c><script>f()</script><use xlink:href="#a" href="#a"/><rect/><foreignObject><p>a&nbsp;<br>b</foreignObject></svg>`)[0]
	file, _ := base64.StdEncoding.DecodeString(regexp.MustCompile(`base64,([^"]*)`).FindStringSubmatch(a.HTML)[1])
	for tokens := xml.NewDecoder(strings.NewReader(string(file))); ; {
		if _, err := tokens.Token(); err == io.EOF {
			break
		} else if err != nil {
			t.Fatalf("%v in %s", err, file)
		}
	}
	if strings.Contains(string(file), "f()") || !strings.Contains(string(file), `<use href="#a">`) {
		t.Errorf("the file is %s", file)
	}
}

func TestWhatAPageSaysOfItself(t *testing.T) {
	for _, c := range []struct{ markup, author, date string }{
		{`<div class="byline"><span>By</span> <a href="/a">A. Keeper</a><div>March 4, 2021</div></div>`, "A. Keeper", "2021-03-04"},
		{`<p class="byline">Written by A. Keeper on 4th March 2021`, "A. Keeper", "2021-03-04"},
		{`<meta name="author" content="By Byron Keeper"><time datetime="2021-03-04">Thursday</time>`, "Byron Keeper", "2021-03-04"},
		{`<script type="application/ld+json">{"@graph": [{"@type": "WebPage", "datePublished": "2021-03-04T10:00:00Z"}]}</script>`, "", "2021-03-04"},
		{`<meta name="citation_author" content="Keeper, A."><meta name="citation_author" content="Pilot, B."><meta name="citation_date" content="2021/03/04">`, "Keeper, A.; Pilot, B.", "2021-03-04"},
		{`<script type="application/ld+json">{"@type": ["BlogPosting"], "author": [{"name": "By A. Keeper"}, "B. Pilot"]}</script>`, "A. Keeper, B. Pilot", "0001-01-01"},
		{`<p>4 марта 2021`, "", "2021-03-04"},
		{`<p>2021年3月4日`, "", "2021-03-04"},
		{`<p>04.03.2021`, "", "2021-03-04"},
		{`<p>The wall fell on March 4, 2021.`, "", "0001-01-01"},
		{`<p>February 30, 2021`, "", "0001-01-01"},
	} {
		a := mustExtract(t, "<title>Tides</title><article><h1>Tides</h1>"+c.markup+tides+"</article>")
		if date := a.Date.Format("2006-01-02"); a.Author != c.author || date != c.date {
			t.Errorf("%s gives %q, %s", c.markup, a.Author, date)
		}
	}
	a := mustExtract(t, `<html dir="RTL"><link rel="canonical" href="/tides/"><link rel="license" href="//licences.example/by">`+tides)
	if a.Direction != "rtl" || a.Canonical != "https://example.org/tides/" || a.License != "https://licences.example/by" {
		t.Errorf("direction %q, canonical URL %q, licence %q", a.Direction, a.Canonical, a.License)
	}
	a = mustExtract(t, `<script type="application/ld+json">{"license": {"@id": "https://licences.example/by"}}</script>`+tides)
	if a.License != "https://licences.example/by" {
		t.Errorf("the licence in JSON-LD is %q", a.License)
	}
}

func TestARetractionIsKept(t *testing.T) {
	const page = `<meta property="og:type" content="article"><title>Tides</title>[1]<main>[2]<article><h1>Tides</h1>[3]<div>` + tides + tides + `</div></article>[4]</main>`
	for notice, want := range map[string]int{
		`<div class="alert">Retracted on 3 May 2026</div>`:                                 1,
		`<div class="popup"><p><a href="/notice">This article was retracted</a></p></div>`: 1,
		`<div class="promo"><a href="/other">Retracted: the moon is no cause</a></div>`:    0,
	} {
		for _, place := range []string{"[1]", "[2]", "[3]"} {
			a := mustExtract(t, regexp.MustCompile(`\[\d]`).ReplaceAllString(strings.Replace(page, place, notice, 1), ""))
			if got := strings.Count(a.Text, "etracted"); got != want {
				t.Errorf("%s at %s is there %d times", notice, place, got)
			}
		}
	}
	if a := mustExtract(t, strings.Replace(page, "[4]", `<div class="respond"><p>This should be retracted.</div>`, 1)); strings.Contains(a.Text, "retracted") {
		t.Error("a reader's comment is taken for a notice")
	}
}

func TestWordingHasTheHeadline(t *testing.T) {
	for _, title := range []string{"Tides", "Low water in the old harbour"} {
		for _, headline := range []string{title, "RETRACTED: " + title} {
			a := mustExtract(t, `<meta property="og:type" content="article"><title>`+title+`</title><h1>`+headline+`</h1><div>`+tides+tides+`</div>`)
			if got := a.Wording(); !strings.HasPrefix(got, headline+"\n\nThe harbour") {
				t.Errorf("under the headline %q, the wording is %.80q", headline, got)
			}
		}
	}
}

func TestLooksLike(t *testing.T) {
	page := site("Home", `<img src="/mud.png?sign=1">`+tides, `<h1>A report</h1><input type="hidden" value="token1">`)
	for _, c := range []struct {
		old, new string
		want     bool
	}{
		{"token1", "token2", true}, {"Home", "Start", true}, {"sign=1", "sign=2", true},
		{"twice", "thrice", false}, {"mud.png", "sand.png", false}, {"A report", "RETRACTED: A report", false}, {"<title>", "<title>Old: ", false},
	} {
		if got := mustExtract(t, page).LooksLike(mustExtract(t, strings.Replace(page, c.old, c.new, 1))); got != c.want {
			t.Errorf("with %q for %q, it looks the same: %v", c.new, c.old, got)
		}
	}
}

func TestAPDFCanDrift(t *testing.T) {
	read := func(lines ...string) Article {
		a, err := Extract("application/octet-stream", pdftest.Text("On Wicks", lines...), "https://example.org/paper")
		if err != nil || a.Title != "On Wicks" {
			t.Fatalf("title %q, %v", a.Title, err)
		}
		return a
	}
	first := read("A wick draws oil upward by the narrow", "spaces between its threads, and burns at the top.")
	if Drifted(first, read("A wick draws oil upward by the narrow spaces", "between its threads, and burns at the tip.")) {
		t.Error("a new edition has drifted")
	}
	if !Drifted(first, read("Spin the wheel tonight and claim a welcome bonus on your first deposit.")) {
		t.Error("another text has not drifted")
	}
}
