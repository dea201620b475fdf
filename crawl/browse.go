package crawl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/crawl/internal/render"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

var (
	errNotWhole = errors.New("the answer is not whole")
	errUnwanted = errors.New("the job has no use for it")
)

// A pageLoads makes the requests of one page in the browser, and notes what came of them.
type pageLoads struct {
	*run
	page      link.URL
	initiator *web.Initiator
	private   bool
	// record puts the answers into the store. A file that is there already will do up to maxAge.
	record bool
	maxAge time.Duration
	budget *byteBudget

	mu        sync.Mutex
	recordIDs []string
	// missed names the first thing that the page needed and did not get, though a reader might.
	missed string
	// absent says that the page was told that some data does not exist.
	absent bool
	// usedOld says that a script came from an earlier run, and lostScript that another is gone.
	usedOld, lostScript bool
	// cut says that an answer was too large.
	cut bool
}

func (r *run) newPageLoads(page *web.Response, keep bool, budget *byteBudget, maxAge time.Duration) *pageLoads {
	return &pageLoads{run: r, page: page.URL, initiator: r.web.InitiatorOf(page), private: page.Private,
		record: keep && !r.opts.NoAssets, maxAge: maxAge, budget: budget}
}

// A loaded is the answer to one of a page's requests.
type loaded struct {
	render.Response
	recordID string
	// old says that it is from an earlier run.
	old bool
}

// fetch is [render.Job.Fetch].
func (p *pageLoads) fetch(ctx context.Context, r render.Request) (render.Response, error) {
	ref, err := link.Parse(r.URL)
	if err != nil {
		return render.Response{}, err
	}
	if _, target := p.opts.Sources.Match(ref); target.Skip == link.Action || r.Kind == render.Decoration && !p.record {
		return render.Response{}, errUnwanted
	}
	req := p.requestFor(ref.URL, r)
	var l loaded
	if isFile := r.Kind != render.Data && r.Kind != render.Frame && r.Header.Get("Range") == ""; isFile {
		l, err = p.loadFile(ctx, req)
	} else {
		l, err = p.ask(ctx, req, false)
	}
	p.note(ref.URL, r.Kind, l, err)
	return l.Response, err
}

func (p *pageLoads) requestFor(u link.URL, r render.Request) web.Request {
	req := web.Request{Method: r.Method, URL: u, Header: http.Header{}, Secrets: http.Header{}, Body: r.Body,
		Initiator: p.initiator, Private: p.private, Record: p.record && r.Method != http.MethodHead}
	if u.Origin() == p.page.Origin() {
		req.User = p.users[p.page]
	}
	if r.Method != http.MethodPost {
		req.Retry = web.Usual | web.OnCut
	}
	req.Limit = func(status int, header http.Header) int64 { return min(p.budget.limit(status, header), render.MaxBody) }
	for name, values := range r.Header {
		switch {
		case name == "Cookie", name == "Authorization":
			req.Secrets[name] = values
		case name == "User-Agent", name == "Accept-Encoding", strings.HasPrefix(name, "Sec-Ch-"), strings.HasPrefix(name, "If-"):
		default:
			req.Header[name] = values
		}
	}
	return req
}

// loadFile asks once for a script, a style or an image that several pages load, and not at all while its capture is fresh.
func (p *pageLoads) loadFile(ctx context.Context, req web.Request) (loaded, error) {
	key := fileKey{url: req.URL, record: p.record, maxAge: p.maxAge, private: p.web.IsPrivate(req)}
	// An answer may be meant for one origin alone, and what one page may ask for, another may not.
	if req.URL.Origin() != p.page.Origin() && req.Header.Get("Origin") != "" || len(req.Secrets) > 0 || p.initiator.IsLocal() {
		key.asker = p.page.Origin()
	}
	for {
		l, err := p.files.get(key, func() (loaded, error) {
			if l, found := p.stored(req); found {
				return l, nil
			}
			return p.ask(ctx, req, true)
		})
		// The page that asked first may have ended meanwhile.
		if !errors.Is(err, context.Canceled) || ctx.Err() != nil {
			return l, err
		}
	}
}

// stored returns the answer that a fresh capture gives, if there is one.
func (p *pageLoads) stored(req web.Request) (loaded, bool) {
	if !p.hasCaptures && !p.record || !p.web.MayAsk(req) {
		return loaded{}, false
	}
	newest, found, _ := p.store.Newest(req.URL, storage.Good, time.Time{})
	record := newest.Record
	isFile := found && record.Type != warc.Resource && record.URL == req.URL && !isPage(record.ContentType)
	if !isFile || !p.standsIn(newest, need{asset: true, maxAge: p.maxAge, private: p.private}) || newest.Private && !p.web.IsPrivate(req) {
		return loaded{}, false
	}
	answer, err := p.storedResponse(record)
	answer.Header.Del("Set-Cookie")
	origin, allowed := req.Header.Get("Origin"), answer.Header.Get("Access-Control-Allow-Origin")
	mayRead := origin == "" || origin == req.URL.Origin() || allowed == "*" || allowed == origin
	return loaded{answer, record.ID, !p.web.During(newest.At)}, err == nil && mayRead
}

