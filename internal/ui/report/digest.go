package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/link"
)

// A section is a part of a report. They are printed in this order.
type section int

const (
	gone section = iota
	dead
	malformed
	moved
	warned
	unknown
	unreachable // unknown, in a run that keeps pages
	heldUp
	unasked
	uncaptured
	changed
	added
	known     // dead or unknown, as the baseline says
	forbidden // by robots.txt
	skipped
	alive
)

// A level says how much a section matters.
type level int

const (
	fine level = iota
	notice
	warning
	failure
)

var sections = [...]struct {
	title string
	id    string // for formats that programs read
	level level
	// A summed section's links are counted, as a million can share one cause.
	summed bool
}{
	gone:        {title: "Gone since the last run", level: failure},
	dead:        {title: "Dead", id: "dead", level: failure},
	malformed:   {title: "Malformed", id: "skipped", level: warning},
	moved:       {title: "Moved", id: "moved", level: notice},
	warned:      {title: "Warning", id: "warning", level: warning},
	unknown:     {title: "Unknown", id: "unknown", level: warning},
	unreachable: {title: "Unreachable", level: warning},
	heldUp:      {title: "Held up by the host", id: "unknown", level: warning, summed: true},
	unasked:     {title: "Never asked", id: "unknown", level: warning, summed: true},
	uncaptured:  {title: "Still without a good capture", level: warning},
	changed:     {title: "Changed", level: notice},
	added:       {title: "New"},
	known:       {title: "In the baseline", id: "skipped", summed: true},
	forbidden:   {title: "Skipped", id: "skipped", summed: true},
	skipped:     {title: "Skipped", id: "skipped", summed: true},
	alive:       {title: "Alive", id: "alive", summed: true},
}

func (s section) isUnknown() bool { return s >= unknown && s <= unasked }

var warningAdvice = map[link.Warning]string{
	link.WarnFragmentMissing: "The page has no such anchor, so readers land at its top; correct the part after the #.",
	link.WarnDrifted:         "The page no longer says what was first captured; holdfast diff shows what changed.",
	link.WarnAssetsMissing:   "Some of the page's assets could not be kept, so its copy may look incomplete.",
	link.WarnNotRendered:     "A script draws the page, and no browser has shown what it says; install Chromium, or see --render and --browser.",
	link.WarnTruncated:       "The body broke off on every attempt; the next run tries again.",
	link.WarnTooLarge:        "A limit of size or count was hit, so not all of the page was read or kept; see --max-size.",
}

const knownAdvice = "These are as dead or unknown as .holdfast-baseline says, and fail nothing; --verbose lists them."

// maxListed is the length of a list in the report of a run that keeps pages.
const maxListed = 20

// A digest keeps of the results only what a report will print.
type digest struct {
	Options
	forPeople bool // so it has the night's summary, and its lists may be cut short
	tally     Tally
	groups    map[topic]*group
}

// A topic is a section and, in most, a reason or a warning.
type topic struct {
	section section
	word    string
}

// A group is the links that share a topic.
type group struct {
	topic
	advice string
	level  level
	count  int
	listed []link.Result   // in a group that is not summed
	capped bool            // only the first maxListed are printed
	sums   map[string]*sum // by host if the host is the cause, and otherwise under ""
}

// A sum stands for links that are not listed.
type sum struct {
	host, detail string
	count        int
}

