package export_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/pdftest"
	"github.com/holdfast/holdfast/internal/job/export"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

// A fixture is a store that stays open for writing, so exports read it through its socket.
type fixture struct {
	testing.TB
	store *storage.Store
	pages saved.Pages
	out   string
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t, out: t.TempDir()}
	dir := t.TempDir()
	f.store = must(storage.Open(dir, storage.Options{}))
	f.pages = saved.Pages{Store: must(storage.OpenReader(dir)), Sources: sources.Registry{hackernews.New()}}
	t.Cleanup(func() { f.pages.Store.Close(); f.store.Close() })
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func day(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }

func (f *fixture) check(on int, u link.URL, finding link.Finding) {
	f.store.Sync()
	f.store.SaveCheck(must(f.store.Link(u)), storage.Check{At: day(on), Finding: finding})
}

func (f *fixture) page(on int, u link.URL, contentType, body string, private bool) {
	record := must(f.store.KeepExchange(f.Context(), storage.Exchange{URL: u, Began: day(on), Method: "GET", Status: 200,
		Header: http.Header{"Content-Type": {contentType}}, Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body)), Private: private}))
	f.store.SaveCapture(storage.Capture{URL: u, At: day(on), RecordID: record.ID, Standing: storage.Good, Finding: link.Because(link.OK, "")})
	f.check(on, u, link.Because(link.OK, ""))
}

func (f *fixture) document(on int, u link.URL, standing storage.Standing, document []byte) {
	finding := link.Because(link.OK, "")
	finding.Via = hackernews.Name
	record := must(f.store.KeepDocument(f.Context(), u, document, false))
	f.store.SaveCapture(storage.Capture{URL: u, At: day(on), RecordID: record.ID, Standing: standing, Finding: finding})
}

// thread keeps the first item with the others as its comments.
func (f *fixture) thread(on int, standing storage.Standing, items ...hackernews.Item) {
	var hits []hackernews.Hit
	for _, it := range items[1:] {
		hits = append(hits, hackernews.Hit{Item: it})
	}
	f.document(on, items[0].ID.URL(), standing, hackernews.Assemble(items[0], hits).Document())
}

func (f *fixture) alone(on int, it hackernews.Item) {
	hit := hackernews.Hit{Item: it}
	if it.Type == hackernews.Story {
		hit.Story = it.ID
	}
	f.document(on, it.ID.APIURL(), storage.Good, sources.Document(hit))
}

func (f *fixture) export(table export.Table, ending string, filter saved.Filter) ([]byte, *export.Manifest) {
	f.Helper()
	job := export.Job{To: filepath.Join(f.out, string(table)+ending), Table: table, Filter: filter, Software: "holdfast/test"}
	f.store.Sync()
	manifest, err := job.Run(f.Context(), f.pages)
	if err != nil {
		f.Fatal(err)
	}
	return must(os.ReadFile(job.To)), manifest
}

