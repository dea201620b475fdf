package document

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// css reads a style sheet or a style attribute.
func (c *collector) css(text []byte) {
	if c.want&Assets == 0 || !bytes.ContainsAny(text, "(@") {
		return
	}
	// The lexer would write its terminator into spare capacity.
	input := parse.NewInputBytes(text[:len(text):len(text)])
	lexer := css.NewLexer(input)
	var (
		rule     []byte // the at-keyword, if it is the previous token
		inPrefix bool   // within @namespace or @document, whose URLs are only names
		depth    int    // of parentheses
		imageSet = -1   // the depth directly inside image-set()
	)
	for {
		kind, data := lexer.Next()
		s := span{input.Offset() - len(data), input.Offset()}
		switch kind {
		case css.ErrorToken:
			return
		case css.WhitespaceToken, css.CommentToken:
			continue
		case css.AtKeywordToken:
			rule = data
			inPrefix = hasPrefixFold(data, "@namespace") || bytes.HasSuffix(data, []byte("document"))
			continue
		case css.SemicolonToken, css.LeftBraceToken:
			inPrefix = false
		case css.FunctionToken, css.LeftParenthesisToken:
			if depth++; hasPrefixFold(data, "image-set(") || hasPrefixFold(data, "-webkit-image-set(") {
				imageSet = depth
			}
		case css.RightParenthesisToken:
			if depth == imageSet {
				imageSet = -1
			}
			depth = max(depth-1, 0)
		case css.StringToken:
			if depth == imageSet || hasPrefixFold(rule, "@import") {
				c.cssURL(text, s)
			}
		case css.URLToken:
			if !inPrefix {
				inner := bytes.TrimSuffix(data, []byte(")"))
				c.cssURL(text, span{s.from + bytes.IndexByte(data, '(') + 1, s.from + len(inner)})
			}
		}
		rule = nil
	}
}

var cssEscape = regexp.MustCompile(`(?s)\\(?:[0-9a-fA-F]{1,6}\s?|.)`)

// cssURL records the URL at s, which may be in quotes.
func (c *collector) cssURL(text []byte, s span) {
	if s = trimmed(text, s); s.to-s.from >= 2 && (text[s.from] == '"' || text[s.from] == '\'') {
		s = trimmed(text, span{s.from + 1, s.to - 1})
	}
	url := text[s.from:s.to]
	if bytes.IndexByte(url, '\\') >= 0 {
		url = cssEscape.ReplaceAllFunc(url, func(escape []byte) []byte {
			if code, err := strconv.ParseUint(string(bytes.TrimSpace(escape[1:])), 16, 32); err == nil {
				return []byte(string(rune(code)))
			}
			return escape[1:]
		})
	}
	c.add(Assets, url, s)
}
