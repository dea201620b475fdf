package tokens

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestOnlyDifference(t *testing.T) {
	// Each page is compared with itself, with @ as one value and then as another.
	for page, want := range map[string]bool{
		`<input type=hidden name=csrfmiddlewaretoken value="@">`:       true,
		`<input name="_token" type="HIDDEN" value="@" />`:              true,
		`<meta name="csrf-token" content="@">`:                         true,
		`<script nonce="@">go()</script><style nonce=@></style>`:       true,
		`<body data-request-id="@">`:                                   true,
		`<script>var app = {"csrfToken": "@", n: 1}</script>`:          true,
		`<SCRIPT>window.__CF$cv$params={r:'@',t:'MTc='};</SCRIPT>`:     true,
		`<p>Text</p><!-- served by @ in 0.2 s -->`:                     true,
		`<p>Your token is @</p>`:                                       false,
		`<p>csrf: "@"</p>`:                                             false,
		`<script></script>csrf: "@"`:                                   false,
		`<input type=text name=csrf value="@">`:                        false,
		`<input type=hidden name=product value="@">`:                   false,
		`<meta name=description content="@">`:                          false,
		`<img src="/@.png">`:                                           false,
		`<a href="/x?csrf=@">x</a>`:                                    false,
		`<script>var price = "@"</script>`:                             false,
		`<!--[if IE]><img src=@><![endif]-->`:                          false,
		`<!-- ` + strings.Repeat("@ ", 30) + `-->`:                     false,
		`<div data-nonce="` + strings.Repeat("@", 30) + `">`:           false,
		`<p>The page breaks off in a tag <input type=hidden value="@"`: false,
	} {
		a, b := strings.ReplaceAll(page, "@", "4f9a0c7e21"), strings.ReplaceAll(page, "@", "b83d55e0a9")
		if got := OnlyDifference([]byte(a), []byte(b)); got != want {
			t.Errorf("%s: got %t", page, got)
		}
	}
}

func TestOtherDifferences(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{`<p>one`, `<p>one<p>`, false},
		{`<!-- draft -->`, `<!-- final -->`, false},
		{`<b nonce=1>`, `<i nonce=2>`, false},
		{`<a data-cfemail="01604163">`, `<a data-cfemail="02634260">`, true},
		{`<a data-cfemail="01604163">`, `<a data-cfemail="02634261">`, false},
		{`<a href="/cdn-cgi/l/email-protection#01604163">`, `<a href="/cdn-cgi/l/email-protection#02634260">`, true},
	} {
		if got := OnlyDifference([]byte(test.a), []byte(test.b)); got != test.want {
			t.Errorf("%s and %s: got %t", test.a, test.b, got)
		}
	}
}

// visibleText is the text outside scripts, by a reading that shares nothing with the package's.
func visibleText(page string) (text string) {
	isScript := false
	for z := html.NewTokenizer(strings.NewReader(page)); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type == html.TextToken && !isScript {
			text += token.Data
		}
		isScript = token.Type == html.StartTagToken && token.Data == "script"
	}
	return text
}

func FuzzOnlyDifference(f *testing.F) {
	f.Add(`<script nonce=1>csrf="aaaaaaaa"</script>text`, `<script nonce=2>csrf="bbbbbbbb"</script>text`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if OnlyDifference([]byte(a), []byte(b)) && visibleText(a) != visibleText(b) {
			t.Error("the texts differ")
		}
	})
}
