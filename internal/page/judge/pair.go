package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A pair is a suspect answer and what its host gave for a made-up path.
type pair struct {
	cited, madeUp        link.URL
	answer, madeUpAnswer *Answer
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
	a, b := p.answer.Page, p.madeUpAnswer.Page
	return slices.Equal(p.comparable(a.Title, b.Title)) && slices.Equal(p.comparable(a.Heading, b.Heading))
}

func (p pair) sameSize() bool {
	a, b := p.comparable(p.answer.Page.Prose, p.madeUpAnswer.Page.Prose)
	return max(len(a), len(b)) <= 2*min(len(a), len(b))+10
}

// ownWords returns how many words the answer's text has, and how many of them the made-up path's lacks.
func (p pair) ownWords(ours, theirs string) (own, all int) {
	a, b := p.comparable(ours, theirs)
	spare := make(map[string]int, len(b))
	for _, word := range b {
		spare[word]++
	}
	for _, word := range a {
		spare[word]--
		if spare[word] < 0 {
			own++
		}
	}
	return own, len(a)
}

func (p pair) alike() bool {
	return p.answer.Page.Kind == p.madeUpAnswer.Page.Kind && p.sameHeadlines() && p.sameSize()
}

// samePage reports whether the answer says next to nothing that the made-up path's does not.
func (p pair) samePage() bool {
	if !p.alike() {
		return false
	}
	own, all := p.ownWords(p.answer.Page.Prose, p.madeUpAnswer.Page.Prose)
	return own <= all/20
}

// similarPage is samePage with room for teasers that change from one request to the next.
func (p pair) similarPage() bool {
	if !p.alike() {
		return false
	}
	a, b := p.answer.Page, p.madeUpAnswer.Page
	ours, theirs := a.Prose, b.Prose
	if len(ours) <= maxNotice {
		// What there is to see may be a picture or a list of links.
		if !sameFiles(a.Media, b.Media) || !sameFiles(a.Frames, b.Frames) {
			return false
		}
		ours, theirs = a.Text, b.Text
	}
	own, all := p.ownWords(ours, theirs)
	return own <= all/5
}

// sameFiles disregards queries, which hold echoes and tokens.
func sameFiles(ours, theirs []string) bool {
	return slices.EqualFunc(ours, theirs, func(a, b string) bool {
		a, _, _ = strings.Cut(a, "?")
		b, _, _ = strings.Cut(b, "?")
		return path.Base(a) == path.Base(b)
	})
}

// sameDestination reports whether the link and the made-up path are sent to one address.
func (p pair) sameDestination() bool {
	return p.answer.URL == p.madeUpAnswer.URL && !samePlace(p.cited, p.answer.URL)
}

// citedIsCatchAll reports whether the link names the very page that the host
// falls back on, or the folder that this page opens.
func (p pair) citedIsCatchAll() bool {
	for _, u := range [...]link.URL{p.madeUpAnswer.URL, canonicalOf(p.madeUpAnswer.URL, p.madeUpAnswer.Page)} {
		if u == "" || pageQuery().MatchString(p.cited.RequestURI()) && u.RequestURI() != p.cited.RequestURI() {
			continue
		}
		if strings.HasPrefix(u.Path()+"/", strings.TrimSuffix(p.cited.Path(), "/")+"/") {
			return true
		}
	}
	return false
}

// sharesNotice reports whether the prose of both says that a page is missing.
func (p pair) sharesNotice() bool {
	return p.answer.proseTopics()&p.madeUpAnswer.proseTopics()&pageMissing != 0
}
