package link

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for raw, want := range map[string]Ref{
		"https://example.org":                  {URL: "https://example.org/"},
		" HTTPS://WWW.Example.ORG:443/a/../b ": {URL: "https://www.example.org/b"},
		"http://example.org/a%2fb?z=1&a=2#Top": {URL: "http://example.org/a%2fb?z=1&a=2", Fragment: "Top"},
		"https://bücher.example/é f":           {URL: "https://xn--bcher-kva.example/%C3%A9%20f"},
		"https://my_host.example/100%":         {URL: "https://my_host.example/100%"},
		"https://a.example/caf\xe9?\xff=é":     {URL: "https://a.example/caf%E9?%FF=%C3%A9"},
		"http://0x7f.1/":                       {URL: "http://127.0.0.1/"},
	} {
		if got, err := Parse(raw); err != nil || got != want {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", raw, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for raw, notHTTP := range map[string]bool{
		"mailto:a@example.org": true, "data:," + strings.Repeat("x", MaxURLLength): true,
		"": false, "http://": false, "http://[::1": false, "http://a.example:port/": false, "relative/path": false,
		"https://{host}.example/": false, "https://a.example/" + strings.Repeat("x", MaxURLLength): false,
	} {
		if _, err := Parse(raw); err == nil || errors.Is(err, ErrNotHTTP) != notHTTP {
			t.Errorf("Parse(%.40q): error %v; want one, with ErrNotHTTP %v", raw, err, notHTTP)
		}
	}
}

func TestCredentialsLeaveTheURL(t *testing.T) {
	const raw = "https://ann:p%40ss@word@example.org/a@b"
	ref, err := Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	if password, _ := ref.User.Password(); ref.URL != "https://example.org/a@b" || password != "p@ss@word" {
		t.Errorf("got %q with password %q", ref.URL, password)
	}
	if got := Redact(raw); got != "https://example.org/a@b" {
		t.Errorf("Redact = %q", got)
	}
	for _, sloppy := range []string{`https:ann:secret@example.org`, ` HTTP:\\ann:secret@example.org`, "ftp://ann:secret@example.org", "https://ann:top/secret@example.org/"} {
		if got := Redact(sloppy); strings.Contains(got, "secret") {
			t.Errorf("Redact = %q", got)
		}
	}
}

func TestKeys(t *testing.T) {
	for _, tc := range []struct {
		url          URL
		pace, domain string
		loopback     bool
	}{
		{"https://www.example.co.uk:8443/a", "example.co.uk", "example.co.uk", false},
		{"http://docs.example.org./", "docs.example.org", "example.org", false},
		{"http://www.com/", "www.com", "www.com", false},
		{"http://a/", "a", "a", false},
		{"http://192.0.2.7/", "192.0.2.7", "192.0.2.7", false},
		{"http://[::1]:80/", "::1", "::1", true},
		{"http://localhost:1313/", "localhost", "localhost", true},
	} {
		if pace, domain, loopback := tc.url.PaceKey(), tc.url.Domain(), tc.url.IsLoopback(); pace != tc.pace || domain != tc.domain || loopback != tc.loopback {
			t.Errorf("%s: got %q, %q, %v", tc.url, pace, domain, loopback)
		}
	}
}

func TestPlainReferencesAgreeWithTheFullParser(t *testing.T) {
	pieces := strings.Fields(`https:// http:// a b.example B 1 0x1 1.2.3.4 1.2.03.4 :80 :443 :8080 :080 :65536 . .. / / // ? # & = : - ~ + , %2e % @ xn-- é ' \`)
	bases := []URL{"", "https://example.org/", "http://example.org:81/dir/page?q=a/b"}
	rng := rand.New(rand.NewPCG(1, 2))
	plain := 0
	for range 100_000 {
		raw := []string{"", "https://"}[rng.IntN(2)]
		for range rng.IntN(7) {
			raw += pieces[rng.IntN(len(pieces))]
		}
		base := bases[rng.IntN(len(bases))]
		if got, ok := base.resolvePlain(raw); ok {
			plain++
			if want, err := base.resolveAny(raw); err != nil || got != want {
				t.Fatalf("%q in %q: plain %+v, full %+v, %v", raw, base, got, want, err)
			}
		}
	}
	if plain < 1000 {
		t.Errorf("only %d references were plain", plain)
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("https://example.org:8443/a/b?c", "../d?e#f")
	f.Add("http://127.0.0.1/", "https://a.example/b")
	f.Fuzz(func(t *testing.T, at, raw string) {
		base, _ := Parse(at)
		got, err := base.URL.Resolve(raw)
		if want, wantErr := base.URL.resolveAny(raw); got.URL != want.URL || got.Fragment != want.Fragment || (err == nil) != (wantErr == nil) {
			t.Errorf("%q in %q: plain %+v, %v; full %+v, %v", raw, base.URL, got, err, want, wantErr)
		}
		if u := got.URL; err == nil && (u.Parsed().Host == "" || u.Origin()+u.RequestURI() != string(u) || !strings.HasPrefix(u.Path(), u.Folder()) || u.Folder() == "") {
			t.Errorf("%q does not split into its parts", u)
		}
	})
}
