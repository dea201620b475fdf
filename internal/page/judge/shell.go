package judge

import (
	"bytes"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
)

// IsShell reports a page that has no content until its script draws some. Such
// a page is the same for any path, so only a browser can judge it.
func IsShell(a *Answer) bool {
	p := a.Page
	if p.Kind != document.HTML || !p.Scripts || a.isPrefix() {
		return false
	}
	if p.Mount && len(p.Prose) <= maxShort && strings.Count(p.Prose, "{{") > 1 {
		return true // Its templates are not filled in.
	}
	if len(p.Text) > maxNotice || len(p.Prose) > maxShell || p.Password {
		return false
	}
	waits := p.Prose == "" || strings.HasPrefix(fold(p.Prose), " loading ")
	if p.Mount {
		return waits || p.Heading == ""
	}
	isBare := p.Text == p.Prose && len(p.Media)+len(p.Frames) == 0
	return waits && isBare && p.Title != "" && !isHop(a)
}

// isPrefix reports whether the page may have its content past what was read.
func (a *Answer) isPrefix() bool { return len(a.Body) >= SniffLimit }

// maxHop is more markup than a page needs whose script only sends the reader on.
const maxHop = 8 << 10

var (
	navigation = memo.Regexp(`location(\.href)?\s*=[^=]|location\.(replace|assign|reload)\(|\.submit\(\)`)
	reloading  = memo.Regexp(`location\.reload\(|location(\.href)?\s*=\s*(\w+\.)?location\.href\s*[;}<]|\.submit\(\)`)
	setsCookie = memo.Regexp(`document\.cookie\s*=[^=]`)
)

// isHop reports a page with next to nothing but a script that sends the reader on.
func isHop(a *Answer) bool {
	return a.Page.Scripts && !a.Page.Mount && len(a.Page.Text) <= maxShell && len(a.Body) <= maxHop && navigation().Match(a.Body)
}

// isCookieChallenge reports a hop that sets a cookie and asks for the same address again.
func isCookieChallenge(a *Answer) bool {
	return a.Page.Text == "" && bytes.Contains(a.Body, []byte("cookie")) && isHop(a) &&
		setsCookie().Match(a.Body) && reloading().Match(a.Body)
}

// Hollow reports a page that gives a reader no prose. Its capture must not take
// the place of one that is not hollow.
func Hollow(a *Answer) bool {
	return a.Page.Kind == document.HTML && a.Page.Prose == "" && !a.isPrefix() || IsShell(a)
}
