package warc

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nlnwa/gowarc/v3"
)

var captured = time.Date(2026, 3, 1, 12, 0, 0, 123456789, time.UTC)

func resource(uri string) *Header {
	return &Header{Type: Resource, ID: NewID(), Date: captured, TargetURI: uri, ContentType: "text/plain"}
}

func encode(t testing.TB, h *Header, parts ...[]byte) []byte {
	t.Helper()
	var blocks []Block
	for _, part := range parts {
		blocks = append(blocks, bytes.NewReader(part))
	}
	var out bytes.Buffer
	if err := Write(&out, h, blocks...); err != nil {
		t.Error(err)
	}
	return out.Bytes()
}

func noise(seed byte, size int) []byte {
	b := make([]byte, size)
	rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func page(size int) []byte {
	var b []byte
	for random := rand.New(rand.NewPCG(1, 2)); len(b) < size; {
		b = fmt.Appendf(b, "<li><a href=\"/posts/%d\">Notes on part %x of the plan</a></li>\n", random.IntN(1e4), random.Uint32())
	}
	return b[:size]
}

func TestEveryTypePassesGowarcAndReadsBack(t *testing.T) {
	const uri, asResponse = "https://example.org/a?b=c", "application/http;msgtype=response"
	body := page(100 << 10)
	payload := Digest(sha256.Sum256(body))
	served := http.Header{"Content-Type": {"text/html"}, "Transfer-Encoding": {"chunked"}, "Content-Length": {"7"}}
	info, response := NewID(), NewID()
	revisit := Header{Type: Revisit, TargetURI: uri, ContentType: asResponse, RefersTo: response, RefersToURI: uri, RefersToDate: captured}
	same, notModified := revisit, revisit
	same.Profile, same.PayloadDigest, same.Truncated = ProfileIdentical, payload, "length"
	notModified.Profile = ProfileNotModified
	records := []struct {
		Header
		parts [][]byte
	}{
		{Header{Type: Info, ID: info, Filename: "a.warc.gz", ContentType: "application/warc-fields"}, [][]byte{[]byte("software: holdfast\r\n")}},
		{Header{Type: Response, ID: response, TargetURI: uri, ContentType: asResponse, PayloadDigest: payload, IPAddress: "192.0.2.1", WarcinfoID: info},
			[][]byte{ResponseHead(200, served, int64(len(body))), body}},
		{Header{Type: Request, TargetURI: uri, ContentType: "application/http;msgtype=request", ConcurrentTo: response},
			[][]byte{RequestHead("GET", "/a?b=c", http.Header{"Host": {"example.org"}})}},
		{same, [][]byte{ResponseHead(200, served, int64(len(body)))}},
		{notModified, [][]byte{ResponseHead(304, nil, -1)}},
		{Header{Type: Response, TargetURI: uri, ContentType: asResponse, Truncated: "disconnect"}, [][]byte{ResponseHead(999, nil, 3), []byte("cut")}},
		{*resource(uri), [][]byte{noise(1, 300<<10)}},
		{*resource(uri), nil},
		{Header{Type: Metadata, TargetURI: uri, ContentType: "application/warc-fields", ConcurrentTo: response,
			Extra: []Field{{"Zebra", "1"}, {"WARC-Concurrent-To", info}, {"Aardvark", "2"}}}, [][]byte{[]byte("via: x\r\n")}},
	}
	var file []byte
	var offsets []int64
	for i := range records {
		r := &records[i]
		if r.Date = captured; r.ID == "" {
			r.ID = NewID()
		}
		offsets = append(offsets, int64(len(file)))
		file = append(file, encode(t, &r.Header, r.parts...)...)
	}

	validator, err := gowarc.NewWarcFileReaderFromStream(bytes.NewReader(file), 0, gowarc.WithStrictValidation())
	if err != nil {
		t.Fatal(err)
	}
	defer validator.Close()
	var seen []int64
	for record, err := range validator.Records() {
		if err != nil || len(record.Validation) > 0 {
			t.Fatalf("gowarc, record %d: %v %v", len(seen), err, record.Validation)
		}
		seen = append(seen, record.Offset)
		record.Close()
	}
	if diff := cmp.Diff(offsets, seen); diff != "" {
		t.Errorf("gowarc's offsets: %s", diff)
	}

	offsets = append(offsets, int64(len(file)))
	for i, want := range records {
		r := NewReader(bytes.NewReader(file), offsets[i], int64(len(file)))
		got, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.Header, got.Header); diff != "" {
			t.Errorf("record %d: %s", i, diff)
		}
		if block, err := io.ReadAll(got.Block); err != nil || !bytes.Equal(block, bytes.Join(want.parts, nil)) {
			t.Errorf("record %d: block differs, error %v", i, err)
		}
		if end, err := r.Finish(); end != offsets[i+1] || err != nil {
			t.Errorf("record %d ends at %d, %v; want %d", i, end, err, offsets[i+1])
		}
	}
}

func TestValuesCannotAddFields(t *testing.T) {
	const forged = "x\r\nWARC-Truncated: time\n\n"
	h := resource("https://example.org/" + forged)
	h.Extra = []Field{{"Note", forged}}
	records, err := readAll(encode(t, h, []byte("body")))
	if err != nil || len(records) != 1 || records[0].Truncated != "" || len(records[0].Extra) != 1 {
		t.Errorf("got %+v, %v", records, err)
	}
	for _, head := range [][]byte{
		ResponseHead(200, http.Header{"A": {forged}, forged: {"b"}}, -1),
		RequestHead("GET", forged, http.Header{"A": {forged}}),
	} {
		if bytes.Count(head, []byte("\n")) != 3 {
			t.Errorf("want a first line, one field and an empty line: %q", head)
		}
	}
}

type failingWriter struct{}

