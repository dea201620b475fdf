package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// twin returns a keeper with a copy of a store, or of its WARC files alone.
func (k *keeper) twin(store, part string) *keeper {
	twin := &keeper{k.T, k.web, k.TempDir()}
	k.check(os.CopyFS(filepath.Join(twin.store(), part), withoutSockets{os.DirFS(filepath.Join(store, part))}))
	return twin
}

type withoutSockets struct{ fs.FS }

func (f withoutSockets) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSocket != 0 }), err
}

// facts returns each capture with its content, each change of verdict and each citation.
func (k *keeper) facts() map[string]bool {
	store, err := storage.OpenReader(k.store())
	k.check(err)
	defer store.Close()
	facts := map[string]bool{}
	for c, err := range store.Captures("") {
		k.check(err)
		record, err := store.Record(c.RecordID)
		k.check(err)
		body, err := store.Content(record, 1<<30)
		k.check(err)
		facts[fmt.Sprintf("%v %x", c, sha256.Sum256(body))] = true
	}
	for l, err := range store.Links() {
		k.check(err)
		facts[fmt.Sprint(l.URL, l.History, l.Accepted)] = true
	}
	for mention, err := range store.Mentions() {
		k.check(err)
		facts[fmt.Sprint(mention)] = true
	}
	return facts
}

func (k *keeper) wantAmong(want map[string]bool, when string) {
	k.Helper()
	got := k.facts()
	for fact := range want {
		if !got[fact] {
			k.Fatalf("%s: lost %s", when, fact)
		}
	}
}

