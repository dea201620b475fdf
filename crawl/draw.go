package crawl

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/crawl/internal/render"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// Render says which pages a browser draws before they are judged and kept.
type Render string

const (
	// RenderAuto draws a page that has no content until its script has run.
	RenderAuto   Render = "auto"
	RenderNever  Render = "never"
	RenderAlways Render = "always"
)

// These are values of [link.Finding.NotRendered].
const (
	renderingIsOff = "rendering is off"
	onlyAFrame     = "it was loaded as part of another page"
	onlyByRoute    = "only its routes were asked for"
	nothingDrawn   = "its script drew nothing"
)

// maxScriptHops is how often scripts may send the reader on.
const maxScriptHops = 5

// A drawing is what came of showing a page to the browser. One of its first four fields is set.
type drawing struct {
	// answer is the drawn page, for the judge.
	answer *judge.Answer
	// next is where the page sends the reader.
	next string
	// wall says that all it does is to load itself again.
	wall bool
	// failure says why there is no drawn page.
	failure string

	page  *render.Page
	loads *pageLoads
}

// needsBrowser reports whether what was served is not yet what a reader would see.
func (r *run) needsBrowser(served *judge.Answer, route string, n need) bool {
	if served.Page.Kind != document.HTML || served.Status/100 != 2 {
		return false
	}
	// The end of a long page, where its scripts may be, has not been looked at.
	hasRoutes := route != "" && (served.Page.Settled || bytes.Contains(served.Body, []byte("<script")))
	return hasRoutes || r.opts.Render == RenderAlways && !n.asset || judge.NeedsScript(served)
}

// isSettled reports whether a stored finding is as far as rendering can take its link.
func (e *Engine) isSettled(f link.Finding) bool {
	wanted := f.NotRendered != "" || e.opts.Render == RenderAlways && f.Via == link.ViaWeb && !f.Rendered
	return !wanted || !e.canRender()
}

func (o *Options) canRender() bool {
	return o.Render != RenderNever && (o.Browser != "" || len(render.Installed()) > 0)
}

// routeAt returns the route that the page at a chain's end is opened with. A redirect's fragment replaces the cited one.
func routeAt(chain *web.Chain, cited string) string {
	ref := link.Ref{Fragment: cited}
	for _, hop := range chain.Hops {
		ref.Fragment = cmp.Or(hop.Fragment, ref.Fragment)
	}
	return ref.Route()
}

// show has a working link's page read, as a browser draws it if it needs one, and brings
// the outcome up to date. If the page only sends its reader on, it returns where to.
func (r *run) show(chain *web.Chain, o *outcome, keep bool, n need) (next string, err error) {
	response, route := chain.Response, routeAt(chain, n.route)
	if !n.beside && r.needsBrowser(response.Answer, route, n) {
		d, err := r.draw(response, route, keep, n)
		switch {
		case err != nil, d.next != "":
			return d.next, err
		case d.wall:
			o.Finding = link.Because(link.BotWall, "its script does nothing but load the page again")
			o.Status = response.Status
			return "", nil
		case d.answer != nil:
			f := r.judgeDrawn(chain, d, route, n)
			d.failure = d.loads.doubt(f, d.answer)
			if d.failure == "" {
				o.Finding, o.route = f, route
				return "", r.takeDrawn(o, d, keep, n)
			}
		}
		o.NotRendered, n.undrawn = d.failure, true
	}
	o.warning, err = r.readResponse(response, n)
	return "", err
}

// followScript takes a script's navigation for one more redirect.
func (l *loader) followScript(req web.Request, chain *web.Chain, to string, n need) outcome {
	ref, err := chain.End.Resolve(to)
	chain.Hops = append(chain.Hops, web.Hop{URL: chain.End, Began: chain.Began, Private: chain.Private, Fragment: ref.Fragment})
	var o outcome
	switch {
	case err != nil:
		o.Finding = link.Because(link.BadRedirect, "its script leads to no usable address")
	case slices.ContainsFunc(chain.Hops, func(h web.Hop) bool { return h.URL == ref.URL }):
		// It may be waiting for a cookie, so this is no proof of a loop.
		o.Finding = link.Because(link.BotWall, "its script leads back to the page")
	case n.scriptHops == maxScriptHops:
		o.Finding = link.Because(link.TooManyRedirects, "")
	default:
		n.hops, n.route = chain.Hops, ""
		n.scriptHops++
		if ref.URL.Authority() != req.URL.Authority() {
			req.User = nil
		}
		req.URL, req.Private = ref.URL, chain.Private
		return l.follow(req, n)
	}
	o.reachedBy(chain)
	return o
}

// takeDrawn keeps a drawn page if the job does, and has it read.
func (r *run) takeDrawn(o *outcome, d drawing, keep bool, n need) error {
	o.Rendered, o.hollow = true, false
	if d.page.Cut || d.loads.cut {
		o.warning = link.WarnTooLarge
	}
	at := d.loads.page
	if keep {
		drawn := storage.Drawn{URL: at, HTML: d.page.HTML, PNG: d.page.PNG, Loaded: d.loads.recordIDs, Private: d.loads.private}
		drawing, record, err := r.store.KeepDrawing(r.ctx, drawn)
		if err != nil {
			return err
		}
		o.drawing, o.drawn = drawing, &record
		// The page's assets are looked for next, and most have just been kept.
		if err := r.store.Sync(); err != nil {
			return err
		}
	}
	if n.read != nil && o.Verdict.Works() {
		r.parsing <- struct{}{}
		defer func() { <-r.parsing }()
		whole := len(d.page.HTML) <= document.MaxSize
		n.read(Content{URL: at, Type: storage.DrawnType, Body: d.page.HTML, Whole: whole, Private: d.loads.private,
			digest: warc.Digest(sha256.Sum256(d.page.HTML)), drawn: true})
	}
	return nil
}