func decodeRows(data []byte) (rows []map[string]any) {
	for line := range bytes.Lines(data) {
		var row map[string]any
		must(0, json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

// want compares some columns of a table, and returns the manifest's omissions.
func (f *fixture) want(table export.Table, filter saved.Filter, columns string, want ...string) map[string]int {
	f.Helper()
	data, manifest := f.export(table, ".jsonl", filter)
	var got []string
	for _, row := range decodeRows(data) {
		var cells []string
		for name := range strings.FieldsSeq(columns) {
			cells = append(cells, fmt.Sprint(row[name]))
		}
		got = append(got, strings.Join(cells, " "))
	}
	if diff := cmp.Diff(want, got); diff != "" || manifest.Counts["rows"] != len(want) {
		f.Errorf("%s, %d rows by its manifest (-want +got):\n%s", table, manifest.Counts["rows"], diff)
	}
	left := map[string]int{}
	for _, o := range manifest.LeftOut {
		left[o.What] = o.Count
	}
	return left
}

func article(title, date string) string {
	return `<html lang="en"><title>` + title + `</title><meta name="author" content="A. Writer"><meta property="article:published_time" content="` + date +
		`"><nav>Menu</nav><article><p>` + strings.Repeat("A sentence, of some length. ", 20) + `</p></article>`
}

// stock fills a store with a little of everything.
func stock(t testing.TB) *fixture {
	f := newFixture(t)
	f.page(1, "https://blog.test/a", "text/html", article("First", "2020-02-03T04:05:06Z"), false)
	f.page(3, "https://blog.test/a", "text/html", article("=Second", "1500-02-03T04:05:06Z"), false)
	f.check(5, "https://blog.test/a", link.Because(link.NotFound, "bad \xff byte"))
	f.page(2, "https://files.blog.test/b.pdf", "application/pdf", "%PDF-1.4", false)
	f.page(2, "https://other.test/c", "text/plain", "one, \"two\"\nthree", false)
	f.check(2, "https://other.test/never", link.Because(link.Gone, ""))
	f.page(2, "https://inside.test/secret", "text/plain", "secret", true)
	redirected := link.Because(link.OK, "")
	redirected.FinalURL, redirected.Private = "https://inside.test/secret", true
	f.check(2, "https://short.test/x", redirected)

	items := hntest.Thread(9, 2)
	items[0].URL = "https://blog.test/a#part"
	f.thread(4, storage.Good, items...)
	quiet := hntest.Thread(100, 0)[0]
	quiet.URL = "https://inside.test/secret"
	f.alone(4, quiet)
	return f
}

func TestLinks(t *testing.T) {
	f := stock(t)
	blog := saved.Filter{Hosts: []string{"blog.test"}}
	f.want(export.Links, blog, "url found_at verdict is_current detail",
		"https://blog.test/a 2026-01-01T00:00:00.000Z alive false <nil>",
		"https://blog.test/a 2026-01-05T00:00:00.000Z dead true bad \uFFFD byte",
		"https://files.blog.test/b.pdf 2026-01-02T00:00:00.000Z alive true <nil>")
	f.want(export.Links, saved.Filter{Since: day(2), Until: day(5), Verdicts: []link.Verdict{link.Dead}}, "url", "https://other.test/never")
}

func TestPages(t *testing.T) {
	f := stock(t)
	left := f.want(export.Pages, saved.Filter{}, "url verdict title author date language",
		"https://blog.test/a dead =Second A. Writer 1500-02-03T04:05:06.000Z en",
		"https://files.blog.test/b.pdf alive <nil> <nil> <nil> <nil>",
		"https://other.test/c alive <nil> <nil> <nil> <nil>")
	if want := map[string]int{"private": 2, "text": 1, "uncaptured": 1}; !maps.Equal(left, want) {
		t.Errorf("left out %v, want %v", left, want)
	}
	f.want(export.Pages, saved.Filter{Until: day(3), Verdicts: []link.Verdict{link.Dead}}, "title", "First")
	f.want(export.Pages, saved.Filter{Since: day(3)}, "title", "=Second")

	data, _ := f.export(export.Pages, ".jsonl", saved.Filter{})
	row := decodeRows(data)[0]
	if text := row["text"].(string); strings.Contains(text, "Menu") || !strings.HasPrefix(text, "A sentence") {
		t.Errorf("the text is %q", text)
	}
	path := filepath.Join(f.store.Dir(), "warc", row["warc_file"].(string))
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt([]byte("garbage"), int64(row["warc_offset"].(float64))))
	file.Close()
	if left := f.want(export.Pages, saved.Filter{Since: day(3)}, "url"); left["damaged"] != 1 {
		t.Errorf("left out %v, want the record at the row's offset as damaged", left)
	}
}

func TestPrivate(t *testing.T) {
	f := stock(t)
	for _, table := range []export.Table{export.Links, export.Pages} {
		if data, _ := f.export(table, ".jsonl", saved.Filter{}); bytes.Contains(data, []byte("secret")) {
			t.Errorf("%s has what was fetched with credentials", table)
		}
		f.want(table, saved.Filter{Hosts: []string{"inside.test"}, IncludePrivate: true}, "url", "https://inside.test/secret")
	}
	f.want(export.HN, saved.Filter{Hosts: []string{"inside.test"}}, "id article_verdict", "100 <nil>")
	f.want(export.HN, saved.Filter{Hosts: []string{"inside.test"}, IncludePrivate: true}, "id article_verdict", "100 alive")
}

func TestItems(t *testing.T) {
	f := stock(t)
	f.want(export.HN, saved.Filter{Verdicts: []link.Verdict{link.Dead}}, "id parent story descendants article_key",
		"9 <nil> 9 2 https://blog.test/a", "10 9 9 <nil> https://blog.test/a", "11 9 9 <nil> https://blog.test/a")
	posted := time.Unix(hntest.Thread(1, 0)[0].Time, 0)
	f.want(export.HN, saved.Filter{Since: posted.Add(time.Second), Until: posted.Add(2 * time.Second)}, "text", "Comment 10 isn't long.\n\nIt has two parts.")
}

func TestItemsPastOneBatch(t *testing.T) {
	f := newFixture(t)
	items := hntest.Thread(1, 20_100)
	f.thread(1, storage.Good, items...)
	f.check(2, items[1].ID.URL(), link.Because(link.Deleted, ""))
	data, manifest := f.export(export.HN, ".csv", saved.Filter{})
	if manifest.Counts["rows"] != len(items)-1 || bytes.Count(data, []byte("\n20001,comment,")) != 1 {
		t.Errorf("counts: %v", manifest.Counts)
	}
}

func TestRemovedItemsAreLeftOut(t *testing.T) {
	f := newFixture(t)
	items := hntest.Thread(1, 6) // 2, 3 and 4 answer the story; 5, 6 and 7 answer 2
	f.thread(1, storage.Good, items...)
	f.thread(2, storage.Good, items[1], items[4], items[5], items[6])
	f.alone(2, items[2])
	f.want(export.HN, saved.Filter{}, "id story", "1 1", "2 1", "3 1", "4 1", "5 1", "6 1", "7 1")

	// A short thread proves no absence.
	f.thread(3, storage.Bad, items[0], items[1])
	f.want(export.HN, saved.Filter{}, "id", "1", "2", "3", "4", "5", "6", "7")

	// The story's newer thread lacks 2, 3 and 5, which older documents still hold.
	f.thread(4, storage.Good, items[0], items[3], items[5], items[6])
	if left := f.want(export.HN, saved.Filter{}, "id", "1", "4", "6", "7"); left["vanished"] != 3 {
		t.Errorf("left out %v", left)
	}

	viaShortLink := link.Because(link.Flagged, "")
	viaShortLink.FinalURL = "https://news.ycombinator.com/context?id=6"
	f.check(5, "https://short.test/6", viaShortLink)
	f.check(5, "http://www.news.ycombinator.com/item?p=2&id=4", link.Because(link.Deleted, ""))
	f.check(5, "https://hn.algolia.com/story/1/slug", link.Because(link.Deleted, ""))
	if left := f.want(export.HN, saved.Filter{}, "id story", "7 1"); left["deleted"] != 2 || left["dead"] != 1 {
		t.Errorf("left out %v", left)
	}

	// A flag can be lifted. A deletion cannot, whatever search still has.
	f.thread(6, storage.Good, items[0], items[3], items[5], items[6])
	f.want(export.HN, saved.Filter{}, "id", "6", "7")
}

func TestFilesAndManifest(t *testing.T) {
	f := stock(t)
	for _, ending := range []string{".jsonl", ".csv", ".parquet"} {
		first, _ := f.export(export.Pages, ending, saved.Filter{})
		again, _ := f.export(export.Pages, ending, saved.Filter{})
		var manifest export.Manifest
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(f.out, "pages"+ending+".manifest.json"))), &manifest))
		want := export.File{Name: "pages" + ending, Bytes: int64(len(first)), SHA256: fmt.Sprintf("%x", sha256.Sum256(first))}
		if !bytes.Equal(first, again) || manifest.File != want || manifest.Command != "holdfast export --table pages --to pages"+ending {
			t.Errorf("%s differs between runs, or from its manifest: %+v", ending, manifest)
		}
	}
	before, _ := f.export(export.Pages, ".csv", saved.Filter{})
	cells := must(csv.NewReader(bytes.NewReader(before)).ReadAll())
	if title, text := cells[1][slices.Index(cells[0], "title")], cells[3][slices.Index(cells[0], "text")]; title != "'=Second" || text != "one, \"two\"\nthree" {
		t.Errorf("the cells are %q and %q", title, text)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, table := range []export.Table{export.Links, export.Pages, export.HN} {
		job := export.Job{To: filepath.Join(f.out, "pages.csv"), Table: table}
		if _, err := job.Run(ctx, f.pages); !errors.Is(err, context.Canceled) || !bytes.Equal(must(os.ReadFile(job.To)), before) {
			t.Errorf("an interrupted export of %s gave %v, or touched the old file", table, err)
		}
	}
	if files := must(os.ReadDir(f.out)); len(files) != 6 {
		t.Errorf("the folder has %v", files)
	}
}

