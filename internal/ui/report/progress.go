package report

import (
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/holdfast/holdfast/link"
)

// Progress is a line on a terminal that is rewritten as a run goes on. It is
// safe for concurrent use.
type Progress struct {
	w     io.Writer
	width func() int

	mu    sync.Mutex
	shown string
}

const defaultWidth = 80

// NewProgress returns a line on w. width gives the terminal's columns at the
// moment, or 0 if they are not known.
func NewProgress(w io.Writer, width func() int) *Progress { return &Progress{w: w, width: width} }

// Update shows now in place of what the line said before.
func (p *Progress) Update(now link.Progress) {
	line := number(now.Done) + "/" + number(now.Total) + " done"
	if left := now.Left.Round(time.Second); left > 0 {
		line += ", " + left.String() + " left"
	}
	if now.WaitingFor != "" {
		line += ", waiting for " + Clean(now.WaitingFor)
	}
	p.show(line, "")
}

// Clear erases the line, so that other text can be printed. The next Update brings it back.
func (p *Progress) Clear() { p.show("", "\r") }

// show covers the old line with spaces, which needs no escape sequence.
func (p *Progress) show(line, end string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	width := p.width()
	if width <= 0 {
		width = defaultWidth
	}
	width-- // some terminals wrap on reaching the last column
	if line = clip(line, width); line != p.shown {
		fmt.Fprintf(p.w, "\r%-*s%s", min(utf8.RuneCountInString(p.shown), width), line, end)
		p.shown = line
	}
}
