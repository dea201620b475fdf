package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// shared serves the tests that do the browser no harm.
var shared = New(Options{UserAgent: "holdfast/test", Timeout: time.Minute, Path: os.Getenv("HOLDFAST_BROWSER")})

func TestMain(m *testing.M) {
	status := m.Run()
	shared.Close()
	os.Exit(status)
}

// A site answers by URL, or by path, and notes what it is asked.
type site struct {
	files map[string]string
	delay time.Duration

	mu    sync.Mutex
	asked []Request
}

var types = map[string]string{".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}

func (s *site) fetch(_ context.Context, r Request) (Response, error) {
	s.mu.Lock()
	s.asked = append(s.asked, r)
	s.mu.Unlock()
	time.Sleep(s.delay)
	header := http.Header{"Content-Type": {types[path.Ext(r.URL)]}, "Access-Control-Allow-Origin": {"*"}}
	body, ok := s.files[strings.TrimPrefix(r.URL, origin)]
	if to, redirects := strings.CutPrefix(body, "-> "); redirects {
		header.Set("Location", to)
		return Response{Status: http.StatusFound, Header: header}, nil
	}
	if !ok {
		return Response{Status: http.StatusNotFound, Header: header}, nil
	}
	return Response{Status: http.StatusOK, Header: header, Body: []byte(body)}, nil
}

// requests returns what was asked, as sorted lines of method and address.
func (s *site) requests() []string {
	var lines []string
	for _, r := range s.asked {
		lines = append(lines, r.Method+" "+strings.TrimPrefix(r.URL, origin))
	}
	slices.Sort(lines)
	return lines
}

const (
	origin = "https://app.test"
	// done is a statement that draws enough for a page not to be blank.
	done = `root.append("The script has come to its end.");`
)

func (s *site) job(script string) Job {
	body := `<!DOCTYPE html><link rel="icon" href="data:,"><div id="root"></div><script type="module">` + script + `</script>`
	return Job{URL: origin + "/page", Fetch: s.fetch,
		Document: Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(body)}}
}

func skipWithoutBrowser(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNoBrowser) || errors.Is(err, ErrNoSandbox) {
		t.Skip(err)
	}
}

func draw(t testing.TB, b *Browser, job Job) *Page {
	t.Helper()
	page, err := b.Draw(t.Context(), job)
	skipWithoutBrowser(t, err)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func wantHTML(t testing.TB, page *Page, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !bytes.Contains(page.HTML, []byte(part)) {
			t.Errorf("the drawn page lacks %s:\n%.2000s", part, page.HTML)
		}
	}
}

func TestDraw(t *testing.T) {
	s := &site{files: map[string]string{
		"/view.js": `export const title = "Tides"`, "/old": "-> /new", "/new": "Kelp grows here, and so do other things.",
		"https://api.test/query": "posted",
	}}
	job := s.job(`
		const view = await import("/view.js");
		const posted = await fetch("https://api.test/query", {method: "POST", body: '{"é": 1}', headers: {"Content-Type": "application/json", "X-Key": "k"}});
		root.innerHTML = "<h1>" + view.title + "</h1><p>" + await (await fetch("/old")).text() + "</p>" + await posted.text() + navigator.userAgent + location.hash`)
	job.URL, job.Screenshot = job.URL+"#/route", true
	page := draw(t, shared, job)
	wantHTML(t, page, "<h1>Tides</h1><p>Kelp grows here", "postedholdfast/test#/route")
	if want := []string{"GET /new", "GET /old", "GET /view.js", "POST https://api.test/query"}; !slices.Equal(s.requests(), want) {
		t.Fatalf("asked %q, want %q", s.requests(), want)
	}
	if post := s.asked[1]; string(post.Body) != `{"é": 1}` || post.Header.Get("X-Key") != "k" || post.Kind != Data {
		t.Errorf("the POST is %+v", post)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(page.PNG)); err != nil || size.Width != width || size.Height != height {
		t.Errorf("the screenshot is %dx%d, %v", size.Width, size.Height, err)
	}
}

func TestThePagesClockWaitsForAnswers(t *testing.T) {
	s := &site{files: map[string]string{"/slow": "The answer came in good time."}, delay: 600 * time.Millisecond}
	wantHTML(t, draw(t, shared, s.job(`
		const text = await (await fetch("/slow", {signal: AbortSignal.timeout(200)})).text();
		setTimeout(() => root.append(text), 8000)`)), "in good time")
}

