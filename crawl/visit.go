package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A visit is one task on its way to a result. It takes the steps that all jobs
// share, and leaves the rest to the job's policy.
type visit struct {
	*run
	policy policy
	task   *storage.Task
	// url is empty for a link that cannot be asked about.
	url link.URL
	// fragments are the cited ones that a page can lack.
	fragments []string
	prior     storage.Link

	outcome  outcome
	check    storage.Check
	warnings []link.Warning
	// learned says that check is news to the store, and anchorsUnsure that its anchors are not.
	learned, anchorsUnsure bool

	budget *byteBudget
	// assets and found are what the page loads and links to, for the policies that want them.
	assets []asset
	found  []*storage.Task
}

func (r *run) newVisit(p policy, task *storage.Task) *visit {
	v := &visit{run: r, policy: p, task: task}
	if task.Lane == unaskedLane {
		v.endWith(cmp.Or(r.unaskable(task.Mentions[0].URL), link.Because(link.Malformed, "malformed credentials")))
		return v
	}
	prior, err := r.store.Link(link.URL(task.Key))
	if err != nil {
		v.endWith(r.finding(err))
		return v
	}
	v.url, v.fragments, v.prior = link.URL(task.Key), fragmentsOf(task.Mentions), prior
	return v
}

// endWith gives the visit a finding that is not the link's own, and so is not remembered.
func (v *visit) endWith(f link.Finding) {
	v.check = storage.Check{At: time.Now(), Finding: f}
	v.outcome, v.learned = outcome{}, false
}

func (v *visit) warn(warning link.Warning) {
	if warning != "" && !slices.Contains(v.warnings, warning) {
		v.warnings = append(v.warnings, warning)
	}
}

// isPrivate reports whether the link was reached through a secret: on a private
// page, or in the address that the user gave. What a public page links to is public.
func (v *visit) isPrivate() bool {
	return v.task.Private || v.task.Depth == 0 && v.url.HasSecret() || v.isCitedInPrivate()
}

func (v *visit) isCitedInPrivate() bool {
	return len(v.task.Mentions) > 0 && !slices.ContainsFunc(v.task.Mentions, func(m link.Mention) bool { return !m.Private })
}

// isSeed reports whether a crawl or a walk starts at the link. A sitemap's entries have no depth either, but are cited in it.
func (v *visit) isSeed() bool {
	isCited := slices.ContainsFunc(v.task.Mentions, func(m link.Mention) bool { return m.File != "" })
	return v.policy.parts()&document.Links != 0 && v.task.Depth == 0 && !isCited
}

// fillFromCache fills in the result if the stored one is still fresh, and reports whether it was.
func (v *visit) fillFromCache() bool {
	if v.url == "" {
		return true
	}
	if !v.isFresh() || !v.knowsAnchors() || !v.policy.fromCache(v) {
		return false
	}
	v.check = v.prior.Last
	return true
}

// isFresh reports whether the link's last verdict still stands. Failures are asked again in every run.
func (v *visit) isFresh() bool {
	last := v.prior.Last
	if !last.Verdict.Works() && !v.web.During(last.At) {
		return false
	}
	if last.Verdict.Works() && !v.web.During(last.At) && !v.isSettled(last.Finding) {
		return false
	}
	sourceIsOn := last.Via == link.ViaWeb || v.opts.Sources.Named(last.Via) != nil
	return sourceIsOn && v.web.Fresh(v.url, last.At, v.opts.MaxAge.Verdicts)
}

// ask finds the link's verdict, and has its page read.
func (v *visit) ask(yield func()) {
	first, hasCapture, err := v.firstCapture()
	if err := cmp.Or(v.ctx.Err(), err); err != nil {
		v.endWith(v.finding(err))
		return
	}
	last := v.prior.Last
	v.check = storage.Check{Drifted: last.Drifted, Compared: last.Compared}
	v.budget = v.newBudget()
	n := v.need()
	n.yield, n.parts = yield, v.parts()
	if n.parts != 0 || hasCapture {
		n.read = func(c Content) {
			if hasCapture && !c.undrawn {
				v.compare(first.Record, c)
			}
			v.read(c, v.parts())
		}
	}
	o := v.policy.load(v.url, n)

	v.outcome, v.learned = o, !o.Reason.Unasked()
	v.check.At, v.check.Finding = o.at, o.Finding
	if o.at.Truncate(time.Millisecond).Before(last.At) && !v.web.During(o.at) {
		v.check.At, v.check.Finding = last.At, last.Finding // a check since the capture that stood in
	}
	v.warn(o.warning)
}

// maxTexts is how many of the texts that a link is cited with count as evidence.
const maxTexts = 8

// need returns what the link's page is loaded with.
func (v *visit) need() need {
	last := v.prior.Last
	n := need{private: v.isPrivate(), refusedBefore: last.Reason == link.Throttled, budget: v.budget, anyKind: v.mayBeSitemap()}
	n.seed = v.isSeed()
	for _, mention := range v.task.Mentions {
		if mention.Text != "" && len(n.texts) < maxTexts && !slices.Contains(n.texts, mention.Text) {
			n.texts = append(n.texts, mention.Text)
		}
	}
	// A capture does not stand in for a link that has failed since.
	if last.At.IsZero() || last.Verdict.Works() {
		n.maxAge = v.opts.MaxAge.Captures
	}
	return n
}

// parts returns what is needed of the page.
func (v *visit) parts() document.Part {
	if len(v.fragments) > 0 {
		return v.policy.parts() | document.Anchors | document.Summary
	}
	return v.policy.parts()
}

// read parses some parts of a page, and hands it to the policy.
func (v *visit) read(c Content, parts document.Part) {
	if parts == 0 {
		return
	}
	if parts&document.Links != 0 {
		c = unpackSitemap(c)
	}
	page := c.page
	if v.mayBeSitemap() {
		page = document.ReadSitemap(c.Type, c.Body, parts)
	} else if page == nil {
		page = document.Read(c.Type, c.Body, parts)
	}
	if parts&document.Anchors != 0 {
		v.check.Anchors = anchorsOf(page, c.Whole && !c.undrawn)
	}
	v.policy.read(v, c, page)
}

// complete does what is left once the verdict is in.
func (v *visit) complete() {
	o := &v.outcome
	switch {
	case !o.Verdict.Works():
		v.harden()
	case o.source != nil:
		v.check.Drifted, v.check.Compared = false, ""
		v.askAnchors()
	case o.chain != nil && o.chain.ReplacesFragment(), v.check.Anchors == nil && v.parts()&document.Anchors != 0:
		v.check.Anchors = &storage.Anchors{Open: true}
	}
	v.policy.complete(v)
}

// loadBeside loads the page of a link that a source answered, for what its API alone cannot give.
func (v *visit) loadBeside() outcome {
	n := v.need()
	n.beside = true
	n.read = func(c Content) { v.read(c, v.parts()&^document.Links) }
	page := v.policy.load(cmp.Or(v.outcome.FinalURL, v.url), n)
	if !page.Verdict.Works() {
		v.check.Anchors = nil
	}
	return page
}

// A failure that hardens makes a link dead after this long and this many attempts in a row.
const (
	hardensAfter    = 7 * 24 * time.Hour
	hardensAttempts = 3
)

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

// save remembers what was learned, and returns once it may be reported.
func (v *visit) save() {
	if v.learned {
		check := v.check
		if v.anchorsUnsure {
			check.Anchors = nil
		}
		v.store.SaveCheck(v.prior, check)
	}
	if err := v.policy.commit(v); err != nil {
		v.endWith(v.finding(err))
	}
}
