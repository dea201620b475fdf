package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// Damage is a stretch of a file that cannot be read, or a fault of the whole file if End is 0.
type Damage struct {
	File        string // under the store's folder
	Offset, End int64
	Cause       string
	// unread says that the disk gave an error, so the bytes may yet be sound.
	unread bool
}

func (d Damage) String() string {
	if d.End == 0 {
		return d.File + ": " + d.Cause
	}
	return fmt.Sprintf("%s: bytes %d to %d: %s", d.File, d.Offset, d.End, d.Cause)
}

// A File is one of a store's WARC files, with what the store's index knows of it.
type File struct {
	volume.Info
	Volume volume.Volume
	Path   string
	// Missing says that only the index has the file.
	Missing bool

	// indexed is the offset up to which the index has its records or, in a backup, the size that was sent.
	indexed int64
	// mayBeTorn says that the index is that of the run which was writing the file, so that
	// nothing past indexed was ever reported. A marker alone may have outlived its run in a backup.
	mayBeTorn bool
}

// writerKey, in [index.Meta], names the last run that opened the store for writing.
const writerKey = "writer"

// Files lists the WARC files, oldest first.
func (r *Reader) Files() ([]File, error) { return listFiles(r.volume, r.index) }

// StoreFiles lists the WARC files of the store in dir, whatever the state of its index.
func StoreFiles(dir string) ([]File, error) {
	if !volume.Of(dir).Exists() {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoStore)
	}
	shared, err := index.OpenShared(dir)
	if err == nil {
		defer shared.Close()
		return listFilesDespite(volume.Of(dir), shared)
	}
	if errors.Is(err, ErrBadIndex) || errors.Is(err, fs.ErrNotExist) {
		return listFiles(volume.Of(dir), nil)
	}
	return nil, fmt.Errorf("open store %s: %w", dir, err)
}

// StoreFile returns the WARC file at path, and whether it is one that a store wrote, with its journal.
func StoreFile(path string) (File, bool, error) {
	file := File{Info: volume.Info{Name: filepath.Base(path)}, Volume: volume.Folder(filepath.Dir(path)), Path: path}
	f, err := file.Volume.Open(file.Name)
	if err != nil {
		return file, false, fmt.Errorf("%s: %w", path, err)
	}
	defer f.Close()
	file.Size = f.Size()
	first, err := warc.NewReader(f, 0, f.Size()).Next()
	if err != nil {
		return file, false, fmt.Errorf("%s is not a WARC file: %w", path, err)
	}
	fields, _ := first.Block.Peek(first.Block.Size())
	var start [1]byte
	f.ReadAt(start[:], 0)
	compressed := start[0] != 'W'
	return file, compressed && first.Type == warc.Info && bytes.Contains(fields, []byte("\n"+versionField)), nil
}

// listFilesDespite is listFiles for an index that may be damaged.
func listFilesDespite(v volume.Volume, known index.Reader) ([]File, error) {
	files, err := listFiles(v, known)
	if errors.Is(err, ErrBadIndex) {
		return listFiles(v, nil)
	}
	return files, err
}

// listFiles reads the index, which may be nil, first, so that a run that is writing only adds to what is expected.
func listFiles(v volume.Volume, known index.Reader) ([]File, error) {
	indexed, writer, err := indexedSizes(known)
	if err != nil {
		return nil, err
	}
	infos, err := v.List()
	if err != nil {
		return nil, err
	}
	files := ExpectedFiles(v, infos, indexed)
	for i, file := range files {
		files[i].mayBeTorn = file.Unsealed && (file.indexed > 0 || writer != "" && file.Writer == writer)
	}
	return files, nil
}

