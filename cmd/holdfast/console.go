package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/holdfast/holdfast/internal/ui/report"
)

// A console is standard error: notes, errors and, on a terminal, the progress line.
type console struct {
	mu       sync.Mutex
	w        io.Writer
	progress *report.Progress // nil unless on a terminal
}

func newConsole(w io.Writer) *console {
	c := &console{w: w}
	if isTerminal(w) {
		c.progress = report.NewProgress(w, func() int {
			width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
			return width
		})
	}
	return c
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (c *console) clear() {
	if c.progress != nil {
		c.progress.Clear()
	}
}

func (c *console) print(kind, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clear()
	fmt.Fprintf(c.w, "holdfast: %s: %s\n", kind, report.Clean(strings.TrimSpace(text)))
}

func (c *console) note(text string) { c.print("note", text) }

func (c *console) fail(err error) {
	c.print("error", err.Error())
	if next := hint(err); next != "" {
		c.print("hint", next)
	}
}

// printText writes many lines of a stranger's text, made safe if w is a terminal.
func printText(w io.Writer, text string) error {
	if isTerminal(w) {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = report.Clean(line)
		}
		text = strings.Join(lines, "\n")
	}
	_, err := io.WriteString(w, text)
	return err
}
