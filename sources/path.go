package sources

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/link"
)

// Site returns u's host without "www.", or "" if u names a port, since that is
// not the public site.
func Site(u link.URL) string {
	authority := u.Authority()
	if strings.Contains(authority, ":") {
		return ""
	}
	return link.PaceKey(authority)
}

// Segments returns the unescaped parts of u's path, without empty ones.
func Segments(u link.URL) []string {
	segments := strings.FieldsFunc(u.Path(), func(r rune) bool { return r == '/' })
	for i, segment := range segments {
		segments[i] = link.Unescape(segment)
	}
	return segments
}

// EscapePath escapes text for a URL's path. Its slashes are kept, unless the
// text would then climb out of the folder that it is put in. The caller must
// turn down "." and ".." themselves, which no escape protects.
func EscapePath(text string) string {
	segments := strings.Split(text, "/")
	if slices.ContainsFunc(segments, IsDots) {
		return url.PathEscape(text)
	}
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}

// IsDots reports whether a path segment names a folder by its place.
func IsDots(segment string) bool { return segment == "." || segment == ".." }

// IsNumber reports whether text is one or more decimal digits.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// IsWord reports whether text is one or more ASCII letters, digits and underscores.
func IsWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