func (d *digest) add(r *link.Result) {
	d.tally.Add(r)
	night := d.forPeople && r.Archive != nil

	section, reason, advice := sectionOf(r), r.Reason, r.Reason.Advice()
	switch {
	case r.InBaseline:
		section, reason, advice = known, "", knownAdvice
	case d.forPeople && r.Verdict == link.Dead && r.Was.Works():
		section = gone
	case night && section == unknown:
		section = unreachable
	case reason == link.Throttled && !d.Verbose:
		reason, advice = link.HostParked, link.HostParked.Advice() // the refusal and what followed from it share a line
	}
	own := d.group(topic{section, string(reason)}, advice)
	if sections[section].summed && !d.Verbose {
		own.addToSum(r)
	} else {
		d.list(own, r)
	}

	for _, w := range r.Warnings {
		d.list(d.group(topic{warned, string(w)}, warningAdvice[w]), r)
	}
	switch {
	case !night:
	case r.Archive.Change == link.New:
		d.list(d.group(topic{section: added}, ""), r)
	case r.Archive.Change == link.Changed:
		d.list(d.group(topic{section: changed}, ""), r)
	case lacksCapture(r):
		if g := d.group(topic{section: uncaptured}, ""); r.Reason.Unasked() && !d.Verbose {
			g.count++
		} else {
			d.list(g, r)
		}
	}
}

func sectionOf(r *link.Result) section {
	switch {
	case r.Verdict == link.Alive:
		return alive
	case r.Verdict == link.Dead:
		return dead
	case r.Verdict == link.Moved:
		return moved
	case r.Reason == link.Malformed:
		return malformed
	case r.Reason == link.Disallowed:
		return forbidden
	case r.Verdict == link.Skipped:
		return skipped
	case r.Reason == link.Throttled, r.Reason == link.HostParked, r.Reason == link.OverBudget:
		return heldUp
	case r.Reason.Unasked():
		return unasked
	}
	return unknown
}

func (d *digest) group(t topic, advice string) *group {
	if g := d.groups[t]; g != nil {
		return g
	}
	g := &group{topic: t, advice: advice, level: sections[t.section].level, sums: map[string]*sum{}}
	if d.Strict && t.section.isUnknown() {
		g.level = failure
	}
	if d.groups == nil {
		d.groups = make(map[topic]*group)
	}
	d.groups[t] = g
	return g
}

func (d *digest) list(g *group, r *link.Result) {
	kept := *r
	kept.Cited = slices.SortedFunc(slices.Values(r.Cited), compareCitations)
	g.count++
	g.listed = append(g.listed, kept)
	g.capped = g.capped || d.forPeople && !d.Verbose && r.Archive != nil
	if g.capped && len(g.listed) >= 2*maxListed {
		g.settle()
	}
}

func (g *group) addToSum(r *link.Result) {
	var host string
	if g.section == heldUp || g.section == forbidden {
		ref, _ := link.Parse(r.URL)
		if g.section == forbidden {
			ref.URL = cmp.Or(r.FinalURL, ref.URL) // a redirect may have led to the host that says no
		}
		host = cmp.Or(r.Host, ref.URL.PaceKey())
	}
	s := g.sums[host]
	if s == nil {
		s = &sum{host: host}
		g.sums[host] = s
	}
	g.count++
	s.count++
	// The fullest detail stands for all, whatever order they came in.
	if g.section.isUnknown() && cmp.Or(len(r.Detail)-len(s.detail), cmp.Compare(r.Detail, s.detail)) > 0 {
		s.detail = r.Detail
	}
}

// settle sorts the list by where each link is first cited, and applies the cap.
func (g *group) settle() {
	slices.SortFunc(g.listed, func(a, b link.Result) int {
		return cmp.Or(compareCitations(firstCitation(&a), firstCitation(&b)), cmp.Compare(a.URL, b.URL))
	})
	if g.capped && len(g.listed) > maxListed {
		g.listed = g.listed[:maxListed]
	}
}

// sorted returns the groups, the most pressing first.
func (d *digest) sorted() []*group {
	groups := slices.SortedFunc(maps.Values(d.groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.word, b.word))
	})
	for _, g := range groups {
		g.settle()
	}
	return groups
}

// sortedSums returns the largest sum first.
func (g *group) sortedSums() []*sum {
	return slices.SortedFunc(maps.Values(g.sums), func(a, b *sum) int {
		return cmp.Or(b.count-a.count, cmp.Compare(a.host, b.host))
	})
}

func firstCitation(r *link.Result) link.Citation {
	if len(r.Cited) == 0 {
		return link.Citation{}
	}
	return r.Cited[0]
}

func compareCitations(a, b link.Citation) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
