package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A failure that hardens makes a link dead after this long and this many attempts in a row.
const (
	hardensAfter    = 7 * 24 * time.Hour
	hardensAttempts = 3
)

// A visit is one task on its way to a result.
type visit struct {
	run  *run
	task *storage.Task
	url  link.URL
	// fragments are the cited ones that a page can lack.
	fragments []string
	prior     storage.Link

	check    storage.Check
	warnings []link.Warning
	// capturedAt is the time of the good capture that this run made or trusted, if any.
	capturedAt time.Time
	change     link.Change
	// learned says that check is news to the store.
	learned bool
	// found are the tasks that the page leads to.
	found []*storage.Task
}

func (r *run) newVisit(task *storage.Task) *visit {
	v := &visit{run: r, task: task}
	if task.Lane == unaskedLane {
		v.check = storage.Check{At: time.Now(), Finding: cmp.Or(r.unaskable(task.Mentions[0].URL), link.Because(link.Malformed, "malformed credentials"))}
		return v
	}
	v.url, v.fragments = link.URL(task.Key), fragmentsOf(task.Mentions)
	var err error
	if v.prior, err = r.store.Link(v.url); err != nil {
		v.url, v.check = "", storage.Check{At: time.Now(), Finding: r.finding(err)}
	}
	return v
}

// unaskable says why a link needs no request, or returns a zero Finding.
func (r *run) unaskable(cited string) link.Finding {
	ref, err := link.Parse(cited)
	switch exclude := r.opts.Exclude; {
	case exclude != nil && (exclude(cited) || err == nil && exclude(string(ref.URL))):
		return link.Because(link.Excluded, "")
	case errors.Is(err, link.ErrNotHTTP):
		return link.Because(link.NotHTTP, "")
	case err != nil:
		return link.Because(link.Malformed, err.Error())
	}
	return link.Finding{}
}

// recall reports whether the store alone settles the task, and if so takes its word.
func (v *visit) recall() bool {
	if v.url == "" {
		return true
	}
	r, last := v.run, v.prior.Last
	if r.reader != nil || !r.trusts(v.prior) || !v.knowsAnchors() {
		return false
	}
	if r.keep {
		newest, found, err := r.store.Newest(v.url, storage.Good, time.Time{})
		if err != nil || !found || newest.Fallback || !r.fresh(v.url, newest.At, r.opts.MaxAge.Captures) ||
			!last.Settled && !r.opts.NoAssets || r.scope != nil && r.ctx.Err() == nil {
			return false
		}
		v.capturedAt, v.change = newest.At, link.Unchanged
	}
	v.check = last
	return true
}

// trusts reports whether a link's last verdict still stands. Failures are asked again in every run.
func (r *run) trusts(l storage.Link) bool {
	return r.fresh(l.URL, l.Last.At, r.opts.MaxAge.Verdicts) && (l.Last.Verdict.Works() || r.during(l.Last.At)) &&
		(l.Last.Via == link.ViaWeb || r.opts.Sources.Named(l.Last.Via) != nil)
}

// look asks about the link, and does with its page whatever the run is for.
func (v *visit) look(ctx context.Context) {
	r, last := v.run, v.prior.Last
	if ctx.Err() != nil {
		v.check = storage.Check{At: time.Now(), Finding: r.finding(ctx.Err())}
		return
	}
	n := need{room: r.newRoom(), refusedBefore: last.Reason == link.Throttled, anyKind: v.task.Sitemap || r.scope != nil && isSitemapName(v.url)}
	// A capture does not stand in for a link that has failed since.
	if last.At.IsZero() || last.Verdict.Works() {
		n.maxAge = r.opts.MaxAge.Captures
	}
	baseline, hasBaseline, err := v.baseline()
	if err != nil {
		v.check = storage.Check{At: time.Now(), Finding: r.finding(err)}
		return
	}
	v.check = storage.Check{Drifted: last.Drifted, Compared: last.Compared}
	var assets []link.URL
	if parts := v.parts(); parts != 0 || hasBaseline {
		n.read = func(c Content) {
			if hasBaseline {
				v.compare(baseline.Record, c)
			}
			assets = v.read(c, parts)
		}
	}
	l := r.load(ctx, v.url, n)
	if v.check.At, v.check.Finding = l.at, l.Finding; l.kept != nil {
		v.capturedAt, v.change = l.at, l.change
	}
	v.learned = !l.Reason.Unasked()
	if l.at.Truncate(time.Millisecond).Before(last.At) && !r.during(l.at) {
		v.check.At, v.check.Finding = last.At, last.Finding // a check since the capture that stood in
	}
	if l.warning != "" {
		v.warnings = append(v.warnings, l.warning)
	}
	if l.kept == nil && (l.Verdict == link.Unknown || l.Verdict.Works()) {
		v.followStored()
	}
	if !l.Verdict.Works() {
		v.harden()
		return
	}

	settled := true
	if l.source != nil {
		assets, settled = v.lookBeside(ctx, l, n)
	} else if l.refragmented || v.check.Anchors == nil && v.parts()&document.Anchors != 0 {
		v.check.Anchors = &storage.Anchors{Open: true}
	}
	switch {
	case !r.keep:
		v.check.Settled, v.check.MissingAssets = last.Settled, last.MissingAssets
	case !r.opts.NoAssets:
		v.check.Settled = v.takeAssets(ctx, assets, n.room) && settled
	}
}

// parts returns what the run needs of the page.
func (v *visit) parts() (parts document.Part) {
	r := v.run
	if len(v.fragments) > 0 || r.reader != nil {
		parts |= document.Anchors | document.Summary
	}
	if r.keep && !r.opts.NoAssets {
		parts |= document.Assets
	}
	if r.scope != nil {
		parts |= document.Links | document.Assets
	}
	return parts
}