var errFull = errors.New("disk full")

func (failingWriter) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrors(t *testing.T) {
	for _, size := range []int{10, 1 << 20} {
		if err := Write(failingWriter{}, resource("a:b"), bytes.NewReader(noise(1, size))); !errors.Is(err, errFull) {
			t.Errorf("%d bytes to a full disk: %v", size, err)
		}
	}
	badName := resource("a:b")
	badName.Extra = []Field{{"A: b\r\nC", "d"}}
	var out bytes.Buffer
	for name, err := range map[string]error{
		"no ID":       Write(&out, &Header{Type: Resource, Date: captured}),
		"field name":  Write(&out, badName),
		"long header": Write(&out, resource(strings.Repeat("a", maxHeader))),
		"short part":  Write(&out, resource("a:b"), io.NewSectionReader(strings.NewReader("abc"), 0, 9)),
	} {
		if err == nil || out.Len() > 0 {
			t.Errorf("%s: error %v, %d bytes written", name, err, out.Len())
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for j := range 10 {
				body := noise(byte(i), 9000*j)
				if records, err := readAll(encode(t, resource("a:b"), body)); err != nil || !bytes.Equal(records[0].block, body) {
					t.Errorf("writer %d, record %d came back wrong: %v", i, j, err)
				}
			}
		})
	}
	group.Wait()
}

func TestResponseHead(t *testing.T) {
	header := http.Header{"Transfer-Encoding": {"chunked"}, "Content-Length": {"9"}, "Content-Encoding": {"br"}}
	for length, want := range map[int64]string{
		4:  "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\nContent-Length: 4\r\n\r\n",
		-1: "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\nContent-Length: 9\r\n\r\n",
	} {
		if got := string(ResponseHead(200, header, length)); got != want {
			t.Errorf("length %d: got %q, want %q", length, got, want)
		}
	}
}

func TestReadResponseHead(t *testing.T) {
	long := strings.Repeat("v", 16-len("A: ")) // fills the reader's buffer just before the line ends
	for _, c := range []struct {
		in     string
		status int
		header http.Header
		body   string
	}{
		{"HTTP/1.1 200 OK\r\na: 1\r\nA: 2\r\n\r\n\r\nbody", 200, http.Header{"A": {"1", "2"}}, "\r\nbody"},
		{"HTTP/2 404\nA:1\nnonsense\nB : x\n\nbody", 404, http.Header{"A": {"1"}, "B": {"x"}}, "body"},
		{"HTTP/1.0 301 Moved\r\nA: one\r\n two\r\n\r\n", 301, http.Header{"A": {"one two"}}, ""},
		{"HTTP/1.1 304 \r\nA: 1", 304, http.Header{"A": {"1"}}, ""},
		{"HTTP/1.1 200 OK\r\nA: " + long + "\r\nB: 2\r\n\r\nbody", 200, http.Header{"A": {long}, "B": {"2"}}, "body"},
		{in: ""},
		{in: "<html>\n\n"},
		{in: "HTTP/1.1 OK\r\n\r\n"},
		{in: "HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", maxHeader/5)},
	} {
		r := bufio.NewReaderSize(strings.NewReader(c.in), 16)
		status, header, err := ReadResponseHead(r)
		body, _ := io.ReadAll(r)
		if (err != nil) != (c.status == 0) || err == nil && (status != c.status || !cmp.Equal(header, c.header) || string(body) != c.body) {
			t.Errorf("%.60q: got %d %v %.60q, %v", c.in, status, header, body, err)
		}
	}
}

func FuzzReadResponseHead(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nA: b\r\n c\r\n\r\nbody")
	f.Fuzz(func(t *testing.T, in string) {
		status, header, err := ReadResponseHead(bufio.NewReaderSize(strings.NewReader(in), 16))
		if err != nil {
			return
		}
		r := bufio.NewReader(bytes.NewReader(append(ResponseHead(status, header, 1), 'x')))
		again, _, err := ReadResponseHead(r)
		if body, _ := io.ReadAll(r); err != nil || again != status || string(body) != "x" {
			t.Errorf("written and read again: %d, %q, %v", again, body, err)
		}
	})
}

func TestSURT(t *testing.T) {
	for url, want := range map[string]string{
		"https://www.Example.org/A?y=2&x=1#top": "org,example)/a?x=1&y=2",
		"http://www2.a.example.org:80":          "org,example,a)/",
		"https://example.org:8443/a%2Fb c?":     "org,example:8443)/a%2fb%20c",
		"https://wwwx.example.org/?b&a=":        "org,example,wwwx)/?a=&b",
		"http://user:secret@127.0.0.1:81/":      "1,0,0,127:81)/",
		"http://[::1]/":                         "[::1])/",
		"urn:Thing:a b":                         "urn:Thing:a%20b",
	} {
		if got := SURT(url); got != want {
			t.Errorf("SURT(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestIndexLine(t *testing.T) {
	line := IndexLine{"https://example.org/?b&a", captured.In(time.FixedZone("", 3600)), "text/html; charset=utf-8", 200, "sha256:00", 412, 1290, "a.warc.gz", "", ""}
	const want = `org,example)/?a&b 20260301120000 {"url":"https://example.org/?b&a","mime":"text/html","status":200,"digest":"sha256:00","offset":412,"length":1290,"filename":"a.warc.gz"}`
	if got := line.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func BenchmarkWrite(b *testing.B) {
	for name, body := range map[string][]byte{"small": page(300), "page": page(16 << 10), "incompressible": noise(1, 32<<20)} {
		b.Run(name, func(b *testing.B) {
			h, block := resource("https://example.org/"), bytes.NewReader(body)
			b.SetBytes(block.Size())
			for b.Loop() {
				if err := Write(io.Discard, h, block); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
