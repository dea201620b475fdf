package wacz

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// A choice is what goes into one file.
type choice struct {
	// saved and its store have only the captures that may be published. privacy is nil if that is all.
	saved   saved.Pages
	store   *storage.Reader
	privacy *recorded.Privacy
	filter  saved.Filter

	// By record ID.
	records          map[string]pick
	private, damaged map[string]bool
	good             map[string]bool   // whether picked or not
	read             map[string]bool   // for its assets
	posts            map[string]string // the request's body, as a query

	// By the key of replay tools, to which "http://www.a.org/X" is "https://a.org/x".
	hasGood, hasPage map[string]bool
	goodVersions     map[version]bool
	// redirects has the records of each URL that has ever led elsewhere, oldest first.
	redirects map[link.URL][]dated
	// origins has those of the records that captures have brought in.
	origins map[string]bool
	// sightings has the times at which records were seen again, unchanged.
	sightings []dated
	pages     []page
	drifted   int
}

type version struct {
	url    link.URL
	digest string
}

type dated struct {
	id   string
	date time.Time
}

type pick struct {
	dated
	// asResponse marks a revisit that is written with its payload.
	asResponse bool
}

func choose(ctx context.Context, pages saved.Pages, filter saved.Filter) (*choice, error) {
	pages, privacy, err := filter.Publishable(ctx, pages)
	if err != nil {
		return nil, err
	}
	c := &choice{saved: pages, store: pages.Store, privacy: privacy, filter: filter, records: map[string]pick{}, origins: map[string]bool{},
		private: map[string]bool{}, damaged: map[string]bool{}, good: map[string]bool{}, read: map[string]bool{}, posts: map[string]string{},
		hasGood: map[string]bool{}, hasPage: map[string]bool{}, goodVersions: map[version]bool{}, redirects: map[link.URL][]dated{}}
	// A run may be writing. What it adds after the survey is left for the next export.
	for _, step := range []func(context.Context) error{c.surveyCaptures, c.surveyRedirects, c.takeCaptures, c.takeOthers, c.takeOriginals} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func replayKey(u link.URL) string { return warc.SURT(string(u)) }

func (c *choice) surveyCaptures(ctx context.Context) error {
	for capture, err := range c.store.Captures("") {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if capture.Standing == storage.Bad {
			continue
		}
		c.good[capture.RecordID] = true
		record, err := c.store.Record(capture.RecordID)
		if errors.Is(err, storage.ErrDamaged) {
			continue
		} else if err != nil {
			return err
		}
		key := replayKey(capture.URL)
		c.hasGood[key], c.goodVersions[version{record.URL, record.Digest}] = true, true
		if u, _ := capture.URL.CutRoute(); record.URL != u {
			c.redirects[u] = nil
		}
		if capture.Standing == storage.Beside {
			c.hasPage[key] = true
		}
	}
	return nil
}

func (c *choice) surveyRedirects(ctx context.Context) error {
	for record, err := range c.store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if records, ok := c.redirects[record.URL]; ok && !c.good[record.ID] && (c.privacy == nil || !record.Private) {
			c.redirects[record.URL] = append(records, dated{record.ID, record.Date})
		}
	}
	for _, records := range c.redirects {
		slices.SortFunc(records, byDate)
	}
	return nil
}

func byDate(a, b dated) int { return cmp.Or(a.date.Compare(b.date), strings.Compare(a.id, b.id)) }

func (c *choice) unfiltered() bool {
	f := c.filter
	return f.Since.IsZero() && f.Until.IsZero() && len(f.Hosts) == 0 && len(f.Verdicts) == 0
}

