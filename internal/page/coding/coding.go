// Package coding undoes HTTP content encodings.
package coding

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	maxLayers = 4
	// maxBetween bounds what one layer hands to the next. A bomb there can
	// decode to nothing, so the caller's limit on the output would not stop it.
	maxBetween = 64 << 20
	// maxZstdWindow is the most that HTTP allows (RFC 9659).
	maxZstdWindow = 8 << 20
)

type decoder func(*bufio.Reader) (io.ReadCloser, error)

// NewReader returns r with the encodings of a Content-Encoding header undone.
// As in a browser, a word that names no encoding ("none", "utf-8") is ignored.
// The output has no bound: the caller sets one. Close does not close r.
func NewReader(contentEncoding string, r io.Reader) (io.ReadCloser, error) {
	decoders, err := parse(contentEncoding)
	if err != nil {
		return nil, err
	}
	s := &stack{Reader: r}
	for i, decode := range slices.Backward(decoders) {
		in := bufio.NewReader(s.Reader)
		if _, err := in.Peek(1); err == io.EOF {
			break // an empty body, as after HEAD, is empty in any encoding
		}
		layer, err := decode(in)
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("undo content encoding: %w", err)
		}
		s.Reader, s.layers = layer, append(s.layers, layer)
		if i > 0 {
			s.Reader = &bounded{layer, maxBetween}
		}
	}
	return s, nil
}

// IsIdentity reports whether a Content-Encoding header leaves the body as it is.
func IsIdentity(contentEncoding string) bool {
	decoders, err := parse(contentEncoding)
	return err == nil && len(decoders) == 0
}

func parse(contentEncoding string) (decoders []decoder, err error) {
	for name := range strings.SplitSeq(strings.ToLower(contentEncoding), ",") {
		switch name = strings.TrimSpace(name); name {
		case "gzip", "x-gzip":
			decoders = append(decoders, newGzip)
		case "deflate":
			decoders = append(decoders, newDeflate)
		case "br":
			decoders = append(decoders, newBrotli)
		case "zstd":
			decoders = append(decoders, newZstd)
		case "compress", "x-compress", "dcb", "dcz", "aes128gcm", "exi", "pack200-gzip":
			return nil, fmt.Errorf("unsupported content encoding %q", name)
		}
		if len(decoders) > maxLayers {
			return nil, fmt.Errorf("more than %d content encodings", maxLayers)
		}
	}
	return decoders, nil
}

type stack struct {
	io.Reader
	layers []io.ReadCloser
}

func (s *stack) Close() error {
	for _, layer := range s.layers {
		layer.Close() // could only repeat an error that Read gave
	}
	s.Reader, s.layers = nil, nil
	return nil
}

type bounded struct {
	r    io.Reader
	left int
}

var errBetween = errors.New("more than 64 MiB between two content encodings")

func (b *bounded) Read(p []byte) (int, error) {
	if b.left < 0 {
		return 0, errBetween
	}
	n, err := b.r.Read(p)
	b.left -= n
	return n, err
}

// newDeflate takes the zlib format that the standard asks for (RFC 1950), and
// the bare stream that some servers send in its place.
func newDeflate(in *bufio.Reader) (io.ReadCloser, error) {
	head, _ := in.Peek(2)
	if len(head) == 2 && head[0]&0x8f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
		return zlib.NewReader(in)
	}
	return flate.NewReader(in), nil
}

func newBrotli(in *bufio.Reader) (io.ReadCloser, error) {
	return io.NopCloser(brotli.NewReader(in)), nil
}

func newZstd(in *bufio.Reader) (io.ReadCloser, error) {
	d, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}
