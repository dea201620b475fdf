package fix

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

var credentials = regexp.MustCompile(`(?i)https?:\\?/\\?/[^\s/?#"'<>]+@`)

// unified returns a diff that applies in the working folder, or why none is shown.
func unified(path, before, after string) (string, error) {
	if strings.Contains(before, "\x00") {
		return "", errors.New("a diff cannot hold its encoding")
	}
	if here, err := realPath("."); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
	}
	edits := changedLines(before, after)
	// git applies no hunk without context.
	for _, context := range []int{udiff.DefaultContextLines, 1} {
		diff, err := udiff.ToUnified(label("a/", path), label("b/", path), before, edits, context)
		if err != nil || !credentials.MatchString(diff) {
			return diff, err
		}
	}
	return "", errors.New("it would show a link's credentials")
}

// changedLines pairs the lines off, since a search for the shortest diff gives up on a long list.
func changedLines(before, after string) []udiff.Edit {
	was, now := strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")
	if len(was) != len(now) { // a link was written over two lines
		return udiff.Lines(before, after)
	}
	var edits []udiff.Edit
	at := 0
	for i, line := range was {
		if line != now[i] {
			edits = append(edits, udiff.Edit{Start: at, End: at + len(line), New: now[i]})
		}
		at += len(line)
	}
	return edits
}

// label writes a file's name as git and patch read it.
func label(side, path string) string {
	name := side + filepath.ToSlash(path)
	var quoted []byte
	for _, c := range []byte(name) {
		if c < ' ' || c == 0x7f || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	switch {
	case len(quoted) != len(name):
		return `"` + string(quoted) + `"`
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}
