package extract

import (
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/link"
)

var placeholder = finding(link.Placeholder, "")

// exampleDomains are reserved by RFC 2606, so that nothing is ever there.
var exampleDomains = []string{"example", "invalid", "example.com", "example.net", "example.org"}

// isPlaceholder reports whether a link's host only stands for one.
func (r *reader) isPlaceholder(url string) bool {
	// Most links are spared the parser.
	if !hasReservedWord(url) {
		return false
	}
	ref, err := link.Parse(url)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(ref.URL.Host(), ".")
	isUnder := func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }
	if !isUnder("test") || r.Resolves == nil {
		return slices.ContainsFunc(exampleDomains, isUnder)
	}
	// The RFC keeps .test for private use, and developers' machines do serve it.
	resolves, _ := r.testHosts.LoadOrStore(host, sync.OnceValue(func() bool { return r.Resolves(host) }))
	return !resolves.(func() bool)()
}

func hasReservedWord(url string) bool {
	_, rest, _ := strings.Cut(url, "//")
	authority, _, _ := strings.Cut(rest, "/")
	authority = strings.ToLower(authority)
	return strings.Contains(authority, "example") || strings.Contains(authority, ".test") || strings.Contains(authority, ".invalid")
}
