package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

var storeKills = flag.Int("kills", 5, "how many processes each test of kills kills")

// A keeper runs real processes on the default store of one folder.
type keeper struct {
	*testing.T
	web *webtest.Web
	dir string
}

func newKeeper(t *testing.T) *keeper { return &keeper{t, newWeb(t), t.TempDir()} }

func (k *keeper) store() string { return filepath.Join(k.dir, ".holdfast") }

func (k *keeper) check(err error) {
	if k.Helper(); err != nil {
		k.Fatal(err)
	}
}

func (k *keeper) run(args ...string) []byte {
	k.Helper()
	var stderr bytes.Buffer
	cmd := process(k.web, k.dir, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		k.Fatalf("holdfast %s: %v\n%.2000s%s", args[0], err, out, &stderr)
	}
	return out
}

func archiveAgain(urls ...string) []string {
	return append([]string{"archive", "--delay", "0s", "--max-age", "0s", "--format", "jsonl"}, urls...)
}

// serveBodies gives each URL of a map its body, and returns the URLs.
func (k *keeper) serveBodies(bodies map[string]string) []string {
	sites := map[string]webtest.Site{}
	for u, body := range bodies {
		host := link.URL(u).Host()
		if sites[host] == nil {
			sites[host] = webtest.Site{}
		}
		sites[host][link.URL(u).Path()] = webtest.Content("application/octet-stream", body)
	}
	for host, site := range sites {
		k.web.Handle(host, site)
	}
	return slices.Sorted(maps.Keys(bodies))
}

// reportedCaptures returns the URLs that the whole lines of a report call captured.
func (k *keeper) reportedCaptures(report []byte) (urls []string) {
	for line := range bytes.Lines(report[:bytes.LastIndexByte(report, '\n')+1]) {
		var result link.Result
		k.check(json.Unmarshal(line, &result))
		if change := result.Archive.Change; change != link.Uncaptured && change != link.Stale {
			urls = append(urls, result.URL)
		}
	}
	return urls
}

// wantBodies wants the newest good capture of each of urls to be its body.
func (k *keeper) wantBodies(bodies map[string]string, urls []string) {
	k.Helper()
	if len(urls) == 0 {
		return
	}
	store, err := storage.OpenReader(k.store())
	k.check(err)
	defer store.Close()
	for _, u := range urls {
		var body []byte
		newest, found, err := store.Newest(link.URL(u), storage.Good, time.Time{})
		if found {
			body, err = store.Content(newest.Record, 1<<30)
		}
		if !found || err != nil || string(body) != bodies[u] {
			k.Fatalf("%s: found %t, %d bytes of %d, %v", u, found, len(body), len(bodies[u]), err)
		}
	}
}

func randomBody(seed, size int) string {
	body := make([]byte, size)
	rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(body)
	return string(body)
}

// A killer is standard output, and kills its process some time after a number of lines.
type killer struct {
	report []byte
	lines  int
	arm    func()
}

func (k *killer) Write(p []byte) (int, error) {
	before := k.lines
	if k.lines -= bytes.Count(p, []byte("\n")); before > 0 && k.lines <= 0 {
		k.arm()
	}
	k.report = append(k.report, p...)
	return len(p), nil
}

