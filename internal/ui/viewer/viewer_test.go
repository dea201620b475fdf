package viewer

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

func TestOverview(t *testing.T) {
	page := get(t, open(t, blogStore(t)), "/", http.StatusOK)
	page.has("h1", "of 59 links work").has(".tiles a", "Alive", "Moved", "Unknown", "9Dead", "1Skipped")
	page.counts(".plot g", blogDays+1).has(".plot g title", ": 1 dead, 0 unknown, 0 moved", ": 9 dead")
	page.has(".columns > .card li", "Dead Why urchins graze in fronts", "was alive", "counting-limpets", "drifted", "Moved")
	page.has(".stack li", "posts/2026/gauges.md 5 dead", "1 drifted", "2 dead", "seaweed-forum.testing", "429", "parked", "slowtide.testing 5s apart", "slow")
}

func TestLinks(t *testing.T) {
	v := open(t, blogStore(t))
	first := get(t, v, "/links", http.StatusOK).counts(".entry", pageSize).has(".state", "Dead", "Moved", "Unknown", "Skipped", "Alive")
	get(t, v, first.attr("[rel=next]", "href"), http.StatusOK).has(".pager", "51–59 of 59").counts("[rel=next]", 0)
	get(t, v, "/links?page=99999999999", http.StatusOK).counts(".entry", 9)

	for query, want := range map[string]int{
		"verdict=dead": 9, "only=drifted": 1, "only=unsaved": 2, "only=unsaved&verdict=dead": 1, "host=www.Slowtide.testing": 10,
		"file=posts/2026/gauges.md&verdict=dead": 5, "file=none.md": 0,
		"q=tangle+ANCHORS": 1, "q=tangle+kettles": 0, "q=kettle": 0, "q=granite": 1, "q=barnacle+tidepool": 1,
		"q=harbour.tes": 1, "q=" + url.QueryEscape(neverSaved+"#map"): 1,
		"q=" + url.QueryEscape(`+granite -snaps "stipe"`): 1, "q=" + url.QueryEscape(`words:granite~2 OR /.*/`): 0, "q=%2A": 0,
	} {
		get(t, v, "/links?"+query, http.StatusOK).counts(".entry", want)
	}
	get(t, v, "/links?q=tangles", http.StatusOK).has(".title", "How kelp holds on").has("mark", "tangle")
	get(t, v, "/links?q=winter", http.StatusOK).has("li:first-child .title", "A winter on the estuary")
	for _, query := range []string{"page=0", "page=x", "verdict=ill", "only=some", "q=" + strings.Repeat("a+", maxWords+1)} {
		get(t, v, "/links?"+query, http.StatusBadRequest)
	}
}

func TestLinkAndItsChanges(t *testing.T) {
	v := open(t, blogStore(t))
	page := get(t, v, newest("/link", essay), http.StatusOK).has("h1", "How kelp holds on").has(".finding", "Dead since", "gone", "HTTP 410")
	page.has(".timeline li", "answer of 410", "Dead", "New version saved", "First saved", "1 later visit", "Alive").has(".stack li", "posts/", "line ")
	page.counts("select[name=from] option", 4)
	changes := get(t, v, page.attr(".timeline a[href^='/diff']", "href"), http.StatusOK)
	changes.has("del", "40").has("ins", "112", "A correction").has(".gap", "4 unchanged")
	if removed := changes.text("del"); strings.Contains(removed, "season") {
		t.Errorf("a word that stayed is among the removed: %s", removed)
	}

	first, second := page.attr("select option:last-child", "value"), page.attr("select option:nth-child(3)", "value")
	get(t, v, newest("/diff", essay)+"&from="+second+"&to="+first, http.StatusOK).has("h2", "The text is the same")
	get(t, v, address("/read", essay, time.Unix(0, 0)), http.StatusOK).has(".prose", "40 plants").counts("[rel=prev]", 0).counts("[rel=next]", 1)
	get(t, v, get(t, v, newest("/link", driftedURL), http.StatusOK).attr(".finding a", "href"), http.StatusOK).has("del", "ledge")

	get(t, v, newest("/link", neverSaved), http.StatusOK).has(".finding", "no-such-domain", "no copy").counts(".compare", 0)
	get(t, v, newest("/diff", neverSaved), http.StatusNotFound).has("main", "No copy", "dead (no-such-domain)")
	get(t, v, newest("/link", "https://unheard.test/"), http.StatusNotFound).has("main", "not been archived")
	for _, target := range []string{"/link", "/read?url=javascript:1", newest("/read", essay) + "&at=noon", newest("/diff", essay) + "&to=99990101000000"} {
		get(t, v, target, http.StatusBadRequest)
	}
	get(t, v, "/elsewhere", http.StatusNotFound)
}

