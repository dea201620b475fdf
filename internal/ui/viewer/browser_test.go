package viewer

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"golang.org/x/image/font/gofont/gomono"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

var screenshots = flag.String("screenshots", "", "write pictures of every page to this `folder`")

// A browser is a tab of headless Chromium, which can resolve no name.
type browser struct {
	*testing.T
	ctx context.Context

	mu        sync.Mutex
	requested []string
}

func newBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, opts...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{T: t, ctx: ctx}
	b.do(chromedp.EmulateViewport(1200, 800))
	requests := chromedp.Events(ctx, network.RequestWillBeSent)
	go func() {
		for event, err := range requests {
			if err == nil {
				b.mu.Lock()
				b.requested = append(b.requested, event.Request.URL)
				b.mu.Unlock()
			}
		}
	}()
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b, chromedp.Do(b.ctx, steps...))
}

// follow does something that loads another page.
func (b *browser) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	check(b, err)
}

func (b *browser) click(selector string) {
	b.Helper()
	b.follow(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) value(expression string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	check(b, err)
	return got
}

func (b *browser) want(expression, text string) {
	b.Helper()
	if got := b.value(expression); !strings.Contains(got, text) {
		b.Errorf("%s is %.300q, want %q, at %s", expression, got, text, b.value("location"))
	}
}

// frame is the saved page within a replay. Only the test's debugger can run a script to reach it.
const frame = "document.querySelector('iframe').contentDocument"

// clickSaved clicks with the mouse, since a saved page may act only on a real click.
func (b *browser) clickSaved(selector string) chromedp.Action[chromedp.Void] {
	b.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.value(fmt.Sprintf(`(e => { e.scrollIntoView(); const r = e.getBoundingClientRect();
		return (r.x + r.width/2) + ' ' + (r.y + r.height/2 + document.querySelector('iframe').getBoundingClientRect().y) })(%s.querySelector(%q))`, frame, selector)), &x, &y)
	check(b, err)
	return chromedp.MouseClickXY(x, y)
}

func (b *browser) wantOnlyRequestsTo(prefix string) {
	b.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.requested) == 0 {
		b.Error("no request was seen at all")
	}
	for _, u := range b.requested {
		if !strings.HasPrefix(u, prefix) && !strings.HasPrefix(u, "data:") && !strings.HasPrefix(u, "about:") {
			b.Errorf("the browser asked for %s", u)
		}
	}
}

func serve(t *testing.T, dir string) string {
	server := httptest.NewServer(open(t, dir))
	t.Cleanup(server.Close)
	return server.URL
}

const heading = "document.querySelector('h1').textContent"

func TestBrowserWalksThePages(t *testing.T) {
	b, base := newBrowser(t), serve(t, blogStore(t))
	b.do(chromedp.Navigate(base))
	b.want(heading, "links work")
	b.do(chromedp.KeyEvent("\t"))
	b.want("document.activeElement.textContent", "Skip to the content")
	b.click(".tiles a[href$=dead]")
	b.follow(chromedp.SendKeys(chromedp.CSS("input[name=q]"), "tangle anchors\r"))
	b.want("document.querySelectorAll('.entry').length", "1")
	b.click(".entry")
	b.want(heading, "How kelp holds on")
	b.click(".compare button")
	b.want("document.querySelector('ins').textContent", "112")
	b.click(".actions a")
	b.want("document.querySelector('.prose img').naturalWidth", "720")
	b.click(".copybar a[href^='/replay']:not([rel])")
	b.want("getComputedStyle("+frame+".querySelector('nav')).backgroundColor", "rgb(18, 60, 74)")
	b.follow(b.clickSaved("a[href*=tide-table]"))
	b.want(frame+".title", "Reading a tide table")

	b.do(chromedp.Navigate(base + newest("/read", threadURL)))
	const replyShows = "document.querySelector('[id=\"4101\"] .comment').checkVisibility()"
	b.want(replyShows, "true")
	b.do(chromedp.Focus(chromedp.CSS("[id='4101'] > summary")), chromedp.KeyEvent("\r"))
	b.want(replyShows, "false")

	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	check(t, err)
	b.do(chromedp.Navigate(base+newest("/read", paperURL)), chromedp.Click(chromedp.CSS("[download]")))
	eventually(t, "the file is downloaded", func() bool {
		_, err := os.Stat(filepath.Join(downloads, "drag-on-blades.pdf"))
		return err == nil
	})

	b.do(chromedp.EmulateViewport(340, 700))
	for _, target := range blogPages() {
		b.do(chromedp.Navigate(base + target))
		b.want("document.documentElement.scrollWidth <= innerWidth", "true")
	}
	b.wantOnlyRequestsTo(base)
}