const manual = "../../../docs/datasets.md"

func TestWhatPagesSayOfThemselves(t *testing.T) {
	f := newFixture(t)
	f.pages.Sources = append(f.pages.Sources, describer{})
	keep := func(u link.URL, header http.Header, body string) storage.Record {
		return must(f.store.KeepExchange(f.Context(), storage.Exchange{URL: u, Began: day(1), Method: "GET", Status: 200,
			Header: header, Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body))}))
	}
	keep("https://b.test/robots.txt", http.Header{}, "User-agent: *\nContent-Signal: ai-train=no")
	f.page(1, "https://a.test/open", "text/html", `<title>Open</title><meta name="otherbot" content="noarchive"><link rel="canonical" href="/o">`+
		`<link rel="license" href="https://l.test/by"><p>Some <b>words`, false)
	f.page(1, "https://b.test/closed", "text/html", `<title>Closed</title><META NAME="Robots" CONTENT="NoIndex,NoArchive"><p>Words`, false)
	paper := keep("https://c.test/paper", http.Header{"X-Robots-Tag": {"max-snippet: 0, noai", "otherbot: nofollow, noarchive"}, "Tdm-Reservation": {"1"}},
		string(pdftest.Text("On Wicks", "Oil rises.")))
	for u, record := range map[link.URL]storage.Record{
		"https://c.test/paper": paper, "https://d.test/item": must(f.store.KeepDocument(f.Context(), "https://d.test/item", []byte(`{}`), false)),
	} {
		f.store.SaveCapture(storage.Capture{URL: u, At: day(1), RecordID: record.ID, Standing: storage.Good})
		f.check(1, u, link.Because(link.OK, ""))
	}
	f.want(export.Pages, saved.Filter{}, "title text markdown canonical_url license opt_out",
		"Open Some words Some **words** https://a.test/o https://l.test/by <nil>",
		"Closed Words Words <nil> <nil> ai-train=no noarchive",
		"On Wicks Oil rises. Oil rises. <nil> <nil> noai tdm-reservation",
		"On Lamps Lamps burn. Lamps *burn*. <nil> MIT <nil>")
}

