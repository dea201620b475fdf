package robots

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
)

const everyone = "User-agent: *\n"

func TestAllows(t *testing.T) {
	for _, c := range []struct{ name, file, allowed, forbidden string }{
		{"empty", "", "/ /a", ""},
		{"all", everyone + "Disallow: /", "/robots.txt", "/ /a /robots.txt.bak"},
		{"empty rule", everyone + "Disallow:", "/ /a", ""},
		{"prefix and case", everyone + "Disallow: /ab", "/a /AB /x/ab", "/ab /abc /ab?x"},
		{"longest wins", everyone + "Allow: /a\nDisallow: /a/b\nAllow: /a/b/c", "/a /a/b/c", "/a/b"},
		{"tie", everyone + "Disallow: /a\nAllow: /a", "/a", ""},
		{"wildcards", everyone + "Disallow: /*.pdf$\nDisallow: /*?*id=", "/a.pdf?x /id=", "/a.pdf /a.pdf/b.pdf /a?b&id=1"},
		{"pieces do not overlap", everyone + "Disallow: /ab*b$", "/ab", "/abb"},
		{"anchor", everyone + "Disallow: /\nAllow: /$", "/", "/a"},
		{"literal star and dollar", everyone + "Disallow: /a%2A\nDisallow: /$b", "/ab", "/a* /a%2a /$b /%24b"},
		{"escapes", everyone + "Disallow: /é\nDisallow: /%7Ex\nDisallow: /a%2fb\nDisallow: /c d", "/a/b", "/%C3%A9 /%c3%a9 /é /~x /%7e%78 /a%2Fb /c%20d"},
		{"own group only", everyone + "Disallow: /\nUser-agent: HoldFast/2\nDisallow: /a", "/b", "/a"},
		{"own group is empty", everyone + "Disallow: /\nUser-agent: holdfast", "/a", ""},
		{"similar names", "User-agent: hold\nUser-agent: holdfast-news\nDisallow: /", "/a", ""},
		{"groups merge", "User-agent: holdfast\nDisallow: /a\nUser-agent: x\nDisallow: /b\nUser-agent: y\nUser-agent: holdfast\nDisallow: /c", "/b", "/a /c"},
		{"extensions end no group", everyone + "Crawl-delay: 1\nSitemap: /s\n\nUser-agent: x\nDisallow: /a", "/b", "/a"},
		{"rule before any group", "Disallow: /a\n" + everyone + "Disallow: /b", "/a", "/b"},
		{"as editors save it", "\uFEFF USER-AGENT : * # all\rDISALLOW\t/a\r\nnonsense\r\ndisallow:/b#c", "/c", "/a /b"},
		{"cut at the limit", everyone + "Disallow: /a\n" + strings.Repeat("\n", MaxSize-38) + "Disallow: /private\nDisallow: /c", "/b /c", "/a"},
	} {
		rules := Parse([]byte(c.file), "holdfast/1.0 (me@example.org)")
		for uris, want := range map[string]bool{c.allowed: true, c.forbidden: false} {
			for uri := range strings.FieldsSeq(uris) {
				if rules.Allows(uri) != want {
					t.Errorf("%s: Allows(%q) = %v", c.name, uri, !want)
				}
			}
		}
	}
	if !new(Rules).Allows("/a") {
		t.Error("the zero value forbids")
	}
}

func TestCrawlDelay(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"10": 10 * time.Second, "1.5": 1500 * time.Millisecond, ".25 # why": 250 * time.Millisecond,
		"99999999999999": link.LongestWait, strings.Repeat("9", 400): link.LongestWait,
		"": 0, "-5": 0, "NaN": 0, "Inf": 0, "0x10": 0, "soon": 0, "1.2.3": 0,
		"1\nCrawl-delay: 3\nCrawl-delay: 2":           3 * time.Second,
		"1\nUser-agent: other\nCrawl-delay: 60":       time.Second,
		"9\nUser-agent: holdfast\nCrawl-delay: 2":     2 * time.Second,
		"9\nAllow: /\nUser-agent: holdfast\nAllow: /": 0,
	} {
		if got := Parse([]byte(everyone+"Crawl-delay: "+value), "holdfast").CrawlDelay; got != want {
			t.Errorf("%.50q: got %v, want %v", value, got, want)
		}
	}
}

func TestSitemapsBelongToNoGroup(t *testing.T) {
	got := Parse([]byte("Sitemap: https://a.example/1\nUser-agent: other\nsitemap:\nSITEMAP: https://a.example/2\n"), "holdfast").Sitemaps
	if !slices.Equal(got, []string{"https://a.example/1", "https://a.example/2"}) {
		t.Errorf("got %q", got)
	}
}

// A matcher that backtracks would never finish this.
func TestManyWildcards(t *testing.T) {
	rules := Parse([]byte(everyone+"Disallow: /"+strings.Repeat("*a", 5000)+"b$"), "holdfast")
	if path := "/" + strings.Repeat("a", 50000); !rules.Allows(path) || rules.Allows(path+"b") {
		t.Error("wrong answer")
	}
}

// TestGoogleCases runs the standard cases of google/robotstxt-spec-test.
func TestGoogleCases(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/samples/robots-spec.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the cases are not here")
	}
	var cases []struct {
		Name, Agent, URL  string
		File              []byte `json:"robots_b64"`
		Allowed, Standard bool
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, %v", len(cases), err)
	}
	// These expect escapes to be compared as written, against RFC 9309 §2.2.2.
	contrary := []string{"non-ascii-paths/2.2", "non-ascii-paths/3.2", "non-ascii-paths/4.1"}
	origin := regexp.MustCompile(`^\w+://[^/?]*`)
	for _, c := range cases {
		if c.Standard && !slices.Contains(contrary, c.Name) && Parse(c.File, c.Agent).Allows(origin.ReplaceAllString(c.URL, "")) != c.Allowed {
			t.Errorf("%s: want allowed=%v for %s at %s by %q", c.Name, c.Allowed, c.Agent, c.URL, c.File)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyone+"Crawl-delay: 1.5\nDisallow: /a*%2f$\nAllow: /é", "/ab%2F")
	f.Fuzz(func(t *testing.T, file, uri string) {
		rules := Parse([]byte(file), "holdfast")
		if rules.CrawlDelay < 0 || rules.CrawlDelay > link.LongestWait {
			t.Errorf("delay %v", rules.CrawlDelay)
		}
		if rules.Allows(uri) != rules.Allows(normalise(uri)) {
			t.Error("two spellings get two answers")
		}
	})
}

func FuzzMatchesLikeRegexp(f *testing.F) {
	f.Add("/a*b*$", "/aabb")
	f.Fuzz(func(t *testing.T, pattern, uri string) {
		r, target := newRule(pattern, false), normalise(uri)
		expression := "^" + strings.ReplaceAll(regexp.QuoteMeta(r.pattern), `\*`, ".*")
		if r.anchored {
			expression += "$"
		}
		if want, err := regexp.MatchString(expression, target); err == nil && r.matches(target) != want {
			t.Errorf("%q on %q: want %v", pattern, uri, want)
		}
	})
}
