package viewer

import (
	"errors"
	"net/http"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A problem is a page that says why there is no other.
type problem struct {
	Status      int
	Title, Text string
	// URL is the link that it is about, if any.
	URL link.URL
}

func (p *problem) Error() string { return p.Text }

func badRequest(text string) error {
	return &problem{http.StatusBadRequest, "That address makes no sense", text, ""}
}

func problemOf(err error) *problem {
	p := &problem{http.StatusInternalServerError, "The store could not be read", err.Error() + ".", ""}
	switch {
	case errors.As(err, &p):
	case errors.Is(err, storage.ErrInUse):
		p.Status, p.Text = http.StatusServiceUnavailable, "Another command has the store to itself. Try again when it has finished."
	case errors.Is(err, storage.ErrBadIndex):
		p.Text += " holdfast verify --repair rebuilds the index from the WARC files."
	}
	return p
}