// TestKillsLoseNothingReported kills runs on one store, so that most begin by recovering from the last.
func TestKillsLoseNothingReported(t *testing.T) {
	k, random := newKeeper(t), rand.New(rand.NewPCG(4, 200))
	kills, captures := 0, 0
	for round := 0; kills < *storeKills; round++ {
		if round > 3**storeKills+10 {
			t.Fatalf("only %d of %d runs were killed before their end", kills, round)
		}
		if round%20 == 0 {
			k.dir = t.TempDir()
		}
		// Of these some stay, some repeat each other, and the rest are new, spooled or large.
		bodies := map[string]string{}
		for i := range 90 {
			seed, size := []int{i, round, 1000*round + i}[i%3], 4<<10
			if i%15 == 2 {
				size = 400 << 10
			} else if i == 5 && round%10 == 3 {
				size = 17 << 20
			}
			bodies[fmt.Sprintf("https://h%d.test/%d", i%4, i)] = randomBody(seed, size)
		}
		cmd := process(k.web, k.dir, append(archiveAgain(k.serveBodies(bodies)...), "--delay", "3ms")...)
		started := make(chan struct{})
		// A third of the kills are timed from the start, and fall on opening and recovery.
		lines, delay := max(random.IntN(90)-30, 0), time.Duration(random.Int64N(int64(20*time.Millisecond)))
		out := &killer{lines: lines, arm: func() {
			time.AfterFunc(delay, func() {
				<-started
				cmd.Process.Kill()
			})
		}}
		if cmd.Stdout = out; lines == 0 {
			delay *= 4
			out.arm()
		}
		k.check(cmd.Start())
		close(started)
		if cmd.Wait() != nil {
			if kills++; cmd.ProcessState.ExitCode() == exitTrouble {
				t.Fatalf("run %d could not go on from the one before", round)
			}
		}
		reported := k.reportedCaptures(out.report)
		captures += len(reported)
		k.wantBodies(bodies, reported)
		if len(reported) == 0 {
			continue
		}
		// The files alone must have them too.
		twin := &keeper{t, k.web, t.TempDir()}
		k.check(os.CopyFS(filepath.Join(twin.store(), "warc"), os.DirFS(filepath.Join(k.store(), "warc"))))
		// Without the index, a record that the kill tore is reported, since a cut copy looks the same.
		if out, err := process(k.web, twin.dir, "verify", "--repair").Output(); err != nil && !bytes.Contains(out, []byte("killed run")) {
			t.Fatalf("verify --repair: %v\n%s", err, out)
		}
		twin.wantBodies(bodies, reported)
		k.check(os.RemoveAll(twin.dir))
		k.run("verify")
	}
	t.Logf("%d kills, %d captures reported", kills, captures)
}

// shrinkDisk leaves the store about so many bytes, until the function that it returns is called.
func (k *keeper) shrinkDisk(cmd *exec.Cmd, size int) (grow func()) {
	k.check(os.Mkdir(k.store(), 0o700))
	if os.Geteuid() == 0 && exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("size=", size), "tmpfs", k.store()).Run() == nil {
		k.Cleanup(func() { k.check(exec.Command("umount", k.store()).Run()) })
		return func() { k.check(exec.Command("mount", "-o", "remount,size=128m", k.store()).Run()) }
	}
	k.Log("there is no tmpfs to be had, so the size of each file is limited")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, size/512), "sh"}, cmd.Args...)
	return func() {}
}

func TestAFullDiskLeavesASoundStore(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a tmpfs or ulimit")
	}
	for name, test := range map[string]struct{ pages, size, disk int }{
		"small bodies":       {200, 10 << 10, 1 << 20},
		"the index":          {1500, 10, 512 << 10},
		"a body that spools": {1, 3 << 20, 1 << 20},
		"large bodies":       {1, 17 << 20, 17<<20 + 1024},
		"a spool that fits":  {2, 17 << 20, 30 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			k, bodies := newKeeper(t), map[string]string{}
			for i := range test.pages {
				bodies[fmt.Sprint("https://a.test/", i)] = randomBody(i, test.size)
			}
			urls := k.serveBodies(bodies)
			cmd := process(k.web, k.dir, archiveAgain(urls...)...)
			grow := k.shrinkDisk(cmd, test.disk)
			if cmd.Path == "/bin/sh" && test.disk > test.size+1<<20 {
				t.Skip("it needs a tmpfs")
			}
			var stderr bytes.Buffer
			cmd.Stderr = &stderr
			report, _ := cmd.Output()
			if said := stderr.String(); cmd.ProcessState.ExitCode() != exitTrouble || !strings.Contains(said, "no space left") && !strings.Contains(said, "file too large") {
				t.Errorf("exit status %d: %s", cmd.ProcessState.ExitCode(), said)
			}
			if bytes.Contains(report, []byte(`"dead"`)) {
				t.Error("a link was called dead")
			}
			k.run("verify")
			k.wantBodies(bodies, k.reportedCaptures(report))
			grow()
			k.run(archiveAgain(urls...)...)
			k.run("verify")
			k.wantBodies(bodies, urls)
		})
	}
}

