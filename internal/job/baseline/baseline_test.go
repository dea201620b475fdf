package baseline

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/link"
)

func result(url string, reason link.Reason, file string) *link.Result {
	return &link.Result{URL: url, Finding: link.Because(reason, ""), Cited: []link.Citation{{File: file, Line: 1}}}
}

func TestRun(t *testing.T) {
	t.Chdir(t.TempDir())
	os.WriteFile("a.md", nil, 0o644)
	os.WriteFile("other post.md", nil, 0o644)
	const old = "\ufeff# known\r\n\r\ndead /dead a.md\r\n DEAD\t/flaps\ta.md\r\ndead /late a.md\nunknown /wall a.md\nunknown /dies a.md\n" +
		"dead /mended a.md\ndead /uncited a.md\ndead /elsewhere other%20post.md\ndead /deleted deleted.md\ndead /argument\n"
	b, err := Parse([]byte(old))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		url    string
		reason link.Reason
		known  bool
	}{
		{"/dead", link.NotFound, true}, {"/flaps", link.Timeout, true}, {"/late", link.OutOfTime, true}, {"/wall", link.BotWall, true},
		{"/dies", link.NotFound, false}, {"/mended", link.OK, false}, {"/new one\n", link.NotFound, false},
	} {
		if got := b.Add(result(c.url, c.reason, "./a.md")); got != c.known {
			t.Errorf("%s: known is %v", c.url, got)
		}
	}
	if diff := cmp.Diff([]string{"/deleted", "/mended", "/uncited"}, b.Finish([]string{"a.md"})); diff != "" {
		t.Error("stale:", diff)
	}
	if err := b.Write(Name); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(Name)
	want := header + "dead /argument\ndead /dead a.md\ndead /dies a.md\ndead /elsewhere other%20post.md\ndead /late a.md\n" +
		"dead /new%20one%0A a.md\nunknown /flaps a.md\nunknown /wall a.md\n"
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestConflictIsNamed(t *testing.T) {
	if _, err := Parse([]byte("dead /a\n<<<<<<< HEAD\n")); err == nil || !strings.HasPrefix(err.Error(), "2: ") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("dead /a b\n# c\nunknown /d"), "https://a.test/ b")
	f.Fuzz(func(t *testing.T, data []byte, url string) {
		Parse(data)
		r := result("/"+url, link.NotFound, "a.md")
		if b, err := Parse([]byte("dead " + key(r))); err != nil || !b.Add(r) {
			t.Errorf("%q is not read back: %v", url, err)
		}
	})
}

func TestTheFileShowsNoSecretAndNothingUnasked(t *testing.T) {
	private := result("https://a.test/plan", link.NotFound, "https://wiki.test/draft")
	private.Private = true
	results := []*link.Result{private, result("https://a.test/f?token=hunter2", link.NotFound, "https://blog.test/"),
		result("https://a.test/open", link.NotFound, "https://blog.test/draft?token=hunter2")}
	first, _ := Parse(nil)
	for _, r := range append(results, result("https://a.test/late", link.OutOfTime, "a.md")) {
		first.Add(r)
	}
	path := filepath.Join(t.TempDir(), Name)
	if err := first.Write(path); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(path)
	if regexp.MustCompile("plan|draft|hunter2|late").Match(written) {
		t.Errorf("the file has:\n%s", written)
	}
	next, _ := Parse(written)
	for _, r := range results {
		if !next.Add(r) {
			t.Errorf("%s is not known from:\n%s", r.URL, written)
		}
	}
}