// ExpectedFiles returns the files that a volume has, and as missing those of sizes that it lacks.
// One that is shorter than its size there reads as cut.
func ExpectedFiles(v volume.Volume, has []volume.Info, sizes map[string]int64) []File {
	var files []File
	lacks := maps.Clone(sizes)
	for _, info := range has {
		files = append(files, File{Info: info, Volume: v, Path: v.Path(info.Name), indexed: sizes[info.Name]})
		delete(lacks, info.Name)
	}
	for name, size := range lacks {
		files = append(files, File{Info: volume.Info{Name: name}, Volume: v, Path: v.Path(name), Missing: true, indexed: size})
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

func indexedSizes(known index.Reader) (sizes map[string]int64, writer string, _ error) {
	if known == nil {
		return nil, "", nil
	}
	pairs, err := known.Scan(index.Query{Bucket: index.Files})
	if err != nil {
		return nil, "", err
	}
	sizes = make(map[string]int64, len(pairs))
	for _, p := range pairs {
		if len(p.Value) != 8 {
			return nil, "", fmt.Errorf("%w: bad offset for %s", ErrBadIndex, p.Key)
		}
		sizes[string(p.Key)] = int64(binary.BigEndian.Uint64(p.Value))
	}
	name, err := index.Get(known, index.Meta, writerKey)
	return sizes, string(name), err
}

func (f File) damage(offset, end int64, cause string) Damage {
	return Damage{File: filepath.Join(warcFolder, f.Name), Offset: offset, End: end, Cause: cause}
}

// A scan is what reading a file found.
type scan struct {
	damage []Damage
	// size is the file's, less a torn tail.
	size int64
}

// scan visits the sound records from offset on.
func (f File) scan(offset int64, visit func(*fileRecord) error) (scan, error) {
	return f.open(func(src volume.File) (scan, error) { return f.scanOpen(src, offset, visit) })
}

// open runs read with the file open. A file that is absent is damage.
func (f File) open(read func(volume.File) (scan, error)) (scan, error) {
	src, err := f.Volume.Open(f.Name)
	if errors.Is(err, volume.ErrAbsent) {
		return scan{damage: []Damage{f.damage(0, 0, err.Error())}}, nil
	} else if err != nil {
		return scan{}, err
	}
	found, err := read(src)
	return found, cmp.Or(err, src.Close())
}

func (f File) scanOpen(src volume.File, offset int64, visit func(*fileRecord) error) (_ scan, err error) {
	found := scan{size: src.Size()}
	if found.damage, err = f.readRecords(src, offset, visit); err != nil {
		return scan{}, err
	}
	if n := len(found.damage); f.Unsealed && n > 0 && found.damage[n-1].End == src.Size() {
		switch tail := &found.damage[n-1]; {
		case tail.unread:
		case !f.mayBeTorn:
			tail.Cause += "; the file is a cut copy, or that of a killed run whose index is lost"
		case tail.Offset >= f.indexed:
			found.damage, found.size = found.damage[:n-1], tail.Offset
		}
	}
	if src.Size() < f.indexed {
		found.damage = append(found.damage, f.damage(src.Size(), f.indexed, "the file has been cut short"))
	} else if src.Size() == 0 && !f.mayBeTorn {
		found.damage = append(found.damage, f.damage(0, 0, "the file is empty"))
	}
	return found, nil
}

// readRecords returns the stretches between the sound records.
func (f File) readRecords(src volume.File, offset int64, visit func(*fileRecord) error) (damage []Damage, _ error) {
	size := src.Size()
	inDamage := false
	for records := warc.NewReader(src, offset, size); offset < size; {
		p, err := readRecord(records)
		var newer *index.VersionError
		switch {
		case err == io.EOF:
			return damage, nil
		case errors.As(err, &newer):
			return nil, newer
		case err != nil:
			if !inDamage {
				d := f.damage(offset, size, err.Error())
				d.unread = isReadError(err)
				damage, inDamage = append(damage, d), true
			}
			if !records.Resync() {
				return damage, nil
			}
			continue
		}
		if inDamage {
			damage[len(damage)-1].End, inDamage = p.offset, false
		}
		p.file, offset = f.Name, p.end
		if err := visit(p); err != nil {
			return nil, err
		}
	}
	return damage, nil
}

func isReadError(err error) bool {
	_, ok := errors.AsType[*volume.ReadError](err)
	return ok
}

func readRecord(records *warc.Reader) (*fileRecord, error) {
	record, err := records.Next()
	if err != nil {
		return nil, err
	}
	p := &fileRecord{Header: record.Header, offset: record.Offset}
	switch {
	case p.Type == warc.Response || p.Type == warc.Revisit:
		// Other tools write responses that are not HTTP, and revisits with no block.
		p.status, p.http, _ = warc.ReadResponseHead(record.Block)
	case p.Type == warc.Request:
		p.http = warc.ReadRequestHeader(record.Block)
	case p.ContentType == fieldsType:
		if p.entries, err = decodeFields(record.Block); err != nil {
			return nil, err
		}
	}
	p.end, err = records.Finish()
	return p, err
}