func TestFiles(t *testing.T) {
	v := open(t, blogStore(t))
	get(t, v, newest("/replay", figureURL), http.StatusOK).counts("main img", 1)
	get(t, v, newest("/diff", paperURL), http.StatusOK).has("h2", "The files are the same")
	file := get(t, v, get(t, v, newest("/read", paperURL), http.StatusOK).attr("[download]", "href"), http.StatusOK)
	if got := file.Header().Get("Content-Disposition"); got != "attachment; filename=drag-on-blades.pdf" || file.Body.String() != "%PDF-1.4\n\x00\x01\x02" {
		t.Errorf("got %q as %s", file.Body, got)
	}
}

func TestThread(t *testing.T) {
	v := open(t, blogStore(t))
	page := get(t, v, newest("/replay", threadURL+"&p=2"), http.StatusOK).has("h1", "How kelp holds on").has("h2", "7 comments")
	page.counts(".thread > .comment", 3).has("[id='4101'] > .comment", "whole", "granite").has("pre", "force = ")
	get(t, v, page.attr("[id='4102'] .prose a", "href"), http.StatusOK).has("main", "application/pdf")
}

func TestPageBesideADocument(t *testing.T) {
	const u = "https://en.wikipedia.org/wiki/Kelp"
	dir := t.TempDir()
	write(t, dir, func(store *storage.Store) {
		for day := 1; day <= 2; day++ {
			record, err := store.KeepDocument(t.Context(), u, []byte(`{"title":"Kelp"}`), false)
			check(t, err)
			store.SaveCapture(storage.Capture{URL: u, At: may(day), RecordID: record.ID, Standing: storage.Good})
			record = capture{url: "https://a.test/", kind: "text/html", body: htmlPage("Kelp", fmt.Sprint("edition", day)), at: may(day), asset: true}.keep(t, store)
			store.SaveCapture(storage.Capture{URL: u, At: may(day).Add(time.Second), RecordID: record.ID, Standing: storage.Beside})
		}
		store.SaveCheck(storage.Link{URL: u}, storage.Check{At: may(1), Finding: link.Because(link.OK, "")})
	})
	v := open(t, dir)
	get(t, v, address("/read", u, may(2)), http.StatusOK).has(".prose", "edition2")
	get(t, v, "/links?q=edition2", http.StatusOK).has(".title", "Kelp")
	get(t, v, newest("/diff", u), http.StatusOK).has("main", "edition1", "edition2").counts("[name=to] option", 2)
}

func TestStrangersTextStaysText(t *testing.T) {
	const markup = `"><script>alert(1)</script><img src=x onerror=alert(1)>`
	root := &hackernews.Thread{Item: hackernews.Item{ID: 1, Title: markup, By: markup, URL: "javascript:alert(1)"}}
	for i, last := 0, root; i < 300; i++ {
		reply := &hackernews.Thread{Item: hackernews.Item{ID: hackernews.ID(i + 2), By: markup, Deleted: i == 1,
			Text: `</section></details></article><a href="javascript:alert(1)" style="color:red">a</a>` + markup}}
		last.Comments, last = append(last.Comments, reply), reply
	}
	dir, _ := storeOf(t, capture{url: "https://a.test/", kind: "text/html", body: htmlPage(markup, markup), at: may(1)},
		capture{url: "https://a.test/", kind: "text/plain", body: markup, at: may(2)})
	write(t, dir, func(store *storage.Store) {
		record, err := store.KeepDocument(t.Context(), root.ID.URL(), root.Document(), false)
		check(t, err)
		store.SaveCapture(storage.Capture{URL: root.ID.URL(), At: may(1), RecordID: record.ID, Standing: storage.Good})
		store.SaveCheck(storage.Link{URL: "https://a.test/"}, storage.Check{At: may(3), Finding: link.Because(link.Gone, markup)})
		check(t, store.SaveCitations(t.Context(), markup, []storage.Cite{{URL: "https://a.test/", Line: 1}}))
	})
	v, escaped := open(t, dir), url.QueryEscape(markup)
	for _, target := range []string{"/", "/links?q=" + escaped, "/links?file=" + escaped + "&host=" + escaped, newest("/link", "https://a.test/"),
		newest("/diff", "https://a.test/"), newest("/read", "https://a.test/"), address("/read", "https://a.test/", may(1)), newest("/read", string(root.ID.URL()))} {
		get(t, v, target, http.StatusOK).counts("script, [onerror], [style], [href^=javascript], img[src=x]", 0).has("main", "<script>")
	}
	get(t, v, newest("/read", string(root.ID.URL())), http.StatusOK).counts(".thread .comment", 300).has("[id='3'] > summary", "[deleted]")
}