// ask makes a request. A file becomes its URL's capture, as any asset does. Data does not: it may
// depend on the request's headers and body, and so is only listed with the page.
func (p *pageLoads) ask(ctx context.Context, req web.Request, isFile bool) (loaded, error) {
	if isFile && p.hasCaptures && p.record {
		req.Revalidate = storage.Good
	}
	response, err := p.web.Do(ctx, req)
	if err != nil {
		return loaded{}, err
	}
	defer response.Close()
	p.budget.spend(response.Wire.Body.Size())
	if response.Wall != "" {
		return loaded{}, link.Fail(link.BotWall, response.Wall)
	}
	answer, err := p.wholeAnswer(response)
	if err != nil {
		return loaded{}, err
	}
	if isFile {
		answer.Header.Del("Set-Cookie") // other sites' pages get this answer too
	}
	l := loaded{Response: answer}
	if response.Record == nil {
		return l, nil
	}
	l.recordID = response.Record.ID
	if isFile && answer.Status == http.StatusOK && response.Page.Kind != document.HTML {
		f := link.Because(link.OK, "")
		f.Via, f.Status, f.Private = link.ViaWeb, answer.Status, response.Private
		p.store.SaveCapture(storage.Capture{URL: req.URL, At: response.Wire.Began, RecordID: l.recordID, Standing: storage.Good, Finding: f})
	}
	return l, nil
}

// wholeAnswer returns a response as the browser is to get it.
func (r *run) wholeAnswer(response *web.Response) (answer render.Response, err error) {
	if response.Unmodified {
		answer, err = r.storedResponse(*response.Record)
		answer.Header.Del("Set-Cookie")
		// A 304's headers bring the stored ones up to date.
		for _, name := range []string{"Set-Cookie", "Access-Control-Allow-Origin"} {
			if values := response.Wire.Header[name]; values != nil && err == nil {
				answer.Header[name] = values
			}
		}
	} else {
		body, whole := response.Wire.Decoded(render.MaxBody)
		if !whole && response.Status/100 == 2 {
			return answer, errNotWhole
		}
		// The body shares the response's memory.
		answer = render.Response{Status: response.Status, Header: response.Header.Clone(), Body: append([]byte(nil), body...)}
	}
	if response.Private {
		answer.Header.Del("Set-Cookie") // it may be the user's session
	}
	return answer, err
}

func (r *run) storedResponse(record storage.Record) (render.Response, error) {
	body, err := r.store.Open(record)
	if err != nil {
		return render.Response{}, err
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, render.MaxBody+1))
	if len(content) > render.MaxBody {
		err = errNotWhole
	}
	return render.Response{Status: record.Status, Header: maps.Clone(body.Header), Body: content}, err
}

// note remembers what came of a request.
func (p *pageLoads) note(u link.URL, kind render.Kind, l loaded, err error) {
	trouble := ""
	switch failure, failed := errors.AsType[*link.Failure](err); {
	case failed:
		trouble = string(failure.Reason)
	case errors.Is(err, errNotWhole):
		trouble = string(link.WarnTruncated)
	case errors.Is(err, storage.ErrDamaged), errors.Is(err, context.Canceled):
		trouble = string(link.Interrupted)
	case err != nil:
		trouble = string(p.finding(err).Reason)
	case l.Status >= 500, l.Status == http.StatusTooManyRequests, l.Status == http.StatusForbidden:
		trouble = fmt.Sprint("status ", l.Status)
	}
	isMissing := l.Status == http.StatusNotFound || l.Status == http.StatusGone

	p.mu.Lock()
	defer p.mu.Unlock()
	if l.recordID != "" && p.record {
		p.recordIDs = append(p.recordIDs, l.recordID)
	}
	p.cut = p.cut || errors.Is(err, errNotWhole)
	switch kind {
	case render.Data:
		p.absent = p.absent || isMissing
	case render.Script:
		p.usedOld = p.usedOld || l.old
		p.lostScript = p.lostScript || isMissing || isPage(l.Header.Get("Content-Type"))
	}
	// Other sites' scripts mostly count visitors. Without one that does more, a page stays blank.
	isNeeded := kind == render.Data || kind == render.Script && u.Domain() == p.page.Domain()
	if isNeeded && trouble != "" && p.missed == "" {
		p.missed = fmt.Sprintf("its script got no answer from %s (%s)", u.Host(), trouble)
	}
}

// doubt says why a drawn page may not be what a reader gets, if it may not. A
// script that is refused its data tends to say that there is no such page.
func (p *pageLoads) doubt(f link.Finding, drawn *judge.Answer) string {
	if p.absent && f.Verdict == link.Dead || f.Verdict.Works() && !judge.IsNotice(drawn) {
		return ""
	}
	return p.missed
}

// isOutdated reports whether a drawing may have failed because the site has replaced the stored scripts.
func (p *pageLoads) isOutdated(d drawing) bool {
	isPoor := d.failure == nothingDrawn || d.answer != nil && judge.IsNotice(d.answer)
	return p.usedOld && (p.lostScript || isPoor)
}

type fileKey struct {
	url             link.URL
	asker           string
	maxAge          time.Duration
	record, private bool
}

// A fileCache holds the files that pages have loaded of late. The zero value is ready to use.
type fileCache struct {
	mu    sync.Mutex
	files *memo.Memo[fileKey, loaded]
	bytes int
}

// maxFileBytes is the size at which the cache starts afresh.
const maxFileBytes = 64 << 20

func (c *fileCache) get(key fileKey, load func() (loaded, error)) (loaded, error) {
	return c.add(0).Get(key, func() (loaded, error) {
		l, err := load()
		c.add(len(l.Body))
		return l, err
	})
}

// add counts bytes, and returns the current files.
func (c *fileCache) add(bytes int) *memo.Memo[fileKey, loaded] {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += bytes
	if c.files == nil || c.bytes > maxFileBytes {
		c.files, c.bytes = new(memo.Memo[fileKey, loaded]), 0
	}
	return c.files
}
