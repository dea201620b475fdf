package search

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
)

// A site maps each page to its title, a line break and its text.
type site map[link.URL]string

var pages = site{
	"https://a.test/tide_tables": "Tides\nThe moon pulls the oceans.",
	"https://a.test/moon":        "The Moon\nIt has seas, and no water in them.",
	"https://b.test/caf%C3%A9":   "潮汐\nÉté au bord de la mer",
}

// update returns how many pages it had to read.
func update(t testing.TB, x *Index, s site) (read int) {
	t.Helper()
	versions := func(yield func(Version, error) bool) {
		for u, content := range s {
			yield(Version{u, strings.Join(strings.Fields(content), "")}, nil)
		}
	}
	err := x.Update(t.Context(), versions, func(u link.URL) (string, string, error) {
		read++
		title, text, _ := strings.Cut(s[u], "\n")
		return title, text, nil
	}, func(int) {})
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func want(t *testing.T, x *Index, query string, urls ...link.URL) {
	t.Helper()
	if got := x.Find(query); !slices.EqualFunc(got, urls, func(key Key, u link.URL) bool { return key == KeyOf(u) }) {
		t.Errorf("%q finds %v, want %v", query, got, urls)
	}
}

func TestFind(t *testing.T) {
	x := New("")
	defer x.Close()
	want(t, x, "moon")
	update(t, x, pages)
	want(t, x, "moon", "https://a.test/moon", "https://a.test/tide_tables")
	want(t, x, "OCEAN pulling table", "https://a.test/tide_tables")
	want(t, x, "été café 汐", "https://b.test/caf%C3%A9")
	want(t, x, "moon mer")
	want(t, x, "*")
	got := x.Summaries([]link.URL{"https://a.test/tide_tables", "https://c.test/"}, "the ocean")
	if !slices.Equal(got, []Summary{{"Tides", "The moon pulls the ", "oceans", "."}, {}}) {
		t.Errorf("got %q", got)
	}
}

func TestScriptsAndAccents(t *testing.T) {
	x := New("")
	defer x.Close()
	update(t, x, site{
		"https://a.test/1": "\n日本語のウェブサーバー設定", "https://a.test/2": "\n本日はサーバの日、バーで",
		"https://a.test/3": "\nUn café à Montre\u0301al, Straße", "https://a.test/4": "\n서울에서 한국어를 배운다",
	})
	for query, u := range map[string]link.URL{"日本": "https://a.test/1", "サーバー": "https://a.test/1", "ｻｰﾊﾞｰ": "https://a.test/1",
		"cafe Montreal": "https://a.test/3", "MONTRÉAL strasse": "https://a.test/3", "한국어": "https://a.test/4"} {
		want(t, x, query, u)
	}
	want(t, x, "サーハー")
	for query, match := range map[string]string{"サーバー": "サーバー", "montreal": "Montre\u0301al"} {
		if got := x.Summaries([]link.URL{"https://a.test/1", "https://a.test/3"}, query); got[0].Match+got[1].Match != match {
			t.Errorf("%s marks %q", query, got)
		}
	}
}

func TestUpdateReadsOnlyWhatChanged(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "index")
	x := New(dir)
	update(t, x, pages)
	x.Close()
	if info, _ := os.Stat(dir); runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the folder's mode is %v", info.Mode())
	}

	x = New(dir)
	defer x.Close()
	later := maps.Clone(pages)
	later["https://a.test/moon"] = "The Moon\nNow with craters."
	delete(later, "https://b.test/caf%C3%A9")
	if read := update(t, x, later); read != 1 {
		t.Errorf("read %d pages, want 1", read)
	}
	want(t, x, "crater", "https://a.test/moon")
	want(t, x, "seas")
	want(t, x, "mer")

	second := New(dir)
	defer second.Close()
	update(t, second, pages)
	want(t, second, "seas", "https://a.test/moon")
	want(t, x, "seas")
}

func TestDeletedWhileOpen(t *testing.T) {
	dir := t.TempDir()
	x := New(dir)
	defer x.Close()
	update(t, x, pages)
	os.RemoveAll(dir)
	want(t, x, "seas", "https://a.test/moon")
	update(t, x, site{"https://c.test/": "New\nseas"})
	want(t, x, "seas", "https://c.test/")
}

func TestCorruptFilesAreReplaced(t *testing.T) {
	for _, pattern := range []string{"*.bolt", "*.zap"} {
		for _, keep := range []int{0, 100} {
			dir := t.TempDir()
			x := New(dir)
			update(t, x, pages)
			x.Close()
			files, _ := filepath.Glob(filepath.Join(dir, format, pattern))
			if len(files) == 0 {
				t.Fatal("no file matches", pattern)
			}
			for _, file := range files {
				content, _ := os.ReadFile(file)
				copy(content, bytes.Repeat([]byte{0xAA}, len(content)-keep))
				os.WriteFile(file, content, 0o600)
			}
			x = New(dir)
			update(t, x, pages)
			if x.Find("seas"); len(x.Faults()) > 0 {
				update(t, x, pages)
			}
			want(t, x, "seas", "https://a.test/moon")
			x.Close()
		}
	}
}

func FuzzFind(f *testing.F) {
	x := New("")
	defer x.Close()
	update(f, x, pages)
	for _, query := range []string{"moon", `a:b* (c|"d`, "\xff%ff汐"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		x.Find(query)
		x.Summaries(slices.Collect(maps.Keys(pages)), query)
		if len(x.Faults()) > 0 {
			t.Fatal("the search failed")
		}
	})
}