func TestAssetsAreThoseNearestInTime(t *testing.T) {
	sheet := func(body string, at time.Time) capture {
		return capture{url: "https://a.test/css/s.css", kind: "text/css", body: body + "{background:url(../i.png)}", at: at, asset: true}
	}
	page := func(at time.Time) capture {
		return capture{url: "https://a.test/", kind: "text/html; charset=iso-8859-1", body: "<link rel=stylesheet href=css/s.css><p>caf\xe9", at: at}
	}
	dir, _ := storeOf(t, sheet("early", may(1)), page(may(3)), page(may(10)), sheet("later", may(10).Add(time.Second)), sheet("last", may(20)))
	v := open(t, dir)
	for at, want := range map[time.Time]string{may(3): "early", may(10): "later", {}: "later"} {
		saved := get(t, v, get(t, v, address("/replay", "https://a.test/", at), http.StatusOK).attr("iframe", "src"), http.StatusOK).has("p", "café")
		if h := saved.Header(); h.Get("Content-Security-Policy") != savedPolicy || h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Refresh")+h.Get("Set-Cookie") != "" {
			t.Errorf("a saved page has the headers %v", h)
		}
		get(t, v, saved.attr("link", "href"), http.StatusOK).has("body", want+"{background:url(/saved?at=", "a.test%2Fi.png")
	}
	get(t, v, newest("/saved", "https://a.test/i.png"), http.StatusNotFound)
}

func TestDamagedCaptures(t *testing.T) {
	for _, route := range []string{"/read", "/replay"} {
		dir, records := storeOf(t,
			capture{url: "https://a.test/", kind: "text/html", body: htmlPage("Sound", "older"), at: may(1)},
			capture{url: "https://a.test/", kind: "text/html", body: htmlPage("Broken", "newer"), at: may(2)},
			capture{url: "https://a.test/only", kind: "text/html", body: htmlPage("Only", ""), at: may(1)})
		v := open(t, dir)
		damage(t, dir, records[1])
		damage(t, dir, records[2])
		get(t, v, newest(route, "https://a.test/"), http.StatusOK).has(".copybar", "1 May 2026").has(".notice", "damaged")
		get(t, v, newest(route, "https://a.test/only"), http.StatusNotFound).has("h1", "damaged")
		get(t, v, newest("/link", "https://a.test/"), http.StatusOK).has(".timeline li", "damaged", "First saved")
		get(t, v, newest("/link", "https://a.test/only"), http.StatusOK).has(".timeline li", "damaged").has(".finding", "no copy")
		get(t, open(t, dir), "/links?q=older", http.StatusOK).has(".title", "Sound")
	}
}

func TestOnlyOwnNamesAndReadingMethods(t *testing.T) {
	dir, _ := storeOf(t)
	v := open(t, dir)
	for host, want := range map[string]int{"127.0.0.1:1": 200, "[::1]:1": 200, "LOCALHOST": 200, "viewer.test:1": 200,
		"": 421, "other.test:8417": 421, "localhost.other.test": 421, "127.0.0.1.other.test": 421} {
		if got := request(v, http.MethodHead, host, "/").Code; got != want {
			t.Errorf("host %q gets %d, want %d", host, got, want)
		}
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodOptions} {
		if got := request(v, method, "localhost", "/").Code; got != http.StatusMethodNotAllowed {
			t.Errorf("%s gets %d", method, got)
		}
	}
}

func TestFollowsARunFromAnEmptyStore(t *testing.T) {
	dir, _ := storeOf(t)
	v := open(t, dir)
	get(t, v, "/", http.StatusOK).has("h1", "No links yet")
	get(t, v, "/links", http.StatusOK).has("h2", "No links yet")

	store, err := storage.Open(dir, storage.Options{})
	check(t, err)
	defer store.Close()
	capture{url: "https://a.test/", kind: "text/html", body: htmlPage("Fresh", "periwinkle"), at: may(1)}.keep(t, store)
	check(t, store.Sync())
	get(t, v, newest("/read", "https://a.test/"), http.StatusOK).has("h1", "Fresh")
	eventually(t, "the page is found", func() bool { return get(t, v, "/links?q=periwinkle", http.StatusOK).text(".title") == "Fresh" })
	get(t, v, "/", http.StatusOK).has("main", "1 of 1 link works", "No run has finished")
}

func TestChangesNothingInTheStore(t *testing.T) {
	dir := blogStore(t)
	state := func() map[string]string {
		files := map[string]string{}
		check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			info, err := os.Stat(path)
			files[path] = fmt.Sprint(info.Size(), info.ModTime())
			return err
		}))
		return files
	}
	before, v := state(), open(t, dir)
	for _, target := range blogPages() {
		request(v, http.MethodGet, "localhost", target)
	}
	if after := state(); !maps.Equal(before, after) {
		t.Errorf("the store was %v, and is %v", before, after)
	}
}
