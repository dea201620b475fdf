package viewer

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/holdfast/holdfast/internal/dev/pdftest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
)

// diagram has no background, and black lines.
const diagram = `<svg xmlns="http://www.w3.org/2000/svg" width="240" height="80" viewBox="0 0 240 80"><style>text { font: 16px sans-serif }</style>
<path d="M10 60 Q70 0 120 50 T230 40" style="fill:none;stroke:#000;stroke-width:3"/><text x="50" y="20">high water</text></svg>`

var longText = strings.Repeat("<p>"+strings.Join(prose(1), "<p>"), 8)

// seen is an expression for whether a reader of the saved page has an element in plain view, with nothing over it.
func seen(selector string) string {
	return fmt.Sprintf(`(e => { e.scrollIntoView({block: 'center'}); const r = e.getBoundingClientRect();
		return e.checkVisibility({opacityProperty: true, visibilityProperty: true}) &&
			e.contains(e.ownerDocument.elementFromPoint(r.x + r.width/2, r.y + r.height/2)) })(%s.querySelector(%q))`, frame, selector)
}

func TestBrowserReplaysWhatScriptsWouldHaveShown(t *testing.T) {
	const fixed = "position:fixed; inset:0; z-index:9; background:#000c"
	text := `<h1>Tides</h1>` + longText + `<p id="last">The end.</p>`
	pages := map[string]string{
		"hidden-body":    `<style>body { display: none !important }</style>` + text,
		"clear-root":     `<html class="async-hide"><style>.async-hide { opacity: 0 !important }</style>` + text,
		"hidden-wrapper": `<style>#page{display:none} [v-cloak]{visibility:hidden}</style><div id="page"><div v-cloak><main hidden style="display: none">` + text,
		"spinner":        `<div id="preloader" style="` + fixed + `"></div>` + text,
		"cookie-dialog": `<style>html, .locked { overflow: hidden } .locked { position: fixed } .backdrop, #x1 { ` + fixed + ` }</style><body class="locked">` +
			`<div inert style="filter: blur(4px)">` + text + `</div><div class="backdrop"></div><div id="x1"><div>We use cookies. <button>Accept</button></div></div>` +
			`<div role="dialog" style="position:absolute; inset:0; background:#fff">Your choices</div>`,
	}
	captures := []capture{
		{url: "https://a.test/tide.svg", kind: "image/svg+xml", body: diagram, at: may(1)},
		{url: "https://a.test/lazy", kind: "text/html", at: may(1), body: `<!DOCTYPE html><style>.lazyload { opacity: 0 } .no-js .both { display: none }</style>
			<body class="no-js"><p><img id="alone" class="lazyload" data-src="tide.svg">
			<p id="pair"><img class="lazyload" data-src="tide.svg"> <noscript><img class="lazyload both" src="tide.svg"></noscript>`},
		{url: "https://a.test/sound", kind: "text/html", at: may(1), body: `<!DOCTYPE html><style>body { display: flex } #menu { display: none } nav { position: fixed }</style>
			<nav><a href="/">Cookie policy</a></nav><div id="menu">Closed</div><main><section id="cookies"><p>Cookies are baked.</section>` + longText},
	}
	for name, page := range pages {
		captures = append(captures, capture{url: "https://a.test/" + name, kind: "text/html", body: "<!DOCTYPE html>" + page, at: may(1)})
	}
	dir, _ := storeOf(t, captures...)
	b, base := newBrowser(t), serve(t, dir)
	for name := range pages {
		b.do(chromedp.Navigate(base + newest("/replay", "https://a.test/"+name)))
		b.picture("replay-" + name)
		b.want(frame+".compatMode", "CSS1Compat")
		b.want(seen("h1"), "true")
		b.want("getComputedStyle("+frame+".documentElement).overflowY", "auto")
		b.want(seen("#last")+" && "+frame+".defaultView.scrollY > 0", "true")
	}

	b.do(chromedp.Navigate(base + newest("/replay", "https://a.test/lazy")))
	b.picture("replay-lazy")
	b.want(seen("#alone"), "true")
	b.want("[..."+frame+".querySelectorAll('#pair img')].filter(i => i.checkVisibility({opacityProperty: true}) && i.naturalWidth).length + ' shown'", "1 shown")

	b.do(chromedp.Navigate(base + newest("/replay", "https://a.test/sound")))
	b.want("getComputedStyle("+frame+".body).display", "flex")
	b.want("getComputedStyle("+frame+".querySelector('#menu')).display", "none")
	b.want("(s => s.position + ' ' + s.scale)(getComputedStyle("+frame+".querySelector('nav')))", "fixed none")
	b.want(frame+".querySelector('#cookies').checkVisibility()", "true")
	b.wantOnlyRequestsTo(base)
}

