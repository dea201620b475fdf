package cited

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// A Link is one line of a report: a distinct link as it is cited. A URL in the
// store that no file cites is one too, with no Places.
type Link struct {
	// Cited is the link as it is written, and URL the address to fetch; empty if it is not on the web.
	Cited string
	URL   link.URL
	// Target is the name of the file that a link on disk leads to.
	Target string
	link.Finding
	FragmentMissing bool
	// Since is when the verdict took the place of Was, which is empty for a first one.
	Since time.Time
	Was   link.Verdict
	// Places name their files as [Names] does.
	Places []link.Citation
	// Dropped is when the last file that cited the URL stopped; zero if one still does, or none ever did.
	Dropped time.Time
	// Stored is what the store knows of the URL.
	Stored *storage.Link
}

// A Summary tells of the links that [Each] does not visit.
type Summary struct {
	// HasFiles says that some file has cited a link. If none has, the store's links were given or crawled.
	HasFiles bool
	// Working counts the distinct links on disk that are in order, and WorkingIn those of each file.
	Working   int
	WorkingIn map[string]int
	// Unchecked counts the cited URLs that no run has reported on.
	Unchecked int
}

// A mention is a result in a file.
type mention struct {
	file string
	*result
}

// A citing is all that the files say of one URL.
type citing struct {
	places   []link.Citation
	mentions []mention
	dropped  time.Time
}

// A claim is what one file says of a URL: that it cites it, that it did until a time, or what was reported.
type claim struct {
	// File is an index into the claims' files.
	File    int        `json:"f"`
	Lines   []int      `json:"l,omitempty"`
	Dropped *time.Time `json:"d,omitempty"`
	Result  *result    `json:"r,omitempty"`
}

// claims turns what is stored file by file into the order of the URLs.
type claims struct {
	byURL *scratch.Sorter[claim]
	files []string
}

func (c *claims) add(u link.URL, file string, said claim) {
	if len(c.files) == 0 || c.files[len(c.files)-1] != file {
		c.files = append(c.files, strings.Clone(file))
	}
	said.File = len(c.files) - 1
	c.byURL.Add(string(u), said)
}

func (c *claims) join(ofURL []claim) (joined citing) {
	for _, said := range ofURL {
		file := c.files[said.File]
		if said.Result != nil {
			joined.mentions = append(joined.mentions, mention{file, said.Result})
		}
		if said.Dropped != nil && said.Dropped.After(joined.dropped) {
			joined.dropped = *said.Dropped
		}
		for _, line := range said.Lines {
			joined.places = append(joined.places, link.Citation{File: file, Line: line})
		}
	}
	return joined
}

// Each visits the links in the order of their URLs.
func Each(ctx context.Context, store *storage.Reader, visit func(Link), space *scratch.Space) (Summary, error) {
	summary, all := Summary{WorkingIn: map[string]int{}}, &claims{byURL: scratch.NewSorter[claim](space)}
	if err := summary.readReports(ctx, store, all); err != nil {
		return summary, err
	}
	if err := summary.readCitations(ctx, store, all); err != nil {
		return summary, err
	}
	nextURL, stop := iter.Pull2(all.byURL.Groups(ctx))
	defer stop()
	next, failure, more := nextURL()
	// visitUnchecked takes the cited URLs that have no verdict of their own, while they are wanted.
	visitUnchecked := func(wanted func(link.URL) bool) {
		for ; more && failure == nil && wanted(link.URL(next.Key)); next, failure, more = nextURL() {
			c := all.join(next.Value)
			visited := c.each(&storage.Link{URL: link.URL(next.Key)}, visit)
			if !visited && len(c.places) > 0 {
				summary.Unchecked++
			}
		}
	}
	for stored, err := range store.Links() {
		if err := cmp.Or(err, failure, ctx.Err()); err != nil {
			return summary, err
		}
		if stored.Last.Verdict == "" {
			continue
		}
		visitUnchecked(func(u link.URL) bool { return u < stored.URL })
		var c citing
		if more && link.URL(next.Key) == stored.URL {
			c = all.join(next.Value)
			next, failure, more = nextURL()
		}
		c.each(&stored, visit)
	}
	visitUnchecked(func(link.URL) bool { return true })
	return summary, cmp.Or(failure, space.Err())
}

func (s *Summary) readReports(ctx context.Context, store *storage.Reader, all *claims) error {
	working, troubled := map[uint64]bool{}, map[uint64]bool{}
	for row, err := range reports.All(store) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		s.HasFiles = s.HasFiles || row.Key != noFile
		for _, hash := range row.Value.hashes() {
			working[hash] = true
			s.WorkingIn[row.Key]++
		}
		for _, r := range row.Value.Results {
			all.add(r.url(), row.Key, claim{Result: &r})
			troubled[r.hash()] = r.Reason != link.Excluded
		}
	}
	// Two files' reports may be of different runs. A trouble stands until its own file is read again.
	maps.DeleteFunc(working, func(hash uint64, _ bool) bool { return troubled[hash] })
	s.Working = len(working)
	return nil
}

