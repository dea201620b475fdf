package storage

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
	"github.com/holdfast/holdfast/link"
)

func (s *shop) tryMerge(exclude func(string) bool, sources ...*shop) (err error) {
	s.write(func(w writer) {
		var m *Merger
		if m, err = w.NewMerger(s.Context(), exclude); err != nil {
			return
		}
		for _, source := range sources {
			r := source.read()
			err = cmp.Or(err, m.AddFiles(s.Context(), must(StoreFiles(source.dir))), m.AddIndex(s.Context(), r), r.Close())
		}
		err = cmp.Or(err, m.Finish(s.Context()))
	})
	return err
}

func (s *shop) merge(sources ...*shop) *shop {
	check(s.tryMerge(nil, sources...))
	return s
}

func (s *shop) wantFacts(want facts) {
	s.Helper()
	if diff := gocmp.Diff(want, s.facts()); diff != "" {
		s.Error(diff)
	}
}

func TestMergeInAnyOrderAndTwice(t *testing.T) {
	a := newShop(t).fill()
	b, c := a.copy(), newShop(t)
	a.write(func(w writer) { w.find(pageA, night(9), alive) })
	b.write(func(w writer) {
		w.find(pageA, night(5), dead)
		w.capture(pageB, night(5), strings.Repeat("large ", largeRecord/5))
	})
	c.write(func(w writer) { w.capture(pageB, night(4), "version 1") })

	merged := newShop(t).merge(a, b, c)
	want, files := merged.facts(), merged.archive()
	if l := want.Links[0]; len(l.History) != 3 || l.Last.Verdict != link.Alive || !l.Last.At.Equal(night(9)) || len(want.Links[1].History) != 1 {
		t.Errorf("got the links %+v", want.Links)
	}
	newShop(t).merge(c).merge(b).merge(a).wantFacts(want)
	b.copy().merge(a, c).wantFacts(want)
	merged.merge(b, a, c, merged.copy()).wantFacts(want)
	if !bytes.Equal(files, merged.archive()) {
		t.Error("merging again wrote to the archive")
	}
	merged.wantDamage()
	must(Repair(t.Context(), merged.dir))
	merged.wantFacts(want)
}

func TestMergeOfAStoreThatIsWrittenOrWasKilled(t *testing.T) {
	source, merged := newShop(t), newShop(t)
	source.write(func(w writer) {
		w.capture(pageA, night(1), "first")
		merged.merge(source).want(pageA, "first")
		w.capture(pageB, night(1), "first")
	})
	merged.merge(source).wantFacts(source.facts())

	torn, first, _ := killed(t)
	torn.edit(filepath.Join(warcFolder, first.File), func(data []byte) []byte { return append(data, data[:60]...) })
	before := torn.archive()
	merged = newShop(t).merge(torn)
	if merged.want(pageB, noise(1, 2000)); !bytes.Equal(before, torn.archive()) {
		t.Error("the source was changed")
	}
	torn.write(func(writer) {})
	merged.merge(torn).wantFacts(torn.facts())
}

func isPageA(u string) bool { return u == string(pageA) }

func TestMergeGoesOnAfterAKillAtAnyByte(t *testing.T) {
	source := newShop(t).fill()
	for _, exclude := range []func(string) bool{nil, isPageA} {
		whole := newShop(t)
		check(whole.tryMerge(exclude, source))
		want, file := whole.facts(), must(listFiles(volume.Of(whole.dir), nil))[0]
		for cut := 0; cut < len(whole.archive()); cut += 293 {
			s := whole.copy()
			check(errors.Join(os.Remove(s.path(index.Name)), os.Truncate(s.path(warcFolder, file.Name), int64(cut)),
				os.WriteFile(s.path(warcFolder, file.Name+unsealedSuffix), []byte("killed"), fileMode)))
			db := must(index.Open(s.dir))
			check(db.Update(func(tx *index.Tx) error {
				tx.Put(index.Meta, writerKey, []byte("killed"))
				return nil
			}))
			check(db.Close())
			s.write(func(w writer) {
				for _, c := range all(w.Captures("")) {
					must(w.Content(must(w.Record(c.RecordID)), 100))
				}
			})
			check(s.tryMerge(exclude, source))
			s.wantFacts(want)
		}
	}
}

func TestMergeWithABackupMendsDamage(t *testing.T) {
	s := newShop(t)
	var record Record
	s.write(func(w writer) { record = w.capture(pageA, night(1), noise(1, 2000)) })
	backup := s.copy()
	s.spoil(record)
	s.wantDamage(record.File)
	s.merge(backup).want(pageA, noise(1, 2000))
	newShop(t).merge(s).wantDamage()
}

func TestTakedown(t *testing.T) {
	source := newShop(t).fill()
	source.write(func(w writer) {
		const short = "https://short.test/1"
		hop := exchange(short, night(4), "")
		hop.Status, hop.Header["Location"] = 301, []string{string(pageA)}
		w.keep(hop)
		moved := link.Finding{Verdict: link.Moved, FinalURL: pageA, MovedTo: pageA}
		w.SaveCapture(Capture{URL: short, At: night(4), RecordID: w.capture(pageA, night(4), "version 2").ID, Standing: Good, Finding: moved})
		w.find(short, night(4), moved)
		check(w.SaveCitations(t.Context(), string(pageA), []Cite{{pageB, 1}}))

		last, _, _ := w.Newest(pageB, Good, time.Time{})
		unmodified := exchange(pageB, night(4), "")
		unmodified.Status, unmodified.Unmodified = 304, &last.Record
		w.keep(unmodified)
		w.SaveCheck(must(w.Link(pageB)), Check{At: night(4), Finding: alive, MissingAssets: []link.URL{pageA}})
	})
	clean := newShop(t)
	check(clean.tryMerge(isPageA, source))
	text := warctest.Text(t, clean.archive())
	for _, gone := range []string{"a.test", "version 2"} {
		if strings.Contains(text, gone) || bytes.Contains(must(os.ReadFile(clean.path(index.Name))), []byte(gone)) {
			t.Errorf("%q is still in the store", gone)
		}
	}
	warctest.Validate(t, clean.archive())
	want := clean.facts()
	if clean.want(pageB, "version 1"); strings.Count(text, "version 1") != 1 || len(want.Captures) != 3 || len(want.Mentions) != 1 {
		t.Errorf("got %+v", want)
	}
	check(clean.tryMerge(isPageA, source))
	clean.wantFacts(want)

	// The two stores hold the shared payload in different records.
	clean.write(func(w writer) { w.capture(pageB, night(5), "version 1") })
	source.copy().merge(clean).want(pageB, "version 1")
	if err := source.tryMerge(isPageA, clean); err == nil || !strings.Contains(err.Error(), "already holds an excluded URL") {
		t.Errorf("a store that has the page gives %v", err)
	}
}

func TestRunsThatStartTogetherAreBothKept(t *testing.T) {
	a, b := newShop(t), newShop(t)
	a.write(func(w writer) { w.SaveRun(Run{Command: "archive", Started: night(1)}) })
	b.write(func(w writer) { w.SaveRun(Run{Command: "crawl", Started: night(1)}) })
	if runs := a.merge(b).facts().Runs; len(runs) != 2 {
		t.Errorf("got %v", runs)
	}
}
