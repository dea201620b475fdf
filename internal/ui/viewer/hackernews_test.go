package viewer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
	"github.com/holdfast/holdfast/sources/sourcetest"
)

func keepDocument(t *testing.T, store *storage.Store, u link.URL, at time.Time, document []byte) {
	found := link.Because(link.OK, "")
	found.Via = hackernews.Name
	record, err := store.KeepDocument(t.Context(), u, document, false)
	check(t, err)
	store.SaveCapture(storage.Capture{URL: u, At: at, RecordID: record.ID, Standing: storage.Good, Finding: found})
	if hackernews.ItemAt(u) != 0 {
		store.SaveCheck(storage.Link{URL: u}, storage.Check{At: at, Finding: found})
	}
}

// keepItems archives some of a world's items, as the source would.
func keepItems(t *testing.T, dir string, at time.Time, items []hackernews.Item, ids ...hackernews.ID) {
	write(t, dir, func(store *storage.Store) {
		for _, id := range ids {
			answer := sourcetest.Archive(hackernews.New(), &sourcetest.Web{Handler: hntest.New(items...).Handler()}, string(id.URL()))[0]
			keepDocument(t, store, id.URL(), at, answer.Document)
		}
	})
}

// deepThread is story 100 with 60 comments, and then a chain of 130 replies.
func deepThread() []hackernews.Item {
	items := hntest.Thread(100, 60)
	for id := hackernews.ID(161); id <= 290; id++ {
		items[id-101].Kids = []hackernews.ID{id}
		items = append(items, hackernews.Item{ID: id, Type: hackernews.Comment, By: fmt.Sprint("diver", id), Time: items[0].Time, Parent: id - 1, Text: "Deeper."})
	}
	*items[0].Descendants = len(items) - 1
	return items
}

func TestCommentIsFoundInItsThread(t *testing.T) {
	dir, items := t.TempDir(), hntest.Thread(999_990, 20)
	keepItems(t, dir, may(1), items, 999_990)
	keepItems(t, dir, may(1), hntest.Thread(1_000_001, 0), 1_000_001)
	items[20].Deleted, *items[0].Descendants = true, 19
	keepItems(t, dir, may(2), items, 999_990)
	v := open(t, dir)
	for id, at := range map[hackernews.ID]time.Time{999_995: may(2), 1_000_009: may(2), 1_000_010: may(1)} {
		u := string(id.URL())
		for _, target := range []string{newest("/read", u), newest("/replay", u+"&p=2"), newest("/link", u), strings.Replace(newest("/links", u), "url=", "q=", 1)} {
			if got, want := get(t, v, target, http.StatusFound).Header().Get("Location"), address("/read", items[0].ID.URL(), at)+"#"+id.String(); got != want {
				t.Errorf("%s leads to %s, want %s", target, got, want)
			}
		}
	}
	story := string(items[0].ID.URL())
	for _, target := range []string{newest("/replay", story+"#up_999995"), newest("/replay", story) + "&section=999995"} {
		if got := get(t, v, target, http.StatusFound).Header().Get("Location"); got != newest("/replay", story)+"#999995" {
			t.Errorf("%s leads to %s", target, got)
		}
	}
	get(t, v, newest("/read", string(hackernews.ID(1_000_011).URL())), http.StatusNotFound).has("h1", "No copy")
}

// discussed is a store with a saved page and a lost one, and the threads about them.
func discussed(t *testing.T) string {
	dir, _ := storeOf(t, capture{url: "https://a.test/essay", kind: "text/html", at: may(1),
		body: htmlPage("An essay", `<a href="https://news.ycombinator.com/item?id=302">A remark</a>`)})
	var stories []hackernews.Hit
	for i := range 5 {
		items := hntest.Thread(hackernews.ID(100*(i+1)), i)
		items[0].URL, stories = "https://a.test/essay", append(stories, hackernews.Hit{Item: items[0]})
		keepItems(t, dir, may(1), items, items[0].ID)
	}
	write(t, dir, func(store *storage.Store) {
		store.SaveCheck(storage.Link{URL: "https://a.test/lost"}, storage.Check{At: may(1), Finding: link.Because(link.NotFound, "")})
		for article, hits := range map[hackernews.Article][]hackernews.Hit{"a.test/essay": stories, "a.test/lost": stories[:1]} {
			keepDocument(t, store, article.SearchURL(), may(1), hackernews.NewAbout(article, hits).Document())
		}
	})
	return dir
}

func TestDiscussionsAreBesideTheCopy(t *testing.T) {
	v := open(t, discussed(t))
	for _, route := range []string{"/read", "/replay"} {
		page := get(t, v, newest(route, "https://a.test/essay"), http.StatusOK).has(".discussions", "4 comments", "3 comments", "2 more", "0 comments")
		get(t, v, page.attr(".discussions a", "href"), http.StatusOK).has("h1", "Story 500").counts(".discussions", 0)
	}
	get(t, v, newest("/link", "https://a.test/essay"), http.StatusOK).has("[aria-label=Discussions]", "5 threads", "Story 500", "4 comments", "Story 100")
	get(t, v, newest("/read", "https://a.test/lost"), http.StatusNotFound).has("[aria-label=Discussions]", "Story 100")
}

