package merge

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/job/export/wacz"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// repacked returns a ZIP file as a desktop's tool would pack it again: in a folder, with every member compressed.
func repacked(data []byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		must(io.Copy(must(w.Create("nights/"+member.Name)), must(member.Open())))
	}
	check(w.Close())
	return out.Bytes()
}

func TestOurOwnWACZComesBack(t *testing.T) {
	standings := map[link.URL]storage.Standing{hackernews.ID(1).URL(): storage.Good, hackernews.ID(2).URL(): storage.Bad}
	var exported bytes.Buffer
	withStore(t, t.TempDir(), func(store *storage.Store) {
		for u, standing := range standings {
			document := hackernews.Assemble(hackernews.Item{ID: 1, Type: hackernews.Story, Title: string(u)}, nil).Document()
			record := must(store.KeepDocument(t.Context(), u, document, false))
			store.SaveCapture(storage.Capture{URL: u, At: record.Date, RecordID: record.ID, Standing: standing, Finding: link.Because(link.OK, "")})
		}
		check(store.Sync())
		must(wacz.Write(t.Context(), &exported, saved.Pages{Store: store.Reader}, saved.Filter{}, "holdfast/test", scratch.In("")))
	})
	for _, data := range [][]byte{exported.Bytes(), repacked(exported.Bytes())} {
		path, dir := filepath.Join(t.TempDir(), "nights.wacz"), t.TempDir()
		check(os.WriteFile(path, data, 0o600))
		sources := must(Find(t.Context(), []string{path}, FindOptions{Destination: dir}))
		sources.Registry = must(all.New(all.Options{}))
		withStore(t, dir, func(store *storage.Store) {
			first, again := must(sources.Into(t.Context(), store, nil)), must(sources.Into(t.Context(), store, nil))
			if first.Records != 2 || first.Captures != 2 || again.Records+again.Captures > 0 {
				t.Errorf("the first merge: %+v; the second: %+v", first, again)
			}
			for u, standing := range standings {
				captures := must(store.CapturesOf(u))
				if len(captures) != 1 || captures[0].Standing != standing || captures[0].Via != hackernews.Name {
					t.Fatalf("%s has the captures %+v", u, captures)
				}
				if thread := must(saved.Pages{Store: store.Reader}.Thread(must(store.Record(captures[0].RecordID)))); thread.Title != string(u) {
					t.Errorf("%s has the thread %+v", u, thread)
				}
			}
		})
	}
}

func TestAZIPFileThatIsNoWACZ(t *testing.T) {
	var other bytes.Buffer
	w := zip.NewWriter(&other)
	must(w.Create("notes.txt"))
	check(w.Close())
	for want, data := range map[string][]byte{"no archive/": other.Bytes(), "not a whole WACZ": other.Bytes()[:20]} {
		path := filepath.Join(t.TempDir(), "a.wacz")
		check(os.WriteFile(path, data, 0o600))
		if _, err := Find(t.Context(), []string{path}, FindOptions{Destination: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