// A describer is a source that matches nothing, and gives the same prose for any document.
type describer struct{ sources.Source }

func (describer) Match(link.Ref) (sources.Target, bool) { return sources.Target{}, false }

func (describer) Describe(link.URL, []byte) (sources.Prose, bool) {
	return sources.Prose{Title: "On Lamps", License: "MIT", HTML: "<p>Lamps <i>burn</i>."}, true
}

func TestManualNamesEveryColumn(t *testing.T) {
	f, text := newFixture(t), string(must(os.ReadFile(manual)))
	for _, table := range []export.Table{export.Links, export.Pages, export.HN} {
		_, section, _ := strings.Cut(text, "### "+string(table)+"\n")
		section, _, _ = strings.Cut(section, "###")
		head, _ := f.export(table, ".csv", saved.Filter{})
		for name := range strings.SplitSeq(strings.TrimSpace(string(head)), ",") {
			if !strings.Contains(section, "`"+name+"`") {
				t.Errorf("the manual lacks %s.%s", table, name)
			}
		}
	}
}

func TestDuckDB(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not on PATH")
	}
	f := stock(t)
	query := func(sql string) string {
		cmd := exec.Command("duckdb", "-init", os.DevNull, "-csv", "-noheader", "-c", "SET autoinstall_known_extensions = false; "+sql)
		var complaint bytes.Buffer
		cmd.Dir, cmd.Stderr = f.out, &complaint
		out, err := cmd.Output()
		if err != nil {
			t.Errorf("%s: %v\n%s", sql, err, &complaint)
		}
		return strings.TrimSpace(strings.ReplaceAll(string(out), "\r", ""))
	}
	for _, table := range []export.Table{export.Links, export.Pages, export.HN} {
		f.export(table, ".parquet", saved.Filter{Hosts: []string{"nowhere.test"}})
		if got := query(fmt.Sprintf("SELECT count(*) FROM '%s.parquet'", table)); got != "0" {
			t.Errorf("an empty %s has %s rows", table, got)
		}
		f.export(table, ".parquet", saved.Filter{})
		f.export(table, ".jsonl", saved.Filter{})
		// The JSON Lines are cast to Parquet's types, and must then be the same rows.
		sql := strings.ReplaceAll(`CREATE TABLE j AS FROM 'T.parquet' LIMIT 0; COPY j FROM 'T.jsonl' (FORMAT json);
			(FROM j EXCEPT FROM 'T.parquet') UNION ALL (FROM 'T.parquet' EXCEPT FROM j)`, "T.", string(table)+".")
		if got := query(sql); got != "" {
			t.Errorf("%s differs between the formats:\n%s", table, got)
		}
	}
	var got []string
	for _, match := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(must(os.ReadFile(manual)), -1) {
		got = append(got, query(string(match[1])))
	}
	want := []string{
		"Story 9,2,559\nStory 100,0,NULL",
		"blog.test/a,1,42\ninside.test/secret,1,42",
		"2025,1,1",
		"https://blog.test/a,not-found,true\nhttps://other.test/never,gone,false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the manual's queries (-want +got):\n%s", diff)
	}
}

func BenchmarkItems(b *testing.B) {
	f := newFixture(b)
	const threads, size = 2000, 50
	for i := range threads {
		f.thread(1, storage.Good, hntest.Thread(hackernews.ID(1+i*size), size-1)...)
	}
	for _, ending := range []string{".parquet", ".jsonl"} {
		b.Run(ending[1:], func(b *testing.B) {
			for b.Loop() {
				f.export(export.HN, ending, saved.Filter{})
			}
			b.ReportMetric(float64(b.N*threads*size)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
