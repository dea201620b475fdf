package backup

import (
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/storage"
)

func FuzzManifestNamesOnlyItsOwnFiles(f *testing.F) {
	f.Add([]byte(`{"format": 2, "files": {"a.warc.gz": 1}, "removed": ["c.warc.gz", "b.warc.gz"]}`))
	f.Add([]byte(`{"format": 2, "removed": ["../a.warc.gz"]}`))
	f.Add([]byte(`{"format": 2, "files": {"notes.txt": 1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _ := parseManifest(data)
		if !slices.IsSorted(m.Removed) {
			t.Errorf("out of order: %q", m.Removed)
		}
		for _, name := range slices.AppendSeq(m.Removed, maps.Keys(m.Files)) {
			if filepath.Base(name) != name || filepath.Ext(name) != ".gz" {
				t.Errorf("it names %q", name)
			}
		}
	})
}

func FuzzACutStateIsDamaged(f *testing.F) {
	f.Add([]byte(`{"bucket": "notes", "key": "hosts\u0000a.test", "value": "{}"}`), uint(30))
	f.Add([]byte(`{"bucket": 7`), uint(0))
	f.Fuzz(func(t *testing.T, lines []byte, cut uint) {
		var state bytes.Buffer
		packed := gzip.NewWriter(&state)
		packed.Write(lines)
		packed.Close()
		state.Truncate(int(cut % uint(state.Len())))
		if err := storage.CheckState(t.Context(), &state); !errors.Is(err, storage.ErrBadIndex) {
			t.Errorf("got %v", err)
		}
	})
}
