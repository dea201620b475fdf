package warc

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type wholeRecord struct {
	Header
	block []byte
}

// readAll returns the valid records of a file, stepping over damage, and the first error.
func readAll(file []byte) (records []wholeRecord, first error) {
	r := NewReader(bytes.NewReader(file), 0, int64(len(file)))
	for {
		record, err := r.Next()
		if err == io.EOF {
			return records, first
		}
		var block []byte
		if err == nil {
			block, err = io.ReadAll(record.Block)
		}
		if err == nil {
			records = append(records, wholeRecord{record.Header, block})
			continue
		}
		if first == nil {
			first = err
		}
		if !r.Resync() {
			return records, first
		}
	}
}

func uris(records []wholeRecord) string {
	var all []string
	for _, r := range records {
		all = append(all, r.TargetURI)
	}
	return strings.Join(all, " ")
}

func deflate(text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	io.WriteString(w, text)
	w.Close()
	return out.Bytes()
}

func plain(uri, fields, block string) string {
	return fmt.Sprintf("WARC/1.0\r\nwarc-type: resource\r\nWARC-Record-ID: <urn:x:1>\r\nWARC-Date: 2026-03-01T12:00:00Z\r\n"+
		"WARC-Target-URI: <%s>\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n", uri, fields, len(block), block)
}

func TestReadsWget(t *testing.T) {
	wget, err := exec.LookPath("wget")
	if err != nil {
		t.Skip("wget is not installed")
	}
	body := page(20 << 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		w.Write(body)
	}))
	defer server.Close()
	for name, flags := range map[string][]string{"out.warc.gz": nil, "out.warc": {"--no-warc-compression"}} {
		cmd := exec.Command(wget, append(flags, "--no-config", "--no-proxy", "--no-hsts", "--warc-file=out", server.URL+"/page")...)
		cmd.Dir = t.TempDir()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		file, err := os.ReadFile(filepath.Join(cmd.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
		records, err := readAll(file)
		i := slices.IndexFunc(records, func(r wholeRecord) bool { return r.Type == Response })
		if err != nil || i < 0 || records[0].Type != Info {
			t.Fatalf("%s: %d records, %v", name, len(records), err)
		}
		if r := records[i]; r.TargetURI != server.URL+"/page" || !bytes.HasSuffix(r.block, body) || r.BlockDigest == "" {
			t.Errorf("%s: wrong response %+v", name, r.Header)
		}
	}
}

func TestDigests(t *testing.T) {
	for _, digest := range []string{
		"sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5",
		"SHA-1:a9993e364706816aba3e25717850c26c9cd0d89d",
		"sha256:ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
	} {
		for block, valid := range map[string]bool{"abc": true, "abd": false} {
			if _, err := readAll([]byte(plain("a", "WARC-Block-Digest: "+digest+"\r\n", block))); (err == nil) != valid {
				t.Errorf("%s of %q: %v", digest, block, err)
			}
		}
	}
}

func TestMalformedRecords(t *testing.T) {
	good := plain("a", "", "abc")
	for _, c := range []struct{ in, want string }{
		{"<html>", "no WARC record"},
		{strings.Replace(good, "Length: 3", "Length: 2", 1), "stated length"},
		{strings.Replace(good, "Length: 3", "Length: -3", 1), "lacks its length"},
		{strings.Replace(good, "Length: 3", "Length: 9223372036854775807", 1), "unexpected EOF"},
		{strings.Replace(good, "Length: 3", "Length: 99999999999999999999", 1), "malformed Content-Length"},
		{strings.Replace(good, "2026-", "then-", 1), "malformed WARC-Date"},
		{strings.Replace(good, "warc-type", "other", 1), "lacks its type"},
		{string(deflate("WARC/1.1\r\nA: " + strings.Repeat("b", 2*maxHeader))), "over 4 MiB"},
		{string(deflate(good + good)), "on its own"},
	} {
		records, err := readAll([]byte(c.in))
		if _, ok := errors.AsType[*DamageError](err); !ok || len(records) > 0 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %d records and %v, want %q", c.in, len(records), err, c.want)
		}
	}
}

func threeRecords(t testing.TB) [][]byte {
	return [][]byte{encode(t, resource("a"), page(200)), encode(t, resource("b"), page(900)), encode(t, resource("c"), page(50))}
}

func TestEveryCutIsATornTail(t *testing.T) {
	for _, members := range [][][]byte{threeRecords(t), {[]byte(plain("a", "", "one")), []byte(plain("b", "", "two"))}} {
		for cut := 1; cut < len(members[1]); cut++ {
			records, err := readAll(slices.Concat(members[0], members[1][:cut]))
			damage, ok := errors.AsType[*DamageError](err)
			if uris(records) != "a" || !ok || damage.Offset != int64(len(members[0])) || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("cut at %d: read %q, %v", cut, uris(records), err)
			}
		}
	}
}

