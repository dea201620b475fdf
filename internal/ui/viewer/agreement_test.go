package viewer

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

// A desk is a working folder with posts and a store, and the web as it is today.
type desk struct {
	*testing.T
	now     time.Time
	sites   map[string]webtest.Site
	exclude string
	// fragments makes a missing fragment dead, and only picks the links that a run takes.
	fragments bool
	only      string
}

func newDesk(t *testing.T) *desk {
	t.Chdir(t.TempDir())
	docs := webtest.Site{"/fine": webtest.HTML(`<title>Fine</title><h1 id=here>Fine</h1><p>` + sentences[0]), "/other": webtest.Article("Other"),
		"/old": webtest.Redirect(301, "/fine")}
	busy := webtest.Site{"/robots.txt": webtest.Status(404), "*": webtest.Status(429)}
	return &desk{T: t, now: may(1), sites: map[string]webtest.Site{"python.org": docs, "www.python.org": docs, "medium.com": busy, "www.medium.com": busy}}
}

func (d *desk) write(name string, lines ...string) {
	check(d, os.MkdirAll(filepath.Dir(name), 0o755))
	check(d, os.WriteFile(name, []byte(strings.Join(lines, "\n\n")+"\n"), 0o644))
}

// run does what a command does, two days after the last, and returns its report's counts.
func (d *desk) run(command string, inputs ...string) (tally report.Tally) {
	d.now = d.now.Add(2 * oneDay)
	synctest.Test(d.T, func(t *testing.T) {
		time.Sleep(time.Until(d.now))
		web := webtest.InMemory()
		defer web.Close()
		for host, handler := range hntest.New(discussion()...).Handlers() {
			web.Handle(host, handler)
		}
		for host, site := range d.sites {
			web.Handle(host, site)
		}
		opts := crawl.Defaults()
		opts.Network, opts.Fragments = web.Network(), d.fragments
		opts.Sources, _ = all.New(all.Options{})
		if d.exclude != "" {
			opts.Exclude = func(u string) bool { return strings.Contains(u, d.exclude) }
		}
		job := &gather.Job{Inputs: inputs, Exclude: opts.Exclude, Note: func(string) {}, Failed: func(err error) { t.Error(err) }}
		job.Extract.Fragments = d.fragments
		if d.only != "" {
			job.Keep = func(l extract.Link) bool { return strings.Contains(l.URL, d.only) }
		}
		storetest.With(t, defaultStore, func(opened *cache.Store) {
			engine := crawl.New(opened, opts)
			defer engine.Close()
			pass := map[string]gather.Pass{"check": engine.Check, "archive": engine.Archive}[command]
			check(t, job.Run(t.Context(), storage.Of(opened), pass, nil, func(result link.Result) error {
				tally.Add(&result)
				return nil
			}))
			storage.Of(opened).SaveRun(storage.Run{Command: command, Started: d.now, Ended: time.Now()})
		})
	})
	return tally
}

// page opens a viewer on the store as it is now.
func (d *desk) page(target string) response {
	d.Helper()
	pages := openPages(d, defaultStore)
	defer pages.Store.Close()
	v := New(pages, Options{})
	defer v.Close()
	eventually(d, "the index is built", func() bool { return v.toIndex.Load() == 0 })
	return get(d.T, v, target, http.StatusOK)
}

func TestRemovedLinksDoNotCount(t *testing.T) {
	d := newDesk(t)
	d.write("posts/a.md", "https://python.org/other", "https://www.python.org/fine", threadURL)
	d.run("archive", "posts")
	delete(d.sites["python.org"], "/other")
	d.run("archive", "posts")
	d.page("/").has(".tiles", "2Alive", "1Dead")

	d.write("posts/a.md", "https://www.python.org/fine", threadURL)
	d.run("archive", "posts")
	d.run("check", "https://python.org/typo")
	d.page("/").has("h1", "2 of 2").has(".tiles", "0Dead").has(".facts", "1 no longer cited", "1 never cited").has(".plot title", ": 1 dead", ": 0 dead")
	d.page("/links?only=no-longer-cited").counts(".entry", 1).has(".rows li", "Other", "Saved")
	d.page("/links?verdict=dead").counts(".entry", 0)
	d.page("/links?q=python.org/other").counts(".entry", 1)
}

