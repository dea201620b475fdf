package warc

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

var (
	transferFields = map[string]bool{"Transfer-Encoding": true}
	framingFields  = map[string]bool{"Transfer-Encoding": true, lengthField: true}
)

// ResponseHead returns the status line and header to store before a de-chunked
// body of bodyLength bytes, in the shape that validators and replay tools
// accept. A negative bodyLength leaves Content-Length as the server sent it.
func ResponseHead(status int, header http.Header, bodyLength int64) []byte {
	b := bytes.NewBuffer(make([]byte, 0, 512))
	fmt.Fprintf(b, "HTTP/1.1 %03d %s\r\n", status, http.StatusText(status))
	if bodyLength < 0 {
		header.WriteSubset(b, transferFields)
	} else {
		header.WriteSubset(b, framingFields)
		fmt.Fprintf(b, "%s: %d\r\n", lengthField, bodyLength)
	}
	return append(b.Bytes(), "\r\n"...)
}

// RequestHead returns the request line and header to store. sent includes Host.
func RequestHead(method, requestURI string, sent http.Header) []byte {
	b := bytes.NewBuffer(make([]byte, 0, 512))
	fmt.Fprintf(b, "%s %s HTTP/1.1\r\n", lineBreaks.Replace(method), lineBreaks.Replace(requestURI))
	sent.WriteSubset(b, transferFields)
	return append(b.Bytes(), "\r\n"...)
}

// ReadResponseHead reads a stored status line and header, leaving r at the
// body. Archives hold what servers really sent, so it forgives much that
// [http.ReadResponse] would not.
func ReadResponseHead(r *bufio.Reader) (status int, header http.Header, err error) {
	first, fields, err := readHead(r)
	if err != nil && err != io.EOF {
		return 0, nil, fmt.Errorf("read HTTP head: %w", err)
	}
	if words := strings.Fields(first); len(words) >= 2 && strings.HasPrefix(strings.ToUpper(words[0]), "HTTP/") {
		status, _ = strconv.Atoi(words[1])
	}
	if status < 1 || status > 999 {
		return 0, nil, fmt.Errorf("malformed HTTP status line %.40q", first)
	}
	return status, httpHeader(fields), nil
}

// ReadRequestHeader returns the header of a stored request, or an empty one if that cannot be read.
func ReadRequestHeader(r *bufio.Reader) http.Header {
	_, fields, _ := readHead(r)
	return httpHeader(fields)
}

func httpHeader(fields []Field) http.Header {
	header := make(http.Header, len(fields))
	for _, f := range fields {
		header.Add(f.Name, f.Value)
	}
	return header
}
