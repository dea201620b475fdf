package format

import (
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

const texArgument = `\{\s*((?:[^{}]|\{[^{}]*\})*?)\s*\}`

var (
	texLink      = memo.Regexp(`^\\(url|href|doi)\s*(?:\[[^\[\]]*\])?` + texArgument)
	texParameter = memo.Regexp(`(^|[/=:.])#[1-9]([/#.?&]|$)`)
	texText      = memo.Regexp(`^\s*` + texArgument)
	texVerbatim  = memo.Regexp(`^\\begin\{((?i:\w*(?:verbatim|listing|code|console)\w*|minted|alltt|comment|filecontents|Sinput|Soutput)\*?)\}`)
	texInline    = memo.Regexp(`^\\(?:[vV]erb\*?|lstinline(?:\[[^\[\]]*\])?|mint(?:inline)?(?:\[[^\[\]]*\])?\{[\w+-]+\})([^\pL\d\s*])`)
	texBareURL   = memo.Regexp(`^(?:[^\s{}\\"]|\\[_%#&$~](?:\{\})?|\{\\[_%#&$~]\})+`)
	bibField     = memo.Regexp(`^(?i:(url|doi))\s*=\s*(?:` + texArgument + `|"\s*([^"]*?)\s*")`)
	texEscapes   = strings.NewReplacer(`\_`, "_", `\%`, "%", `\#`, "#", `\&`, "&", `\$`, "$", `\~`, "~",
		`\textasciitilde`, "~", `\textunderscore`, "_", `\string`, "", "{", "", "}", "", "\r", "", "\n", "")
)

// latex reads LaTeX and BibTeX, but for comments and verbatim text.
func (s *scan) latex() {
	for at := 0; at < len(s.text); {
		next := at + 1
		switch rest := s.text[at:]; {
		case rest[0] == '\\':
			next = s.texCommand(at)
		case rest[0] == '%' && (s.Kind == LaTeX || at == 0 || s.text[at-1] == '\n'):
			next = s.after(at, "\n")
		case at > 0 && isAlphanumeric(s.text[at-1]):
		case isWeb(rest):
			raw := strings.TrimRight(texBareURL().FindString(rest), ".,;:!?'")
			if strings.HasSuffix(raw, ")") && !strings.Contains(raw, "(") {
				raw = raw[:len(raw)-1]
			}
			if next = at + len(raw); !isOnlyScheme(raw) {
				s.add(texEscapes.Replace(raw), at, next, bare|typeset)
			}
		case s.Kind == BibTeX && (hasPrefixFold(rest, "url") || hasPrefixFold(rest, "doi")):
			if m := bibField().FindStringSubmatchIndex(rest); m != nil && !containsAny(rest[:m[1]], `\url`, `\href`) {
				s.texTarget(rest[:len("url")], at+max(m[4], m[6]), at+max(m[5], m[7]))
				next = at + m[1]
			}
		}
		at = next
	}
}

// after returns the offset past the next mark, or the end of the text.
func (s *scan) after(at int, mark string) int {
	if i := strings.Index(s.text[at:], mark); i >= 0 {
		return at + i + len(mark)
	}
	return len(s.text)
}

// texCommand reads the command at start, and returns where to go on.
func (s *scan) texCommand(start int) int {
	rest := s.text[start:]
	if m := texLink().FindStringSubmatchIndex(rest); m != nil {
		command, end := rest[m[2]:m[3]], start+m[1]
		s.texTarget(command, start+m[4], start+m[5])
		if command == "href" {
			end += len(texText().FindString(s.text[end:]))
		}
		return end
	}
	end := start + len(`\%`)
	if m := texVerbatim().FindStringSubmatch(rest); m != nil && m[1] != "listing" { // which is a float, with a caption
		end = s.after(start, `\end{`+m[1]+`}`)
	} else if m := texInline().FindStringSubmatch(rest); m != nil {
		end = s.after(start+len(m[0]), strings.Replace(m[1], "{", "}", 1))
	} else {
		return end
	}
	s.samples = append(s.samples, span{start, end})
	return end
}

// texTarget records the value of a command or field of the given name.
func (s *scan) texTarget(name string, start, end int) {
	raw := s.text[start:end]
	url, how := texEscapes.Replace(raw), verbatim
	if s.Kind == LaTeX || strings.Contains(raw, `\`) {
		how = texEscaped
	}
	switch {
	case strings.Contains(url, `\`) || s.Kind == LaTeX && texParameter().MatchString(raw):
		// Only TeX knows what a macro's name or parameter stands for.
	case strings.EqualFold(name, "doi"):
		if isWeb(url) {
			s.add(url, start, end, derived)
		} else if doi, ok := DOI("doi:" + strings.TrimPrefix(strings.TrimPrefix(url, "doi:"), "doi.org/")); ok {
			s.add(doi, start, end, derived)
		}
	case strings.ContainsAny(url, " \t") && s.Kind == BibTeX:
		s.prose(start, end)
	default:
		s.add(url, start, end, how)
	}
}
