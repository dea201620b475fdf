package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

const manifestName = "backup.json"

var errBadManifest = errors.New("the list of files cannot be read")

// A manifest is written last, and says what a whole backup has.
type manifest struct {
	Format int `json:"format"`
	// Files has the least size of each WARC file.
	Files map[string]int64 `json:"files"`
	// Removed are no part of the backup, until they are gone: some of them
	// without the others might refer to what is no longer there. They are sorted.
	Removed []string `json:"removed,omitempty"`
}

func (b *Backup) readManifest() (m manifest, _ error) {
	err := b.read(manifestName, func(file *io.SectionReader) error {
		data, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		m, err = parseManifest(data)
		if _, newer := errors.AsType[*index.VersionError](err); newer {
			return fmt.Errorf("backup %s: %w", b.Name, err)
		}
		return err
	})
	return m, err
}

func parseManifest(data []byte) (manifest, error) {
	var m manifest
	// A newer format's other fields may be of other types.
	err := json.Unmarshal(data, &m)
	if m.Format > storage.FormatVersion {
		return manifest{}, &index.VersionError{Version: strconv.Itoa(m.Format)}
	}
	if err != nil || m.Format < 1 {
		return manifest{}, errBadManifest
	}
	for _, name := range slices.AppendSeq(slices.Clone(m.Removed), maps.Keys(m.Files)) {
		if !volume.IsName(name) {
			return manifest{}, fmt.Errorf("%w: it names %q", errBadManifest, name)
		}
	}
	slices.Sort(m.Removed)
	return m, nil
}

func (b *Backup) writeManifest(m manifest) error {
	m.Format = storage.FormatVersion
	data, err := json.MarshalIndent(m, "", "\t")
	if err != nil {
		return err
	}
	return b.update(manifestName, append(data, '\n'))
}

// update writes a file beside the WARC files, unless it is there already.
func (b *Backup) update(name string, data []byte) error {
	same := false
	err := b.read(name, func(file *io.SectionReader) error {
		if file.Size() != int64(len(data)) {
			return nil
		}
		old, err := io.ReadAll(file)
		same = bytes.Equal(old, data)
		return err
	})
	if same || err != nil && !isAbsent(err) {
		return err
	}
	return b.root.Put(name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// finishRemoving deletes the files that a manifest has given up.
func (b *Backup) finishRemoving(m manifest) error {
	if len(m.Removed) == 0 {
		return nil
	}
	for _, name := range m.Removed {
		if err := b.warcs.Delete(name); err != nil {
			return err
		}
	}
	m.Removed = nil
	return b.writeManifest(m)
}
