package format

import (
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

const ignoreMark = "holdfast-"

var ignoreComment = memo.Regexp(`(?:<!--|\\u003c!--|/\*|(?:^|\s)(?:#|//|\.\.|;)|%)\s*holdfast-(ignore(?:-next-line|-file)?|off|on)(?:-->|[^\w-]|$)`)

// applyIgnoreComments marks the links that a comment excludes.
func (s *scan) applyIgnoreComments() {
	if !strings.Contains(s.text, ignoreMark) {
		return
	}
	refs, isShown := s.Refs, s.inSamples()
	var off, next, file bool
	for at, line := range s.lines(0, len(s.text)) {
		if isBlank(line) {
			continue
		}
		ignored := off || next
		next = false
		if strings.Contains(line, ignoreMark) {
			for _, m := range ignoreComment().FindAllStringSubmatchIndex(line, -1) {
				if isShown(at + m[2]) {
					continue
				}
				switch line[m[2]:m[3]] {
				case "ignore":
					ignored = true
				case "ignore-next-line":
					next = true
				case "ignore-file":
					file = true
				case "off":
					off, ignored = true, true
				case "on":
					off = false
				}
			}
		}
		for ; len(refs) > 0 && refs[0].Offset <= at+len(line); refs = refs[1:] {
			refs[0].Ignored = ignored
		}
	}
	for i := 0; file && i < len(s.Refs); i++ {
		s.Refs[i].Ignored = true
	}
}
