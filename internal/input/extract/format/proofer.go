package format

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// prooferMark is html-proofer's attribute for an element whose links are not to be checked.
const prooferMark = "data-proofer-ignore"

// applyProoferMarks excludes the links in each element that has the attribute,
// and a Markdown link that is given it in kramdown's braces.
func (s *scan) applyProoferMarks() {
	if s.Kind != HTML && !s.Kind.IsMarkdown() || !strings.Contains(s.text, prooferMark) {
		return
	}
	marked := s.markedElements()
	for i := range s.Refs {
		ref := &s.Refs[i]
		for len(marked) > 0 && marked[0].end <= ref.Offset {
			marked = marked[1:]
		}
		const maxList = 256
		list, hasList := strings.CutPrefix(s.text[ref.End:min(len(s.text), ref.End+maxList)], "){:")
		list, _, _ = strings.Cut(list, "}")
		if len(marked) > 0 && marked[0].start <= ref.Offset || hasList && strings.Contains(list, prooferMark) {
			ref.Ignored = true
		}
	}
}

var voidElements = []atom.Atom{atom.Img, atom.Link, atom.Meta, atom.Source, atom.Track, atom.Embed, atom.Area, atom.Input, atom.Br, atom.Hr}

func (s *scan) markedElements() (marked []span) {
	isShown := s.inSamples()
	z := html.NewTokenizer(strings.NewReader(s.text))
	var open html.Token // the marked element, while depth is above zero
	depth := 0
	for end := 0; z.Next() != html.ErrorToken; {
		start := end
		end += len(z.Raw())
		tag := z.Token()
		// The next item or paragraph ends one that lacks its end tag.
		if depth > 0 && tag.Type == html.StartTagToken && tag.Data == open.Data && (tag.DataAtom == atom.Li || tag.DataAtom == atom.P) {
			depth = 0
		}
		hasMark := slices.ContainsFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == prooferMark })
		switch {
		case depth > 0:
			marked[len(marked)-1].end = end
			if tag.Data == open.Data && tag.Type == html.StartTagToken {
				depth++
			} else if tag.Data == open.Data && tag.Type == html.EndTagToken {
				depth--
			}
		case hasMark && !isShown(start):
			marked = append(marked, span{start, end})
			if tag.Type == html.StartTagToken && !slices.Contains(voidElements, tag.DataAtom) {
				open, depth = tag, 1
			}
		}
	}
	return marked
}
