package link

import (
	"strings"
	"testing"
)

func TestHasSecret(t *testing.T) {
	for u, want := range map[string]bool{
		"https://a.test/x?access_token=1":                               true,
		"https://a.test/x?a=1&X-Amz-Signature=1":                        true,
		"https://a.test/x;jsessionid=1":                                 true,
		"https://a.test/x?__token__=exp":                                true,
		"https://a.test/x?subscription-key=1":                           true,
		"https://a.test/go?to=https%3A%2F%2Fb.test%2F%3Ftoken%3D1":      true,
		"https://a.test/v/eyJhbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.x":    true,
		"https://a.test/x?t=ghp_" + strings.Repeat("0", 36):             true,
		"https://hooks.slack.com/services/T0/B0/0":                      true,
		"https://a.test/x?token=":                                       false,
		"https://a.test/docs/token?keyword=secret&monkey=1&author=ann":  false,
		"https://a.test/git-hooks/bottles/xoxo":                         false,
		"https://a.test/search?q=what+is+an+access_token&tokenizer=bpe": false,
		"": false,
	} {
		if got := URL(u).HasSecret(); got != want {
			t.Errorf("%s: got %v", u, got)
		}
	}
}
