package cited

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A Recorder takes down one run over some files. It is safe for concurrent use.
type Recorder struct {
	store   *storage.Store
	started time.Time

	mu    sync.Mutex
	names *Names
	files map[string]*file // by path, as the run writes it
	// respelled has the URLs that are cited in another spelling, or with a fragment.
	respelled map[link.URL]bool
	// earlier has what the files' reports said before.
	earlier map[key]*result
	// renewed has the links in those reports, as cited, and whether this run has reported on each.
	renewed map[string]bool
	// bare is the report under [noFile], if the run has such links.
	bare *report
	// covered has the starts of the names of which the run has read every file.
	covered []string
}

type file struct {
	name     string
	cites    *storage.CiteList
	old, new report
	working  []uint64
	// lines has the lines now of the links in the old report.
	lines map[string][]int
	// whole says that all its links have been read.
	whole bool
}

// NewRecorder starts the record of a run.
func NewRecorder(store *storage.Store) *Recorder {
	return &Recorder{store: store, started: time.Now().UTC().Truncate(time.Millisecond), names: NamesIn(store.Dir()),
		files: map[string]*file{}, respelled: map[link.URL]bool{}, earlier: map[key]*result{}, renewed: map[string]bool{}}
}

// Read takes in links of the file at a path, and whether more will follow.
// Each comes with whether it is asked about on the web, and not settled or excluded.
func (r *Recorder) Read(path string, links iter.Seq2[link.Mention, bool], more bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	f, err := r.file(path)
	if err != nil {
		return err
	}
	for mention, asked := range links {
		if len(f.lines) > 0 {
			cited := link.Redact(mention.URL)
			if lines, ok := f.lines[cited]; ok {
				f.lines[cited] = append(lines, mention.Line)
			}
		}
		if !asked {
			continue
		}
		if ref, err := link.Parse(mention.URL); err == nil {
			if err := f.cites.Add(storage.Cite{URL: ref.Page(), Line: mention.Line}); err != nil {
				return err
			}
			if link.Redact(mention.URL) != string(ref.Page()) {
				r.respelled[link.URL(strings.Clone(string(ref.Page())))] = true // a part would keep the whole text in memory
			}
		}
	}
	f.whole = !more
	return nil
}

func (r *Recorder) file(path string) (*file, error) {
	if f := r.files[path]; f != nil {
		return f, nil
	}
	f := &file{name: r.names.Of(path), cites: r.store.NewCiteList(), lines: map[string][]int{}}
	var err error
	f.old, _, err = reports.Get(r.store.Reader, f.name)
	for i, old := range f.old.Results {
		r.earlier[old.key] = &f.old.Results[i]
		r.renewed[old.Cited], f.lines[old.Cited] = false, nil
	}
	r.files[path] = f
	return f, err
}

// Covered says that the run has read every file that counts in a folder, or every page under a URL.
func (r *Recorder) Covered(folder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !IsPage(folder) {
		folder = strings.TrimPrefix(r.names.name(r.names.real(folder))+"/", "./")
	}
	r.covered = append(r.covered, folder)
}

// SaveCitations records what the files that have been read cite, and forgets the files that are gone.
func (r *Recorder) SaveCitations(ctx context.Context) error {
	r.mu.Lock()
	read, cites := map[string]bool{}, map[string]*storage.CiteList{}
	for _, f := range r.files {
		read[f.name] = true
		if f.whole {
			cites[f.name], f.cites = f.cites, r.store.NewCiteList()
		} else {
			f.cites.Close()
		}
	}
	r.mu.Unlock()
	for name := range cites {
		if err := r.store.SaveCiteList(ctx, name, cites[name]); err != nil {
			return err
		}
		delete(cites, name)
	}
	if len(read)+len(r.covered) == 0 {
		return nil // a run on bare URLs may be made from anywhere
	}
	return r.forgetGone(ctx, read)
}

func (r *Recorder) forgetGone(ctx context.Context, read map[string]bool) error {
	known, err := r.store.CitingFiles("")
	if err != nil {
		return err
	}
	for row, err := range storage.Table[json.RawMessage](reports).All(r.store.Reader) {
		if err != nil {
			return err
		}
		known = append(known, row.Key)
	}
	names := NamesIn(r.store.Dir())
	for _, name := range slices.Compact(slices.Sorted(slices.Values(known))) {
		if name == noFile || read[name] || !r.isGone(names, name, read) {
			continue
		}
		if err := r.store.SaveCitations(ctx, name, nil); err != nil {
			return err
		}
		reports.Delete(r.store, name)
	}
	return nil
}

