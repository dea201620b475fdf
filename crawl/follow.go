package crawl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/crawl/internal/lanes"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A follower makes a frontier grow by the links of its pages, within a [Scope].
type follower struct {
	Scope
	// acrossHosts follows a seed's folder that has moved to another host.
	acrossHosts bool
	// moreSeeds, if set, returns the tasks that a seed's survey adds.
	moreSeeds func(seed link.URL) []*storage.Task

	*dispatcher
	frontier *storage.Frontier
	seeds    map[link.URL]bool
	sites    sites
	traps    traps
	// full says that MaxPages has kept a page out.
	full atomic.Bool
}

// work follows links from the seeds. A frontier that has a name is resumed, and kept until it is finished.
func (f *follower) work(d *dispatcher, name string) error {
	f.dispatcher = d
	seeds, err := f.seedTasks()
	if err != nil {
		return err
	}
	f.frontier, err = f.store.Frontier(name)
	if err != nil {
		return err
	}
	if _, _, err := f.frontier.Finish(nil, seeds, 0); err != nil {
		return err
	}
	// A page's depth is its least only if all the shallower pages are done first.
	if err := f.drain(f.frontier, lanes.Options{Growing: true, ByDepth: f.Depth >= 0}); err != nil {
		return err
	}
	if err := f.reportTraps(); err != nil {
		return err
	}
	if f.full.Load() {
		f.opts.Note(fmt.Sprintf("stopped following links at %d pages", f.MaxPages))
	}
	waiting, err := f.frontier.Lanes()
	switch {
	case err != nil:
	case len(waiting) == 0 || name == "":
		f.frontier.Drop()
	case !f.cutShort:
		// A host that stays parked must not keep the others from being crawled anew.
		err = f.frontier.Keep(waiting)
	}
	return err
}

func (f *follower) seedTasks() (tasks []*storage.Task, _ error) {
	f.seeds, f.sites.byName = map[link.URL]bool{}, map[string]*site{}
	for _, cited := range f.Seeds {
		ref, err := parseNamed(cited)
		if err != nil {
			return nil, err
		}
		f.web.Allow(ref)
		task := f.newTask(f.keyOf(ref), link.Mention{URL: link.Redact(cited)})
		if task == nil {
			continue
		}
		tasks = append(tasks, task)
		f.seeds[link.URL(task.Key)] = true
		if task.BatchKey == "" { // a source's answer has no links to follow
			f.sites.edit(ref.URL, func(s *site) { s.seeds = append(s.seeds, ref.URL) })
		}
	}
	return tasks, nil
}

// inScope surveys the site of a visit if it is the first there, and reports whether its page is to be followed.
func (f *follower) inScope(v *visit) bool {
	on := f.sites.of(v.url)
	if source, _ := f.match(link.Ref{URL: v.url}); source != nil || on == nil {
		return true
	}
	on.survey.Do(func() {
		for _, seed := range on.seeds {
			f.survey(seed)
		}
		f.sites.edit(v.url, func(s *site) { s.surveyed = true })
	})
	// Another site may have linked here before the survey.
	return f.seeds[v.url] || v.task.Sitemap || f.sites.covers(v.url)
}

// survey settles which folders are followed for a seed.
func (f *follower) survey(seed link.URL) {
	folders := []link.URL{link.URL(seed.Origin() + "/")}
	if !isSitemapName(seed) {
		final, outside := f.finalOf(seed), false
		folders, outside = foldersOf(seed, final, f.acrossHosts)
		if outside {
			f.opts.Note(fmt.Sprintf("%s leads to %s, which is outside its folder; give that address to follow its links", seed, final))
		}
	}
	for _, folder := range folders {
		f.sites.edit(folder, func(s *site) { s.folders = append(s.folders, folder.Path()) })
	}
	if f.moreSeeds != nil {
		f.fail(f.queue(nil, f.moreSeeds(seed)))
	}
}

