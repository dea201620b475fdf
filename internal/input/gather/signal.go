package gather

import (
	"context"
	"errors"
	"io"
	"time"
)

// grace is how long reading and reporting each go on after a signal.
// It gives a short job a whole report, and ends a long one soon.
const grace = 300 * time.Millisecond

const (
	unread     = "stopped before all inputs were read, so the report leaves links out"
	unreported = "stopped before all links were reported"
)

// afterSignal returns a context that ends a while after ctx is cancelled. A deadline does not end it.
func afterSignal(ctx context.Context, wait time.Duration) (late context.Context, stop func() bool) {
	late, cancel := context.WithCancel(context.Background())
	return late, context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			time.AfterFunc(wait, cancel)
		}
	})
}

func (j *Job) noteIfLate(late context.Context, text string) {
	if late.Err() != nil && j.Note != nil {
		j.Note(text)
	}
}

// interruptible lets a signal or the deadline end the wait for standard input.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	go func() {
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	return out
}
