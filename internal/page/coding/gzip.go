package coding

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// members reads a series of gzip members. Like a browser, it ignores the stray
// bytes that some servers append, and takes a whole stream that lacks its
// trailer. [gzip.Reader] cannot tell that from a cut one, so it reads only the headers.
type members struct {
	in        *bufio.Reader
	header    gzip.Reader
	stream    io.ReadCloser
	sum, size uint32
	err       error
}

// Only gzip is pooled: it is the one encoding that holdfast asks for.
var gzipReaders = sync.Pool{New: func() any { return &members{stream: flate.NewReader(nil)} }}

func newGzip(in *bufio.Reader) (io.ReadCloser, error) {
	m := gzipReaders.Get().(*members)
	m.in = in
	m.err = m.begin()
	return m, m.err
}

// begin reads a member's header.
func (m *members) begin() error {
	switch err := m.header.Reset(m.in); err {
	case nil:
		m.sum, m.size = 0, 0
		return m.stream.(flate.Resetter).Reset(m.in, nil)
	case io.EOF:
		return io.ErrUnexpectedEOF
	default:
		return err
	}
}

// end checks as much of a member's trailer as there is, and begins the next member, if any.
func (m *members) end() error {
	var want [8]byte
	binary.LittleEndian.PutUint32(want[:4], m.sum)
	binary.LittleEndian.PutUint32(want[4:], m.size)
	next, err := m.in.Peek(len(want) + 2)
	if err != nil && err != io.EOF {
		return err
	}
	trailer := next[:min(len(next), len(want))]
	if !bytes.HasPrefix(want[:], trailer) {
		return gzip.ErrChecksum
	}
	if string(next[len(trailer):]) != "\x1f\x8b" {
		return io.EOF
	}
	m.in.Discard(len(trailer))
	return m.begin()
}

func (m *members) Read(p []byte) (n int, _ error) {
	for n == 0 && m.err == nil && len(p) > 0 {
		n, m.err = m.stream.Read(p)
		m.sum = crc32.Update(m.sum, crc32.IEEETable, p[:n])
		m.size += uint32(n)
		if m.err == io.EOF {
			m.err = m.end()
		}
	}
	return n, m.err
}

func (m *members) Close() error {
	gzipReaders.Put(m)
	return nil
}
