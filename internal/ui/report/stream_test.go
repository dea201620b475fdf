package report

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/link"
)

func TestStreamsWriteWholeLinesPromptly(t *testing.T) {
	for f, lines := range map[Format]int{JSONL: 0, CSV: 1} {
		synctest.Test(t, func(t *testing.T) {
			writes := make(chan string, 1000)
			reporter := New(writerFunc(func(p []byte) (int, error) { writes <- string(p); return len(p), nil }), f, Options{})
			seen := 0
			for _, burst := range []int{1, 300, 1} {
				for range burst {
					reporter.Add(blog()[1])
				}
				lines += burst
				time.Sleep(100 * time.Millisecond)
				if len(writes) > 1+burst/5 {
					t.Errorf("%s: %d writes for %d lines", f, len(writes), burst)
				}
				for len(writes) > 0 {
					text := <-writes
					if seen += strings.Count(text, "\n"); !strings.HasSuffix(text, "\n") || len(text) > flushSize {
						t.Errorf("%s wrote %q", f, text)
					}
				}
				if seen != lines {
					t.Errorf("%s: %d lines of %d are out", f, seen, lines)
				}
			}
			if err := reporter.Close(Run{}); err != nil || len(writes) > 0 {
				t.Errorf("%s: %v, %d more writes", f, err, len(writes))
			}
		})
	}
}

func TestAddReportsAClosedPipe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		r.Close()
		reporter := New(w, JSONL, Options{})
		reporter.Add(blog()[0])
		time.Sleep(time.Second)
		if err := reporter.Add(blog()[1]); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
		reporter.Close(Run{})
	})
}

func TestProgress(t *testing.T) {
	var out strings.Builder
	width := 0
	p := NewProgress(&out, func() int { return width })
	expect := func(want string) {
		t.Helper()
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
		out.Reset()
	}
	waiting := link.Progress{Done: 12, Total: 1300, Left: 92400 * time.Millisecond, WaitingFor: "example.org"}
	const line = "12/1,300 done, 1m32s left, waiting for example.org"

	p.Clear()
	expect("")
	p.Update(waiting)
	expect("\r" + line)
	p.Update(waiting)
	expect("")
	p.Update(link.Progress{Done: 1, Total: 2})
	expect("\r1/2 done" + strings.Repeat(" ", len(line)-8))
	p.Clear()
	expect("\r        \r")
	width = 20
	p.Update(waiting)
	expect("\r12/1,300 done, 1...")
}