func TestAFlippedBitCostsAtMostItsRecord(t *testing.T) {
	members := threeRecords(t)
	for i := range members[1] {
		file := slices.Concat(members...)
		file[len(members[0])+i] ^= 1 << (i % 8)
		records, err := readAll(file)
		// Some bits, such as those of gzip's time stamp, mean nothing.
		harmless := err == nil && uris(records) == "a b c" && bytes.Equal(records[1].block, page(900))
		if !harmless && (err == nil || uris(records) != "a c") {
			t.Fatalf("byte %d: read %q, %v", i, uris(records), err)
		}
	}
}

func TestResyncAfterZeroedBytes(t *testing.T) {
	members := threeRecords(t)
	if records, err := readAll(slices.Concat(make([]byte, 9000), members[0], members[1][:40], make([]byte, 4095), members[2])); uris(records) != "a c" || err == nil {
		t.Errorf("read %q, %v", uris(records), err)
	}
}

func TestResyncPassesOverEmbeddedRecords(t *testing.T) {
	var inner []byte
	innerInfo, outerInfo := NewID(), NewID()
	record := func(uri, info string, block []byte) []byte {
		h := resource(uri)
		h.WarcinfoID = info
		return encode(t, h, block)
	}
	for i := range 30 {
		inner = append(inner, record("embedded", innerInfo, noise(byte(i), 9000))...)
	}
	first, outer, last := record("a", outerInfo, nil), record("b", outerInfo, inner), record("c", outerInfo, nil)
	if records, _ := readAll(outer[100:]); !strings.Contains(uris(records), "embedded") {
		t.Fatal("the payload's records do not lie intact in the file, so nothing is tested")
	}
	flipped := func(at int) []byte {
		file := slices.Concat(first, outer, last)
		file[len(first)+at] ^= 0xff
		return file
	}
	plainOuter := plain("b", "", plain("embedded", "", "x")+plain("embedded", "", "y"))
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"torn":            {slices.Concat(first, outer[:len(outer)-5000]), "a"},
		"torn, alone":     {outer[:len(outer)-3], ""},
		"damaged payload": {flipped(len(outer) / 2), "a c"},
		"damaged start":   {flipped(0), "a c"},
		"plain, torn":     {[]byte(plain("a", "", "") + plainOuter[:len(plainOuter)-10]), "a"},
		"plain, bad end":  {[]byte(plainOuter[:len(plainOuter)-4] + "????" + plain("c", "", "")), "c"},
	} {
		if records, err := readAll(c.file); uris(records) != c.want || err == nil {
			t.Errorf("%s: read %q, %v; want %q", name, uris(records), err, c.want)
		}
	}
}

type countingReader struct {
	io.ReaderAt
	read int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	c.read += n
	return n, err
}

func TestResyncIsLinearOnOverlappingStarts(t *testing.T) {
	file := strings.Repeat(strings.Replace(plain("a", "", ""), "Length: 0", "Length: 99999999", 1), 5000)
	counter := &countingReader{ReaderAt: strings.NewReader(file)}
	r := NewReader(counter, 0, int64(len(file)))
	r.Next()
	if _, err := r.Finish(); err == nil || r.Resync() || r.Resync() {
		t.Error("found a valid record")
	}
	if counter.read > 10*len(file) {
		t.Errorf("read %d bytes of a file of %d", counter.read, len(file))
	}
}

func FuzzReader(f *testing.F) {
	f.Add(slices.Concat(threeRecords(f)...))
	f.Add([]byte(plain("a", "A: b\r\n c\r\n", "abc") + plain("b", "", "")))
	f.Fuzz(func(t *testing.T, file []byte) {
		records, err := readAll(file)
		if _, ok := errors.AsType[*DamageError](err); err != nil && !ok {
			t.Errorf("%v is no DamageError", err)
		}
		for _, r := range records {
			if r.Length != int64(len(r.block)) {
				t.Errorf("block of %d bytes, header says %d", len(r.block), r.Length)
			}
		}
	})
}

func BenchmarkReadOne(b *testing.B) {
	for name, size := range map[string]int{"small": 300, "page": 16 << 10} {
		b.Run(name, func(b *testing.B) {
			file := bytes.NewReader(encode(b, resource("https://example.org/"), page(size)))
			for b.Loop() {
				r := NewReader(file, 0, file.Size())
				r.Next()
				if _, err := r.Finish(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
