package warc

import (
	"bufio"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// How a record starts.
const (
	plainMagic = "WARC/1."
	gzipMagic  = "\x1f\x8b\x08"
)

// A Record is a header and its block.
type Record struct {
	Header
	Offset int64 // where the record, or its gzip member, starts in the file
	// Block is valid until the Reader's next call. At its end it makes the
	// checks of [Reader.Finish], and gives their error in place of [io.EOF].
	Block *bufio.Reader
}

// A DamageError tells of a record that cannot be read whole. If the file ends
// inside the record, Err is [io.ErrUnexpectedEOF].
type DamageError struct {
	Offset int64 // where the record starts
	Err    error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("damaged record at offset %d: %v", e.Offset, e.Err)
}

func (e *DamageError) Unwrap() error { return e.Err }

// A Reader reads the records of a file in order. It needs no closing, and
// making one to read a single record is cheap.
type Reader struct {
	file   io.ReaderAt
	size   int64
	offset int64   // of the record being read, or else of the next
	src    *source // set from a record's start until it has passed its checks
	block  *block
	damage *DamageError

	warcinfoID string // of the latest header that named one
	wasted     int64  // bytes that Resync has read on false starts
}

// NewReader returns a Reader of the records from offset on, in a file of size bytes.
func NewReader(f io.ReaderAt, offset, size int64) *Reader {
	return &Reader{file: f, offset: offset, size: size}
}

// Next finishes the current record and starts the next. It returns [io.EOF] at
// a clean end. Any other error is a [*DamageError], and is returned again until
// [Reader.Resync] succeeds.
func (r *Reader) Next() (*Record, error) {
	if _, err := r.Finish(); err != nil {
		return nil, err
	}
	if r.offset == r.size {
		return nil, io.EOF
	}
	record := &Record{Offset: r.offset}
	r.src = sources.Get().(*source)
	if err := r.src.open(r.file, r.offset, r.size); err != nil {
		return nil, r.fail(err)
	}
	if err := record.decode(r.src.text); err != nil {
		return nil, r.fail(err)
	}
	if id := record.warcinfo(); id != "" {
		r.warcinfoID = id
	}
	r.block = &block{reader: r, left: record.Length, digest: newDigester(record.BlockDigest)}
	if record.Type == Revisit && record.BlockDigest == digestOfNothing {
		r.block.digest = digester{}
	}
	record.Block = bufio.NewReaderSize(r.block, int(min(record.Length, 4<<10)))
	return record, nil
}

// digestOfNothing is what wget 1.21 gives every revisit, whatever its block.
const digestOfNothing = "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"

// Finish reads the rest of the current record, checks its framing, its gzip
// checksum and its block digest, and returns the offset after it.
func (r *Reader) Finish() (end int64, err error) {
	if r.block != nil {
		io.Copy(io.Discard, r.block) // any error is now r.damage
	}
	if r.damage != nil {
		return 0, r.damage
	}
	return r.offset, nil
}

func (r *Reader) fail(err error) error {
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	r.block, r.damage = nil, &DamageError{Offset: r.offset, Err: err}
	return r.damage
}

// release gives up the current source and returns how far it had read.
func (r *Reader) release() int64 {
	reached := r.src.position()
	r.src.section = io.SectionReader{}
	sources.Put(r.src)
	r.src, r.block = nil, nil
	return reached
}

// A block reads one record's block, and then checks the record.
type block struct {
	reader *Reader
	left   int64
	digest digester
	err    error
}

func (b *block) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	r := b.reader
	if b.left > 0 {
		n, err = r.src.text.Read(p[:min(int64(len(p)), b.left)])
		b.left -= int64(n)
		b.digest.add(p[:n])
	}
	if err == nil && b.left == 0 {
		err = cmp.Or(r.src.readEnd(), b.digest.check())
		if err == nil {
			r.offset, b.err = r.release(), io.EOF
		}
	}
	if err != nil {
		b.err = r.fail(err)
	}
	return n, b.err
}

// A source gives the bytes of one record, inflated if need be.
type source struct {
	section  io.SectionReader
	raw      *bufio.Reader
	member   gzip.Reader
	inflated *bufio.Reader
	text     *bufio.Reader // raw or inflated
}

var sources = sync.Pool{New: func() any {
	return &source{raw: bufio.NewReaderSize(nil, 16<<10), inflated: bufio.NewReader(nil)}
}}

func (s *source) open(f io.ReaderAt, offset, size int64) error {
	s.section = *io.NewSectionReader(f, offset, max(size-offset, 0))
	s.raw.Reset(&s.section)
	s.text = s.raw
	if start, err := s.raw.Peek(1); err != nil || start[0] != gzipMagic[0] {
		return err
	}
	// Given an io.ByteReader, gzip reads nothing past the member's end.
	if err := s.member.Reset(s.raw); err != nil {
		return err
	}
	s.member.Multistream(false)
	s.inflated.Reset(&s.member)
	s.text = s.inflated
	return nil
}

// position is the offset in the file of the first byte not yet used.
func (s *source) position() int64 {
	_, start, _ := s.section.Outer()
	read, _ := s.section.Seek(0, io.SeekCurrent)
	return start + read - int64(s.raw.Buffered())
}

// readEnd reads what follows a block.
func (s *source) readEnd() error {
	var end [len(recordEnd)]byte
	if _, err := io.ReadFull(s.text, end[:]); err != nil {
		return err
	}
	if string(end[:]) != recordEnd {
		return errors.New("block does not end at its stated length")
	}
	if s.text == s.raw {
		return nil
	}
	switch _, err := s.text.ReadByte(); err {
	case io.EOF:
		return nil
	case nil:
		return errors.New("gzip member goes on after its record; each record must be compressed on its own")
	default:
		return err
	}
}

// A digester checks a block against its digest field. The zero value, for a
// field that is absent or names an unknown algorithm, accepts anything.
type digester struct {
	hash hash.Hash
	want string
}

func newDigester(field string) digester {
	algorithm, want, _ := strings.Cut(field, ":")
	switch strings.ToLower(algorithm) {
	case "sha256", "sha-256":
		return digester{sha256.New(), want}
	case "sha1", "sha-1":
		return digester{sha1.New(), want}
	case "sha512", "sha-512":
		return digester{sha512.New(), want}
	}
	return digester{}
}

func (d digester) add(p []byte) {
	if d.hash != nil {
		d.hash.Write(p)
	}
}

var unpaddedBase32 = base32.StdEncoding.WithPadding(base32.NoPadding)

func (d digester) check() error {
	if d.hash == nil {
		return nil
	}
	sum, want := d.hash.Sum(nil), strings.TrimRight(d.want, "=")
	if strings.EqualFold(want, hex.EncodeToString(sum)) ||
		strings.EqualFold(want, unpaddedBase32.EncodeToString(sum)) ||
		want == base64.RawStdEncoding.EncodeToString(sum) {
		return nil
	}
	return errors.New("block does not match its digest")
}