// finalOf returns where a seed's redirects end.
func (f *follower) finalOf(seed link.URL) link.URL {
	o := f.policy.load(seed, need{seed: true, private: seed.HasSecret(), maxAge: f.opts.MaxAge.Captures, budget: f.newBudget()})
	if o.Verdict.Works() {
		return cmp.Or(o.FinalURL, seed)
	}
	// A transient fault must not change the scope.
	newest, _, _ := f.store.Newest(seed, storage.Good, time.Time{})
	return cmp.Or(newest.FinalURL, seed)
}

// discover picks the links of a page that are to be followed.
func (f *follower) discover(v *visit, c Content, page *document.Page) {
	isSitemap := page.Kind == document.XML && v.mayBeSitemap()
	depth := v.task.Depth + 1
	if isSitemap {
		depth-- // its entries are seeds
	}
	if f.Depth >= 0 && depth > f.Depth {
		return
	}
	shape := f.traps.notePage(v.url, v.task.Streak, c, page)
	isIndex := page.Kind == document.XML && slices.ContainsFunc(page.Links, func(ref document.Ref) bool { return ref.Sitemap })
	links := page.Resolve(c.URL, page.Links)
	if c.drawn {
		links = append(links, routesOf(c, page)...)
	}
	urls, err := f.frontier.Unseen(slices.DeleteFunc(links, func(u link.URL) bool {
		wanted := f.sites.covers(u) || isIndex && f.sites.of(u) != nil
		return u == c.URL || !wanted
	}))
	f.fail(err)
	for _, u := range urls {
		included := isIndex || f.Include == nil || f.Include(string(u))
		if !included || f.opts.excludes(string(u)) {
			continue
		}
		from := link.Citation{File: string(c.URL)}
		task := f.newTask(u, link.Mention{URL: string(u), Citation: from})
		if task == nil {
			continue
		}
		task.Depth, task.Sitemap = depth, isIndex
		if isIndex && len(v.task.Mentions) == 0 {
			task.Mentions = nil // like the index, it gets no result
		}
		if !f.FollowTraps && !isSitemap {
			var trapped bool
			task.Streak, trapped = f.traps.judge(from, u, shape, v.task.Streak)
			if trapped {
				continue
			}
		}
		v.found = append(v.found, task)
	}
}

// finishTask takes a visit's task off the frontier and puts on what it found, unless it is to come again.
func (f *follower) finishTask(v *visit) error {
	if v.comesAgain() {
		return nil
	}
	return f.queueFound(v, v.task)
}

// queueFound adds the tasks that a visit found, which are as private as its page.
func (f *follower) queueFound(v *visit, done *storage.Task) error {
	found := v.found
	v.found = nil
	for _, task := range found {
		task.Private = task.Private || v.outcome.Private
	}
	return f.queue(done, found)
}

// queue finishes a task, which may be nil, and adds others in the same transaction.
func (f *follower) queue(done *storage.Task, found []*storage.Task) error {
	if done == nil && len(found) == 0 {
		return nil
	}
	added, full, err := f.frontier.Finish(done, found, f.MaxPages)
	if full {
		f.full.Store(true)
	}
	f.feeder.Added(added)
	return err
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
		return v.ctx.Err() != nil
	default:
		return f.Reason.Unasked() || v.ctx.Err() != nil
	}
}

// reportTraps names each trap, and reports the first link into it unless some other way led there.
func (f *follower) reportTraps() error {
	for _, name := range slices.Sorted(maps.Keys(f.traps.entrances)) {
		f.opts.Note("crawl trap: " + name)
		entrance := f.traps.entrances[name]
		unseen, err := f.frontier.Unseen([]link.URL{link.URL(entrance.URL)})
		if err == nil && len(unseen) > 0 {
			err = f.reporter.add([]link.Result{{URL: entrance.URL, Finding: link.Because(link.Trap, name),
				CheckedAt: time.Now().UTC().Truncate(time.Second), Cited: []link.Citation{entrance.Citation}}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