func (c *choice) takeCaptures(ctx context.Context) error {
	var known storage.Link
	var listed string // the last version of known that is in the list of pages
	var citedAt time.Time
	for capture, err := range firstAndLast(c.store.Captures(""), c.filter) {
		err = cmp.Or(err, ctx.Err())
		if err == nil && capture.URL != known.URL {
			known, err = c.store.Link(capture.URL)
			listed, citedAt = "", time.Time{}
		}
		if err != nil {
			return err
		}
		wanted := c.good[capture.RecordID]
		if capture.Standing == storage.Bad {
			wanted = !c.hasGood[replayKey(capture.URL)] && !c.hasGood[replayKey(capture.FinalURL)]
		}
		// The verdict is the link's of today, so that the copies of what has died can be picked.
		if !wanted || !c.filter.Host(capture.URL) || !c.filter.Verdict(cmp.Or(known.Last.Verdict, capture.Verdict)) {
			continue
		}
		record, reached, err := c.takeCapture(capture)
		if err != nil {
			return err
		}
		// Only what was cited or crawled has a verdict of its own; assets have none.
		isPage := capture.Standing != storage.Bad && known.Last.Verdict != ""
		shown := c.shown(capture, record)
		version := storage.Copy{Capture: capture, Record: shown}.Version()
		if !isPage || reached == "" || version == listed || !c.replays(record) {
			continue
		}
		if capture.Standing == storage.Good && citedAt.IsZero() {
			citedAt, err = c.timeOfCopy(capture.URL)
		}
		hasDrifted := capture.Standing == storage.Good && capture.At.After(citedAt)
		if err == nil && !hasDrifted {
			listed = version
			c.pages = append(c.pages, page{reached, record, shown})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timeOfCopy returns the time of a link's copy, after which no version is listed as a page.
func (c *choice) timeOfCopy(u link.URL) (time.Time, error) {
	newest, found, err := c.store.Newest(u, storage.Good, c.filter.Last())
	if !found {
		return time.Time{}, err
	}
	cited, err := c.saved.Cited(newest)
	if cited.At.Before(newest.At) {
		c.drifted++
	}
	return cited.At, err
}

// takeOthers takes the records that no good capture accounts for, such as robots.txt, API answers and 304s.
func (c *choice) takeOthers(ctx context.Context) error {
	if len(c.filter.Verdicts) > 0 {
		return nil
	}
	for record, err := range c.store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		private, err := c.isPrivate(record)
		if err != nil {
			return err
		}
		// Even a public robots.txt would tell where a private page keeps its assets.
		isStray := record.URL.RequestURI() == "/robots.txt" && !c.origins[record.URL.Origin()]
		displaces := record.Status != http.StatusNotModified && c.hasGood[replayKey(record.URL)]
		switch {
		case record.Type == warc.Conversion: // a replay tool draws the page itself
		case !c.filter.Time(record.Date) || !c.filter.Host(record.URL):
		case private:
			c.private[record.ID] = true
		case !c.good[record.ID] && !isStray && !displaces:
			_, _, err = c.take(record.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeOriginals sees to it that every revisit can be opened.
func (c *choice) takeOriginals(ctx context.Context) error {
	for _, p := range c.inOrder() {
		record, err := c.store.Record(p.id)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		original, err := c.store.Original(record)
		if err != nil {
			return err
		}
		private, err := c.isPrivate(original)
		if err != nil {
			return err
		}
		_, taken := c.records[original.ID]
		harmless := taken || !c.hasGood[replayKey(original.URL)] || original.Status == record.Status && c.goodVersions[version{original.URL, original.Digest}]
		switch {
		case record.Type != warc.Revisit:
		case record.Status/100 == 3 && record.Status != http.StatusNotModified:
			// ReplayWeb.page would follow the original's Location, and not the revisit's own.
			c.records[p.id] = pick{p.dated, true}
		case original.ID == record.RefersTo && harmless && !private:
			c.records[original.ID] = pick{dated: dated{original.ID, original.Date}}
		case record.Status == http.StatusNotModified:
			delete(c.records, p.id)
		default:
			c.records[p.id] = pick{p.dated, true}
		}
	}
	return nil
}

// take adds a record, unless it is private or damaged.
func (c *choice) take(id string) (record storage.Record, taken bool, err error) {
	record, err = c.store.Record(id)
	if err == nil {
		_, err = c.store.Original(record)
	}
	if errors.Is(err, storage.ErrDamaged) {
		c.damaged[id] = true
		return record, false, nil
	}
	if err != nil {
		return record, false, err
	}
	private, err := c.isPrivate(record)
	if private || err != nil {
		c.private[id] = true
		return record, false, err
	}
	c.records[id] = pick{dated: dated{id, record.Date}}
	c.origins[record.URL.Origin()] = true
	return record, true, nil
}

func (c *choice) isPrivate(record storage.Record) (bool, error) {
	if c.privacy == nil {
		return false, nil
	}
	return c.privacy.Record(record)
}

// replays reports whether a record belongs in the index. A replay tool would
// show a 304 as an empty page, and an API's document in place of the page beside it.
func (c *choice) replays(record storage.Record) bool {
	return record.Status != http.StatusNotModified && (record.Type != warc.Resource || !c.hasPage[replayKey(record.URL)])
}

func (c *choice) inOrder() []pick {
	return slices.SortedFunc(maps.Values(c.records), func(a, b pick) int { return byDate(a.dated, b.dated) })
}