func TestLinksOnDiskAndFragmentsCount(t *testing.T) {
	d := newDesk(t)
	d.write("posts/worst.md", "First. The [map of the reef](a.png) was drawn by\nhand. Last.", "![b](b.png) ![c](c.png)", "[next](b.md)")
	d.write("posts/b.md", "https://python.org/lost", "https://python.org/fine#gone", "[top](worst.md#nowhere)")
	d.write("posts/c.md", "https://www.python.org/lost", "It has <a href=\"https://python.org/old#here\">moved</a>.")
	d.run("check", "posts")
	d.page("/").has(".tiles", "3Alive", "1Moved", "5Dead").has(".stack li", "worst.md 3 dead", "b.md 1 dead2 fragment-missing", "c.md")
	d.page("/links?only=fragment-missing").counts(".entry", 2)
	d.page("/file?name=posts/worst.md").has(".line", "line 1", "line 4", "line 4").has("blockquote", "The map of the reef was drawn by hand.").
		has("code", "holdfast check --update-baseline")
	d.page("/file?name=./posts/c.md").has("blockquote", "It has moved.").has("code", "holdfast fix --write posts/c.md", "https://python.org/fine#here")
	d.page("/host?name=www.python.org").counts(".troubles > li", 4).has(".card:last-of-type", "posts/b.md", "posts/c.md")
	d.page(newest("/link", "https://python.org/fine")).has(".finding", "#gone", "fragment-missing")
}

func TestLinksThatWereNeverAskedCount(t *testing.T) {
	d := newDesk(t)
	d.write("post.md", "https://medium.com/1", "https://medium.com/2", "https://www.medium.com/3", "https://www.medium.com/4")
	d.run("check", "post.md")
	d.page("/links?verdict=unknown").counts(".entry", 4)
	d.page(newest("/link", "https://www.medium.com/4")).has(".finding", "Unknown").has(".stack li", "post.md")
	d.run("check", "post.md")
	d.page("/").has(".tiles", "4Unknown").has(".columns > .card", "Nothing changed")

	d.sites["medium.com"]["*"] = webtest.Article("Back")
	d.run("check", "post.md")
	d.page("/").has(".tiles", "4Alive").has(".columns > .card .aside", "was unknown", "was unknown", "was unknown", "was unknown")
}

func TestAStoreWithNoFilesCountsItsURLs(t *testing.T) {
	d := newDesk(t)
	d.run("check", "https://python.org/lost", "https://medium.com/1", "https://medium.com/2", "https://www.medium.com/3")
	d.page("/").has(".tiles", "3Unknown", "1Dead")
}

func TestAFileHasOneName(t *testing.T) {
	d := newDesk(t)
	d.write("posts/a.md", "https://python.org/lost", "[x](x.png)")
	abs, err := filepath.Abs("posts")
	check(t, err)
	// The first release named a file as it was typed.
	write(t, defaultStore, func(store *storage.Store) {
		check(t, store.SaveCitations(t.Context(), abs+"/a.md", []storage.Cite{{URL: "https://python.org/lost", Line: 1}}))
	})
	paths := []string{"posts", abs, "./posts/../posts/a.md"}
	if os.Symlink("posts", "alias") == nil {
		paths = append(paths, "alias/a.md")
	}
	for _, path := range paths {
		d.run("check", path)
		d.page("/files").counts("li", 1).has("li", "posts/a.md 2 dead")
	}
}

func TestExcludedAndDeletedNeedNoAttention(t *testing.T) {
	d := newDesk(t)
	d.write("posts/a.md", "https://python.org/lost", "https://python.org/fine")
	d.write("posts/b.md", "https://python.org/gone", "[x](x.png)")
	d.run("check", "posts/a.md", "posts/b.md")
	check(t, os.Remove("posts/b.md"))
	d.exclude = "lost"
	d.run("check", "posts/a.md")
	d.page("/").has(".tiles", "1Alive", "0Dead", "1Skipped").has(".stack", "No file cites a link that is in trouble")
}

