package wacz

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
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

	space *scratch.Space

	// By record ID.
	taken            *scratch.Set[string]
	private, damaged *scratch.Set[string]
	good             *scratch.Set[string]         // whether taken or not
	read             *scratch.Set[string]         // for its assets
	posts            *scratch.Map[string, string] // the request's body, as a query
	// Of the taken revisits, some are written with their payload, and some cannot be written.
	asResponse, orphaned *scratch.Set[string]
	// The IDs of the taken records, and of the revisits among them, by date.
	inOrder, revisits *scratch.Sorter[string]

	// By the key of replay tools, to which "http://www.a.org/X" is "https://a.org/x".
	hasGood, hasPage *scratch.Set[string]
	goodVersions     *scratch.Set[version]
	// redirecting has the URLs that have ever led elsewhere, and redirects the records of each, oldest first.
	redirecting *scratch.Set[link.URL]
	redirects   *scratch.Map[link.URL, []dated]
	// origins has those of the records that captures have brought in.
	origins *scratch.Set[string]
	// sightings has the times at which records were seen again, unchanged.
	sightings *scratch.Sorter[dated]
	pages     *scratch.List[page]
	drifted   int
}

// A version is a URL with a payload.
type version string

func versionOf(record storage.Record) version {
	return version(record.Digest + " " + string(record.URL))
}

type dated struct {
	ID   string
	Date time.Time
}

// key sorts by date.
func (d dated) key() string { return d.Date.UTC().Format("20060102150405.000000000") + d.ID }

func choose(ctx context.Context, pages saved.Pages, filter saved.Filter, space *scratch.Space) (*choice, error) {
	pages, privacy, err := filter.Publishable(ctx, pages, space)
	if err != nil {
		return nil, err
	}
	set := func() *scratch.Set[string] { return scratch.NewSet[string](space) }
	c := &choice{
		saved: pages, store: pages.Store, privacy: privacy, filter: filter, space: space,
		taken: set(), private: set(), damaged: set(), good: set(), read: set(), asResponse: set(), orphaned: set(),
		hasGood: set(), hasPage: set(), origins: set(),
		posts:        scratch.NewMap[string, string](space),
		inOrder:      scratch.NewSorter[string](space),
		revisits:     scratch.NewSorter[string](space),
		goodVersions: scratch.NewSet[version](space),
		redirecting:  scratch.NewSet[link.URL](space),
		redirects:    scratch.NewMap[link.URL, []dated](space),
		sightings:    scratch.NewSorter[dated](space),
		pages:        scratch.NewList[page](space),
	}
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
		c.good.Add(capture.RecordID)
		record, err := c.store.Record(capture.RecordID)
		if errors.Is(err, storage.ErrDamaged) {
			continue
		} else if err != nil {
			return err
		}
		key := replayKey(capture.URL)
		c.hasGood.Add(key)
		c.goodVersions.Add(versionOf(record))
		if u, _ := capture.URL.CutRoute(); record.URL != u {
			c.redirecting.Add(u)
		}
		if capture.Standing == storage.Beside {
			c.hasPage.Add(key)
		}
	}
	return nil
}

func (c *choice) surveyRedirects(ctx context.Context) error {
	if c.redirecting.Len() == 0 {
		return nil
	}
	byURL := scratch.NewSorter[dated](c.space)
	for record, err := range c.store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if c.redirecting.Has(record.URL) && !c.good.Has(record.ID) && (c.privacy == nil || !record.Private) {
			byURL.Add(string(record.URL), dated{record.ID, record.Date})
		}
	}
	for records, err := range byURL.Groups(ctx) {
		if err != nil {
			return err
		}
		slices.SortFunc(records.Value, byDate)
		c.redirects.Put(link.URL(records.Key), records.Value)
	}
	return nil
}

func byDate(a, b dated) int { return cmp.Or(a.Date.Compare(b.Date), strings.Compare(a.ID, b.ID)) }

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
		wanted := c.good.Has(capture.RecordID)
		if capture.Standing == storage.Bad {
			wanted = !c.hasGood.Has(replayKey(capture.URL)) && !c.hasGood.Has(replayKey(capture.FinalURL))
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
			c.pages.Add(page{reached, record.Date, shown.ID})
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
		switch {
		case record.Type == warc.Conversion: // a replay tool draws the page itself
		case !c.filter.Time(record.Date) || !c.filter.Host(record.URL):
		case private:
			c.private.Add(record.ID)
		case !c.good.Has(record.ID) && c.isHarmless(record):
			_, _, err = c.take(record.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isHarmless reports whether a record that is no good capture can go in beside those that are.
func (c *choice) isHarmless(record storage.Record) bool {
	// Even a public robots.txt would tell where a private page keeps its assets.
	isStray := record.URL.RequestURI() == "/robots.txt" && !c.origins.Has(record.URL.Origin())
	displaces := record.Status != http.StatusNotModified && c.hasGood.Has(replayKey(record.URL))
	return !isStray && !displaces
}

// takeOriginals sees to it that every revisit can be opened.
func (c *choice) takeOriginals(ctx context.Context) error {
	for revisit, err := range c.revisits.All(ctx) {
		if err != nil {
			return err
		}
		record, err := c.store.Record(revisit.Value)
		if err != nil {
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
		harmless := c.taken.Has(original.ID) || !c.hasGood.Has(replayKey(original.URL)) || original.Status == record.Status && c.goodVersions.Has(versionOf(original))
		switch {
		case record.Status/100 == 3 && record.Status != http.StatusNotModified:
			// ReplayWeb.page would follow the original's Location, and not the revisit's own.
			c.asResponse.Add(record.ID)
		case original.ID == record.RefersTo && harmless && !private:
			c.add(original)
		case record.Status == http.StatusNotModified:
			c.orphaned.Add(record.ID)
		default:
			c.asResponse.Add(record.ID)
		}
	}
	return nil
}

func (c *choice) add(record storage.Record) {
	isNew := c.taken.Add(record.ID)
	if !isNew {
		return
	}
	key := dated{record.ID, record.Date}.key()
	c.inOrder.Add(key, record.ID)
	if record.Type == warc.Revisit {
		c.revisits.Add(key, record.ID)
	}
}

// take adds a record, unless it is private or damaged.
func (c *choice) take(id string) (record storage.Record, taken bool, err error) {
	record, err = c.store.Record(id)
	if err == nil {
		_, err = c.store.Original(record)
	}
	if errors.Is(err, storage.ErrDamaged) {
		c.damaged.Add(id)
		return record, false, nil
	}
	if err != nil {
		return record, false, err
	}
	private, err := c.isPrivate(record)
	if private || err != nil {
		c.private.Add(id)
		return record, false, err
	}
	c.add(record)
	c.origins.Add(record.URL.Origin())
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
	return record.Status != http.StatusNotModified && (record.Type != warc.Resource || !c.hasPage.Has(replayKey(record.URL)))
}

// eachRecord visits the records that are to be written, oldest first.
func (c *choice) eachRecord(ctx context.Context, visit func(storage.Record) error) error {
	for id, err := range c.inOrder.All(ctx) {
		if err != nil {
			return err
		}
		if c.orphaned.Has(id.Value) {
			continue
		}
		record, err := c.store.Record(id.Value)
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
