package export_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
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
	"github.com/holdfast/holdfast/internal/job/export"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer"
	"github.com/holdfast/holdfast/link"
)

// The hosts that get a configured header, and a password from the links that cite them.
const headerHost, passwordHost = "header.test", "password.test"

// A node is an address in a made-up web. Its name and its content each have a word that nothing else has.
type node struct {
	url        link.URL
	kind       string
	name, word string
	leadsTo    []*node
	cited      bool
}

func (n *node) needsCredentials() bool {
	return n.url.Host() == headerHost || n.cited && n.url.Host() == passwordHost
}

func (n *node) handler() http.Handler {
	var assets string
	for _, to := range n.leadsTo {
		assets += map[string]string{"sheet": `<link rel=stylesheet href="`, "image": `<img src="`, "lost": `<img src="`, "detour": `<img src="`}[to.kind] + string(to.url) + `">`
	}
	switch n.kind {
	case "redirect", "detour":
		return webtest.Redirect(http.StatusFound, string(n.leadsTo[0].url))
	case "page":
		return webtest.HTML("<!doctype html><title>" + n.word + "</title><article><p>" + strings.Repeat("The tide comes in twice a day. ", 20) + assets + "</article>")
	case "sheet":
		return webtest.Content("text/css", "."+n.word+" { background: url("+string(n.leadsTo[0].url)+") }")
	case "image":
		return webtest.Content("image/gif", "GIF89a"+n.word)
	}
	return http.NotFoundHandler()
}