func TestBrowserReplaysThePythonManual(t *testing.T) {
	const manual, page = "/usr/share/doc/python3.11/html", "https://docs.test/library/hashlib.html"
	if _, err := os.Stat(manual); err != nil {
		t.Skip("python3.11-doc is not installed")
	}
	b, dir := newBrowser(t), t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		web := webtest.InMemory()
		defer web.Close()
		web.Handle("docs.test", http.FileServer(http.Dir(manual)))
		archive(t, dir, web, page)
	})
	base := serve(t, dir)
	b.do(chromedp.Navigate(base + newest("/replay", page)))
	b.want(frame+".title", "hashlib")
	// The first rule comes through a chain of imports, and the second is the theme's own.
	b.want("getComputedStyle("+frame+".querySelector('div.clearer')).clear", "both")
	b.want("getComputedStyle("+frame+".body).marginLeft", "16px")
	b.want("[..."+frame+".images].filter(i => !i.naturalWidth).length + ' broken'", "0 broken")
	b.want(frame+".querySelector('img[src*=blake2]').naturalWidth > 100", "true")
	b.picture("python")
	b.follow(b.clickSaved("div.body a.external"))
	b.want(heading, "No copy of this page")
	b.do(chromedp.Navigate(base + newest("/read", page)))
	b.picture("python-read")
	b.wantOnlyRequestsTo(base)
}

// hostile tries every way out, to OUT.
const hostile = `<!DOCTYPE html><title>untouched</title>
<link rel="preconnect" href="OUT"><link rel="dns-prefetch" href="OUT"><link rel="prefetch" href="OUT/prefetch">
<link rel="stylesheet preconnect" href="OUT/sheet.css"><link rel="icon" href="OUT/icon"><link rel="stylesheet" href="/own.css">
<script>document.title = 'ran'; fetch('OUT/fetch'); fetch('/links').then(() => top.document.title = 'read')</script>
<script src="OUT/script.js"></script><script src="/own.js"></script>
<script type="speculationrules">{"prefetch":[{"urls":["OUT/speculation"]}]}</script>
<style>@import "OUT/import.css"; body { background: url(OUT/back.png) } p { background: u\72l(OUT/escaped.png) }</style>
<body onload="document.title = 'ran'"><p id="own">Text</p>
<img src="missing" onerror="document.title = 'ran'"><img srcset="OUT/a.png 1x, OUT/b.png 2x"><video poster="OUT/poster" src="OUT/film" autoplay></video>
<iframe src="OUT/frame"></iframe><iframe src="/drawing.svg"></iframe><object data="OUT/object"></object><embed src="OUT/embed">
<iframe srcdoc="<link rel=preconnect href=OUT><meta http-equiv=refresh content='0;url=OUT/inner'><img src=OUT/inner.png>"></iframe>
<iframe src="data:text/html,<link rel=preconnect href=OUT>"></iframe>
<noscript><link rel="preconnect" href="OUT"></noscript>
<svg><style><p><link rel="preconnect" href="OUT"></style></svg>
<math><mtext><table><mglyph><style><!--</style><img title="--&gt;&lt;link rel=preconnect href=OUT&gt;"></table></math>
<img id="drawing" src="/drawing.svg">
<form action="OUT/form"><button id="submit">Send</button></form><form action="/links"><button id="drive">Drive</button></form>
<a id="script" href="javascript:document.title='ran'">Script</a>
<svg width="60" height="30"><use href="/drawing.svg#away"/><a><set attributeName="href" to="OUT/animated"/><rect id="animated" width="60" height="30"/></a></svg>
<a id="away" href="OUT/page" ping="OUT/ping" target="_blank">Away</a>
<meta http-equiv="refresh" content="0;url=OUT/refresh">`

