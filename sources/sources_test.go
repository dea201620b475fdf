package sources_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		prefix string
		url    link.URL
		want   bool
	}{
		{"https://api.example/v1/", "https://api.example/v1/a", true},
		{"https://api.example/v1/", "https://api.example/v2/a", false},
		{"https://api.example", "https://api.example.test/", false},
		{"https://*.wiki.example/w/api", "https://en.wiki.example/w/api?a", true},
		{"https://*.wiki.example/w/api", "https://other.example/.wiki.example/w/api", false},
	} {
		if got := (sources.API{Prefix: test.prefix}).Covers(test.url); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestIsolateBoundsItsCalls(t *testing.T) {
	resp, calls := &sources.Response{Status: 400}, 0
	answers := sources.Isolate(make([]int, 100), func([]int) ([]sources.Answer, error) {
		calls++
		return nil, resp.Rejected()
	})
	if len(answers) != 100 || calls > 40 || slices.ContainsFunc(answers, func(a sources.Answer) bool { return a.Reason != link.APIUnclear }) {
		t.Errorf("%d answers from %d calls", len(answers), calls)
	}
}

func TestManualShowsTheExample(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	_, code, _ := strings.Cut(read("../docs/sources.md"), "```go\n")
	if code, _, _ = strings.Cut(code, "```"); code == "" || !strings.Contains(read("example_test.go"), code) {
		t.Error("the source in docs/sources.md is not the one in example_test.go")
	}
}
