package viewer

import (
	"errors"
	"net/http"

	"github.com/holdfast/holdfast/internal/storage"
)

// screenshot sends the picture of a rendered page.
func (v *Viewer) screenshot(w http.ResponseWriter, r *http.Request) error {
	u, at, err := subject(r)
	if err != nil {
		return err
	}
	return v.withCopy(u, at, func(c storage.Copy) error {
		picture, err := v.pages.Store.Screenshot(c.Capture)
		if errors.Is(err, storage.ErrNoScreenshot) || errors.Is(err, storage.ErrDamaged) {
			return &problem{http.StatusNotFound, "No screenshot", "The store has no picture of this copy.", ""}
		} else if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "image/png")
		w.Write(picture)
		return nil
	})
}
