package web

import (
	"net/http"
	"testing"

	"golang.org/x/net/http/httpguts"
)

func cookieFor(lines ...string) string {
	var j jar
	j.keep("https://a.test/100%/page", http.Header{"Set-Cookie": lines})
	return j.header("https://a.test/100%/next")
}

func TestCookiesGoBackAsTheyCame(t *testing.T) {
	for line, want := range map[string]string{
		`state={"seen":1}; Path=/`: `state={"seen":1}`,
		` cart[a] = two words, é `: `cart[a]=two words, é`,
		`quoted="a\b"; Secure`:     `quoted="a\b"`,
		`nameless`:                 `nameless`,
		`gone=1; Max-Age=0`:        ``,
		`other=1; Domain=b.test`:   ``,
		`elsewhere=1; Path=/other`: ``,
		"control=\x00":             ``,
	} {
		if got := cookieFor(line); got != want {
			t.Errorf("%q comes back as %q, want %q", line, got, want)
		}
	}
}

func FuzzCookie(f *testing.F) {
	f.Add(`a={"b": 1}; Path=/`)
	f.Fuzz(func(t *testing.T, line string) {
		if header := cookieFor(line); !httpguts.ValidHeaderFieldValue(header) {
			t.Errorf("%q cannot be sent", header)
		}
	})
}