func TestOtherToolsReadOurFiles(t *testing.T) {
	k := newKeeper(t)
	for host, handler := range hntest.New(hntest.Thread(100, 3)...).Handlers() {
		k.web.Handle(host, handler)
	}
	k.web.Handle("www.a.test", webtest.Site{"/old": webtest.Redirect(301, "/Essay"), "/plans": webtest.Article("Plans"), "*": webtest.Article("Essay")})
	k.web.Handle("b.test", webtest.Site{"/long": webtest.Content("text/plain", strings.Repeat("words ", 1000)), "/cut": webtest.Endless("text/plain")})
	args := append(archiveAgain("https://www.a.test/old", "https://www.a.test:8443/caf%C3%A9/a b?z=1&a=%7B2%7D", "http://www.a.test/x/?", "https://ann:hunter2@www.a.test/plans",
		"https://b.test/long", "https://b.test/cut", "https://b.test/lost", "https://news.ycombinator.com/item?id=100"), "--max-size", "64KiB")
	k.run(args...)
	k.run(args...)

	store, err := storage.OpenReader(k.store())
	k.check(err)
	defer store.Close()
	files, err := store.Files()
	k.check(err)
	var text string
	for _, file := range files {
		data, err := os.ReadFile(file.Path)
		k.check(err)
		warctest.Validate(t, data)
		text += warctest.Text(t, data)
	}
	for _, want := range []string{"WARC-Type: request", "WARC-Type: resource", warc.ProfileIdentical, "Holdfast-Private", `holdfast: {"capture"`} {
		if !strings.Contains(text, want) {
			t.Errorf("no record has %q", want)
		}
	}
	ours, cut := map[string]string{}, false
	for r, err := range store.Records() {
		k.check(err)
		cut = cut || r.Truncated
		ours[r.File] += warc.IndexLine{URL: string(r.URL), Date: r.Date, Offset: r.Offset, Length: r.Length}.String() + "\n"
	}
	if !cut {
		t.Error("no record is truncated")
	}
	t.Run("warcio", func(t *testing.T) {
		for _, file := range files {
			if diff := cmp.Diff(warctest.Places(warctest.Warcio(t, file.Path)), warctest.Places(warctest.ParseIndex(t, []byte(ours[file.Name])))); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestAManualComesBackByteForByte(t *testing.T) {
	const manual = "/usr/share/doc/postgresql-doc-15/html"
	paths, _ := filepath.Glob(filepath.Join(manual, "*"))
	if len(paths) == 0 {
		t.Skip("Debian's postgresql-doc-15 is not installed")
	}
	k, bodies := newKeeper(t), map[string]string{}
	k.web.Handle("docs.test", http.FileServer(http.Dir(manual)))
	for _, path := range paths {
		body, err := os.ReadFile(path)
		k.check(err)
		bodies["https://docs.test/"+filepath.Base(path)] = string(body)
	}
	urls := slices.Sorted(maps.Keys(bodies))
	k.run(append(archiveAgain(urls...), "--per-host", "8")...)
	k.wantBodies(bodies, urls)
	if got := k.run("cat", urls[0]); string(got) != bodies[urls[0]] {
		t.Errorf("cat gives %d bytes of %d", len(got), len(bodies[urls[0]]))
	}
}
