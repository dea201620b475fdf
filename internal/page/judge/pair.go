package judge

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A pair is a suspect answer and what its host gave for a made-up path.
type pair struct {
	cited, madeUp link.URL
	answer, probe *Answer
}

// comparable returns the words of a text from each answer, without those that
// differ from one request to the next: the address echoed, times and ids.
func (p pair) comparable(ours, theirs string) (a, b []string) {
	echo := make(map[string]bool)
	for _, u := range [...]link.URL{p.cited, p.madeUp} {
		for word := range strings.FieldsSeq(fold(u.RequestURI() + " " + link.Unescape(u.RequestURI()))) {
			echo[word] = true
		}
	}
	varies := func(word string) bool { return echo[word] || strings.ContainsAny(word, "0123456789") }
	return slices.DeleteFunc(strings.Fields(fold(ours)), varies), slices.DeleteFunc(strings.Fields(fold(theirs)), varies)
}

func (p pair) sameHeadlines() bool {
	a, b := p.answer.Page, p.probe.Page
	return slices.Equal(p.comparable(a.Title, b.Title)) && slices.Equal(p.comparable(a.Heading, b.Heading))
}

func (p pair) sameSize() bool {
	a, b := p.comparable(p.answer.Page.Prose, p.probe.Page.Prose)
	return max(len(a), len(b)) <= 2*min(len(a), len(b))+10
}

// samePage reports whether the answer says next to nothing that the probe does not.
func (p pair) samePage() bool {
	a, b := p.comparable(p.answer.Page.Prose, p.probe.Page.Prose)
	spare := make(map[string]int, len(b))
	for _, word := range b {
		spare[word]++
	}
	own := 0
	for _, word := range a {
		if spare[word]--; spare[word] < 0 {
			own++
		}
	}
	return p.answer.Page.Kind == p.probe.Page.Kind && p.sameHeadlines() && p.sameSize() && own <= len(a)/20
}

// sharesNotice reports whether the prose of both says that a page is missing.
func (p pair) sharesNotice() bool {
	a, _ := topicsOf(p.answer.Page.Prose)
	b, _ := topicsOf(p.probe.Page.Prose)
	return a&b&pageMissing != 0
}
