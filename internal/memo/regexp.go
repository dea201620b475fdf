package memo

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression on first use, so that commands which never need it do not pay for it at start-up.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
