package report

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/link"
)

var update = flag.Bool("update", false, "rewrite the expected reports in testdata")

var checked = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func result(url string, reason link.Reason, file string, line int, edits ...func(*link.Result)) link.Result {
	r := link.Result{URL: url, Finding: link.Because(reason, ""), CheckedAt: checked}
	if file != "" {
		r.Cited = []link.Citation{{File: file, Line: line}}
	}
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func answered(status int, detail string) func(*link.Result) {
	return func(r *link.Result) { r.Via, r.Status, r.Detail = link.ViaWeb, status, detail }
}

func blog() []link.Result {
	const hn = "news.ycombinator.com"
	parked := func(r *link.Result) { r.Host, r.Detail = hn, "429 with no stated wait" }
	return []link.Result{
		result("https://example.org/?a=1&b=2", link.OK, "posts/tides.md", 3, answered(200, ""), func(r *link.Result) { r.Cached = true }),
		result("https://example.org/charts", link.NotFound, "posts/tides.md", 12, answered(404, ""), func(r *link.Result) {
			r.Cited = append(r.Cited, link.Citation{File: "posts/kelp.md", Line: 40})
		}),
		result("https://example.net/2019/survey", link.NotFound, "posts/rock pools.md", 7, answered(404, ""), func(r *link.Result) {
			r.FinalURL = "https://example.net/old/survey"
		}),
		result("https://gone.example/", link.NoSuchDomain, "", 0),
		result("http://exa mple.org/", link.Malformed, "posts/kelp.md", 9),
		result("http://example.com/guide", link.PermanentRedirect, "posts/kelp.md", 21, answered(200, ""), func(r *link.Result) {
			r.MovedTo, r.FinalURL = "https://example.com/docs/guide", "https://example.com/docs/guide"
		}),
		result("https://example.com/faq#salt", link.OK, "https://blog.example/kelp", 30, answered(200, ""), func(r *link.Result) {
			r.Warnings = []link.Warning{link.WarnFragmentMissing}
		}),
		result("https://walled.example/paper", link.BotWall, "refs.pdf", 0, answered(403, "Cloudflare challenge")),
		result("https://"+hn+"/front", link.Throttled, "posts/tides.md", 50, parked),
		result("https://"+hn+"/best", link.HostParked, "posts/tides.md", 51, parked),
		result("https://slow.example/1", link.HostParked, "posts/tides.md", 52),
		result("https://late.example/1", link.OutOfTime, "posts/tides.md", 60),
		result("mailto:someone@example.org", link.NotHTTP, "posts/tides.md", 70),
	}
}

func night() (results []link.Result) {
	add := func(path string, reason link.Reason, change link.Change, edits ...func(*link.Result)) {
		r := result("https://example.org/"+path, reason, "posts/tides.md", len(results)+1, func(r *link.Result) {
			if r.Archive = (&link.Archived{Change: change}); change != link.Uncaptured {
				r.Archive.CapturedAt = checked.AddDate(0, 0, -1)
			}
		})
		for _, edit := range edits {
			edit(&r)
		}
		results = append(results, r)
	}
	add("same", link.OK, link.Unchanged)
	add("edited", link.OK, link.Changed)
	add("removed", link.Gone, link.Stale, answered(410, ""), func(r *link.Result) { r.Was = link.Alive })
	add("long-dead", link.NotFound, link.Uncaptured, answered(404, ""), func(r *link.Result) { r.Was = link.Dead })
	add("slow", link.Timeout, link.Stale)
	add("late", link.OutOfTime, link.Uncaptured)
	add("excluded", link.Excluded, link.Uncaptured)
	add("gallery", link.OK, link.New, func(r *link.Result) {
		r.Warnings = []link.Warning{link.WarnAssetsMissing}
		for i := range 7 {
			r.Archive.MissingAssets = append(r.Archive.MissingAssets, link.URL(fmt.Sprintf("https://cdn.example/%d.png", i)))
		}
	})
	for i := range 3 * maxListed {
		add(fmt.Sprint("notes/", i), link.OK, link.New)
	}
	return results
}

func render(t testing.TB, f Format, o Options, results ...link.Result) string {
	t.Helper()
	var out bytes.Buffer
	reporter := New(&out, f, o)
	for _, r := range results {
		if err := reporter.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := reporter.Close(Run{Elapsed: 6712 * time.Millisecond}); err != nil {
		t.Fatal(err)
	}
	if got := reporter.Tally().Links; got != len(results) {
		t.Errorf("%s counted %d links of %d", f, got, len(results))
	}
	return out.String()
}

func TestWholeReports(t *testing.T) {
	type example struct {
		format  Format
		results []link.Result
	}
	examples := map[string]example{"night.text": {Text, night()}, "night.markdown": {Markdown, night()}}
	for _, f := range Formats() {
		examples["blog."+f] = example{Format(f), blog()}
	}
	for name, e := range examples {
		got := render(t, e.format, Options{Version: "1.0.0"}, e.results...)
		if *update {
			if err := os.WriteFile("testdata/"+name, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(readText(t, "testdata/"+name), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if e.format == JSONL || e.format == CSV {
			continue
		}
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(e.results), func(i, j int) { e.results[i], e.results[j] = e.results[j], e.results[i] })
		if diff := cmp.Diff(got, render(t, e.format, Options{Version: "1.0.0"}, e.results...)); diff != "" {
			t.Errorf("%s depends on the order of results: %s", name, diff)
		}
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestVerboseListsEveryLink(t *testing.T) {
	results := slices.Concat(blog()[1:], night())
	for _, f := range []Format{Text, Markdown, JUnit} {
		got := render(t, f, Options{Verbose: true}, results...)
		for _, r := range results {
			if !strings.Contains(got, r.URL) {
				t.Errorf("%s lacks %s", f, r.URL)
			}
		}
		if strings.Contains(got, " more;") {
			t.Errorf("%s cuts a list short", f)
		}
	}
}

func TestStrictFailsUnknownLinks(t *testing.T) {
	for f, mark := range map[Format]string{GitHub: "::error", SARIF: `"level": "error"`, JUnit: "<failure", Text: "\x1b[1;31m"} {
		for _, reason := range []link.Reason{link.Timeout, link.HostParked, link.OutOfTime} {
			for _, strict := range []bool{false, true} {
				got := render(t, f, Options{Strict: strict, Color: true}, result("https://example.org/", reason, "", 0))
				if strings.Contains(got, mark) != strict {
					t.Errorf("%s, %s, strict %v:\n%s", f, reason, strict, got)
				}
			}
		}
	}
}

func TestFails(t *testing.T) {
	for _, m := range link.Meanings() {
		var tally Tally
		tally.Add(new(result("https://example.org/", m.Reason, "", 0)))
		if tally.Fails(false) != (m.Verdict == link.Dead) || tally.Fails(true) != (m.Verdict == link.Dead || m.Verdict == link.Unknown) {
			t.Errorf("%s: fails %v, and %v if strict", m.Reason, tally.Fails(false), tally.Fails(true))
		}
	}
}

func TestFormatSet(t *testing.T) {
	f := Text
	if err := f.Set("yaml"); err == nil || !strings.Contains(err.Error(), "jsonl") || f != Text {
		t.Errorf("yaml: %v, %v", f, err)
	}
	if err := f.Set("sarif"); err != nil || f != SARIF {
		t.Errorf("sarif: %v, %v", f, err)
	}
}

func TestUnlistedLinksCostNoMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, f := range []Format{Text, JUnit} {
		reporter, before := New(io.Discard, f, Options{}), heap()
		for i := range 10_000 {
			for _, reason := range []link.Reason{link.OK, link.HostParked, link.OutOfTime, link.Interrupted, link.Excluded} {
				r := result(fmt.Sprint("https://example.org/", i), reason, "a.md", i)
				if r.Archive = (&link.Archived{Change: link.Uncaptured}); reason == link.OK {
					r.Archive.Change = link.New
				}
				reporter.Add(r)
			}
		}
		if grown := heap() - before; grown > 500<<10 {
			t.Errorf("%s holds %d bytes for %d links", f, grown, reporter.Tally().Links)
		}
		runtime.KeepAlive(reporter)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWriteErrorsSurface(t *testing.T) {
	for _, f := range Formats() {
		reporter := New(writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }), Format(f), Options{})
		reporter.Add(blog()[1])
		if err := reporter.Close(Run{}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: %v", f, err)
		}
	}
}

func TestManualListsEveryReasonAndWarning(t *testing.T) {
	manual := readText(t, "../../../docs/reports.md")
	table := "| Reason | Verdict | Meaning |\n|---|---|---|\n"
	for _, m := range link.Meanings() {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", m.Reason, m.Verdict, m.Advice)
	}
	if !strings.HasSuffix(manual, table) {
		t.Errorf("docs/reports.md should end with:\n%s", table)
	}
	for w := range warningAdvice {
		if !strings.Contains(manual, "| `"+string(w)+"` | The ") {
			t.Errorf("docs/reports.md lacks the warning %s", w)
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	for _, f := range []Format{Text, JSONL, CSV} {
		b.Run(string(f), func(b *testing.B) {
			reporter, r := New(io.Discard, f, Options{}), blog()[0]
			for b.Loop() {
				reporter.Add(r)
			}
		})
	}
}
