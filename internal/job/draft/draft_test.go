package draft

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSweepTakesOnlyWhatIsAbandoned(t *testing.T) {
	dir := t.TempDir()
	start := func() *Folder {
		f, err := NewFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(f.Remove)
		if err := os.WriteFile(f.Path("half"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return f
	}
	live, killed := start(), start()
	killed.lock.Close()
	for _, name := range []string{".holdfast-1234567890", ".holdfast-files", ".holdfast-2024", "post.md"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(dir)
	got, _ := filepath.Glob(filepath.Join(dir, "*"))
	want := []string{live.path, filepath.Join(dir, ".holdfast-files"), filepath.Join(dir, ".holdfast-2024"), filepath.Join(dir, "post.md")}
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
