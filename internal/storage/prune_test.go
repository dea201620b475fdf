package storage

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
	"github.com/holdfast/holdfast/link"
)

func (s *shop) prune(opts PruneOptions) (plan *PrunePlan) {
	s.write(func(w writer) {
		plan = must(w.Prune(s.Context(), func(r *Reader) (*PrunePlan, error) { return r.PlanPrune(s.Context(), opts) }))
	})
	return plan
}

func (s *shop) fileNames() []string { return names(must(StoreFiles(s.dir))) }

func TestPackingLosesNothing(t *testing.T) {
	s := newShop(t).fill()
	s.write(func(w writer) {
		counts.Put(w.Store, "a.test", 7)
		check(must(w.Frontier("crawl")).Add([]*Task{{Key: string(pageA), Lane: "a.test"}})())
		w.SaveRun(Run{Command: "check", Started: night(5)})
	})
	want, reader := s.facts(), s.read()
	held := all(reader.Records())
	s.prune(PruneOptions{})
	s.wantFacts(want)
	s.wantDamage()
	warctest.Validate(t, s.archive())
	for _, record := range held {
		if _, err := reader.Content(record, 100); err != nil {
			t.Errorf("a reader that looked a record up before: %v", err)
		}
	}
	s.write(func(w writer) {
		n, _, _ := counts.Get(w.Reader, "a.test")
		if lanes := must(must(w.Frontier("crawl")).Lanes()); n != 7 || lanes["a.test"] != 1 {
			t.Errorf("the note is %d, and the lanes are %v", n, lanes)
		}
	})
	files := s.fileNames()
	if !s.prune(PruneOptions{}).IsEmpty() || len(files) != 1 {
		t.Errorf("%v would be packed again", files)
	}
	check(os.Remove(s.path(index.Name)))
	must(Repair(t.Context(), s.dir))
	if f := s.facts(); len(f.Captures) != len(want.Captures) || len(f.Runs) != len(want.Runs) || len(f.Mentions) != len(want.Mentions) {
		t.Errorf("the files alone have %+v", f)
	}
}

// An interrupted is a volume that lets something happen before its first file is opened.
type interrupted struct {
	volume.Volume
	first func()
}

func (v interrupted) Open(name string) (volume.File, error) {
	v.first()
	return v.Volume.Open(name)
}

func TestAPruneDuringAVerifyIsNoDamage(t *testing.T) {
	s := newShop(t).fill()
	r := s.read()
	r.volume = interrupted{r.volume, sync.OnceFunc(func() { s.prune(PruneOptions{}) })}
	if damage := must(r.Verify(t.Context())).Damage; len(damage) > 0 {
		t.Errorf("got %v", damage)
	}
}

func TestALargeFileIsRewrittenOnlyToDropSomething(t *testing.T) {
	s, body := newShop(t).fill(), noise(1, smallFile)
	var large Record
	s.write(func(w writer) { large = w.capture("https://big.test/", night(4), body) })
	s.prune(PruneOptions{Exclude: isPageA})
	if files := s.fileNames(); len(files) != 2 || files[0] != large.File {
		t.Errorf("got the files %v", files)
	}
	s.want("https://big.test/", body)
	s.prune(PruneOptions{Exclude: func(u string) bool { return strings.Contains(u, "big.test") }})
	if size := len(s.archive()); size > 1<<20 {
		t.Errorf("%d bytes are left", size)
	}
	s.wantDamage()
}

func TestATakedownInPlaceLeavesNoTrace(t *testing.T) {
	s := newShop(t).fill()
	s.write(func(w writer) {
		const short = "https://short.test/1"
		hop := exchange(short, night(4), "")
		hop.Status, hop.Header["Location"] = 302, []string{string(pageA)}
		w.keep(hop)
		w.find(short, night(3), alive)
		through := alive
		through.FinalURL = pageA
		w.SaveCapture(Capture{URL: short, At: night(4), RecordID: w.capture(pageA, night(4), "version 2").ID, Standing: Good, Finding: through})
		w.find(short, night(4), through)

		asset := exchange("https://cdn.test/x.png", night(4), "image")
		asset.Sent.Set("Referer", string(pageA))
		w.keep(asset)
		w.capture(pageB+"/twin", night(4), "version 1")
		w.SaveCheck(must(w.Link(pageB)), Check{At: night(4), Finding: alive, MissingAssets: []link.URL{pageA}})
		counts.Put(w.Store, string(pageA), 1)
		check(must(w.Frontier("crawl")).Add([]*Task{{Key: string(pageA), Lane: "lane"}})())
	})
	s.prune(PruneOptions{Exclude: isPageA})
	text := warctest.Text(t, s.archive())
	for _, gone := range []string{"a.test", "version 2"} {
		if strings.Contains(text, gone) || bytes.Contains(must(os.ReadFile(s.path(index.Name))), []byte(gone)) {
			t.Errorf("%q is still in the store", gone)
		}
	}
	if n := strings.Count(text, "version 1"); n != 1 {
		t.Errorf("the shared payload is there %d times", n)
	}
	warctest.Validate(t, s.archive())
	s.want(pageB, "version 1")
	s.want(pageB+"/twin", "version 1")
	s.wantDamage()
}