// tangle returns a web in which each node leads only to earlier ones.
func tangle(random *rand.Rand) (nodes []*node) {
	pick := func(kinds ...string) *node {
		for {
			if n := nodes[random.IntN(len(nodes))]; slices.Contains(kinds, n.kind) {
				return n
			}
		}
	}
	for _, kind := range []string{"image", "lost", "detour", "sheet", "page", "redirect"} {
		for range 6 {
			id := len(nodes) + 100
			n := &node{kind: kind, name: fmt.Sprintf("name%dx", id), word: fmt.Sprintf("word%dx", id)}
			host := []string{headerHost, "a.test", "b.test", n.name + ".test"}[random.IntN(4)]
			n.cited = (kind == "page" || kind == "redirect") && random.IntN(3) > 0
			if n.cited && random.IntN(6) == 0 {
				host = passwordHost
			}
			n.url = link.URL("https://" + host + "/" + n.name + []string{"", "", "?token=1"}[random.IntN(3)])
			switch kind {
			case "detour":
				n.leadsTo = []*node{pick("image", "lost")}
			case "sheet":
				n.leadsTo = []*node{pick("image", "detour")}
			case "page":
				n.leadsTo = []*node{pick("image", "detour"), pick("image", "lost", "sheet")}
			case "redirect":
				n.leadsTo = []*node{pick("page", "redirect", "lost")}
			}
			// Anyone who is led to these is let in, so what they say would be no secret.
			if slices.ContainsFunc(n.leadsTo, func(to *node) bool { return to.cited && (to.url.HasSecret() || to.url.Host() == passwordHost) }) {
				continue
			}
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// known returns the words that someone with no secret can come by.
func known(nodes []*node) map[string]bool {
	words := map[string]bool{}
	var visit func(*node)
	visit = func(n *node) {
		words[n.name] = true
		if n.needsCredentials() {
			return
		}
		words[n.word] = true
		for _, to := range n.leadsTo {
			visit(to)
		}
	}
	for _, n := range nodes {
		if n.cited && !n.needsCredentials() && !n.url.HasSecret() {
			visit(n)
		}
	}
	return words
}

// archiveTangle archives the cited nodes on two nights.
func archiveTangle(t *testing.T, nodes []*node, dir string) {
	web := webtest.InMemory()
	defer web.Close()
	sites := map[string]webtest.Site{}
	var urls []string
	var cites []storage.Cite
	for _, n := range nodes {
		host := n.url.Host()
		if sites[host] == nil {
			sites[host] = webtest.Site{}
		}
		sites[host][n.url.Path()] = n.handler()
		if n.cited {
			urls = append(urls, strings.Replace(string(n.url), passwordHost, "ann:pw@"+passwordHost, 1))
			cites = append(cites, storage.Cite{URL: n.url, Line: 1})
		}
	}
	for host, site := range sites {
		web.Handle(host, site)
	}
	opts := crawl.Defaults()
	opts.Network, opts.Rules = web.Network(), []crawl.Rule{{Host: headerHost, Header: http.Header{"Authorization": {"Bearer 1"}}}}
	for range 2 {
		storetest.With(t, dir, func(store *cache.Store) {
			engine := crawl.New(store, opts)
			defer engine.Close()
			must(0, engine.Archive(t.Context(), crawl.URLs(urls...), func(link.Result) error { return nil }))
			must(0, storage.Of(store).SaveCitations(t.Context(), "post.md", cites))
		})
		time.Sleep(25 * time.Hour)
	}
}

// withFewestMarks copies a store with only the answers to credentials marked, as the first release wrote it.
func withFewestMarks(t *testing.T, from *storage.Reader) string {
	dir := t.TempDir()
	isMarked := func(u link.URL) bool { return u.Host() == headerHost || u.Host() == passwordHost }
	storetest.With(t, dir, func(opened *cache.Store) {
		to := storage.Of(opened)
		var records []storage.Record
		for record, err := range from.Records() {
			if must(record, err).Status != http.StatusNotModified {
				records = append(records, record)
			}
		}
		slices.SortFunc(records, func(a, b storage.Record) int { return a.Date.Compare(b.Date) })
		for _, record := range records {
			body := must(from.Open(record))
			content := must(io.ReadAll(body))
			body.Close()
			must(to.KeepExchange(t.Context(), storage.Exchange{ID: record.ID, URL: record.URL, Began: record.Date, Status: record.Status, Header: body.Header,
				Body: bytes.NewReader(content), Sum: sha256.Sum256(content), Private: isMarked(record.URL)}))
		}
		for c, err := range from.Captures("") {
			c.Private = isMarked(must(c, err).URL) || isMarked(c.FinalURL)
			to.SaveCapture(c)
		}
		var cites []storage.Cite
		for l, err := range from.Links() {
			check := must(l, err).Last
			check.At, check.Private = l.History[0].At, isMarked(l.URL) || isMarked(check.FinalURL)
			to.SaveCheck(storage.Link{URL: l.URL}, check)
			cites = append(cites, storage.Cite{URL: l.URL, Line: 1})
		}
		must(0, to.SaveCitations(t.Context(), "post.md", cites))
	})
	return dir
}

// published returns all that each kind of export holds, unpacked, with the names of its files.
func published(t *testing.T, store *storage.Reader, filter saved.Filter) map[string]string {
	dir, pages := t.TempDir(), saved.Pages{Store: store}
	for to, table := range map[string]export.Table{"links.csv": export.Links, "pages.csv": export.Pages, "all.wacz": ""} {
		must(export.Job{To: filepath.Join(dir, to), Table: table, Filter: filter}.Run(t.Context(), pages))
	}
	must(viewer.ExportSite(t.Context(), filepath.Join(dir, "site"), pages, filter))
	text := func(files fs.FS) (all string) {
		must(0, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content := must(fs.ReadFile(files, name))
			if strings.HasSuffix(name, ".gz") {
				content = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(content)))))
			}
			all += name + string(content)
			return nil
		}))
		return all
	}
	read := func(name string) string {
		return string(must(os.ReadFile(filepath.Join(dir, name)))) + string(must(os.ReadFile(filepath.Join(dir, name+".manifest.json"))))
	}
	packed := must(zip.OpenReader(filepath.Join(dir, "all.wacz")))
	defer packed.Close()
	return map[string]string{"links": read("links.csv"), "pages": read("pages.csv"), "wacz": text(packed), "site": text(os.DirFS(filepath.Join(dir, "site")))}
}

