package crawl

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/page/coding"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A Scope says how far links are followed: under each seed's folder on its host, and within these bounds.
type Scope struct {
	Seeds []string
	// Depth is the most links between a seed and a page; negative for no bound.
	Depth int
	// MaxPages is the most pages in all; zero for no bound.
	MaxPages int
	// Include, if set, picks the pages to follow besides the seeds.
	Include func(url string) bool
	// FollowTraps goes on where addresses seem to have no end.
	FollowTraps bool
	// Label tells crawls of the same seeds apart that should not resume each other, as for another Include.
	Label string
}

// A scope is a Scope during a run.
type scope struct {
	Scope
	// folders holds the paths that are followed, by site.
	folders map[string][]string
	traps   traps
	full    atomic.Bool
}

// site is a host with its port, on either scheme and with or without "www.".
func site(u link.URL) string { return link.PaceKey(u.Authority()) }

func (s *scope) covers(u link.URL) bool {
	return slices.ContainsFunc(s.folders[site(u)], func(folder string) bool { return strings.HasPrefix(u.RequestURI(), folder) })
}

// Crawl is [Engine.Archive] for every page in scope. If it is killed, cut short
// or kept from a host, the next crawl of the same scope resumes it.
func (e *Engine) Crawl(ctx context.Context, s Scope, report Report) error {
	r := e.newRun(ctx, report)
	r.keep = true
	seeds := slices.Sorted(slices.Values(s.Seeds))
	for i := range seeds {
		seeds[i] = link.Redact(seeds[i])
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %t %q %v", seeds, s.Depth, s.MaxPages, s.FollowTraps, s.Label, e.opts.Shard))
	return r.follow(s, fmt.Sprintf("crawl-%x", name[:12]))
}

// Walk reads every page in scope without keeping it. Calls to read may overlap.
// The pages' verdicts are not asked for again by this engine's later runs.
func (e *Engine) Walk(ctx context.Context, s Scope, read func(Content), report Report) error {
	r := e.newRun(ctx, report)
	r.reader = read
	return r.follow(s, "")
}

// Get returns the content of one URL. If there is none to be had, the error is a [*link.Failure].
func (e *Engine) Get(ctx context.Context, cited string) (Content, error) {
	r := e.newRun(ctx, nil)
	defer r.abort()
	ref, err := parseNamed(cited)
	if err != nil {
		return Content{}, err
	}
	var content Content
	l := r.ask(r.ctx, ref.URL, need{anyKind: true, beside: true, read: func(c Content) { content = c.kept() }})
	r.work.Wait()
	switch {
	case r.err != nil:
		return Content{}, r.err
	case mayBeOurNetwork(l.Reason) && r.inDoubt(ctx):
		return Content{}, ErrNoNetwork
	case !l.Verdict.Works():
		return Content{}, &link.Failure{Finding: l.Finding}
	}
	return content, nil
}

// Allow lets requests go to the scheme, host and port of a URL that the user
// gave, even if its address is private, and sends them its credentials. Seeds are always allowed.
func (e *Engine) Allow(cited string) error {
	ref, err := parseNamed(cited)
	if err == nil {
		e.named.Store(ref.URL.Origin(), ref.User)
		e.noteCited(ref)
	}
	return err
}

func parseNamed(cited string) (link.Ref, error) {
	ref, err := link.Parse(cited)
	if err != nil {
		err = fmt.Errorf("%s: %w", link.Redact(cited), err)
	}
	return ref, err
}

func (r *run) follow(s Scope, name string) (err error) {
	defer r.abort()
	r.scope = &scope{Scope: s, folders: map[string][]string{}}
	var seeds []*storage.Task
	var urls []link.URL
	for _, cited := range s.Seeds {
		if err := r.Allow(cited); err != nil {
			return err
		}
		ref, _ := link.Parse(cited)
		if task := r.newTask(ref.URL, link.Mention{URL: link.Redact(cited)}); task != nil {
			seeds, urls = append(seeds, task), append(urls, ref.URL)
		}
	}
	seeds = append(seeds, r.survey(urls)...)
	if r.frontier, err = r.store.Frontier(name); err != nil {
		return err
	}
	if _, _, err := r.frontier.Finish(nil, seeds, 0); err != nil {
		return err
	}
	if err := r.drain(); err != nil {
		return err
	}
	if err := r.reportTraps(); err != nil {
		return err
	}
	if r.scope.full.Load() {
		r.note(fmt.Sprintf("stopped following links at %d pages", s.MaxPages))
	}
	waiting, err := r.frontier.Lanes()
	switch {
	case err != nil:
	case len(waiting) == 0 || name == "":
		r.frontier.Drop()
	case !r.cutShort:
		// A host that stays parked must not keep the others from being crawled anew.
		err = r.frontier.Keep(waiting)
	}
	return err
}

// survey settles each seed's folder, and returns the sitemaps that its host's robots.txt names.
func (r *run) survey(seeds []link.URL) (sitemaps []*storage.Task) {
	var mu sync.Mutex
	var surveys sync.WaitGroup
	room := make(chan struct{}, r.openHosts)
	for _, seed := range seeds {
		if source, _ := r.opts.Sources.Match(link.Ref{URL: seed}); source != nil {
			continue
		}
		room <- struct{}{}
		surveys.Go(func() {
			defer func() { <-room }()
			folders, listed := r.foldersOf(seed), r.sitemapsOf(seed)
			mu.Lock()
			defer mu.Unlock()
			for _, folder := range folders {
				r.scope.folders[site(folder)] = append(r.scope.folders[site(folder)], folder.Path())
			}
			sitemaps = append(sitemaps, listed...)
		})
	}
	surveys.Wait()
	return sitemaps
}

// foldersOf takes "/docs" for the folder "/docs/" if the server does, and follows
// a folder that has moved on its host. A walk follows it to another host too.
func (r *run) foldersOf(seed link.URL) []link.URL {
	path, folder := seed.Path(), seed.Folder()
	if isSitemapName(seed) {
		return []link.URL{link.URL(seed.Origin() + "/")}
	}
	l := r.load(r.ctx, seed, need{maxAge: r.opts.MaxAge.Captures, room: r.newRoom()})
	if !l.Verdict.Works() {
		// A passing fault must not change the scope.
		newest, _, _ := r.store.Newest(seed, storage.Good, time.Time{})
		l.FinalURL = newest.FinalURL
	}
	final := cmp.Or(l.FinalURL, seed)
	if path != folder && strings.HasPrefix(final.Path(), path+"/") {
		folder = path + "/"
	}
	folders := []link.URL{link.URL(seed.Origin() + folder)}
	switch sameSite := site(final) == site(seed); {
	case sameSite && strings.HasPrefix(final.Path(), folder):
	case sameSite && !strings.HasPrefix(folder, final.Folder()), !sameSite && r.reader != nil:
		folders = append(folders, link.URL(final.Origin()+final.Folder()))
	default:
		r.note(fmt.Sprintf("%s leads to %s, which is outside its folder; give that address to follow its links", seed, final))
	}
	return folders
}

func (r *run) sitemapsOf(seed link.URL) (tasks []*storage.Task) {
	// A sitemap's pages have no depth, so it would undo a bound on that.
	if r.scope.Depth >= 0 || !r.keep {
		return nil
	}
	rules, err := r.robotsFor(r.ctx, seed, r.keep)
	if err != nil {
		return nil
	}
	for _, address := range rules.Sitemaps {
		if ref, err := seed.Resolve(address); err == nil && site(ref.URL) == site(seed) {
			if task := r.newTask(ref.URL, link.Mention{}); task != nil {
				task.Sitemap, task.Mentions = true, nil // no mention, so no result
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}

func isSitemapName(u link.URL) bool {
	name := strings.ToLower(u.Path())
	return strings.Contains(name, "sitemap") && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".xml")
}

// unpackSitemap undoes the gzip that a sitemap may have as a file.
func unpackSitemap(c Content) Content {
	if !bytes.HasPrefix(c.Body, []byte("\x1f\x8b")) {
		return c
	}
	if unpacked, err := coding.NewReader("gzip", bytes.NewReader(c.Body)); err == nil {
		defer unpacked.Close()
		c.Type = "application/xml"
		c.Body, _ = io.ReadAll(io.LimitReader(unpacked, document.MaxSize))
	}
	return c
}

// discover picks the links of a page that are to be followed.
func (v *visit) discover(c Content, page *document.Page) {
	r, s := v.run, v.run.scope
	// A sitemap's entries are seeds.
	lists := page.Kind == document.XML && (v.task.Sitemap || isSitemapName(v.url))
	depth := v.task.Depth + 1
	if lists {
		depth--
	}
	if s.Depth >= 0 && depth > s.Depth {
		return
	}
	family := s.traps.notePage(v.url, v.task.Streak, c, page)
	index := page.Kind == document.XML && slices.ContainsFunc(page.Links, func(ref document.Ref) bool { return ref.Sitemap })
	urls, err := r.frontier.Unseen(slices.DeleteFunc(page.Resolve(c.URL, page.Links), func(u link.URL) bool {
		return u == c.URL || !s.covers(u) && !(index && s.folders[site(u)] != nil)
	}))
	if err != nil {
		r.fail(err)
	}
	for _, u := range urls {
		if !index && s.Include != nil && !s.Include(string(u)) || r.opts.Exclude != nil && r.opts.Exclude(string(u)) {
			continue
		}
		task := r.newTask(u, link.Mention{URL: string(u), Citation: link.Citation{File: string(c.URL)}})
		if task == nil {
			continue
		}
		if task.Depth, task.Sitemap = depth, index; index && len(v.task.Mentions) == 0 {
			task.Mentions = nil
		}
		if !s.FollowTraps && !lists {
			var trapped bool
			if task.Streak, trapped = s.traps.judge(task.Mentions[0].Citation, u, family, v.task.Streak); trapped {
				continue
			}
		}
		v.found = append(v.found, task)
	}
}

// reportTraps names each trap, and reports the first link into it unless some other way led there.
func (r *run) reportTraps() error {
	for _, name := range slices.Sorted(maps.Keys(r.scope.traps.entrances)) {
		r.note("crawl trap: " + name)
		entrance := r.scope.traps.entrances[name]
		unseen, err := r.frontier.Unseen([]link.URL{link.URL(entrance.URL)})
		if err != nil {
			return err
		}
		if len(unseen) > 0 {
			r.report([]link.Result{{URL: entrance.URL, Finding: link.Because(link.Trap, name),
				CheckedAt: time.Now().UTC().Truncate(time.Second), Cited: []link.Citation{entrance.Citation}}})
		}
	}
	return r.err
}

// followStored follows the links of a page's last good capture, so that one
// failing page does not hide all that lies behind it.
func (v *visit) followStored() {
	r := v.run
	if r.scope == nil || !r.keep || v.comesAgain() {
		return
	}
	if newest, found, _ := r.store.Newest(v.url, storage.Good, time.Time{}); found {
		r.readStored(newest.Record, need{anyKind: v.task.Sitemap, read: func(c Content) { v.read(c, document.Links) }})
	}
}