func TestPruneGivesUpDamageAndKeepsTheRest(t *testing.T) {
	s := newShop(t)
	var lost, mended, flipped Record
	s.write(func(w writer) { lost = w.capture("https://lost.test/", night(1), "lost") })
	s.write(func(w writer) { mended = w.capture(pageA, night(1), noise(1, 2000)) })
	backup := s.copy()
	s.write(func(w writer) {
		flipped = w.capture(pageB, night(1), noise(2, 2000))
		w.capture(pageB+"/twin", night(1), noise(2, 2000))
		w.capture(pageB, night(2), "sound")
	})
	s.spoil(mended)
	s.wantDamage(mended.File)
	s.merge(backup)
	s.spoil(flipped)
	check(os.Remove(s.path(warcFolder, lost.File)))

	if plan := s.prune(PruneOptions{}); len(plan.Damage) != 3 || len(plan.Dropped) != 3 {
		t.Errorf("damage %v, dropped %v", plan.Damage, plan.Dropped)
	}
	s.wantDamage()
	s.want(pageA, noise(1, 2000))
	s.want(pageB, "sound")
	if links := s.facts().Links; len(links) != 4 {
		t.Errorf("the verdicts of the lost file are gone: %v", links)
	}
}

// A countdown is a context that is cancelled once it has been asked so many times.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	*c.left--
	if *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAPruneThatFailsAtAnyStepChangesNothing(t *testing.T) {
	s := newShop(t).fill()
	want, files := s.facts(), s.archive()
	for steps := 0; ; steps += 7 {
		var err error
		s.write(func(w writer) {
			_, err = w.Prune(countdown{t.Context(), new(steps)}, func(r *Reader) (*PrunePlan, error) {
				return r.PlanPrune(t.Context(), PruneOptions{Exclude: isPageA})
			})
		})
		if err == nil && steps > 0 {
			return
		}
		if !errors.Is(err, context.Canceled) || !bytes.Equal(files, s.archive()) || len(must(os.ReadDir(s.path(warcFolder)))) != 3 {
			t.Fatalf("after %d steps: %v, and the files are %v", steps, err, s.fileNames())
		}
		s.wantFacts(want)
	}
}

// Each state is one that a kill can leave between two steps of a prune.
func TestAPruneGoesOnAfterAKill(t *testing.T) {
	before := newShop(t).fill()
	after := before.copy()
	after.prune(PruneOptions{Exclude: isPageA})
	want, old := after.facts(), before.fileNames()
	for _, state := range []string{"published", "swapped", "removing"} {
		s := before.copy()
		check(os.CopyFS(s.path(warcFolder), os.DirFS(after.path(warcFolder))))
		if state != "published" {
			check(os.WriteFile(s.path(index.Name), must(os.ReadFile(after.path(index.Name))), fileMode))
		}
		if state == "removing" {
			check(os.WriteFile(s.path(warcFolder, "removed.txt"), []byte(strings.Join(old, "\n")), fileMode))
			check(os.Remove(s.path(warcFolder, old[0])))
		}
		s.wantDamage()
		s.want(pageB, "version 1")
		if _, damage := s.mergeDamage(); len(damage) > 0 {
			t.Errorf("%s: a merge finds %v", state, damage)
		}
		s.prune(PruneOptions{Exclude: isPageA})
		s.wantFacts(want)
		if left := must(os.ReadDir(s.path(warcFolder))); len(left) != 1 {
			t.Errorf("%s: %v are left", state, left)
		}
	}
}
