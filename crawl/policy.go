package crawl

import (
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// A policy is what one kind of job does with each link. A [visit] calls its
// methods in this order. There are four: [checkPolicy], [archivePolicy], and the
// two that add a [follower] to those, [walkPolicy] and [crawlPolicy].
type policy interface {
	// fromCache reports whether the job needs no more than the link's stored verdict, which is fresh.
	fromCache(v *visit) bool
	// admit says when the link is to be asked about.
	admit(v *visit) admission
	// parts returns what the job needs of a page, besides the cited fragments.
	parts() document.Part
	// load finds out where u leads.
	load(u link.URL, n need) outcome
	// read takes what the job needs from a working link's page.
	read(v *visit, c Content, page *document.Page)
	// lingers reports whether a visit may still have to wait once a page's verdict is in.
	lingers() bool
	// complete does what is left once the verdict is in.
	complete(v *visit)
	// commit returns once the visit may be reported.
	commit(v *visit) error
	// describe adds to the link's result what only this job knows.
	describe(v *visit, result *link.Result)

	// batcher returns what gathers the keys of a source's lane.
	batcher(lane string) *batcher
	// openLanes returns how many lanes the job's tasks leave memory for, out of the most.
	openLanes(most int) int
}

// An admission says when a link is asked about.
type admission int

const (
	atOnce admission = iota
	// atTheEnd is after all the run's other links.
	atTheEnd
	// notAtAll leaves the link without a result.
	notAtAll
)