func TestWhatAPageWaitsFor(t *testing.T) {
	files := map[string]string{
		"/worker.js":                    `fetch("/data").then(r => r.text()).then(postMessage)`,
		"/data":                         "data",
		"https://other.test/frame.html": `<script>fetch("https://app.test/data").then(() => parent.postMessage("", "*"))</script>`,
	}
	far := `root.innerHTML = '<p>There is more to see further down.<div style="height: 9000px"></div><p id="far">far</p>';`
	for name, script := range map[string]string{
		"a late timer":   `setTimeout(() => {` + done + `}, 20000)`,
		"frames":         `for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);` + done,
		"idleness":       `await new Promise(requestIdleCallback);` + done,
		"a worker":       `new Worker("/worker.js").onmessage = () => {` + done + `}`,
		"a database":     `indexedDB.open("d").onsuccess = () => {` + done + `}`,
		"a frame":        `onmessage = () => {` + done + `}; root.innerHTML = '<iframe src="https://other.test/frame.html"></iframe>'`,
		"dialogs":        `alert("Hello"); confirm("Sure?"); prompt("Name?"); print();` + done,
		"being seen":     far + `new IntersectionObserver(seen => { if (seen[0].isIntersecting) fetch("/data").then(() => {` + done + `}) }).observe(far)`,
		"being scrolled": far + `onscroll = () => { if (far.getBoundingClientRect().top < innerHeight) {` + done + `} }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantHTML(t, draw(t, shared, (&site{files: files, delay: 50 * time.Millisecond}).job(script)), "come to its end")
		})
	}
}

func TestSnapshot(t *testing.T) {
	s := &site{files: map[string]string{"/a.svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`}}
	page := draw(t, shared, s.job(`
		root.innerHTML = '<x-card>light</x-card><input><textarea></textarea><canvas width=2 height=2></canvas><iframe></iframe><img src="a.svg">' +
			'<form><input name="childNodes"><input name="attributes"></form><p onclick="go()">1 &lt; 2</p><noscript>Turn it on</noscript>';
		const shadow = root.firstChild.attachShadow({mode: "open"});
		shadow.innerHTML = "<b>shadow</b><slot></slot>";
		const sheet = new CSSStyleSheet();
		sheet.replaceSync("b { color: red }");
		shadow.adoptedStyleSheets = [sheet];
		document.head.appendChild(document.createElement("style")).sheet.insertRule('p::after { content: "</style>" }');
		document.head.appendChild(document.createElement("style")).append("x-card{ margin:var(--m) }");
		root.querySelector("input").value = "typed";
		root.querySelector("textarea").value = "<written>";
		root.querySelector("iframe").contentDocument.body.append("framed");
		await root.querySelector("img").decode();
		history.replaceState(null, "", "/deep/er");
		Array.from = Element.prototype.getAttribute = null;`+done))
	wantHTML(t, page, `<!DOCTYPE html><html><head><meta charset="utf-8"><base href="https://app.test/deep/er">`,
		`<x-card><template shadowrootmode="open"><b>shadow</b><slot></slot><style>b { color: red; }</style></template>light</x-card>`,
		`<style>p::after { content: "<\/style>"; }</style>`, `x-card{ margin:var(--m) }`, `<input value="typed">`, "&lt;written&gt;</textarea>",
		"background-image:url(data:image/png", "&lt;body&gt;framed", `<img src="https://app.test/a.svg">`, `<input name="attributes"`, "<p>1 &lt; 2</p>")
	if bytes.Contains(page.HTML, []byte("script>")) {
		t.Errorf("the drawn page has a script or a noscript:\n%s", page.HTML)
	}
}

func TestNavigation(t *testing.T) {
	for script, want := range map[string]Page{
		`location.replace("/elsewhere#part")`:                                       {Next: origin + "/elsewhere#part"},
		`setTimeout(() => location = "https://other.test/", 3000)`:                  {Next: "https://other.test/"},
		`document.cookie = "pass=1"; location.reload()`:                             {Reloads: true},
		`root.innerHTML = "<form method=post action=/x>"; root.firstChild.submit()`: {Reloads: true},
		`location.hash = "#/home";` + done:                                          {},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			s := new(site)
			page := draw(t, shared, s.job(script))
			if page.Next != want.Next || page.Reloads != want.Reloads || len(s.asked) > 0 {
				t.Errorf("next %q, reloads %v, asked %q", page.Next, page.Reloads, s.requests())
			}
		})
	}
}

func TestPagesShareNothing(t *testing.T) {
	script := `root.append("Found [" + document.cookie + (localStorage.left ?? "") + "] from the page before"); document.cookie = "left=1"; localStorage.left = 1`
	for range 2 {
		wantHTML(t, draw(t, shared, new(site).job(script)), "Found []")
	}
}

func TestPollingEnds(t *testing.T) {
	for name, script := range map[string]string{
		"by a timer": `setInterval(() => fetch("/tick?" + Math.random()), 50);` + done,
		"at once":    done + `for (;;) await fetch("/tick?" + Math.random())`,
	} {
		t.Run(name, func(t *testing.T) {
			s := &site{delay: 5 * time.Millisecond}
			wantHTML(t, draw(t, shared, s.job(script)), "come to its end")
			if len(s.asked) < 2 || len(s.asked) > 2*maxRounds {
				t.Errorf("%d requests, want about %d", len(s.asked), maxRounds)
			}
		})
	}
}

func TestRequestsAreLimited(t *testing.T) {
	s := new(site)
	page := draw(t, shared, s.job(fmt.Sprintf(`for (let i = 0; i < %d; i++) fetch("/" + i);`, MaxRequests+20)+done))
	if len(s.asked) != MaxRequests || !page.Cut {
		t.Errorf("%d requests, cut %v", len(s.asked), page.Cut)
	}
}

func TestAScriptThatSpinsIsStopped(t *testing.T) {
	b := New(Options{Timeout: 2 * time.Second, Path: shared.opts.Path})
	t.Cleanup(b.Close)
	for name, script := range map[string]string{
		"once":            done + `for (;;);`,
		"again and again": done + `setInterval(() => { for (;;); }, 200)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page := draw(t, b, new(site).job(script))
			wantHTML(t, page, "come to its end")
			if !page.Cut {
				t.Error("the page is not marked as cut")
			}
		})
	}
}

func BenchmarkDraw(b *testing.B) {
	job := new(site).job(`root.innerHTML = '<p>There is more to see further down.<div style="height: 6000px"></div>'`)
	job.Screenshot = true
	draw(b, shared, job)
	b.SetParallelism(4)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			wantHTML(b, draw(b, shared, job), "further down")
		}
	})
}
