package gitref

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/input/extract"
)

func run(t *testing.T, args ...string) {
	t.Helper()
	if _, err := git(t.Context(), ".", args...); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	os.MkdirAll(filepath.Dir(name), 0o755)
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func commit(t *testing.T, day string) {
	t.Helper()
	run(t, "add", ".")
	run(t, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", day, "--date", day+"T12:00:00Z")
}

func inNewRepository(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Chdir(t.TempDir())
	run(t, "init", "-b", "main")
}

func TestAdds(t *testing.T) {
	inNewRepository(t)
	write(t, "docs/same.md", "https://a.test/same")
	write(t, "docs/edited.md", "One [x](https://a.test/kept) and https://a.test/moved\n\n`https://a.test/was-code`\n")
	write(t, "docs/old name.md", "https://a.test/renamed [y](gone.md)")
	write(t, "docs/wide.txt", "\xff\xfeh\x00t\x00t\x00p\x00:\x00/\x00/\x00w\x00")
	commit(t, "2020-01-01")
	run(t, "switch", "-c", "topic")
	run(t, "switch", "main")
	write(t, "docs/same.md", "main has dropped its link since")
	commit(t, "2020-02-01")
	run(t, "switch", "topic")
	run(t, "mv", "docs/old name.md", "docs/né.md")
	write(t, "docs/committed.md", "https://a.test/committed")
	commit(t, "2020-03-01")
	write(t, "docs/edited.md", "Two\n[x][r] https://a.test/was-code\n\n[r]: https://a.test/kept\n")
	write(t, "docs/untracked.md", "https://a.test/moved https://a.test/untracked https://a.test/same")
	write(t, "docs/wide.txt", "http://w http://x")

	t.Chdir("docs")
	changes, err := Since(t.Context(), ".", "main")
	if err != nil {
		t.Fatal(err)
	}
	var added []string
	for file, err := range extract.Inputs([]string{".", "https://a.test/kept"}, extract.Options{}) {
		if err != nil {
			t.Fatal(err)
		}
		for _, l := range file.Links {
			if changes.Adds(l) {
				added = append(added, l.File+" "+l.URL)
			}
		}
	}
	want := []string{"committed.md https://a.test/committed", "edited.md https://a.test/was-code",
		"untracked.md https://a.test/untracked", "untracked.md https://a.test/same", "wide.txt http://x", " https://a.test/kept"}
	if !slices.Equal(added, want) {
		t.Errorf("added %q, want %q", added, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestHistory(t *testing.T) {
	inNewRepository(t)
	const filler = "Some lines that stay,\nso that git can tell\nthat the file was renamed.\n"
	write(t, "docs/né.md", "Frist, http://a/one and http://a/moved\n"+filler)
	commit(t, "2019-06-01")
	write(t, "docs/né.md", "First, http://a/one and http://a/moved\n"+filler+"Second, http://a/two\n")
	commit(t, "2021-02-03")
	run(t, "mv", "docs/né.md", "./-L.md")
	commit(t, "2022-01-01")
	const again = "Second, http://a/two\nOnce more, http://a/two\n"
	write(t, "-L.md", "First, http://a/one and http://a/moved\n"+filler+again)
	commit(t, "2023-01-01")
	write(t, "-L.md", "\nFirst, http://a/one and http://a/new\n"+filler+again)

	dateOf := func(path string, i int) (string, error) {
		for file := range extract.Inputs([]string{realPath(path)}, extract.Options{}) {
			date, err := LinkDate(t.Context(), path, file.Links[i])
			return date.Format(time.DateOnly), err
		}
		return "", nil
	}
	for i, want := range map[int]string{0: "2019-06-01", 2: "2021-02-03", 3: "2023-01-01"} {
		if date, err := dateOf("-L.md", i); err != nil || date != want {
			t.Errorf("link %d: got %v, %v, want %s", i, date, err, want)
		}
	}
	_, err := dateOf("-L.md", 1)
	wantError(t, err, "not committed")
	for _, ref := range []string{"nowhere", "--output=written", ""} {
		_, err = Since(t.Context(), ".", ref)
		wantError(t, err, "git knows no commit")
	}
	_, err = Since(t.Context(), t.TempDir(), "main")
	wantError(t, err, "not a git repository")

	shallow := t.TempDir()
	run(t, "clone", "--depth=1", "--no-local", ".", shallow)
	_, err = Since(t.Context(), shallow, "HEAD~2")
	wantError(t, err, "fetch-depth: 0")
	_, err = dateOf(filepath.Join(shallow, "-L.md"), 0)
	wantError(t, err, "--unshallow")
}
