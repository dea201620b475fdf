package storage

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

const (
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
	folder volume.Folder
	// writer names this run in its files' markers.
	software, writer string

	mu      sync.Mutex
	current *volume.Writer
	// unindexed is the records written since the last commit, and complete the
	// files that will get no more.
	unindexed []*fileRecord
	complete  []*volume.Writer
	// originals has the payloads that the index does not show yet, by payload key.
	originals map[string]Record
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
		file, err := startFile(a.folder, a.software)
		if err != nil {
			return err
		}
		if err := file.PublishUnsealed(a.writer); err != nil {
			file.Discard()
			return err
		}
		a.current = file
	}
	file, start := a.current, a.current.Size()
	if _, err := file.Write(packed.Bytes()); err != nil {
		return err
	}
	a.place(records, file.Name(), start)
	if file.Size() >= fullFile {
		a.current, a.complete = nil, append(a.complete, file)
	}
	return nil
}

// appendLarge is append for records that are streamed to a file of their own.
func (a *appender) appendLarge(records ...*pendingRecord) error {
	file, err := startFile(a.folder, a.software)
	if err != nil {
		return err
	}
	start, out := file.Size(), bufio.NewWriterSize(file, 1<<20)
	_, err = writeRecords(out, records)
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		err = file.Publish()
	}
	if err != nil {
		file.Discard()
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.place(records, file.Name(), start)
	return nil
}

// writeRecords sets each record's place as if w were the start of a file.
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

// place notes that records were written to a file from start on.
func (a *appender) place(records []*pendingRecord, file string, start int64) {
	for _, d := range records {
		d.file, d.offset, d.end = file, start+d.offset, start+d.end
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
}

// startFile creates a file, yet to be published, and writes its warcinfo record.
func startFile(folder volume.Folder, software string) (*volume.Writer, error) {
	now := time.Now()
	file, err := folder.Create(volume.NewName(now))
	if err != nil {
		return nil, err
	}
	fields := fmt.Sprintf("format: WARC File Format 1.1\r\n%s%d\r\n", versionField, FormatVersion)
	if software != "" {
		fields += "software: " + software + "\r\n"
	}
	info := warc.Header{Type: warc.Info, ID: warc.NewID(), Date: now, Filename: file.Name(), ContentType: fieldsType}
	if err := warc.Write(file, &info, strings.NewReader(fields)); err != nil {
		file.Discard()
		return nil, err
	}
	return file, nil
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
		err = errors.Join(err, a.folder.Seal(file.Name()))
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

// hasFile reports whether a file is open, so that one more record costs no file.
func (a *appender) hasFile() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current != nil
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
