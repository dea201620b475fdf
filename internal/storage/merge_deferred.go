package storage

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/holdfast/holdfast/cache/warc"
)

// A deferral holds the records that a merge comes back to, so that it reads its sources, which may be far away, only once.
type deferral struct {
	file *os.File
	out  *bufio.Writer
	size int64
}

// A span is where a record lies in a deferral.
type span struct{ offset, end int64 }

func newDeferral(dir string) (*deferral, error) {
	file, err := os.CreateTemp(dir, warc.SpoolPrefix)
	if err != nil {
		return nil, err
	}
	return &deferral{file: file, out: bufio.NewWriterSize(file, 64<<10)}, nil
}

func (d *deferral) close() error { return errors.Join(d.file.Close(), os.Remove(d.file.Name())) }

// add copies a record of src, and appends its new place to spans.
func (d *deferral) add(spans *[]span, src io.ReaderAt, p *fileRecord) error {
	length := p.end - p.offset
	_, err := io.CopyN(d.out, io.NewSectionReader(src, p.offset, length), length)
	*spans = append(*spans, span{d.size, d.size + length})
	d.size += length
	return err
}

// each visits some records, whose offsets are now those in d.file.
func (d *deferral) each(ctx context.Context, spans []span, visit func(*fileRecord) error) error {
	if err := d.out.Flush(); err != nil {
		return err
	}
	for _, at := range spans {
		p, err := readRecord(warc.NewReader(d.file, at.offset, at.end))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}
