// Package backup keeps a copy of a store in a folder or a bucket. The copy has
// the store's WARC files under their own names, its state, and a manifest.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/bucket"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

const stateName = "state.jsonl.gz"

// ErrNoBackup is returned for a place that has nothing of a backup.
var ErrNoBackup = errors.New("no store is there, and no backup")

// A Backup is a place that has a backup, or is to get one.
type Backup struct {
	// Name is the place as the user gave it.
	Name        string
	root, warcs volume.Target
}

// IsBucket tells the address of a bucket from a path.
func IsBucket(place string) bool { return strings.HasPrefix(place, bucket.Scheme) }

// At returns the backup at a path or at s3://bucket/prefix. It is of use until ctx ends.
func At(ctx context.Context, place string) (*Backup, error) {
	if IsBucket(place) {
		root, err := bucket.Open(ctx, place)
		return &Backup{place, root, root.Under(volume.FolderName)}, err
	}
	// A folder "gs:" or "host:backups" on this disk would be no backup at all.
	first, _, _ := strings.Cut(filepath.ToSlash(place[len(filepath.VolumeName(place)):]), "/")
	if place == "" || strings.Contains(first, ":") {
		return nil, fmt.Errorf("%q is neither s3://bucket/prefix nor a path; write ./ before a folder that has a colon in its name", place)
	}
	return &Backup{place, volume.Folder(place), volume.Of(place)}, nil
}

// Contents are what a backup holds.
type Contents struct {
	// Files has those that should be there too, marked as missing.
	Files []storage.File
	// Finished says that a backup has ended there, so that it is known which files belong to it.
	Finished bool
	// Damage has the manifest's, if any.
	Damage []storage.Damage

	manifest manifest
	// present has the size of each file that is there.
	present map[string]int64
}

// Contents lists the backup. The error is [ErrNoBackup] if there is none.
func (b *Backup) Contents() (Contents, error) {
	c, err := b.list()
	if err == nil && !c.Finished && len(c.Files) == 0 {
		err = fmt.Errorf("%s: %w", b.Name, ErrNoBackup)
	}
	return c, err
}

// list reads the manifest first, so that a backup that is under way only adds to what is expected.
func (b *Backup) list() (c Contents, err error) {
	c.manifest, err = b.readManifest()
	switch {
	case errors.Is(err, errBadManifest):
		c.Damage = []storage.Damage{{File: manifestName, Cause: err.Error()}}
	case isAbsent(err):
	case err != nil:
		return Contents{}, err
	}
	c.Finished = !isAbsent(err)
	infos, err := b.warcs.List()
	if err != nil && !isAbsent(err) {
		return Contents{}, err
	}
	infos = slices.DeleteFunc(infos, func(info volume.Info) bool {
		_, removed := slices.BinarySearch(c.manifest.Removed, info.Name)
		return removed
	})
	c.Files, c.present = storage.ExpectedFiles(b.warcs, infos, c.manifest.Files), map[string]int64{}
	for _, info := range infos {
		c.present[info.Name] = info.Size
	}
	return c, nil
}

// isAbsent does not unwrap, since a bucket's error may be about a file of credentials.
func isAbsent(err error) bool { return err == volume.ErrAbsent || os.IsNotExist(err) }

// ReadState gives read the store's state. One that is missing is [storage.ErrBadIndex], like one that is damaged.
func (b *Backup) ReadState(read func(io.Reader) error) error {
	err := b.read(stateName, func(state *io.SectionReader) error { return read(state) })
	if errors.Is(err, volume.ErrAbsent) {
		return fmt.Errorf("%w: %s is missing", storage.ErrBadIndex, stateName)
	}
	return err
}

func (b *Backup) read(name string, read func(*io.SectionReader) error) error {
	file, err := b.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(io.NewSectionReader(file, 0, file.Size()))
}

// Verify reads every record against its digest, and looks for the files that the manifest names.
func (b *Backup) Verify(ctx context.Context) (storage.Verification, error) {
	c, err := b.Contents()
	if err != nil {
		return storage.Verification{}, err
	}
	v, err := storage.VerifyFiles(ctx, c.Files)
	if err != nil {
		return v, err
	}
	v.Damage = append(v.Damage, c.Damage...)
	if !c.Finished {
		v.Damage = append(v.Damage, storage.Damage{File: manifestName, Cause: "no backup has finished here, so files may be missing"})
		return v, nil
	}
	err = b.ReadState(func(state io.Reader) error { return storage.CheckState(ctx, state) })
	if errors.Is(err, storage.ErrBadIndex) {
		v.Damage, err = append(v.Damage, storage.Damage{File: stateName, Cause: err.Error()}), nil
	}
	return v, err
}
