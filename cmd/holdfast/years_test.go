package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A blogroll is a number of pages of 400 words as they change over the nights. Each is
// revised once a year. A third have no validators, one in a hundred has a token,
// and another has markup that changes every night.
type blogroll struct{ texts []string }

func newBlogroll(pages int) blogroll {
	words, random := strings.Fields("tide harbour moon the of a rises falls twice each day and slack water runs past channel marker ships wait for it"), rand.New(rand.NewPCG(1, 1))
	var b blogroll
	for range pages {
		var text strings.Builder
		for range 400 {
			text.WriteString(words[random.IntN(len(words))] + []string{" ", " ", " ", " ", ", ", ".<p>"}[random.IntN(6)])
		}
		b.texts = append(b.texts, text.String())
	}
	return b
}

func (b blogroll) url(i int) link.URL {
	return link.URL(fmt.Sprintf("https://h%d.test/essays/%d/on-the-tides", i%20, i))
}

// A pageVersion tells the nights apart on which a page's bytes differ.
type pageVersion struct{ edition, token, build int }

func (b blogroll) version(i, night int) pageVersion {
	v := pageVersion{edition: (night + i) / 365}
	if i%100 == 7 {
		v.token = night
	}
	if i%100 == 3 {
		v.build = night
	}
	return v
}

func (b blogroll) page(i, night int) (header http.Header, body string) {
	v := b.version(i, night)
	header = http.Header{"Content-Type": {"text/html"}}
	if i%3 > 0 {
		header.Set("Etag", fmt.Sprintf(`"%d-%d-%d"`, v.edition, v.token, v.build))
	}
	return header, fmt.Sprintf(`<!doctype html><title>Essay %d</title><meta name=csrf-token content=%d><article data-build=%d><p>%s<p>Edition %d.</article>`,
		i, v.token, v.build, b.texts[i], v.edition)
}

// simulateNights tells the store what runs would, on some nights after a day long ago.
func (k *keeper) simulateNights(b blogroll, from, to int) {
	store, err := storage.Open(k.store(), storage.Options{Unshared: true})
	k.check(err)
	alive := link.Finding{Verdict: link.Alive, Reason: link.OK, Via: link.ViaWeb, Status: http.StatusOK}
	jitter := rand.New(rand.NewPCG(2, uint64(from)))
	start := func(night int) time.Time { return time.Date(2015, 1, 1+night, 3, 0, 0, 0, time.UTC) }
	for i := range b.texts {
		u := b.url(i)
		last, _, err := store.Newest(u, storage.Good, time.Time{})
		k.check(err)
		record := last.Record
		for night := from; night < to; night++ {
			at := start(night).Add(time.Duration(jitter.Int64N(int64(time.Hour))))
			if night == 0 || b.version(i, night) != b.version(i, night-1) {
				header, body := b.page(i, night)
				record, err = store.KeepExchange(k.Context(), storage.Exchange{URL: u, Began: at, Method: http.MethodGet,
					Status: http.StatusOK, Header: header, Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body))})
				k.check(err)
			}
			store.SaveCapture(storage.Capture{URL: u, At: at, RecordID: record.ID, Standing: storage.Good, Finding: alive})
		}
		prior, err := store.Link(u)
		k.check(err)
		store.SaveCheck(prior, storage.Check{At: start(to - 1), Finding: alive})
	}
	for night := from; night < to; night++ {
		store.SaveRun(storage.Run{Command: "archive", Started: start(night), Ended: start(night).Add(time.Hour)})
	}
	k.check(store.Close())
}

// timeNight runs the program against the pages of a night.
func (k *keeper) timeNight(b blogroll, night int) (wall, cpu time.Duration) {
	sites, list := map[string]webtest.Site{}, ""
	for i := range b.texts {
		u := b.url(i)
		if sites[u.Host()] == nil {
			sites[u.Host()] = webtest.Site{}
		}
		header, body := b.page(i, night)
		sites[u.Host()][u.Path()] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			maps.Copy(w.Header(), header)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
		})
		list += string(u) + "\n"
	}
	for host, site := range sites {
		k.web.Handle(host, site)
	}
	k.check(os.WriteFile(filepath.Join(k.dir, "links.txt"), []byte(list), 0o600))
	cmd := process(k.web, k.dir, append(archiveAgain("links.txt"), "--strict")...)
	began := time.Now()
	k.check(cmd.Run())
	return time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

var (
	years      = flag.Int("years", 0, "how many years of 1,000 links TestYearsOfNights simulates")
	pruneFlags = flag.String("prune", "--keep-daily 7 --keep-monthly 12 --keep-yearly 10", "the flags of its monthly prune")
	yearsDir   = flag.String("years-dir", "", "keep its stores in this folder, and only time those that are there already")
)

func TestYearsOfNights(t *testing.T) {
	if *years == 0 {
		t.Skip("it is a measurement, and takes -years")
	}
	web, dir, blog := newWeb(t), cmp.Or(*yearsDir, t.TempDir()), newBlogroll(1000)
	first, last := &keeper{t, web, filepath.Join(dir, "first")}, &keeper{t, web, filepath.Join(dir, "last")}
	if _, err := os.Stat(last.dir); err != nil {
		first.simulateNights(blog, 0, 1)
		last.simulateYears(blog)
	}
	// A run compares a changed page with its cited copy once. The simulation has not, so
	// the first real night after it does that for every link, and the later ones are usual.
	young, old := first.twin(first.store(), ""), last.twin(last.store(), "")
	for n := range 5 {
		firstWall, firstCPU := (&keeper{t, web, t.TempDir()}).timeNight(blog, 0)
		youngWall, youngCPU := young.timeNight(blog, 1+n)
		oldWall, oldCPU := old.timeNight(blog, 365**years+n)
		t.Logf("night 1 takes %v (%v of processor), night %d %v (%v), night %d %v (%v)",
			firstWall, firstCPU, 2+n, youngWall, youngCPU, 365**years+n+1, oldWall, oldCPU)
	}
}

func (k *keeper) simulateYears(blog blogroll) {
	for month := 1; month <= 12**years; month++ {
		k.simulateNights(blog, 365*(month-1)/12, 365*month/12)
		pruned := k.run(append([]string{"prune"}, strings.Fields(*pruneFlags)...)...)
		if month%12 == 0 {
			index, err := os.Stat(filepath.Join(k.store(), "index.db"))
			k.check(err)
			k.Logf("year %d: the index has %d KiB; %s", month/12, index.Size()>>10, pruned)
		}
	}
	k.run("verify")
}