// runFromNewIndex runs a command, and kills it some time after it has begun a new index. It returns how long it ran from then.
func (k *keeper) runFromNewIndex(killAfter time.Duration, args ...string) (ran time.Duration, killed bool) {
	cmd := process(k.web, k.dir, args...)
	k.check(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 {
		if _, err := os.Stat(filepath.Join(k.store(), "index.db.new")); err == nil {
			break
		}
		time.Sleep(100 * time.Microsecond)
	}
	began := time.Now()
	defer time.AfterFunc(killAfter, func() { cmd.Process.Kill() }).Stop()
	err := <-ended
	if err != nil && cmd.ProcessState.Exited() && runtime.GOOS != "windows" {
		k.Fatalf("holdfast %s: %v", args[0], err)
	}
	return time.Since(began), err != nil
}

func TestKillsOfPruneAndMigrationLoseNothing(t *testing.T) {
	k, random := newKeeper(t), rand.New(rand.NewPCG(20, 200))
	nights := k.twin(storeV1, "")
	blog := newBlogroll(40)
	for n := range 8 {
		nights.simulateNight(blog, n)
	}
	jobs := []struct {
		store string
		args  []string
		want  map[string]bool
		takes time.Duration
	}{
		{store: storeV1, args: []string{"accept", "https://a.test/essay"}},
		{store: nights.store(), args: []string{"prune"}},
		{store: nights.store(), args: []string{"prune", "--keep-daily", "2", "--exclude", "h1.test", "--exclude", "a.test/essay"}},
	}
	for i := range jobs {
		whole := k.twin(jobs[i].store, "")
		jobs[i].takes, _ = whole.runFromNewIndex(time.Hour, jobs[i].args...)
		jobs[i].want = whole.facts()
	}
	left := map[string]int{}
	for kills, round := 0, 0; kills < *storeKills; round++ {
		if round > 10**storeKills {
			t.Fatalf("only %d of %d runs were killed before their end", kills, round)
		}
		job := &jobs[kills%len(jobs)]
		victim := k.twin(job.store, "")
		ran, killed := victim.runFromNewIndex(time.Duration(random.Float64()*float64(job.takes)), job.args...)
		if !killed {
			job.takes = ran
			continue
		}
		kills++
		when := fmt.Sprintf("kill %d, of %v", kills, job.args)
		_, err := os.Stat(filepath.Join(victim.store(), "index.db.new"))
		left[fmt.Sprintf("%s, before the swap: %t", job.args[0], err == nil)]++

		victim.run("verify")
		victim.wantAmong(job.want, when)
		filesAlone := k.twin(victim.store(), "warc")
		filesAlone.run("verify", "--repair")
		filesAlone.wantAmong(job.want, when+", from the files alone")
		victim.run(job.args...)
		if diff := cmp.Diff(job.want, victim.facts()); diff != "" {
			t.Fatalf("%s, and run again: %s", when, diff)
		}
	}
	t.Log(left)
}

// A blogroll is a number of pages as they change over the nights. Each is
// revised once a year. A third have no validators, one in twenty has a token,
// and one in fifty has markup that changes every night.
type blogroll struct{ texts []string }

func newBlogroll(pages int) blogroll {
	words, random := strings.Fields("tide harbour moon the of a rises falls twice each day and slack water runs past channel marker ships wait for it"), rand.New(rand.NewPCG(1, 1))
	var b blogroll
	for range pages {
		var text strings.Builder
		for range 4000 {
			text.WriteString(words[random.IntN(len(words))] + []string{" ", " ", " ", " ", ", ", ".<p>"}[random.IntN(6)])
		}
		b.texts = append(b.texts, text.String())
	}
	return b
}

func (b blogroll) url(i int) link.URL {
	return link.URL(fmt.Sprintf("https://h%d.test/essays/%d/on-the-tides", i%20, i))
}

// version tells the nights apart on which a page's bytes differ.
func (b blogroll) version(i, night int) (edition, token, build int) {
	if i%20 == 7 {
		token = night
	}
	if i%50 == 3 {
		build = night
	}
	return (night + i) / 365, token, build
}

func (b blogroll) page(i, night int) (header http.Header, body string) {
	edition, token, build := b.version(i, night)
	header = http.Header{"Content-Type": {"text/html"}}
	if i%3 > 0 {
		header.Set("Etag", fmt.Sprintf(`"%d-%d-%d"`, edition, token, build))
	}
	return header, fmt.Sprintf(`<!doctype html><title>Essay %d</title><meta name=csrf-token content=%d><article data-build=%d><p>%s<p>Edition %d.</article>`,
		i, token, build, b.texts[i], edition)
}

// simulateNight tells the store what a run would, some nights after a day long ago.
func (k *keeper) simulateNight(b blogroll, night int) {
	store, err := storage.Open(k.store(), storage.Options{Unshared: true})
	k.check(err)
	began, alive := time.Date(2015, 1, 1+night, 3, 0, 0, 0, time.UTC), link.Finding{Verdict: link.Alive, Reason: link.OK, Via: link.ViaWeb, Status: http.StatusOK}
	jitter := rand.New(rand.NewPCG(2, uint64(night)))
	for i := range b.texts {
		x := storage.Exchange{URL: b.url(i), Began: began.Add(time.Duration(jitter.Int64N(int64(time.Hour)))), Method: http.MethodGet, Status: http.StatusOK}
		last, _, err := store.Newest(x.URL, storage.Good, time.Time{})
		k.check(err)
		edition, token, build := b.version(i, night)
		if last.Record.ETag == fmt.Sprintf(`"%d-%d-%d"`, edition, token, build) {
			x.Status, x.Unmodified = http.StatusNotModified, &last.Record
		} else {
			header, body := b.page(i, night)
			x.Header, x.Body, x.Sum = header, strings.NewReader(body), sha256.Sum256([]byte(body))
		}
		record, err := store.KeepExchange(k.Context(), x)
		k.check(err)
		store.SaveCapture(storage.Capture{URL: x.URL, At: x.Began, RecordID: record.ID, Standing: storage.Good, Finding: alive})
		prior, err := store.Link(x.URL)
		k.check(err)
		store.SaveCheck(prior, storage.Check{At: x.Began, Finding: alive})
	}
	store.SaveRun(storage.Run{Command: "archive", Started: began, Ended: began.Add(time.Hour)})
	k.check(store.Close())
}

// timeNight runs the program on copies of the store, against the pages of a night, and returns the least time and processor time.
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
	wall, cpu = time.Hour, time.Hour
	for range 3 {
		twin := k.twin(k.store(), "")
		k.check(os.WriteFile(filepath.Join(twin.dir, "links.txt"), []byte(list), 0o600))
		cmd := process(k.web, twin.dir, append(archiveAgain("links.txt"), "--strict")...)
		began := time.Now()
		k.check(cmd.Run())
		wall, cpu = min(wall, time.Since(began)), min(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		k.check(os.RemoveAll(twin.dir))
	}
	return wall, cpu
}

var (
	years      = flag.Int("years", 0, "how many years of 1,000 links TestYearsOfNights simulates")
	pruneFlags = flag.String("prune", "--keep-daily 7 --keep-monthly 12 --keep-yearly 10", "the flags of its monthly prune")
)

func TestYearsOfNights(t *testing.T) {
	if *years == 0 {
		t.Skip("it is a measurement, and takes -years")
	}
	k, blog := newKeeper(t), newBlogroll(1000)
	for night := range 365 * *years {
		k.simulateNight(blog, night)
		isYearEnd := (night+1)%365 == 0
		var pruned []byte
		began := time.Now()
		if night%365%30 == 29 && night%365 < 359 || isYearEnd {
			pruned = k.run(append([]string{"prune"}, strings.Fields(*pruneFlags)...)...)
		}
		if night == 0 || isYearEnd {
			took := time.Since(began)
			index, err := os.Stat(filepath.Join(k.store(), "index.db"))
			k.check(err)
			wall, cpu := k.timeNight(blog, night+1)
			t.Logf("night %d: the next run takes %v, %v of processor; index %d KiB; prune took %v: %s", night+1, wall, cpu, index.Size()>>10, took, pruned)
		}
	}
	k.run("verify")
}
