package document

import (
	"bytes"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// IsScript reports whether a type is JavaScript's.
func IsScript(contentType string) bool {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	media = strings.TrimSpace(media)
	return strings.HasSuffix(media, "javascript") || strings.HasSuffix(media, "ecmascript")
}

// script reads the modules that a JavaScript module imports before it runs.
// A bare name, such as "react", is no address: an import map gives that.
func (c *collector) script(text []byte) {
	if c.want&Assets == 0 || !bytes.Contains(text, []byte("import")) && !bytes.Contains(text, []byte("export")) {
		return
	}
	// The lexer writes past the end of what it is given.
	input := parse.NewInputBytes(text[:len(text):len(text)])
	lexer := js.NewLexer(input)
	previous, inDeclaration := js.SemicolonToken, false
	for {
		kind, token := lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && !endsValue(previous) {
			kind, token = lexer.RegExp()
		}
		switch kind {
		case js.ErrorToken:
			return
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			continue
		case js.ImportToken, js.ExportToken:
			inDeclaration = previous != js.DotToken
		case js.SemicolonToken, js.OpenParenToken, js.EqToken:
			inDeclaration = false
		case js.StringToken:
			specifier := token[1 : len(token)-1]
			if inDeclaration && (previous == js.FromToken || previous == js.ImportToken) && isAddress(specifier) {
				end := input.Offset() - 1
				c.add(Assets, specifier, span{end - len(specifier), end})
			}
		}
		previous = kind
	}
}

// endsValue reports whether a slash after such a token divides, and does not open a regular expression.
func endsValue(kind js.TokenType) bool {
	switch kind {
	case js.CloseParenToken, js.CloseBracketToken, js.StringToken, js.TemplateToken, js.TemplateEndToken, js.RegExpToken,
		js.IncrToken, js.DecrToken, js.ThisToken, js.PrivateIdentifierToken:
		return true
	}
	return js.IsIdentifier(kind) || js.IsNumeric(kind)
}

func isAddress(specifier []byte) bool {
	for _, start := range []string{"./", "../", "/", "http://", "https://"} {
		if bytes.HasPrefix(specifier, []byte(start)) {
			return true
		}
	}
	return false
}
