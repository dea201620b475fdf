package coding

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

var page = strings.Repeat("<p>Some words, and then some more.</p>\n", 500)

func pack(format, plain string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, _ = flate.NewWriter(&out, flate.DefaultCompression)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	io.WriteString(w, plain)
	w.Close()
	return out.String()
}

func withoutTrailer(member string) string { return member[:len(member)-8] }

func decode(encoding, wire string) (string, error) {
	r, err := NewReader(encoding, strings.NewReader(wire))
	if err != nil {
		return "", err
	}
	defer r.Close()
	plain, err := io.ReadAll(io.LimitReader(r, 1<<20))
	return string(plain), err
}

var encoded = []struct{ name, encoding, wire string }{
	{"absent", "", page},
	{"identity", "identity", page},
	{"a charset by mistake", "UTF-8", page},
	{"gzip", "gzip", pack("gzip", page)},
	{"x-gzip", " X-GZIP ", pack("gzip", page)},
	{"members", "gzip", pack("gzip", page[:99]) + pack("gzip", "") + pack("gzip", page[99:])},
	{"a stray byte", "gzip", pack("gzip", page) + "\n"},
	{"a stray comment", "gzip", pack("gzip", page) + "<!-- served from the cache -->"},
	{"no trailer", "gzip", withoutTrailer(pack("gzip", page))},
	{"zlib", "deflate", pack("zlib", page)},
	{"bare deflate", "deflate", pack("flate", page)},
	{"br", "br", pack("br", page)},
	{"zstd", "zstd", pack("zstd", page)},
	{"list", "gzip, identity,br", pack("br", pack("gzip", page))},
}

func TestNewReader(t *testing.T) {
	for _, c := range encoded {
		if got, err := decode(c.encoding, c.wire); got != page || err != nil {
			t.Errorf("%s: %d of %d bytes, error %v", c.name, len(got), len(page), err)
		}
		if got, err := decode(c.encoding, ""); got != "" || err != nil {
			t.Errorf("%s, empty: %q, error %v", c.name, got, err)
		}
		if got := IsIdentity(c.encoding); got != (c.wire == page) {
			t.Errorf("%s: IsIdentity = %v", c.name, got)
		}
	}
}

func TestTruncatedIsAnError(t *testing.T) {
	for format, encoding := range map[string]string{"gzip": "gzip", "zlib": "deflate", "flate": "deflate", "br": "br", "zstd": "zstd"} {
		wire := pack(format, page)
		if format == "gzip" {
			wire = withoutTrailer(wire)
		}
		for n := 1; n < len(wire); n++ {
			if _, err := decode(encoding, wire[:n]); err == nil {
				t.Errorf("%s: %d of %d bytes pass for the whole", format, n, len(wire))
			}
		}
	}
}

func TestWrongChecksumIsAnError(t *testing.T) {
	if _, err := decode("gzip", withoutTrailer(pack("gzip", page))+"12345678"); err == nil {
		t.Error("no error")
	}
}

func TestRefusals(t *testing.T) {
	for encoding, want := range map[string]string{
		"compress":                 "unsupported",
		"gzip":                     "invalid header",
		"gzip,gzip,gzip,gzip,gzip": "more than 4",
	} {
		if _, err := decode(encoding, page); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", encoding, err, want)
		}
	}
}

func TestBombThatDecodesToNothing(t *testing.T) {
	var empty bytes.Buffer
	w := gzip.NewWriter(&empty)
	w.Extra = make([]byte, 60_000)
	w.Close()
	bomb := strings.Repeat(pack("gzip", empty.String()), 2*maxBetween/empty.Len())
	if _, err := decode("gzip, gzip", bomb); !errors.Is(err, errBetween) {
		t.Errorf("error %v, want %v", err, errBetween)
	}
}

func FuzzNewReader(f *testing.F) {
	for _, c := range encoded {
		f.Add(c.encoding, c.wire[:min(len(c.wire), 400)])
	}
	f.Fuzz(func(t *testing.T, encoding, wire string) {
		decode(encoding, wire)
		if got, err := decode("gzip", encoded[3].wire); got != page || err != nil {
			t.Fatalf("a pooled decoder was spoilt: %v", err)
		}
	})
}
