package config

import (
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/link"
)

func isFlag(name string) bool {
	return slices.Contains([]string{"max-age", "exclude", "strict", "per-host", "store", "proxy", "allow-private", "write", "site", "contact"}, name)
}

// load reads text as the working folder's file, or as a named one, as far as a run would.
func load(t testing.TB, text string, named bool) (flags []Flag, rules []crawl.Rule, err error) {
	if err := os.WriteFile(DefaultName, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	path := ""
	if named {
		path = DefaultName
	}
	f, err := Load(path, isFlag)
	if err == nil {
		flags, err = f.Flags(isFlag)
	}
	if err == nil {
		rules, err = f.Rules()
	}
	return flags, rules, err
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOLDFAST_TOKEN", "secret\n")
	const text = `max_age = "1d"
exclude = ["a", "b"]
per-host = 4

[host."*.Bücher.example"]
per_minute = 30
in_flight = 5
delay = "0s"
on_429 = "backoff"
robots = false
headers = { authorization = "Bearer ${HOLDFAST_TOKEN}" }
`
	wantFlags := []Flag{{"exclude", []string{"a", "b"}, "holdfast.toml:2"}, {"max-age", []string{"1d"}, "holdfast.toml:1"}, {"per-host", []string{"4"}, "holdfast.toml:3"}}
	wantRules := []crawl.Rule{{Host: "*.xn--bcher-kva.example", Delay: new(time.Duration(0)), InFlight: 5, Backoff: new(true), Robots: new(false),
		Budgets: []link.Budget{{Requests: 30, Per: time.Minute}}, Header: http.Header{"Authorization": {"Bearer secret"}}}}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		flags, rules, err := load(t, saved, false)
		if diff := cmp.Diff(wantFlags, flags) + cmp.Diff(wantRules, rules); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"\nmax-agee = '1h'":                                `:2: unknown key "max-agee"`,
		"\n[hosts.'a.test']":                               `:2: unknown key "hosts"`,
		"[host.'a.test']\n\nper_minut = 3":                 `:3: unknown key "per_minut"`,
		"[host.a.test]\nper_minute = 3":                    `:1: unknown key "test"; a host's name needs quotes`,
		"[host.'a.test']\nper_minute = '3'":                ":2: ",
		"[host.'a.test']\nper_day = 0":                     ":2: host \"a.test\": per_day: must be 1 or more",
		"[host.'a.test']\ndelay = '5'":                     `:2: host "a.test": delay: "5" is no duration`,
		"[host.'a.test']\non_429 = 'retry'":                `:2: host "a.test": on_429: "retry" is neither`,
		"\n[host.'https://a.test/']\ndelay = '1s'":         ":2: host \"https://a.test/\": want a name",
		"[host.'a.test'.headers]\nUser-Agent = 'Mozilla'":  `:1: host "a.test": headers: "User-Agent" cannot be set`,
		"[host.'a.test']\nheaders = { A = \"b\\nC: d\" }":  "line break",
		"[host.'a.test']\nheaders = { A = '${HOME}' }":     "only HOLDFAST_* variables are expanded, not HOME",
		"[host.'a.test']\nheaders.A = '${HOLDFAST_UNSET}'": ":2: host \"a.test\": headers: the variable HOLDFAST_UNSET is not set",
		"contact = '${GITHUB_TOKEN}'":                      ":1: contact: only HOLDFAST_*",
		"exclude = [['a']]":                                ":1: exclude takes a value or a list",
		"\n\nstrict = ":                                    ":3: ",
		"\n[source.x]\nurl = 'nonsense'":                   ":2: ",
		"#" + strings.Repeat(" ", MaxSize):                 "larger than 1 MiB",
	} {
		if _, _, err := load(t, text, true); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), DefaultName) {
			t.Errorf("%.60q: error %v, want %q", text, err, want)
		}
	}
}

