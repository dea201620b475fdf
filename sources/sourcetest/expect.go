package sourcetest

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Declined stands in [Reasons] for a link that is left to be checked as a page.
const Declined link.Reason = "declined"

// Reasons holds the reason wanted for each URL.
type Reasons map[string]link.Reason

// Expect checks all of want's URLs in one run, and fails the test for each other reason.
func Expect(t testing.TB, source sources.Source, f sources.Fetcher, want Reasons) {
	t.Helper()
	urls := slices.Sorted(maps.Keys(want))
	for i, answer := range Check(source, f, urls...) {
		if answer.Decline {
			answer.Reason = Declined
		}
		if answer.Reason != want[urls[i]] {
			t.Errorf("%s: %s (%s), want %s", urls[i], answer.Reason, answer.Detail, want[urls[i]])
		}
	}
}

// ExpectKeys checks each URL's key; "" means that source must not match it.
func ExpectKeys(t testing.TB, source sources.Source, want map[string]link.URL) {
	t.Helper()
	for url, key := range want {
		if target, ok := Match(source, url); target.Key != key || ok != (key != "") {
			t.Errorf("%s: key %q, matched %v; want %q", url, target.Key, ok, key)
		}
	}
}

// ExpectDocument checks that answer's document is whole and holds every part.
func ExpectDocument(t testing.TB, answer sources.Answer, parts ...string) {
	t.Helper()
	if !answer.Verdict.Works() || answer.Partial {
		t.Errorf("%s (%s), partial %v; want a whole document", answer.Reason, answer.Detail, answer.Partial)
	}
	for _, part := range parts {
		if !strings.Contains(string(answer.Document), part) {
			t.Errorf("no %s in %.600s", part, answer.Document)
		}
	}
}

// ExpectRequests checks how many requests had part in their URL.
func ExpectRequests(t testing.TB, web *Web, part string, want int) {
	t.Helper()
	if got := len(web.Requests(part)); got != want {
		t.Errorf("%d requests for %q, want %d", got, part, want)
	}
}

// Sample returns a real API response from the samples kept beside the checkout,
// and skips the test if they are absent.
func Sample(t testing.TB, name string) string {
	t.Helper()
	_, self, _, _ := runtime.Caller(0)
	body, err := os.ReadFile(filepath.Join(filepath.Dir(self), "../../../shared/samples", name))
	if err != nil {
		t.Skipf("no sample: %v", err)
	}
	return string(body)
}