const hostileDrawing = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><script>fetch('OUT/svg')</script>
<a id="away" href="OUT/svg-link"><rect width="40" height="40"/></a><image href="OUT/svg.png"/>
<foreignObject><link xmlns="http://www.w3.org/1999/xhtml" rel="preconnect" href="OUT"/></foreignObject></svg>`

func TestBrowserSeesAHostilePageDoNothing(t *testing.T) {
	b := newBrowser(t)
	var connections atomic.Int64
	outside := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	outside.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	outside.Start()
	defer outside.Close()
	aim := strings.NewReplacer("OUT", outside.URL).Replace
	page := aim(hostile)
	captures := []capture{
		{url: "https://a.test/", kind: "text/html", body: page, at: may(1)},
		{url: "https://a.test/drawing.svg", kind: "image/svg+xml", body: aim(hostileDrawing), at: may(1)},
		{url: "https://a.test/own.js", kind: "text/javascript", body: "document.title = 'ran'", at: may(1)},
		{url: "https://a.test/own.css", kind: "text/css", body: "@font-face { font-family: Own; src: url(own.ttf) } #own { font-family: Own; color: rgb(1, 2, 3) }", at: may(1)},
		{url: "https://a.test/own.ttf", kind: "font/ttf", body: string(gomono.TTF), at: may(1)},
	}
	dir, _ := storeOf(t, captures...)
	base := serve(t, dir)

	b.do(chromedp.Navigate(base + newest("/saved", "https://a.test/")))
	b.want("document.title", "untouched")
	b.do(chromedp.Navigate(base + newest("/read", "https://a.test/")))
	b.do(chromedp.Navigate(base + newest("/replay", "https://a.test/")))
	b.want("getComputedStyle("+frame+".querySelector('#own')).color", "rgb(1, 2, 3)")
	b.want(frame+".querySelector('#drawing').naturalWidth", "40")
	eventually(t, "the font has been tried", func() bool { return b.value(frame+".fonts.status") == "loaded" })
	b.want("[..."+frame+".fonts].map(f => f.family + ' is ' + f.status)", "Own is loaded")
	for _, id := range []string{"#submit", "#drive", "#script", "#animated"} {
		b.do(b.clickSaved(id))
	}
	b.want(frame+".title", "untouched")
	b.want("document.title", "a.test")
	b.follow(b.clickSaved("#away"))
	b.want(heading, "No copy of this page")
	if n := connections.Load(); n > 0 {
		t.Errorf("the listener outside saw %d events", n)
	}

	// The same page, served as it is, shows that the listener would have heard.
	bare := httptest.NewServer(webtest.HTML(page))
	defer bare.Close()
	chromedp.Do(b.ctx, chromedp.Navigate(bare.URL)) // its refresh may cut the load short
	eventually(t, "the bare page connects", func() bool { return connections.Load() > 0 })
}

func TestBrowserReadsAnExportFromDisk(t *testing.T) {
	b, dir := newBrowser(t), filepath.Join(t.TempDir(), "under", "a path")
	_, err := ExportSite(t.Context(), dir, openPages(t, blogStore(t)), saved.Filter{})
	check(t, err)
	b.do(chromedp.Navigate("file://" + filepath.ToSlash(dir) + "/index.html"))
	b.want("getComputedStyle(document.body).margin", "0px")
	b.picture("export-index")
	b.click("a[href*=item-id-4100]")
	b.click(".story a")
	b.want(heading, "How kelp holds on")
	b.want("document.querySelector('.prose img').naturalWidth", "720")
	b.picture("export-page")
	b.wantOnlyRequestsTo("file://")
}

func blogPages() map[string]string {
	return map[string]string{
		"overview": "/", "links": "/links", "search": "/links?q=storm+stones", "link": newest("/link", essay), "drifted": newest("/link", driftedURL),
		"unsaved": newest("/link", neverSaved), "diff": newest("/diff", essay), "read": newest("/read", essay), "replay": newest("/replay", essay),
		"post": "/file?name=" + blogPosts[0], "posts": "/files", "host": "/host?name=fieldnotes.testing", "parked": "/host?name=seaweed-forum.testing",
		"dropped": "/links?only=no-longer-cited", "changed": "/links?only=changed", "as-cited": newest("/read", driftedURL), "drift": newest("/diff", driftedURL),
		"thread": newest("/read", threadURL), "file": newest("/read", paperURL), "image": newest("/read", figureURL), "no-copy": newest("/read", neverSaved),
	}
}

// TestScreenshots is for looking at the design, and is where docs/viewer.png comes from.
func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("-screenshots names no folder")
	}
	b := newBrowser(t)
	t.Chdir(t.TempDir())
	archiveBlog(t, defaultStore, 1)
	keepDrawn(t, defaultStore)
	base, pages := serve(t, defaultStore), blogPages()
	pages["drawn"] = newest("/link", drawnURL)
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		b.do(chromedp.Navigate(base + pages[name]))
		b.picture(name)
	}
	site := t.TempDir()
	copies, _ := exportTo(t, site, openPages(t, defaultStore), saved.Filter{})
	for name, path := range map[string]string{"site-index": indexFile, "site-drifted": copies[driftedURL]} {
		b.do(chromedp.Navigate("file://" + filepath.Join(site, path)))
		b.picture(name)
	}
	empty, _ := storeOf(t)
	b.do(chromedp.Navigate(serve(t, empty)))
	b.picture("empty")
}

// picture saves the page wide and narrow, light and dark, if pictures are wanted.
func (b *browser) picture(name string) {
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		check(b, err)
		for _, width := range []int64{390, 1200} {
			b.do(chromedp.EmulateViewport(width, 1220))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			check(b, err)
			check(b, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o644))
		}
	}
}
