package fix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/input/gitref"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/wayback"
)

// maxFailures is how many look-ups in a row may fail before the Wayback Machine is left alone.
const maxFailures = 3

// An archive holds what the Wayback Machine has said in this run.
type archive struct {
	answers  map[question]answer
	failures int
}

type question struct {
	url link.URL
	day time.Time
	// guessed says that the page may have been gone by that day.
	guessed bool
	// latest, for a page that has drifted, is when it was last seen as cited.
	latest time.Time
}

type answer struct {
	snapshot link.URL
	err      error
}

// A noSnapshot says that the Wayback Machine has answered, and has nothing of use.
type noSnapshot struct{ error }

var errNoSnapshot = noSnapshot{errors.New("the Wayback Machine has no snapshot")}

// snapshot returns the snapshot for one mention of the dead or drifted link u, or why it has none.
func (f *Fixer) snapshot(ctx context.Context, file *file, l extract.Link, kind Kind, u link.URL) (link.URL, error) {
	if err := f.guard.Check(ctx, wayback.Host, u, f.results[link.Redact(l.URL)]); err != nil {
		return "", fmt.Errorf("%w, so the Wayback Machine is not told of it", err)
	}
	q, err := file.question(ctx, l, u)
	if err != nil {
		return "", err
	}
	if kind == Drifted {
		cited, err := saved.Pages{Store: f.Store.Reader, Sources: f.Options.Sources}.Find(l.URL, time.Time{})
		if err != nil {
			return "", err
		}
		q.latest = cited.At
		if q.day.After(q.latest) {
			q.day = q.latest
		}
	}
	if f.archive.answers == nil {
		f.archive.answers = map[question]answer{}
	}
	a, asked := f.archive.answers[q]
	if !asked {
		a.snapshot, a.err = f.lookUp(ctx, q)
		f.archive.answers[q] = a
	}
	if a.err == nil && q.guessed {
		f.Note(fmt.Sprintf("%s has no date in its front matter, its name or git, so it gets the snapshot nearest to the file's last change", place(l)))
	}
	return a.snapshot, a.err
}

// datedName matches the path of a post that is named for its day, or is the index of such a folder.
var datedName = regexp.MustCompile(`/(\d{4})[-_.](\d\d?)[-_.](\d\d?)(?:[^\d/][^/]*)?(?:/_?index\.[^/]*)?$`)

// question finds the day on which l was cited.
func (file *file) question(ctx context.Context, l extract.Link, u link.URL) (question, error) {
	if !file.Date.IsZero() {
		return question{url: u, day: file.Date}, nil
	}
	if m := datedName.FindStringSubmatch(filepath.ToSlash(file.path)); m != nil {
		if day, err := time.Parse("2006 1 2", strings.Join(m[1:], " ")); err == nil {
			return question{url: u, day: day}, nil
		}
	}
	date, err := gitref.LinkDate(ctx, file.path, l)
	switch {
	case ctx.Err() != nil:
		return question{}, errors.New("the deadline came first")
	case errors.Is(err, gitref.ErrShallow):
		return question{}, err
	case err != nil:
		date = file.modified
	}
	return question{url: u, day: date.UTC().Truncate(24 * time.Hour), guessed: err != nil}, nil
}

func (f *Fixer) lookUp(ctx context.Context, q question) (link.URL, error) {
	if f.archive.failures == maxFailures {
		return "", errors.New("the Wayback Machine is not answering; run fix again later")
	}
	fetcher := f.Engine.Fetcher(sources.Info{Name: "wayback", APIs: wayback.APIs()})
	snapshot, found, err := wayback.Nearest(ctx, fetcher, q.url, q.day)
	if err != nil {
		f.archive.failures++
		return "", fmt.Errorf("the Wayback Machine gave no answer (%w); run fix again later", err)
	}
	f.archive.failures = 0
	if !found {
		return "", errNoSnapshot
	}
	if !q.latest.IsZero() && snapshot.Time.After(q.latest) {
		return "", noSnapshot{fmt.Errorf("the nearest snapshot, %s, may be from after the change", snapshot.URL)}
	}
	// The page worked when it was cited. Later, a 200 may be a squatter's or a "not found" page.
	if (q.guessed || snapshot.Time.After(q.day)) && showsRot(ctx, fetcher, q.url, snapshot) {
		return "", noSnapshot{fmt.Errorf("the nearest snapshot, %s, seems to be an error page or a parked domain", snapshot.URL)}
	}
	return snapshot.URL, nil
}

// showsRot judges the bytes of a snapshot as if u had sent them.
func showsRot(ctx context.Context, fetcher sources.Fetcher, u link.URL, snapshot wayback.Snapshot) bool {
	stamp := snapshot.Time.Format("/web/20060102150405")
	resp, err := sources.Get(ctx, fetcher, strings.Replace(string(snapshot.URL), stamp, stamp+"id_", 1))
	if err != nil || resp.Status != http.StatusOK || resp.Header.Get("Memento-Datetime") == "" {
		return false // no evidence against it
	}
	answer := judge.NewAnswer(u, resp.Status, resp.Header, resp.Body[:min(len(resp.Body), judge.SniffLimit)])
	return recorded.Judge(u, answer).Verdict != link.Alive
}

// ownCapture returns a clause on the store's capture of a dead link, or "" without one.
func (f *Fixer) ownCapture(cited string) string {
	capture, err := saved.Pages{Store: f.Store.Reader, Sources: f.Options.Sources}.Find(cited, time.Time{})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("; the store has a capture of %s, which holdfast cat prints", capture.At.UTC().Format(time.DateOnly))
}