func (s *Summary) readCitations(ctx context.Context, store *storage.Reader, all *claims) error {
	for cited, err := range store.AllCitations() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		s.HasFiles = true
		said := claim{Lines: cited.Lines}
		if len(cited.Lines) == 0 {
			said.Dropped = &cited.At
		}
		all.add(cited.URL, cited.File, said)
	}
	return nil
}

// each visits the links that lead to one URL, and reports whether there is any.
func (c citing) each(stored *storage.Link, visit func(Link)) (visited bool) {
	byKey, reported := map[key][]mention{}, map[string]bool{}
	inFiles := len(c.places) > 0 || !c.dropped.IsZero() || slices.ContainsFunc(c.mentions, func(m mention) bool { return m.file != noFile })
	for _, m := range c.mentions {
		if m.file == noFile && inFiles {
			continue
		}
		byKey[m.key] = append(byKey[m.key], m)
		reported[m.file] = reported[m.file] || m.Reason != link.Excluded
	}
	// A file's report has all its spellings of a URL, or none.
	plain := slices.DeleteFunc(slices.Clone(c.places), func(place link.Citation) bool { return reported[place.File] })
	plainKey := key{Cited: string(stored.URL)}
	if len(plain) > 0 {
		byKey[plainKey] = slices.DeleteFunc(byKey[plainKey], isExcluded)
	}
	if len(byKey[plainKey]) == 0 {
		delete(byKey, plainKey)
		if stored.Last.Verdict != "" && (len(plain) > 0 || len(byKey) == 0) {
			l := ownVerdict(stored)
			l.Places = plain
			if len(plain) == 0 {
				l.Dropped = c.dropped
			}
			visit(l)
			visited = true
		}
	}
	keys := slices.SortedFunc(maps.Keys(byKey), func(a, b key) int {
		return cmp.Or(strings.Compare(a.Cited, b.Cited), strings.Compare(a.Target, b.Target))
	})
	for _, k := range keys {
		l := reportedLink(stored, byKey[k])
		if k == plainKey {
			l.Places = append(l.Places, plain...)
			slices.SortStableFunc(l.Places, func(a, b link.Citation) int { return strings.Compare(a.File, b.File) })
		}
		visit(l)
		visited = true
	}
	return visited
}

func isExcluded(m mention) bool { return m.Reason == link.Excluded }

// ownVerdict returns a URL as its own history has it.
func ownVerdict(stored *storage.Link) Link {
	l := Link{Cited: string(stored.URL), URL: stored.URL, Finding: stored.Last.Finding, Since: stored.Last.At, Stored: stored}
	for _, change := range slices.Backward(stored.History) {
		if change.Verdict != l.Verdict {
			l.Was = change.Verdict
			break
		}
		l.Since = change.At
	}
	return l
}

// reportedLink joins what the files' reports say of one link.
func reportedLink(stored *storage.Link, mentions []mention) Link {
	// As in a report, a link that is ignored in one place and checked in another is checked.
	if checked := slices.DeleteFunc(slices.Clone(mentions), isExcluded); len(checked) > 0 {
		mentions = checked
	}
	newest := slices.MaxFunc(mentions, func(a, b mention) int { return cmp.Or(a.Checked.Compare(b.Checked), a.Since.Compare(b.Since)) })
	l := Link{Cited: newest.Cited, URL: stored.URL, Target: newest.Target, Finding: newest.Finding, FragmentMissing: newest.FragmentMissing,
		Since: newest.Since, Was: newest.Was, Stored: stored}
	own := ownVerdict(stored)
	askedSince := !newest.Checked.IsZero() && stored.Last.At.After(newest.Checked)
	switch {
	case askedSince && !(l.Reason == link.FragmentMissing && own.Verdict.Works()):
		if own.Verdict != l.Verdict {
			l.Since, l.Was = stored.Last.At, l.Verdict
		}
		l.Finding, l.FragmentMissing = own.Finding, l.FragmentMissing && own.Verdict.Works()
	case own.Verdict == l.Verdict && l.Was == "" && !l.FragmentMissing && own.Since.Before(l.Since):
		l.Since, l.Was = own.Since, own.Was
	}
	for _, m := range mentions {
		for _, line := range m.Lines {
			l.Places = append(l.Places, link.Citation{File: m.file, Line: line})
		}
	}
	return l
}

// LastRun returns the last run that read files, which a look at one URL does not
// displace, or else the last run of any kind. It is zero if none has finished.
func LastRun(store *storage.Reader) (storage.Run, error) {
	started, found, err := lastRun.Get(store, "")
	if err != nil {
		return storage.Run{}, err
	}
	if !found {
		for run, err := range store.Runs() {
			return run, err
		}
		return storage.Run{}, nil
	}
	run, found, err := store.RunAt(started)
	if !found {
		run = storage.Run{Started: started, Ended: started} // it ended before its tally was saved
	}
	return run, err
}

// IsCited reports whether a file cites u now, and does not have it excluded.
func IsCited(store *storage.Reader, u link.URL) (bool, error) {
	places, err := store.Citations(u)
	return len(places) > 0, err
}