// read takes what the run needs from a page, and returns its assets.
func (v *visit) read(c Content, parts document.Part) []link.URL {
	if parts == 0 {
		return nil
	}
	r := v.run
	if r.scope != nil {
		c = unpackSitemap(c)
	}
	page := document.Read(c.Type, c.Body, parts)
	if parts&document.Anchors != 0 {
		v.check.Anchors = anchorsOf(page, c.Whole)
	}
	if parts&document.Links != 0 {
		v.discover(c, page)
	}
	if r.reader != nil && r.scope.covers(c.URL) {
		r.reader(c.kept())
	}
	return assetsOf(page, c.URL)
}

// lookBeside does for a link that a source answered what its API alone cannot.
func (v *visit) lookBeside(ctx context.Context, l loaded, n need) (assets []link.URL, settled bool) {
	r, info := v.run, l.source.Info()
	v.check.Drifted, v.check.Compared = false, ""
	v.askAnchors(ctx, l)
	wantsAnchors := len(v.fragments) > 0 && r.opts.Fragments
	if !info.KeepPage || !r.keep && !wantsAnchors {
		return nil, true
	}
	parts := v.parts() &^ document.Links
	n.beside, n.read = true, func(c Content) { assets = v.read(c, parts) }
	page := r.load(ctx, cmp.Or(l.FinalURL, v.url), n)
	if !page.Verdict.Works() {
		v.check.Anchors = nil
	}
	return assets, page.Verdict != link.Unknown
}

// harden counts a failure toward the week that makes a link dead.
func (v *visit) harden() {
	check, last := &v.check, v.prior.Last
	if !check.Reason.Hardens() {
		return
	}
	check.Failures, check.FailingSince = last.Failures+1, last.FailingSince
	if last.Failures == 0 {
		check.FailingSince = check.At
		// A rebuilt index knows the verdict, but not the attempts behind it.
		if last.Verdict == link.Dead && last.Reason.Hardens() {
			check.Failures, check.FailingSince = hardensAttempts, last.At.Add(-hardensAfter)
		}
	}
	if check.Failures >= hardensAttempts && check.At.Sub(check.FailingSince) >= hardensAfter {
		check.Verdict = link.Dead
		check.Detail = fmt.Sprintf("on all %d attempts since %s", check.Failures, check.FailingSince.UTC().Format(time.DateOnly))
	}
}

// finish remembers what was learned and, once that is on disk, reports it.
func (v *visit) finish() {
	r := v.run
	if v.learned {
		r.store.SaveCheck(v.prior, v.check)
	}
	var err error
	switch {
	case r.scope != nil && !v.comesAgain():
		err = r.queueFound(v.task, v.found)
	case v.learned && r.keep:
		err = r.store.Sync()
	}
	if err != nil {
		v.check, v.capturedAt = storage.Check{At: time.Now(), Finding: r.finding(err)}, time.Time{}
	}
	r.report(v.results())
}

// comesAgain reports whether a crawl should take the task up when it resumes.
func (v *visit) comesAgain() bool {
	switch f := v.check.Finding; f.Reason {
	case link.HostParked, link.OverBudget:
		return f.Host == v.task.Lane
	case link.Throttled:
		// An address that is always refused would keep the crawl from ever finishing.
		return f.Host == v.task.Lane && v.prior.Last.Reason != link.Throttled
	case link.OtherShard, link.ProxyError:
		return v.run.ctx.Err() != nil
	default:
		return f.Reason.Unasked() || v.run.ctx.Err() != nil
	}
}

// results returns one result for each way in which the task's URL was cited.
func (v *visit) results() []link.Result {
	r := v.run
	common := link.Result{Finding: v.check.Finding, CheckedAt: v.check.At.UTC().Truncate(time.Second),
		Cached: !r.during(v.check.At), Was: v.prior.Last.Verdict, Warnings: v.warnings}
	if v.check.Drifted && common.Verdict.Works() {
		common.Warnings = append(common.Warnings, link.WarnDrifted)
	}
	if r.keep {
		if common.Archive = v.archived(); len(common.Archive.MissingAssets) > 0 {
			common.Warnings = append(common.Warnings, link.WarnAssetsMissing)
		}
	}

	var results []link.Result
	places := map[string]int{}
	for _, mention := range v.task.Mentions {
		cited := cmp.Or(mention.URL, v.task.Key)
		i, seen := places[cited]
		if !seen {
			i, places[cited] = len(results), len(results)
			result := common
			if result.URL = cited; result.Verdict.Works() && v.lacks(fragmentOf(cited)) {
				result.Warnings = append(slices.Clip(result.Warnings), link.WarnFragmentMissing)
				if r.opts.Fragments {
					result.Verdict, result.Reason = link.Dead, link.FragmentMissing
				}
			}
			results = append(results, result)
		}
		if cited := results[i].Cited; mention.File != "" && (len(cited) == 0 || cited[len(cited)-1] != mention.Citation) {
			results[i].Cited = append(cited, mention.Citation)
		}
	}
	return results
}

func (v *visit) archived() *link.Archived {
	if !v.capturedAt.IsZero() {
		return &link.Archived{Change: v.change, CapturedAt: v.capturedAt.UTC().Truncate(time.Second), MissingAssets: v.check.MissingAssets}
	}
	if v.url != "" {
		if newest, found, _ := v.run.store.Newest(v.url, storage.Good, time.Time{}); found {
			return &link.Archived{Change: link.Stale, CapturedAt: newest.At.Truncate(time.Second)}
		}
	}
	return &link.Archived{Change: link.Uncaptured}
}
