package sources

import (
	"errors"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// Each answers a batch key by key. One key's error does not touch the others.
func Each(batch Batch, ask func(key link.URL) (Answer, error)) []Answer {
	answers := make([]Answer, len(batch.Keys))
	for i, key := range batch.Keys {
		answer, err := ask(key)
		if err != nil {
			answer = Failed(err)
		}
		answers[i] = answer
	}
	return answers
}

// Decline returns the answers that leave all of the batch to be checked as pages.
func (b Batch) Decline() []Answer { return slices.Repeat([]Answer{{Decline: true}}, len(b.Keys)) }

// Join returns the id of each of the batch's keys, with separator between them.
func (b Batch) Join(id func(key link.URL) string, separator string) string {
	ids := make([]string, len(b.Keys))
	for i, key := range b.Keys {
		ids[i] = id(key)
	}
	return strings.Join(ids, separator)
}

// ErrRejected tells [Isolate] that the API refused a whole call, perhaps for one bad id.
var ErrRejected = errors.New("the API rejected the request")

// maxIsolateCalls is enough to find two bad ids among a hundred, and bounds the
// cost of an API that rejects everything.
const maxIsolateCalls = 30

// Isolate answers ids with one call to ask if it can. A call that fails with
// [ErrRejected] is halved, so that a bad id costs only its own answer.
func Isolate[T any](ids []T, ask func(ids []T) ([]Answer, error)) []Answer {
	calls := 0
	var try func(ids []T) []Answer
	try = func(ids []T) []Answer {
		if len(ids) == 0 {
			return nil
		}
		calls++
		answers, err := ask(ids)
		switch {
		case err == nil:
			return answers
		case errors.Is(err, ErrRejected) && len(ids) > 1 && calls < maxIsolateCalls:
			half := len(ids) / 2
			return append(try(ids[:half]), try(ids[half:])...)
		}
		return slices.Repeat([]Answer{Failed(err)}, len(ids))
	}
	return try(ids)
}

// Rejected returns the error with which a call to [Isolate]'s function reports r as a refusal.
func (r *Response) Rejected() error { return errors.Join(ErrRejected, r.Unexpected()) }