// draw shows a served page to the browser. An error is the run's, and not the page's.
func (r *run) draw(response *web.Response, route string, keep bool, n need) (drawing, error) {
	switch {
	case n.asset:
		return drawing{failure: onlyAFrame}, nil
	case r.opts.Render == RenderNever:
		return drawing{failure: renderingIsOff}, nil
	}
	served, err := r.wholeAnswer(response)
	if errors.Is(err, errNotWhole) {
		return drawing{failure: "not all of it was read"}, nil
	} else if err != nil {
		return drawing{}, err
	}
	job := render.Job{URL: string(link.Ref{URL: response.URL, Fragment: route}.Page()), Document: served, Screenshot: keep}
	loads := r.newPageLoads(response, keep, n.budget, r.opts.MaxAge.Assets)
	d, err := r.drawWith(loads, job, response.Answer)
	if err == nil && loads.isOutdated(d) {
		return r.drawWith(r.newPageLoads(response, keep, n.budget, 0), job, response.Answer)
	}
	return d, err
}

func (r *run) drawWith(loads *pageLoads, job render.Job, served *judge.Answer) (drawing, error) {
	job.Fetch = loads.fetch
	page, err := r.browser.Draw(r.ctx, job)
	d := drawing{page: page, loads: loads}
	if r.ctx.Err() != nil {
		return d, r.ctx.Err()
	}
	if err != nil {
		d.failure = r.explain(err)
		return d, nil
	}
	if page.Next != "" {
		d.next = page.Next
		return d, nil
	}
	header := http.Header{"Content-Type": {storage.DrawnType}}
	answer := judge.NewAnswer(asPath(link.URL(job.URL).CutRoute()), served.Status, header, page.HTML[:min(len(page.HTML), judge.SniffLimit)])
	answer.Page.Mount = false // whatever is in it now is shown
	switch {
	case judge.IsDrawn(served, answer):
		d.answer = answer
	case page.Reloads:
		d.wall = true
	default:
		d.failure = cmp.Or(loads.missed, nothingDrawn)
	}
	return d, nil
}

// explain says why the browser gave no page. If it gives none at all, the user is told once how to mend that.
func (e *Engine) explain(err error) string {
	if _, ok := errors.AsType[*render.StartError](err); !ok {
		return err.Error()
	}
	advice := "name one that works with --browser"
	switch {
	case errors.Is(err, render.ErrNoBrowser):
		advice = "install one, such as the package chromium-headless-shell, or name one with --browser"
	case errors.Is(err, render.ErrNoSandbox):
		advice = "install the package chromium-sandbox or allow user namespaces; --no-browser-sandbox does without"
	}
	e.browserNote.Do(func() { e.opts.Note("pages that a script draws are not rendered: " + err.Error() + "; " + advice) })
	return err.Error()
}

// judgeDrawn gives the verdict on a chain whose last answer a browser has drawn.
func (r *run) judgeDrawn(chain *web.Chain, d drawing, route string, n need) link.Finding {
	cited := judge.Cited{URL: d.answer.URL, Texts: n.texts}
	if f, settled := cited.JudgeAbsent(d.answer); settled && d.loads.absent {
		return f
	}
	n.drawn = true
	if route == "" {
		return r.judgeAlong(chain, d.answer, n)
	}
	// Many a route only opens a part of the one page, and then a made-up route shows the same.
	n.seed = n.seed || !d.loads.absent
	n.routes = string(chain.End) + "#" + route[:len(route)-len(strings.TrimLeft(route, "!/"))]
	return r.judge(cited, d.answer, n)
}

// drawMadeUp returns a made-up page as a reader would see it, or nil if that cannot be told.
func (r *run) drawMadeUp(response *web.Response, route string, hops int) (*judge.Answer, error) {
	if !r.needsBrowser(response.Answer, route, need{}) || response.Wall != "" {
		return response.Answer, nil
	}
	d, err := r.draw(response, route, false, need{budget: r.newBudget()})
	if d.answer != nil && d.loads.doubt(link.Because(link.Soft404, ""), d.answer) == "" {
		return d.answer, nil
	}
	next, malformed := response.URL.Resolve(d.next)
	if d.next == "" || malformed != nil || hops == maxScriptHops {
		return nil, err
	}
	return r.askMadeUpAt(next, true, hops+1)
}

// asPath returns the address that a route would be if it were a path, which is how the judge reads addresses.
func asPath(u link.URL, route string) link.URL {
	if route == "" {
		return u
	}
	route, _, _ = strings.Cut(strings.TrimLeft(route, "!/"), "#")
	return link.URL(u.Origin() + u.Folder() + route)
}

// routesOf returns the pages that a drawn page links to by their routes.
func routesOf(c Content, page *document.Page) (routes []link.URL) {
	if bytes.Contains(c.Body, []byte(`class="swagger-ui"`)) {
		return nil // each of its routes only unfolds one line of the same page
	}
	base := c.URL
	if ref, err := c.URL.Resolve(page.Base); err == nil {
		base = ref.URL
	}
	for _, l := range page.Links {
		if !strings.Contains(l.URL, "#") {
			continue
		}
		if ref, err := base.Resolve(l.URL); err == nil && ref.WithoutSection().Route() != "" {
			routes = append(routes, ref.WithoutSection().Page())
		}
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}