func TestBrowserOpensALinkedSection(t *testing.T) {
	const manual, site = "/usr/share/doc/python3.11/html", "https://docs.test/tutorial/"
	if _, err := os.Stat(manual); err != nil {
		t.Skip("python3.11-doc is not installed")
	}
	b, dir := newBrowser(t), t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		web := webtest.InMemory()
		defer web.Close()
		web.Handle("docs.test", http.FileServer(http.Dir(manual)))
		archive(t, dir, web, site, site+"controlflow.html")
	})
	base := serve(t, dir)
	const link, isAtTop = "a[href$='#match-statements']", ".getElementById('match-statements').getBoundingClientRect().top"
	b.do(chromedp.Navigate(base + newest("/replay", site)))
	b.follow(b.clickSaved(link))
	b.want("Math.abs("+frame+isAtTop+") < 50", "true")
	b.picture("replay-section")

	b.do(chromedp.Navigate(base + newest("/read", site)))
	b.click(link)
	b.want("Math.abs(document"+isAtTop+") < 100", "true")
	b.picture("read-section")
}

func TestBrowserReadsTheWholeArticle(t *testing.T) {
	dir, _ := storeOf(t,
		capture{url: "https://a.test/tide.svg", kind: "image/svg+xml", body: diagram, at: may(1)},
		capture{url: "https://a.test/wicks/2101.00001v2", kind: "application/pdf", body: string(pdftest.Text("On Wicks", "A wick draws oil upward.")), at: may(1)},
		capture{url: "https://a.test/arabic", kind: "text/html; charset=utf-8", at: may(1), body: `<html dir="rtl"><title>Go</title><p>Go لغة برمجة مفتوحة المصدر.<ul><li>سريعة</ul>`},
		capture{url: "https://a.test/whole", kind: "text/html; charset=utf-8", at: may(1), body: `<title>The rule of twelfths</title><main><h1>The rule of twelfths</h1>
			<p>In the first hour the tide rises by <math><mfrac><mn>1</mn><mn>12</mn></mfrac></math> of its range.<a href="#note"><sup>1</sup></a></p>` + diagram + `
			<figure><picture><source srcset="tide.svg 2x"><img alt="A curve"></picture><figcaption>The same, from a file.</figcaption></figure>
			<ol start="3"><li>Three twelfths<li>Three more</ol><ul><li><input type="checkbox" checked> Sound the bar</ul>
			<pre><div>depth = datum + rise</div><div>if depth > draught: sail()</div></pre><video src="bore.mp4"></video>
			<aside><a name="note"></a>1. Roughly.</aside></main>`})
	b, base := newBrowser(t), serve(t, dir)
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
	check(t, err)
	b.do(chromedp.EmulateViewport(1000, 950), chromedp.Navigate(base+newest("/read", "https://a.test/whole")))
	b.picture("read-whole")
	b.want("(([a, b]) => a.getBoundingClientRect().bottom <= b.getBoundingClientRect().top)(document.querySelectorAll('mfrac mn'))", "true")
	b.want("[...document.querySelectorAll('.prose img')].map(i => i.naturalWidth + ' ' + getComputedStyle(i).backgroundColor).join()", "240 rgb(255, 255, 255),240 rgb(255, 255, 255)")
	b.want("document.querySelector('ol').start", "3")
	b.want("document.querySelector('#note').parentNode.textContent", "Roughly")

	b.do(chromedp.Navigate(base + newest("/read", "https://a.test/arabic")))
	b.want("getComputedStyle(document.querySelector('.prose p')).direction", "rtl")

	b.do(chromedp.Navigate(base + newest("/read", "https://a.test/wicks/2101.00001v2")))
	b.picture("read-pdf")
	b.want(heading, "On Wicks")
	b.want("document.querySelector('.plain').textContent", "draws oil upward")
	b.wantOnlyRequestsTo(base)
}