func TestChangesOfTheLastRun(t *testing.T) {
	d := newDesk(t)
	d.write("post.md", "https://python.org/other", "https://python.org/old")
	d.run("archive", "post.md")
	d.write("post.md", "https://python.org/other", "https://python.org/old", threadURL)
	d.run("check", "post.md")
	d.sites["python.org"]["/other"] = blogPage("python.org", "Kettles", prose(1)...)
	d.sites["python.org"]["/old"], d.sites["python.org"]["/new"] = webtest.Redirect(301, "/new"), d.sites["python.org"]["/fine"]
	d.run("check", "post.md")
	d.run("check", "https://python.org/typo")
	d.page("/").has(".columns > .card .aside", "drifted", "new target").counts(".columns > .card li", 2)

	changes := d.page(newest("/link", "https://python.org/other")).attr(".finding a", "href")
	d.page(changes).has("main", "not been captured", "holdfast archive --max-age 0s https://python.org/other")
	d.run("archive", "post.md")
	d.page(changes).has("ins", "ledge")
	d.page("/").has(".columns > .card .aside", "new version", "first saved")
	d.page(newest("/read", "https://python.org/other")).has("h1", "Other").has(".notice", "differs")

	write(t, defaultStore, func(store *storage.Store) {
		_, err := store.Accept("https://python.org/other")
		check(t, err)
	})
	d.page(newest("/link", "https://python.org/other")).has(".timeline li", "Accepted", "New version saved").counts(".finding .warn", 0)
}

func TestANewMenuIsNoNewVersion(t *testing.T) {
	const u = "https://python.org/other"
	d := newDesk(t)
	d.write("post.md", u)
	for _, night := range []struct{ menu, ending string }{{"Monday", "Calm."}, {"Monday", "Stormy."}, {"Tuesday", "Stormy."}} {
		d.sites["python.org"]["/other"] = blogPage(night.menu, "Other", append(prose(1), night.ending)...)
		d.run("archive", "post.md")
	}
	d.page("/").has(".columns > .card", "Nothing changed")
	d.page(newest("/diff", u)).has("del", "Calm").has("ins", "Stormy")
}

func TestFeed(t *testing.T) {
	d := newDesk(t)
	d.write("drafts/unpublished.md", "https://python.org/other", "https://python.org/fine", "https://python.org/dropped", "https://python.org/lost?token=SECRET")
	d.run("archive", "drafts")
	delete(d.sites["python.org"], "/fine")
	d.sites["python.org"]["/other"] = blogPage("python.org", "Kettles", prose(1)...)
	d.write("drafts/unpublished.md", "https://python.org/other", "https://python.org/fine", "https://python.org/lost?token=SECRET")
	d.run("archive", "drafts")
	entries := func(content string) (titles, ids []string) {
		var feed atomFeed
		check(t, xml.Unmarshal([]byte(content), &feed))
		for _, entry := range feed.Entries {
			titles, ids = append(titles, entry.Title), append(ids, entry.ID)
		}
		return slices.Sorted(slices.Values(titles)), ids
	}
	titles, ids := entries(d.page("/feed.xml").Body.String())
	if want := []string{"Dead: https://python.org/fine", "Dead: https://python.org/lost?token=SECRET", "Drifted: https://python.org/other"}; !slices.Equal(titles, want) {
		t.Errorf("the viewer's feed has %q", titles)
	}
	d.run("archive", "drafts")
	if _, again := entries(d.page("/feed.xml").Body.String()); !slices.Equal(ids, again) {
		t.Errorf("a night with no news made %q of %q", again, ids)
	}
	_, files := exportTo(t, t.TempDir(), openPages(t, defaultStore), saved.Filter{})
	titles, _ = entries(files[feedFile])
	if len(titles) != 2 || strings.Contains(files[feedFile], "unpublished") || strings.Count(files[feedFile], `href="pages/`) != 2 {
		t.Errorf("the site's feed is %s", files[feedFile])
	}
}

func TestCapturesOfOneMinute(t *testing.T) {
	var captures []capture
	for i, after := range []time.Duration{0, 20 * time.Second, 20*time.Second + 5*time.Millisecond} {
		captures = append(captures, capture{url: "https://a.test/", kind: "text/plain", body: fmt.Sprint(i), at: may(1).Add(after)})
	}
	dir, _ := storeOf(t, captures...)
	page := get(t, open(t, dir), newest("/link", "https://a.test/"), http.StatusOK)
	for _, selector := range []string{".timeline time", "[name=from] option"} {
		page.has(selector, "03:00:20.005", "03:00:20.000", "03:00:00")
	}
}

const drawnURL = "https://charts.test/swell"

// keepDrawn adds a page that a browser has drawn, and that has been accepted.
func keepDrawn(t *testing.T, dir string) {
	write(t, dir, func(store *storage.Store) {
		served := capture{url: drawnURL, kind: "text/html", body: "<script src=app.js></script>", at: may(1)}.keep(t, store)
		drawing, _, err := store.KeepDrawing(t.Context(), storage.Drawn{URL: drawnURL, HTML: []byte(htmlPage("Swell today", "")), PNG: []byte(swell())})
		check(t, err)
		store.SaveCapture(storage.Capture{URL: drawnURL, At: may(2), RecordID: served.ID, Standing: storage.Good, Drawing: drawing})
		check(t, store.AcceptFrom(drawnURL, may(2)))
	})
}

