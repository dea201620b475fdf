package crawl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A need is what a caller wants of a URL besides its verdict.
type need struct {
	// read, if set, gets the content of a working link, if package document reads its kind or anyKind is set.
	read    func(Content)
	anyKind bool
	// maxAge is how old a capture may be to stand in for a request.
	maxAge time.Duration
	// room is the bytes that the page and its assets may still take.
	room *atomic.Int64
	// beside loads the page even if a source answers for it.
	beside bool
	// asset marks a page's asset, and noPage one that was not a page before and so must not be now.
	asset, noPage bool
	// refusedBefore says that the URL was turned away when it was last asked.
	refusedBefore bool
}

func (n *need) standing() storage.Standing {
	if n.beside {
		return storage.Beside
	}
	return storage.Good
}

func (r *run) newRoom() *atomic.Int64 {
	room := new(atomic.Int64)
	room.Store(r.opts.MaxSize)
	return room
}

// Content is a page's body, with the content encoding undone.
type Content struct {
	URL   link.URL // after redirects
	Type  string
	Body  []byte
	Whole bool // false if it broke off, or is past the 16 MiB that parsers see

	digest string
}

// kept returns content that outlives the answer whose memory it shares.
func (c Content) kept() Content {
	c.Body = bytes.Clone(c.Body)
	return c
}

// A loaded is where a URL led.
type loaded struct {
	link.Finding
	at time.Time
	// kept is the good capture that this visit made or trusted, and change how it differs from the one before.
	kept    *storage.Record
	change  link.Change
	warning link.Warning
	// source answered, about key.
	source sources.Source
	key    link.URL
	// refragmented says that the cited fragment does not reach the page.
	refragmented bool
}

type loadKey struct {
	url    link.URL
	beside bool
}

// load finds out where u leads. A run that keeps pages asks once for each, be it
// cited, linked or an asset, and not at all while its capture is fresh.
func (r *run) load(ctx context.Context, u link.URL, n need) loaded {
	if !r.keep {
		return r.ask(ctx, u, n)
	}
	pending, first := r.loads.claim(loadKey{u, n.beside})
	if first {
		r.loads.fulfil(loadKey{u, n.beside}, r.capture(ctx, u, n))
		return pending.wait()
	}
	stepAside(ctx)
	l := pending.wait()
	if l.kept != nil && !r.fresh(u, l.at, n.maxAge) {
		// It was taken as an asset, for which an older capture will do.
		r.loads.forget(loadKey{u, n.beside})
		return r.load(ctx, u, n)
	}
	if l.kept != nil && n.read != nil {
		// A revisit can be read only once its original is indexed.
		if err := errors.Join(r.store.Sync(), r.readStored(*l.kept, n)); err != nil {
			return r.capture(ctx, u, n)
		}
	}
	return l
}

// capture makes a capture of u, unless the store has a fresh one.
func (r *run) capture(ctx context.Context, u link.URL, n need) loaded {
	newest, found, err := r.store.Newest(u, n.standing(), time.Time{})
	if err != nil {
		return loaded{Finding: r.finding(err), at: time.Now()}
	}
	if found && !newest.Fallback && r.fresh(u, newest.At, n.maxAge) && r.readStored(newest.Record, n) == nil {
		l := loaded{Finding: newest.Finding, at: newest.At, kept: &newest.Record, change: link.Unchanged}
		if newest.Record.Type == warc.Resource {
			l.source, l.key = r.opts.Sources.Named(newest.Via), newest.Record.URL
		}
		return l
	}
	n.noPage = n.asset && found && !isPage(newest.Record.ContentType)
	l := r.ask(ctx, u, n)
	switch {
	case l.kept == nil:
	case !found:
		l.change = link.New
	case l.kept.Digest != newest.Record.Digest:
		l.change = link.Changed
	default:
		l.change = link.Unchanged
	}
	return l
}

func isPage(contentType string) bool { return document.KindOf(contentType, nil) == document.HTML }

func (r *run) readStored(record storage.Record, n need) error {
	if n.read == nil || record.Type == warc.Resource || !n.anyKind && !mayParse(record.ContentType) {
		return nil
	}
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	body, err := r.store.Content(record, document.MaxSize)
	if errors.Is(err, storage.ErrDamaged) || err != nil && len(body) == 0 {
		return err
	}
	n.read(Content{record.URL, record.ContentType, body, err == nil && len(body) < document.MaxSize, record.Digest})
	return nil
}

