package storage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
)

// Damage is a stretch of a file that cannot be read.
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

// A File is one of a store's WARC files.
type File struct {
	Name, Path string
	// Unsealed says that a run is writing it or was killed, so that its tail may be torn.
	Unsealed bool
}

// Files lists the WARC files, oldest first.
func (r *Reader) Files() ([]File, error) { return listFiles(r.dir) }

func listFiles(dir string) ([]File, error) {
	folder := filepath.Join(dir, warcFolder)
	entries, err := os.ReadDir(folder)
	var files []File
	for _, entry := range entries {
		name := entry.Name()
		if last := len(files) - 1; last >= 0 && name == files[last].Name+unsealedSuffix {
			files[last].Unsealed = true
		} else if strings.HasSuffix(name, warcSuffix) {
			files = append(files, File{Name: name, Path: filepath.Join(folder, name)})
		}
	}
	return files, err
}

// indexedSizes returns, for each file, the offset up to which the index has its records.
func indexedSizes(index index) (map[string]int64, error) {
	pairs, err := index.scan(scanQuery{Bucket: filesBucket})
	sizes := make(map[string]int64, len(pairs))
	for _, p := range pairs {
		if len(p.Value) != 8 {
			return nil, fmt.Errorf("%w: bad offset for %s", ErrBadIndex, p.Key)
		}
		sizes[string(p.Key)] = int64(binary.BigEndian.Uint64(p.Value))
	}
	return sizes, err
}

// catchUp indexes the records that the index lacks, after a kill or where it is
// an older copy than the files.
func catchUp(ctx context.Context, dir string, db *database) ([]Damage, error) {
	files, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	indexed, err := indexedSizes(db)
	if err != nil {
		return nil, err
	}
	var damage []Damage
	for _, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			return nil, err
		}
		if offset := indexed[file.Name]; file.Unsealed || offset < info.Size() {
			found, err := fold(ctx, db, file, offset)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			damage = append(damage, found...)
		}
	}
	return damage, nil
}

// factsPerFold bounds the size of one transaction while a file is indexed.
const factsPerFold = 20_000

// fold applies a file's records from offset on. It trims a torn tail and seals the file.
func fold(ctx context.Context, db *database, file File, offset int64) ([]Damage, error) {
	access := os.O_RDONLY
	if file.Unsealed {
		access = os.O_RDWR
	}
	f, err := os.OpenFile(file.Path, access, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if file.Unsealed {
		// The killed run may not have synced what the index is about to point at.
		if err := f.Sync(); err != nil {
			return nil, err
		}
	}
	var batch []*fileRecord
	facts := 0
	commit := func() error {
		defer func() { batch, facts = nil, 0 }()
		return db.update(func(t *txn) error {
			for _, p := range batch {
				if err := t.apply(p); err != nil {
					return err
				}
			}
			return nil
		})
	}
	damage, size, err := readFile(f, file.Name, offset, func(p *fileRecord) error {
		batch = append(batch, p)
		if facts += 1 + len(p.entries); facts >= factsPerFold {
			return commit()
		}
		return ctx.Err()
	})
	if err == nil {
		err = commit()
	}
	if err != nil || !file.Unsealed {
		return damage, err
	}
	damage, end := withoutTornTail(damage, size)
	err = errors.Join(f.Truncate(end), f.Sync(), f.Close())
	if err == nil && end == 0 {
		err = os.Remove(file.Path)
	}
	if err == nil {
		err = os.Remove(file.Path + unsealedSuffix)
	}
	return damage, err
}

// withoutTornTail takes off damage that runs to the file's end, and returns where the rest ends.
func withoutTornTail(damage []Damage, size int64) ([]Damage, int64) {
	if last := len(damage) - 1; last >= 0 && damage[last].End >= size && !damage[last].unread {
		return damage[:last], damage[last].Offset
	}
	return damage, size
}

// readFile visits the sound records of a file from offset on, and returns the stretches between them and its size.
func readFile(f *os.File, name string, offset int64, visit func(*fileRecord) error) (damage []Damage, size int64, err error) {
	if size, err = f.Seek(0, io.SeekEnd); err != nil {
		return nil, 0, err
	}
	for records := warc.NewReader(f, offset, size); offset < size; {
		p, err := readRecord(records)
		var newer *versionError
		var unread *fs.PathError
		switch {
		case err == io.EOF:
			return damage, size, nil
		case errors.As(err, &newer):
			return nil, 0, newer
		case err != nil:
			if last := len(damage) - 1; last < 0 || damage[last].End != size {
				damage = append(damage, Damage{filepath.Join(warcFolder, name), offset, size, err.Error(), errors.As(err, &unread)})
			}
			if !records.Resync() {
				return damage, size, nil
			}
			continue
		}
		if last := len(damage) - 1; last >= 0 && damage[last].End == size {
			damage[last].End = p.offset
		}
		p.file, offset = name, p.end
		if err := visit(p); err != nil {
			return nil, 0, err
		}
	}
	return damage, size, nil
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
	case p.ContentType == fieldsType:
		if p.entries, err = decodeFields(record.Block); err != nil {
			return nil, err
		}
	}
	p.end, err = records.Finish()
	return p, err
}
