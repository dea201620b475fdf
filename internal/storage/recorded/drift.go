package recorded

import (
	"errors"
	"regexp"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A Body is an answer's content, with the content encoding undone.
type Body struct {
	URL         link.URL // after redirects
	ContentType string
	Content     []byte
}

// maxStandIns is how many versions at the start of a history are looked past for a baseline.
const maxStandIns = 8

// Baseline returns the capture that a link's drift is measured from: the
// accepted one, or else the first good one that is no wall or error page.
func Baseline(store *storage.Reader, l storage.Link) (storage.Copy, bool, error) {
	if !l.Accepted.IsZero() {
		accepted, found, err := store.Oldest(l.URL, storage.Good, l.Accepted)
		if found || err != nil {
			return accepted, found, err
		}
	}
	return firstReal(store, l.URL)
}

func firstReal(store *storage.Reader, u link.URL) (storage.Copy, bool, error) {
	first, found, err := store.Oldest(u, storage.Good, time.Time{})
	if !found {
		return first, false, err
	}
	standIns := map[string]bool{}
	for c := first; found && len(standIns) < maxStandIns; {
		if !standIns[c.Record.Digest] {
			standIn, err := isStandIn(store, c)
			if !errors.Is(err, storage.ErrDamaged) && (err != nil || !standIn) {
				return c, err == nil, err
			}
			standIns[c.Record.Digest] = true
		}
		c, found, err = store.Oldest(u, storage.Good, c.At.Add(time.Nanosecond))
	}
	return first, err == nil, err
}

// isStandIn reports whether a capture that passed for good is a wall, a shell or an
// error page by today's judgement.
func isStandIn(store *storage.Reader, c storage.Copy) (bool, error) {
	if c.Record.Type == warc.Resource || !MayParse(c.Record) {
		return false, nil
	}
	answer, err := Read(store, c.Record)
	if err != nil {
		return false, err
	}
	return judge.IsShell(answer.Answer) || !Judge(c.URL, answer.Answer).Verdict.Works(), nil
}

// Drifted reports whether the main text of a stored baseline has been replaced in a body.
func Drifted(store *storage.Reader, baseline storage.Record, now Body) (bool, error) {
	if baseline.Type == warc.Resource {
		return false, nil
	}
	if isPageForFile(baseline.ContentType, now.ContentType) {
		return true, nil
	}
	first, err := Article(store, baseline)
	if errors.Is(err, article.ErrNoText) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	latest, err := article.Extract(now.ContentType, now.Content, now.URL)
	return err == nil && article.Drifted(first, latest), nil
}

// A Drift is the two captures that show how a link has drifted.
type Drift struct{ From, To storage.Copy }

// CapturedDrift returns the captures behind a link's warning, and false if only a check has seen the change.
func CapturedDrift(store *storage.Reader, l storage.Link) (Drift, bool, error) {
	baseline, found, err := Baseline(store, l)
	if !found {
		return Drift{}, false, err
	}
	newest, _, err := store.Newest(l.URL, storage.Good, time.Time{})
	if err != nil || !newest.At.Before(l.Last.At) {
		return Drift{baseline, newest}, err == nil, err
	}
	body, err := textual(store, newest.Record)
	if err != nil {
		return Drift{}, false, err
	}
	drifted, err := Drifted(store, baseline.Record, Body{newest.Record.URL, newest.Record.ContentType, body})
	return Drift{baseline, newest}, drifted, err
}

// isPageForFile reports whether a file, such as a PDF, has given way to a web page.
func isPageForFile(was, is string) bool {
	return document.KindOf(was, nil) == document.Other && document.KindOf(is, nil) == document.HTML
}

// Cited returns the copy to give for a link, of which newest is the last good
// capture that counts. For a link that somebody cited, that is the newest that
// still says what its [Baseline] did. For any other page it is the newest that
// is no wall or error page.
func Cited(store *storage.Reader, newest storage.Copy) (storage.Copy, error) {
	if newest.Standing != storage.Good {
		return newest, nil
	}
	for range maxSteps {
		c, err := cited(store, newest)
		if !errors.Is(err, storage.ErrDamaged) {
			return c, err
		}
		// The store has marked a record, and passes over it now. Damage to the newest is for the caller to meet.
		sound, _, err := store.Newest(newest.URL, storage.Good, newest.At)
		if err != nil || !sound.At.Equal(newest.At) {
			return newest, err
		}
	}
	return newest, nil
}

func cited(store *storage.Reader, newest storage.Copy) (storage.Copy, error) {
	first, found, err := store.Oldest(newest.URL, storage.Good, time.Time{})
	if !found || first.At.Equal(newest.At) || first.Record.Type == warc.Resource {
		return newest, err
	}
	l, err := store.Link(newest.URL)
	if err != nil || len(l.History) == 0 {
		return newest, err // an asset has no verdict
	}
	if l.Accepted.After(newest.At) {
		_, isPast, err := store.Oldest(l.URL, storage.Good, l.Accepted)
		if !isPast {
			return newest, err // what was accepted has yet to be captured
		}
		l.Accepted = time.Time{}
	}
	baseline, found, err := Baseline(store, l)
	if !found || !baseline.At.Before(newest.At) || baseline.Record.Digest == newest.Record.Digest {
		return newest, err
	}
	h := &history{store: store, baseline: baseline, fits: map[string]bool{baseline.Record.Digest: true}}
	if !frontPage.MatchString(l.URL.RequestURI()) {
		h.cited, err = isNamed(store, l, func(link.URL) bool { return true })
	}
	if err != nil {
		return newest, err
	}
	return h.newestFit(newest)
}

var frontPage = regexp.MustCompile(`(?i)^/((index|default|home)\.\w+)?(\?utm_.*)?$`)

// A history is a link's good captures from its baseline on.
type history struct {
	store    *storage.Reader
	baseline storage.Copy
	// cited says that a version has to keep the baseline's text.
	cited bool
	text  *article.Article // the baseline's, once it has been needed
	fits  map[string]bool  // by digest
}

// maxSteps is how many versions are tried one by one. Spam may change every night for years.
const maxSteps = 32

// newestFit returns the last capture up to newest that can stand for the link.
func (h *history) newestFit(newest storage.Copy) (storage.Copy, error) {
	c := newest
	for len(h.fits) <= maxSteps {
		fit, err := h.isFit(c)
		if fit || err != nil {
			c.Fallback = c.Fallback || newest.Fallback
			return c, err
		}
		older, found, err := h.store.Newest(c.URL, storage.Good, c.At.Add(-time.Nanosecond))
		if !found {
			return newest, err
		}
		c = older
	}
	return h.bisect(c.At.Add(time.Nanosecond))
}

// bisect finds a fit capture before a time that is followed by an unfit one.
func (h *history) bisect(high time.Time) (storage.Copy, error) {
	best, low := h.baseline, h.baseline.At
	for high.Sub(low) > time.Nanosecond {
		middle := low.Add(high.Sub(low) / 2)
		c, found, err := h.store.Newest(best.URL, storage.Good, middle)
		if !found {
			return best, err
		}
		fit, err := h.isFit(c)
		switch {
		case err != nil:
			return best, err
		case fit:
			best, low = c, middle
		default:
			high = c.At
		}
	}
	return best, nil
}

func (h *history) isFit(c storage.Copy) (bool, error) {
	if fit, known := h.fits[c.Record.Digest]; known {
		return fit, nil
	}
	standIn, err := isStandIn(h.store, c)
	fit := err == nil && !standIn
	if fit && h.cited {
		fit, err = h.retains(c.Record)
	}
	h.fits[c.Record.Digest] = fit
	return fit, err
}

// retains is the opposite of [Drifted], but that a page with no text to compare does not pass.
func (h *history) retains(record storage.Record) (bool, error) {
	first := h.baseline.Record
	if record.Type == warc.Resource {
		// The site has gained a source, unless the link now leads to another.
		return record.URL.Domain() == first.URL.Domain(), nil
	}
	if isPageForFile(first.ContentType, record.ContentType) {
		return false, nil
	}
	if h.text == nil {
		text, err := Article(h.store, first)
		if errors.Is(err, article.ErrNoText) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		h.text = &text
	}
	text, err := Article(h.store, record)
	if err != nil && !errors.Is(err, article.ErrNoText) {
		return false, err
	}
	return article.Retains(*h.text, text), nil
}