// wantAt wants the browser to have scrolled to a comment, and marked it.
func (b *browser) wantAt(id hackernews.ID) {
	b.Helper()
	b.want(`(e => e ? '#' + e.id + ' in view: ' + (r => r.top >= 0 && r.top < innerHeight)(e.getBoundingClientRect()) : 'no target')(document.querySelector(':target'))`,
		fmt.Sprintf("#%d in view: true", id))
}

func (b *browser) clickIn(id hackernews.ID, selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(fmt.Sprintf(`[id="%d"] > %s`, id, selector))))
}

// walkThread follows the links of a story's thread, around one of its deep replies.
func walkThread(t *testing.T, name string, items []hackernews.Item, reply, cited hackernews.ID) {
	b, dir, story := newBrowser(t), t.TempDir(), items[0]
	byID := map[hackernews.ID]hackernews.Item{}
	for _, it := range items {
		byID[it.ID] = it
	}
	keepItems(t, dir, may(1), items, story.ID, cited)
	base, parent := serve(t, dir), byID[byID[reply].Parent]

	b.do(chromedp.Navigate(base + newest("/read", fmt.Sprint(story.ID.URL(), "#", reply))))
	b.wantAt(reply)
	b.want("[...document.querySelectorAll('.comment')].every(c => c.querySelector('a.self').hash == '#' + c.id)", "true")
	b.want("document.querySelector(':target > summary').textContent", "to "+parent.By)
	b.picture(name + "-reply")
	b.clickIn(reply, "summary .answers")
	b.wantAt(parent.ID)
	b.clickIn(reply, "summary .self")
	b.wantAt(reply)
	b.want("document.querySelector(':target').open", "true")

	b.do(chromedp.Navigate(base + newest("/read", string(parent.ID.URL()))))
	b.want(heading, story.Title)
	b.wantAt(parent.ID)
	b.do(chromedp.EmulateViewport(340, 700))
	b.want("document.documentElement.scrollWidth <= innerWidth", "true")

	b.do(chromedp.Navigate(base + newest("/read", string(cited.URL()))))
	b.want(heading, "A comment by "+byID[cited].By+" on “"+story.Title+"”")
	b.picture(name + "-comment")
	b.click(".context a:last-child")
	b.want(heading, story.Title)
	b.wantAt(cited)
	b.do(chromedp.Navigate(base + newest("/read", string(story.ID.URL()))))
	b.picture(name)
	b.wantOnlyRequestsTo(base)

	// The page that stands alone has the same anchors.
	pages := openPages(t, dir)
	kept, err := pages.Find(string(story.ID.URL()), time.Time{})
	check(t, err)
	thread, err := pages.Thread(kept.Record)
	check(t, err)
	alone := httptest.NewServer(webtest.HTML(string(thread.HTML())))
	defer alone.Close()
	b.do(chromedp.Navigate(alone.URL))
	b.want("document.title", story.Title)
	b.want("performance.getEntriesByType('resource').filter(r => !r.name.endsWith('favicon.ico')).length + ' loaded'", "0 loaded")
	b.picture(name + "-alone")
	b.clickIn(reply, ".byline a:last-of-type")
	b.wantAt(parent.ID)
}

func TestBrowserWalksADeepThread(t *testing.T) { walkThread(t, "deep", deepThread(), 280, 140) }

func TestBrowserWalksARealThread(t *testing.T) {
	var items []hackernews.Item
	depths := map[hackernews.ID]int{}
	var deepest, cited hackernews.ID
	for line := range strings.Lines(sourcetest.Sample(t, "hn/firebase-thread.jsonl")) {
		var it hackernews.Item
		check(t, json.Unmarshal([]byte(line), &it))
		items = append(items, it)
		if it.Live() && (it.Parent == 0 || depths[it.Parent] > 0) {
			depths[it.ID] = depths[it.Parent] + 1
		}
		if depths[it.ID] > depths[deepest] {
			deepest = it.ID
		}
		if depths[it.ID] == 3 && len(it.Kids) > 0 && cited == 0 {
			cited = it.ID
		}
	}
	walkThread(t, "real", items, deepest, cited)
}

func TestBrowserFindsDiscussionsInAnExport(t *testing.T) {
	b, store, dir := newBrowser(t), discussed(t), t.TempDir()
	_, err := ExportSite(t.Context(), dir, openPages(t, store), saved.Filter{})
	check(t, err)
	page := "file://" + filepath.ToSlash(filepath.Join(dir, pagePath("https://a.test/essay")))
	b.do(chromedp.Navigate(page))
	b.picture("discussed-export")
	b.click(".discussions a")
	b.want(heading, "Story 500")
	b.do(chromedp.Navigate(page))
	b.click(".prose a")
	b.want(heading, "Story 300")
	b.wantAt(302)
	b.wantOnlyRequestsTo("file://")

	base := serve(t, store)
	for name, target := range map[string]string{
		"link": newest("/link", "https://a.test/essay"), "replay": newest("/replay", "https://a.test/essay"), "lost": newest("/read", "https://a.test/lost"),
	} {
		b.do(chromedp.EmulateViewport(340, 700), chromedp.Navigate(base+target))
		b.want("document.documentElement.scrollWidth <= innerWidth", "true")
		b.picture("discussed-" + name)
	}
}