// ask follows u to its page or its source, judges the answer and, in a run that keeps pages, saves the capture.
func (r *run) ask(ctx context.Context, u link.URL, n need) loaded {
	var l loaded
	var record *storage.Record
	c := &chain{engine: r.Engine, start: u, user: r.userFor(u), maxHops: maxHops, keep: r.keep,
		template: call{whole: r.keep || n.read != nil, limit: r.limit(n), refusedBefore: n.refusedBefore}}
	if r.hasCaptures {
		c.conditional = n.standing()
	}
	c.divert = func(ref link.Ref) bool {
		source, target := r.opts.Sources.Match(ref)
		if target.Skip != "" {
			l.Finding = link.Because(target.Skip, "")
			return true
		}
		if source == nil || n.beside {
			return false
		}
		b := r.batcher(source, target.Group)
		if len(b.info.APIs) > 0 && !r.opts.Shard.owns(target.Key, b.info.Name) {
			l.Finding = link.Because(link.OtherShard, b.info.Name)
			return true
		}
		pending := b.join(target.Key)
		stepAside(ctx)
		answer := pending.wait()
		if answer.declined {
			return false
		}
		l.Finding, l.at, l.source, l.key, record = answer.Finding, answer.at, source, target.Key, answer.record
		if answer.partial {
			l.warning = link.WarnTruncated
		}
		return true
	}
	a, err := c.follow(ctx)
	defer a.close()
	switch {
	case err != nil:
		l.Finding = r.finding(err)
	case a != nil:
		l.Finding, record = r.judgeChain(ctx, c, a), c.record
		if l.Verdict.Works() {
			if l.warning, err = r.readAnswer(c, a, n); errors.Is(err, storage.ErrDamaged) {
				return r.ask(ctx, u, n) // now that it is marked, with no validators
			} else if err != nil {
				l.Finding = r.finding(err)
			}
		}
	}
	l.Via, l.at = cmp.Or(l.Via, link.ViaWeb), cmp.Or(c.began, l.at, time.Now())
	l.Private = l.Private || a != nil && a.call.private || err != nil && c.template.private
	atEnd := l.Finding
	l.Finding, l.refragmented = c.from(0, atEnd), c.refragmented()

	if !r.keep || record == nil || l.Reason.Unasked() {
		return l
	}
	save := func(u link.URL, standing storage.Standing, f link.Finding) {
		r.store.SaveCapture(storage.Capture{URL: u, At: l.at, RecordID: record.ID, Standing: standing, Finding: f})
	}
	whole := !record.Truncated && l.warning != link.WarnTruncated && record.Status != http.StatusPartialContent
	if !l.Verdict.Works() || !whole || n.noPage && isPage(record.ContentType) {
		if save(u, storage.Bad, l.Finding); l.key != "" && l.key != u {
			save(l.key, storage.Bad, atEnd)
		}
		return l
	}
	l.kept = record
	for i, h := range c.hops {
		save(h.url, n.standing(), c.from(i, atEnd))
	}
	if save(c.at, n.standing(), atEnd); l.key != "" && l.key != c.at {
		save(l.key, storage.Good, atEnd)
	}
	return l
}

// userFor returns the credentials that u was cited with, or else those of a site that the user named.
func (r *run) userFor(u link.URL) *url.Userinfo {
	if user := r.users[u]; user != nil {
		return user
	}
	named, _ := r.named.Load(u.Origin())
	user, _ := named.(*url.Userinfo)
	return user
}

// limit returns how much to read of each answer.
func (r *run) limit(n need) func(int, http.Header) int64 {
	return func(status int, header http.Header) int64 {
		parse := mayParse(header.Get("Content-Type"))
		least := int64(0)
		if parse {
			least = glance
		}
		switch {
		case status/100 != 2:
			return glance
		case r.keep:
			room := n.room.Load()
			// What cannot be kept whole is not worth the download.
			if length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64); length > room {
				return min(least, max(room, 0))
			}
			return max(room, 0)
		case n.read != nil && (parse || n.anyKind):
			return min(document.MaxSize, r.opts.MaxSize)
		}
		return min(least, r.opts.MaxSize)
	}
}

// readAnswer hands a working link's content on, and says if it is not whole.
func (r *run) readAnswer(c *chain, a *answer, n need) (warning link.Warning, _ error) {
	if c.unmodified {
		return "", r.readStored(*c.record, n)
	}
	response := a.response
	reads := n.read != nil && (n.anyKind || a.Page.Kind != document.Other)
	if r.keep {
		n.room.Add(-response.Body.Size())
	}
	switch {
	case !r.keep && !reads:
	case response.Cut == fetch.CutLength:
		warning = link.WarnTooLarge
	case a.brokeOff():
		warning = link.WarnTruncated
	}
	if !reads {
		return warning, nil
	}
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	body, whole := response.Decoded(document.MaxSize)
	switch {
	case whole || warning != "":
	case len(body) < document.MaxSize:
		warning = link.WarnTruncated // its content encoding is corrupt
	case a.Page.Kind != document.Text:
		warning = link.WarnTooLarge // links and assets may lie past what was parsed
	}
	n.read(Content{c.at, a.Header.Get("Content-Type"), body, whole, warc.Digest(response.Body.Sum())})
	return warning, nil
}
