package fetch

import (
	"bufio"
	"io"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/page/coding"
)

// usualRatio is more than most pages shrink by, so that most need one buffer.
const usualRatio = 6

// A decoding is as much of a body as has been decoded. A caller that wants more goes on from there.
type decoding struct {
	mu      sync.Mutex
	decoder io.Closer
	reader  *bufio.Reader
	content []byte
	err     error // io.EOF after the last byte
	// earlier holds smaller buffers, which callers may still be reading.
	earlier [][]byte
}

// Decoded returns up to limit bytes of the body with its content encoding
// undone. If the body is cut, corrupt or longer, whole is false and body is
// what could be read. The bytes must not be changed, nor used after [Body.Close].
func (r *Response) Decoded(limit int) (body []byte, whole bool) {
	limit = max(limit, 0)
	encoding := strings.Join(r.Header["Content-Encoding"], ",")
	content, ended := r.Body.memory, true
	if r.Body.file != nil || !coding.IsIdentity(encoding) {
		content, ended = r.Body.decode(encoding, limit)
	}
	n := min(limit, len(content))
	return content[:n:n], r.Cut == "" && ended && n == len(content)
}

// decode returns at least limit bytes of content, if there are so many, and whether they are all.
func (b *Body) decode(encoding string, limit int) (content []byte, ended bool) {
	d := &b.decoding
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.decoder == nil && d.err == nil {
		decoder, err := coding.NewReader(encoding, io.NewSectionReader(b, 0, b.size))
		d.decoder, d.reader, d.err = decoder, bufio.NewReaderSize(decoder, 0), err // it buffers only to peek
	}
	for d.err == nil && len(d.content) < limit {
		if len(d.content) == cap(d.content) {
			d.grow(min(limit, max(usualRatio*int(min(b.size, maxInMemory)), 2*len(d.content))))
		}
		var n int
		n, d.err = d.reader.Read(d.content[len(d.content):min(cap(d.content), limit)])
		d.content = d.content[:len(d.content)+n]
	}
	if d.err == nil && len(d.content) == limit {
		_, d.err = d.reader.Peek(1)
	}
	return d.content, d.err == io.EOF
}

func (d *decoding) grow(size int) {
	d.earlier = append(d.earlier, d.content)
	d.content = append(borrow(size), d.content...)
}

// close frees the buffers. What is decoded after it starts anew.
func (d *decoding) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.decoder != nil {
		d.decoder.Close()
	}
	for _, buffer := range append(d.earlier, d.content) {
		giveBack(buffer)
	}
	d.decoder, d.content, d.err, d.earlier = nil, nil, nil, nil
}