// isGone reports whether a file that the run has not read cites nothing any more.
func (r *Recorder) isGone(names *Names, name string, read map[string]bool) bool {
	isCovered := slices.ContainsFunc(r.covered, func(start string) bool {
		if start == "" {
			return !IsPage(name) && names.Path(name) != name && !strings.HasPrefix(name, "../")
		}
		return strings.HasPrefix(name, start)
	})
	if isCovered || IsPage(name) {
		return isCovered
	}
	if path := names.Path(name); exists(path) && names.Of(path) == name {
		return false
	}
	// The first release named a file as it was typed. That stands until the file is read again.
	return !exists(name) || read[names.Of(name)]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Add takes in a result. For a link on disk, target is the path that it leads to, and Add fills in Was.
func (r *Recorder) Add(reported *link.Result, target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(reported.Cited) == 0 || r.files[reported.Cited[0].File] == nil {
		r.addBare(reported)
	}
	if len(r.files) == 0 {
		return
	}
	now := result{key: key{Cited: reported.URL}, Finding: reported.Finding, Since: r.started,
		FragmentMissing: slices.Contains(reported.Warnings, link.WarnFragmentMissing)}
	if target != "" {
		now.Target = r.names.Of(target)
	}
	earlier := r.earlier[now.key]
	if earlier != nil && now.Via == link.ViaDisk {
		reported.Was = earlier.Verdict // which only the file's report remembers
	}
	if _, ok := r.renewed[now.Cited]; ok {
		r.renewed[now.Cited] = true
	}
	if now.Via == link.ViaDisk && now.Verdict == link.Alive && !now.FragmentMissing {
		r.addWorking(now.hash(), reported.Cited)
		return
	}
	u := now.url()
	switch {
	case earlier == nil && reported.Was != now.Verdict:
		now.Was = reported.Was
	case earlier == nil:
	case earlier.Verdict == now.Verdict && earlier.FragmentMissing == now.FragmentMissing:
		now.Since, now.Was = earlier.Since, earlier.Was
	default:
		now.Was = earlier.Verdict
	}
	isStored := now.Verdict.Works() || now.Verdict == link.Dead
	isPlain := string(u) == now.Cited && !r.respelled[u]
	// A link that was not asked before has no history of that, so its recovery is kept for one run.
	if isPlain && isStored && (earlier == nil || earlier.Verdict == now.Verdict) {
		return
	}
	if u != "" && now.Reason != link.Excluded {
		now.Checked = time.Now().UTC().Truncate(time.Millisecond)
	}
	r.addResult(now, reported.Cited)
}

func (r *Recorder) addBare(reported *link.Result) {
	if r.bare == nil {
		r.bare = new(report)
	}
	if reported.Reason.Unasked() && len(r.bare.Results) < maxResults {
		unasked := result{key: key{Cited: reported.URL}, Finding: reported.Finding, Checked: time.Now().UTC(), Since: r.started}
		r.bare.Results = append(r.bare.Results, unasked)
	}
}

func (r *Recorder) addWorking(hash uint64, places []link.Citation) {
	for i, place := range places {
		if i > 0 && places[i-1].File == place.File {
			continue
		}
		if f := r.files[place.File]; f != nil {
			f.working = append(f.working, hash)
		}
	}
}

func (r *Recorder) addResult(now result, places []link.Citation) {
	for _, place := range places {
		f := r.files[place.File]
		if f == nil {
			continue
		}
		n := len(f.new.Results)
		if n > 0 && f.new.Results[n-1].key == now.key {
			f.new.Results[n-1].Lines = append(f.new.Results[n-1].Lines, place.Line)
		} else if n < maxResults {
			now.Lines = []int{place.Line}
			f.new.Results = append(f.new.Results, now)
		}
	}
}

// SaveReports records the results. What was said before of a link that the run
// left out stands, and partial says that it may have left out links on disk.
func (r *Recorder) SaveReports(partial bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bare != nil {
		reports.Put(r.store, noFile, *r.bare)
	}
	for _, f := range r.files {
		if !f.whole {
			continue
		}
		r.carryOver(f)
		if partial {
			f.working = append(f.working, f.old.hashes()...)
		}
		slices.SortFunc(f.new.Results, func(a, b result) int {
			return cmp.Or(strings.Compare(a.Cited, b.Cited), strings.Compare(a.Target, b.Target))
		})
		slices.Sort(f.working)
		for _, hash := range slices.Compact(f.working) {
			f.new.Working = binary.BigEndian.AppendUint64(f.new.Working, hash)
		}
		if !reflect.DeepEqual(f.new, f.old) {
			reports.Put(r.store, f.name, f.new)
		}
	}
}

// SaveAsLastRun makes the run the one that [LastRun] returns, if it has read files.
func (r *Recorder) SaveAsLastRun() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.files) > 0 {
		lastRun.Put(r.store, "", r.started)
	}
}

func (r *Recorder) carryOver(f *file) {
	for _, old := range f.old.Results {
		old.Lines = slices.Compact(f.lines[old.Cited])
		if len(old.Lines) > 0 && !r.renewed[old.Cited] {
			f.new.Results = append(f.new.Results, old)
		}
	}
}
