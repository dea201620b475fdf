package crawl_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func TestChangedMeansThatAReaderWouldNotice(t *testing.T) {
	const u, text = "https://a.test/tides", "<p>The harbour empties twice a day, and the boats settle on the mud where they were moored."
	simulate(t, func(l *lab) {
		var last string
		for night, c := range []struct {
			headline, menu string
			want           link.Change
		}{
			{"Tides", "Monday", link.New}, {"Tides", "Tuesday", link.Unchanged}, {"Tides", "Tuesday", link.Unchanged},
			{"Tides", "Thursday", link.Unchanged}, {"RETRACTED: Tides", "Thursday", link.Changed},
		} {
			l.web.Handle("a.test", webtest.Site{"/tides": titled("Tides", "<nav>"+c.menu+"</nav><h1>"+c.headline+"</h1>"+text)})
			if got := l.archive(u).want(u, link.Alive, link.OK).Archive.Change; got != c.want {
				l.Errorf("night %d is %s, want %s", night, got, c.want)
			}
			l.withStore(func(store *storage.Store) {
				newest, _, err := store.Newest(u, storage.Good, time.Time{})
				if err != nil || (newest.Version() == last) != (c.want == link.Unchanged) {
					l.Errorf("night %d has the version %s after %s: %v", night, newest.Version(), last, err)
				}
				last = newest.Version()
			})
			time.Sleep(day)
		}
	})
}
