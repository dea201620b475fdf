package viewer

import (
	"cmp"
	"context"
	"errors"
	"html"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A threadLink leads to a Hacker News thread about a page.
type threadLink struct {
	Title, Address   string
	Date             time.Time
	Points, Comments int
}

// discussions are those of one page, the most discussed first.
type discussions []threadLink

const shownDiscussions = 3

func (d discussions) Most() discussions { return first(d, shownDiscussions) }
func (d discussions) Rest() discussions { return d[len(d.Most()):] }

func discussionsOf(pages saved.Pages, u link.URL, to func(link.URL) string) (discussions, error) {
	stories, err := pages.Discussions(link.Ref{URL: u})
	var found discussions
	for _, story := range stories {
		found = append(found, threadLink{Title: html.UnescapeString(story.Title), Address: to(story.ID.URL()),
			Date: time.Unix(story.Time, 0), Points: story.Score, Comments: story.CommentCount()})
	}
	return found, err
}

func (v *Viewer) discussions(u link.URL) (discussions, error) {
	return discussionsOf(v.pages, u, addresses("/read", time.Time{}).Link)
}

// keepFragment redirects a request whose url parameter has a fragment, to an
// address that has it where the browser will scroll to it. It reports whether it did.
func keepFragment(w http.ResponseWriter, r *http.Request, route string, at time.Time) bool {
	ref, err := link.Parse(r.URL.Query().Get("url"))
	// A thread is never in a frame, so it cannot be sent to a section as a replayed page is.
	comment := hackernews.AnchorOf(cmp.Or(ref.Fragment, r.URL.Query().Get("section")))
	if comment != 0 && hackernews.ItemAt(ref.URL) != 0 {
		ref.Fragment = comment.String()
	}
	if err != nil || ref.Fragment == "" || ref.Route() != "" {
		return false
	}
	http.Redirect(w, r, address(route, ref.URL, at)+"#"+ref.Fragment, http.StatusFound)
	return true
}

// showMissing answers for a link that has no copy. A comment may be in the copy of its thread.
func (v *Viewer) showMissing(w http.ResponseWriter, r *http.Request, p *problem) (err error) {
	if v.showComment(w, r, p.URL) {
		return nil
	}
	page := struct {
		*problem
		Discussions discussions
	}{problem: p}
	page.Discussions, err = v.discussions(p.URL)
	if err != nil {
		return err
	}
	return show(w, p.Status, "missing", page)
}

// showComment redirects to a comment's place in a saved thread, if it has no copy of its own. It reports whether it did.
func (v *Viewer) showComment(w http.ResponseWriter, r *http.Request, u link.URL) bool {
	if _, err := v.pages.Find(string(u), time.Time{}); err == nil {
		return false
	}
	found, err := v.pages.FindComment(u, time.Time{})
	if err != nil {
		return false
	}
	http.Redirect(w, r, address("/read", found.In.URL, found.In.At)+"#"+found.Thread.ID.String(), http.StatusFound)
	return true
}

// addComments lets a link to a comment that has no page of its own lead to its place in a thread.
func (e *export) addComments(ctx context.Context) error {
	for page, err := range e.pages.All(ctx) {
		if err != nil {
			return err
		}
		if page.Via != hackernews.Name {
			continue
		}
		record, err := e.Store.Record(page.RecordID)
		if err != nil {
			return err
		}
		thread, err := e.Thread(record)
		if errors.Is(err, hackernews.ErrNotThread) || errors.Is(err, storage.ErrDamaged) {
			continue
		} else if err != nil {
			return err
		}
		thread.Walk(func(item *hackernews.Thread, _ int) {
			if item.Readable() {
				e.offerPath(item.ID.URL(), page.Path+"#"+item.ID.String())
			}
		})
	}
	return nil
}
