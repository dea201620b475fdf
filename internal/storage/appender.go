package storage

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
)

const (
	warcSuffix = ".warc.gz"
	// An empty file with this suffix stands beside a WARC file until that is
	// sealed. Only a file that has one may be trimmed.
	unsealedSuffix = ".unsealed"

	// fullFile is where a run goes on in a new file, as the WARC standard suggests.
	fullFile = 1_000_000_000
	// A record above largeRecord gets a file of its own, so that it neither sits
	// in memory nor keeps other records waiting.
	largeRecord = 16 << 20
)

// A pendingRecord is a record that is yet to be written.
type pendingRecord struct {
	fileRecord
	block []warc.Block
	// packed, if set, is the record as another store's file has it.
	packed warc.Block
}

func (d *pendingRecord) size() (n int64) {
	if d.packed != nil {
		return d.packed.Size()
	}
	for _, part := range d.block {
		n += part.Size()
	}
	return n
}

// An appender appends to this run's WARC files.
type appender struct {
	dir, software string

	mu      sync.Mutex
	current *warcFile
	// unindexed is the records written since the last commit, and complete the
	// files that will get no more.
	unindexed []*fileRecord
	complete  []*warcFile
	// originals has the payloads that the index does not show yet, by payload key.
	originals map[string]Record
}

type warcFile struct {
	*os.File
	name string
	size int64
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// append writes records side by side and fills in their places.
func (a *appender) append(records ...*pendingRecord) error {
	packed := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(packed)
	packed.Reset()
	if _, err := writeRecords(packed, records); err != nil {
		return err
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current == nil {
		file, err := a.create()
		if err != nil {
			return err
		}
		a.current = file
	}
	file := a.current
	if _, err := file.WriteAt(packed.Bytes(), file.size); err != nil {
		file.Truncate(file.size)
		return err
	}
	a.place(file, records, int64(packed.Len()))
	if file.size >= fullFile {
		a.current, a.complete = nil, append(a.complete, file)
	}
	return nil
}

// appendLarge is append for records that are streamed to a file of their own.
func (a *appender) appendLarge(records ...*pendingRecord) error {
	file, err := a.create()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(io.NewOffsetWriter(file, file.size), 1<<20)
	size, err := writeRecords(out, records)
	if err == nil {
		err = errors.Join(out.Flush(), file.Sync())
	}
	if err != nil {
		file.discard()
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.place(file, records, size)
	a.complete = append(a.complete, file)
	return nil
}

// writeRecords sets each pendingRecord's place as if w were the start of a file.
func writeRecords(w io.Writer, records []*pendingRecord) (int64, error) {
	counter := &countingWriter{Writer: w}
	for _, d := range records {
		d.offset = counter.n
		var err error
		if d.packed != nil {
			_, err = io.CopyN(counter, io.NewSectionReader(d.packed, 0, d.size()), d.size())
		} else {
			err = warc.Write(counter, &d.Header, d.block...)
		}
		if err != nil {
			return 0, err
		}
		d.end = counter.n
	}
	return counter.n, nil
}

type countingWriter struct {
	io.Writer
	n int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.n += int64(n)
	return n, err
}

func (a *appender) place(file *warcFile, records []*pendingRecord, size int64) {
	for _, d := range records {
		d.file, d.offset, d.end = file.name, file.size+d.offset, file.size+d.end
		p := d.fileRecord // a copy, so that the body is not held until the commit
		a.unindexed = append(a.unindexed, &p)
		if !p.hasContent() {
			continue
		}
		if record := p.record(); record.isOriginal() {
			if a.originals == nil {
				a.originals = map[string]Record{}
			}
			a.originals[record.payloadKey()] = record
		}
	}
	file.size += size
}

// create starts a file. Its name is unique across stores, so that they can be merged.
func (a *appender) create() (*warcFile, error) {
	now := time.Now().UTC()
	name := fmt.Sprintf("holdfast-%s%03d-%s%s", now.Format("20060102150405"), now.Nanosecond()/1e6, strings.ToLower(rand.Text()[:10]), warcSuffix)
	path := filepath.Join(a.dir, name)
	if err := os.WriteFile(path+unsealedSuffix, nil, fileMode); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		os.Remove(path + unsealedSuffix)
		return nil, err
	}
	file := &warcFile{File: f, name: name}
	fields := fmt.Sprintf("format: WARC File Format 1.1\r\n%s%d\r\n", versionField, FormatVersion)
	if a.software != "" {
		fields += "software: " + a.software + "\r\n"
	}
	info := &pendingRecord{block: []warc.Block{strings.NewReader(fields)}}
	info.Header = warc.Header{Type: warc.Info, ID: warc.NewID(), Date: now, Filename: name, ContentType: fieldsType}
	if file.size, err = writeRecords(f, []*pendingRecord{info}); err == nil {
		err = syncFolder(a.dir)
	}
	if err != nil {
		file.discard()
		return nil, err
	}
	return file, nil
}

// discard removes a file that nothing refers to.
func (f *warcFile) discard() {
	f.Close()
	if os.Remove(f.Name()) == nil {
		os.Remove(f.Name() + unsealedSuffix)
	}
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be opened for syncing there
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// commit syncs what was written, has index take it in, and seals the complete files.
func (a *appender) commit(last bool, index func([]*fileRecord) error) error {
	a.mu.Lock()
	if last && a.current != nil {
		a.current, a.complete = nil, append(a.complete, a.current)
	}
	records, complete, current := a.unindexed, a.complete, a.current
	a.unindexed, a.complete = nil, nil
	a.mu.Unlock()

	var err error
	for _, file := range complete {
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err == nil && current != nil && len(records) > 0 {
		err = current.Sync()
	}
	if err == nil {
		err = index(records)
	}
	if err != nil {
		return err
	}
	for _, file := range complete {
		err = errors.Join(err, os.Remove(file.Name()+unsealedSuffix))
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	for _, p := range records {
		if p.hasContent() {
			record := p.record()
			delete(a.originals, record.payloadKey())
		}
	}
	return err
}

// abandon closes the files after a failure. They stay unsealed for the next run to index.
func (a *appender) abandon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current != nil {
		a.current.Close()
	}
	for _, file := range a.complete {
		file.Close()
	}
}

func (a *appender) original(payloadKey string) (Record, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	record, ok := a.originals[payloadKey]
	return record, ok
}