func TestNothingReachedThroughASecretIsExported(t *testing.T) {
	withheld := 0
	for seed := range uint64(12) {
		nodes, dir := tangle(rand.New(rand.NewPCG(seed, 0))), t.TempDir()
		synctest.Test(t, func(t *testing.T) { archiveTangle(t, nodes, dir) })
		current := must(storage.OpenReader(dir))
		defer current.Close()
		old := must(storage.OpenReader(withFewestMarks(t, current)))
		defer old.Close()
		public, stored := known(nodes), published(t, current, saved.Filter{IncludePrivate: true})["wacz"]

		for age, store := range map[string]*storage.Reader{"current": current, "old": old} {
			for kind, text := range published(t, store, saved.Filter{}) {
				for _, n := range nodes {
					for _, word := range []string{n.name, n.word} {
						if !public[word] && strings.Contains(text, word) {
							t.Errorf("seed %d, %s store: the %s export has %s of the %s %s", seed, age, kind, word, n.kind, n.url)
						}
					}
					if !public[n.word] && strings.Contains(stored, n.word) {
						withheld++
					}
					isDue := public[n.word] && (kind == "wacz" && strings.Contains(stored, n.word) || kind != "links" && n.cited && n.kind == "page")
					if isDue && !strings.Contains(text, n.word) {
						t.Errorf("seed %d, %s store: the %s export lacks the public %s %s", seed, age, kind, n.kind, n.url)
					}
				}
			}
		}
	}
	if withheld < 100 {
		t.Errorf("only %d secrets were at stake", withheld)
	}
}

func TestPrivacyBelongsToACapture(t *testing.T) {
	f := newFixture(t)
	f.page(1, "https://a.test/opened", "text/plain", "for members", true)
	f.page(2, "https://a.test/opened", "text/plain", "for all", false)
	f.page(1, "https://a.test/closed", "text/plain", "as anyone saw it", false)
	f.page(2, "https://a.test/closed", "text/plain", "signed in", true)
	f.want(export.Pages, saved.Filter{}, "url text", "https://a.test/closed as anyone saw it", "https://a.test/opened for all")
	f.want(export.Links, saved.Filter{}, "url found_at", "https://a.test/closed 2026-01-01T00:00:00.000Z", "https://a.test/opened 2026-01-02T00:00:00.000Z")
}

func TestWhatACrawlFoundOnAPrivatePageIsPrivate(t *testing.T) {
	f := newFixture(t)
	f.page(1, "https://a.test/early", "text/html", `<title>Early</title><a href="/shared">`, false)
	f.page(2, "https://a.test/?token=1", "text/html", `<a href="/early"></a><a href="/shared"></a><a href="/unlisted"></a><a href="/cited"></a>`, false)
	for _, name := range []string{"shared", "unlisted", "cited", "taken"} {
		f.page(3, link.URL("https://a.test/"+name), "text/plain", name, false)
	}
	must(0, f.store.SaveCitations(t.Context(), "post.md", []storage.Cite{{URL: "https://a.test/cited", Line: 1}}))
	must(0, f.store.SaveCitations(t.Context(), "https://b.test/feed?key=1", []storage.Cite{{URL: "https://a.test/taken", Line: 1}}))
	if left := f.want(export.Pages, saved.Filter{}, "url", "https://a.test/cited", "https://a.test/early", "https://a.test/shared"); left["private"] != 3 {
		t.Errorf("left out %v", left)
	}
}

func TestSpamIsNotExported(t *testing.T) {
	f := newFixture(t)
	const u = "https://a.test/essay"
	f.page(1, u, "text/html", "<title>Tides</title><p>The tide comes in twice a day, and the moon is the cause of it all.", false)
	f.page(2, u, "text/html", "<title>Casino</title><p>Play slots and poker today, and claim free spins with a bonus.", false)
	must(0, f.store.SaveCitations(t.Context(), "post.md", []storage.Cite{{URL: u, Line: 1}}))
	if left := f.want(export.Pages, saved.Filter{}, "title drifted", "Tides true"); left["drifted"] != 1 {
		t.Errorf("left out %v", left)
	}
	out := published(t, f.pages.Store, saved.Filter{})
	if site := out["site"]; strings.Contains(site, "poker") || !strings.Contains(site, "the moon") || !strings.Contains(site, "differs") {
		t.Errorf("the site is %s", site)
	}
	if wacz := out["wacz"]; strings.Contains(wacz, `"title":"Casino"`) || !strings.Contains(wacz, `"title":"Tides"`) {
		t.Errorf("the WACZ file is %s", wacz)
	}
	job := export.Job{To: filepath.Join(f.out, "latest.csv"), Table: export.Pages, Latest: true}
	must(job.Run(t.Context(), f.pages))
	if table := string(must(os.ReadFile(job.To))); !strings.Contains(table, "poker") {
		t.Errorf("the latest is %s", table)
	}
}
