package warc

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// A Block is a record's block, or a part of it.
type Block interface {
	io.ReaderAt
	Size() int64
}

const recordEnd = "\r\n\r\n"

// At this level HTML comes within about 7% of gzip -9, and bytes that do not
// compress are passed over at gigabytes a second. Level 7 is fifteen
// times slower on those.
const level = 5

// An encoder is the memory that writing one record needs.
type encoder struct {
	head   bytes.Buffer
	chunk  [64 << 10]byte
	out    *bufio.Writer // deflate writes a few hundred bytes at a time
	member *gzip.Writer
}

var encoders = sync.Pool{New: func() any {
	member, _ := gzip.NewWriterLevel(nil, level) // fails only for an unknown level
	return &encoder{out: bufio.NewWriterSize(nil, 64<<10), member: member}
}}

// Write writes to w, as one gzip member, the record whose block is the parts
// joined. It sets h.Length and h.BlockDigest; h needs its Type, ID and Date. The
// parts are read twice, and never held whole. Calls may run at the same time.
func Write(w io.Writer, h *Header, parts ...Block) error {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	if err := e.write(w, h, parts); err != nil {
		return fmt.Errorf("write %s record: %w", h.Type, err)
	}
	return nil
}

func (e *encoder) write(w io.Writer, h *Header, parts []Block) (err error) {
	sum := sha256.New()
	if h.Length, err = e.copy(sum, parts); err != nil {
		return err
	}
	h.BlockDigest = Digest([32]byte(sum.Sum(nil)))
	e.head.Reset()
	if err := h.encode(&e.head); err != nil {
		return err
	}

	e.out.Reset(w)
	defer e.out.Reset(nil)
	e.member.Reset(e.out)
	// The compressor keeps its first error, and Close returns it.
	e.member.Write(e.head.Bytes())
	if _, err := e.copy(e.member, parts); err != nil {
		return err
	}
	e.member.Write([]byte(recordEnd))
	if err := e.member.Close(); err != nil {
		return err
	}
	return e.out.Flush()
}

func (e *encoder) copy(w io.Writer, parts []Block) (total int64, err error) {
	for _, part := range parts {
		n, err := io.CopyBuffer(w, io.NewSectionReader(part, 0, part.Size()), e.chunk[:])
		if err != nil {
			return 0, err
		}
		if n < part.Size() {
			return 0, io.ErrUnexpectedEOF
		}
		total += n
	}
	return total, nil
}