func TestAFileThatWasOnlyFoundCannotReachOut(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Symlink(t.TempDir(), "exit"); err != nil {
		t.Skip(err)
	}
	for _, text := range []string{"proxy = 'http://a.test'", "allow_private = true", "write = true", "site = ['http://10.0.0.1/']",
		"store = '/tmp/elsewhere'", "store = 'a/../../up'", "store = 'exit'", "store = 'exit/below'"} {
		if _, _, err := load(t, text, false); err == nil || !strings.Contains(err.Error(), "--config") {
			t.Errorf("%s: error %v", text, err)
		}
		if _, _, err := load(t, text, true); err != nil {
			t.Errorf("%s, in a named file: %v", text, err)
		}
	}
	if _, _, err := load(t, "store = 'cache/links'\nallow-private = false", false); err != nil {
		t.Error(err)
	}
}

func TestPatterns(t *testing.T) {
	const url = "https://www.a.test/docs/c++?x=(1)"
	for pattern, want := range map[string]bool{
		"/docs/": true, `^https://(www\.)?a\.test`: true, "*.test/*?x=": true, "https://*.a.test/": true, url: true, "/c++": true,
		"/blog/": false, "^a.test": false, "*.example/*": false,
	} {
		if match, err := Patterns([]string{pattern}); err != nil || match(url) != want {
			t.Errorf("%q: error %v; want a match: %v", pattern, err, want)
		}
	}
	for _, pattern := range []string{"", "(a|b"} {
		if _, err := Patterns([]string{pattern}); err == nil {
			t.Errorf("%q is accepted", pattern)
		}
	}
}

func TestProxy(t *testing.T) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	if choose, err := Proxy(""); choose != nil || err != nil {
		t.Errorf("a proxy with none set: %v", err)
	}
	t.Setenv("https_proxy", "secure.test:3128")
	t.Setenv("ALL_PROXY", "socks5://all.test:1080")
	t.Setenv("NO_PROXY", ".inside.test")
	for _, c := range []struct{ given, url, want string }{
		{"", "https://a.test", "secure.test:3128"}, {"", "http://a.test", "all.test:1080"}, {"http://u:p@given.test", "https://a.test", "given.test"},
		{"given.test", "https://wiki.inside.test", ""}, {"given.test", "http://localhost:1313", ""},
	} {
		choose, err := Proxy(c.given)
		if err != nil {
			t.Fatal(err)
		}
		target, _ := url.Parse(c.url)
		if got, _ := choose(target); (got == nil) != (c.want == "") || got != nil && got.Host != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	for _, bad := range []string{"ftp://a.test", "http://u:se cret%@a.test", "http://"} {
		if _, err := Proxy(bad); err == nil || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s: error %v", bad, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("exclude = ['a']\n[host.'a.test']\nheaders = { a = '${HOLDFAST_A}' }\n[source.x]\nurl = 'https://a.test/{id}'\napi = 'https://b.test/{id}'")
	f.Fuzz(func(t *testing.T, text string) {
		file := &File{path: DefaultName, lines: map[string]int{}}
		err := file.parse([]byte(text), isFlag)
		if err == nil {
			_, err = file.Rules()
		}
		if err != nil && !strings.HasPrefix(err.Error(), DefaultName) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func TestTakedownPatterns(t *testing.T) {
	for pattern, urls := range map[string][2]string{ // one that goes, and one that stays
		"a.test/news/*":            {"https://a.test/news/1", "https://a.test/newsletter/1"},
		"a.test/?p=1":              {"https://a.test/?p=1", "https://a.test/p=1"},
		"a.test/Kelp_(plant)":      {"https://a.test/Kelp_(plant)", "https://a.test/Kelp_plant"},
		"a.test/café":              {"https://a.test/caf%C3%A9", "https://a.test/cafe"},
		"https://A.test/Essay":     {"https://a.test/Essay", "https://a.test/essay"},
		"https://a.test/#/gone":    {"https://a.test/#/gone", "https://a.test/"},
		`a\.test/\d+$`:             {"https://a.test/12", "https://a.test/12/a"},
		"^https://(a|b).test/gone": {"https://b.test/gone", "https://c.test/gone"},
	} {
		matches, err := TakedownPatterns([]string{pattern})
		if err != nil || !matches(urls[0]) || matches(urls[1]) {
			t.Errorf("%s does not tell %q apart: %v", pattern, urls, err)
		}
	}
}