func TestLinkShowsItsScreenshot(t *testing.T) {
	dir := t.TempDir()
	keepDrawn(t, dir)
	v := open(t, dir)
	picture := get(t, v, newest("/link", drawnURL), http.StatusOK).attr(".screenshot img", "src")
	if got := get(t, v, picture, http.StatusOK); got.Body.String() != swell() {
		t.Errorf("the picture has %d bytes of %s", got.Body.Len(), got.Header().Get("Content-Type"))
	}
}

func TestOverviewAgreesWithTheReport(t *testing.T) {
	links := []string{"https://python.org/fine", "https://www.python.org/fine", "https://PYTHON.org/fine", "https://python.org/fine#here", "https://python.org/fine#gone",
		"https://python.org/other", "https://python.org/old", "https://python.org/old#here", "https://python.org", "https://medium.com/1", "https://www.medium.com/2#a",
		"https://python.org/fine#/route", "https://medium.com/3", "https://lapsed.net/x", threadURL, threadURL + "#4101", threadURL + "#9", "http://www.news.ycombinator.com/item?id=4102",
		"a.png", "../a.png", "1.md", "1.md#nowhere", "#top", "/about", "mailto:ann@python.org", "https://[oops"}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d, random := newDesk(t), rand.New(rand.NewPCG(seed, 0))
			post := func() string {
				return fmt.Sprintf("posts/%s%d.md", []string{"", "old/"}[random.IntN(2)], random.IntN(3))
			}
			edit := func(name string) {
				var lines []string
				for range 1 + random.IntN(6) {
					line := fmt.Sprintf("[a](%s) [b](%s)", links[random.IntN(len(links))], links[random.IntN(len(links))])
					lines = append(lines, line+[]string{" <!-- holdfast-ignore -->", "", "", "", ""}[random.IntN(5)])
				}
				d.write(name, lines...)
			}
			edit("posts/index.md")
			for step := range 8 {
				for range 4 {
					switch random.IntN(10) {
					case 0:
						os.Remove(post())
					case 1:
						if os.Remove("posts/a.png") != nil {
							d.write("posts/a.png", "\x00")
						}
					case 2:
						answers := []http.Handler{webtest.Status(404), webtest.Status(403), webtest.Article("Other"), webtest.Redirect(301, "/fine")}
						d.sites["python.org"]["/other"] = answers[random.IntN(len(answers))]
						d.sites["medium.com"]["*"] = []http.Handler{webtest.Status(429), webtest.Article("Back")}[random.IntN(2)]
					case 3:
						d.exclude, d.fragments = []string{"", "", "fine", "png", "medium"}[random.IntN(5)], random.IntN(3) == 0
					case 4:
						d.run("check", links[random.IntN(18)])
					case 5:
						d.only = "python"
						d.run("check", "posts/index.md")
						d.only = ""
					default:
						edit(post())
					}
				}
				abs, _ := filepath.Abs("posts")
				top, _ := filepath.Glob("posts/*.md")
				below, _ := filepath.Glob("posts/*/*.md")
				got := d.run([]string{"check", "archive"}[random.IntN(2)], [][]string{{"posts"}, {abs}, {"."}, append(top, below...)}[random.IntN(4)]...)
				want := catalogue.Tally{Alive: got.Alive, Moved: got.Moved, Unknown: got.Unknown, Dead: got.Dead, Skipped: got.Skipped}
				pages := openPages(t, defaultStore)
				c, err := catalogue.Load(t.Context(), pages.Store, scratch.In(""))
				check(t, err)
				pages.Store.Close()
				if c.Totals != want || len(c.Days) > 0 && c.Days[len(c.Days)-1].Tally != want {
					t.Fatalf("after step %d the report has %+v, the overview %+v and its plot %+v", step, want, c.Totals, c.Days)
				}
				if step == 7 {
					d.page("/").has(".tiles", fmt.Sprintf("%dAlive%dMoved%dUnknown%dDead%dSkipped", want.Alive, want.Moved, want.Unknown, want.Dead, want.Skipped))
				}
			}
		})
	}
}
