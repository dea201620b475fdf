package storage

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// mergeDamage merges s into a new store, and returns what the merge reported.
func (s *shop) mergeDamage() (into *shop, damage []Damage) {
	into = newShop(s.T)
	into.write(func(w writer) {
		m := must(w.NewMerger(s.Context(), nil))
		check(m.AddFiles(s.Context(), must(StoreFiles(s.dir))))
		check(m.Finish(s.Context()))
		damage = m.Damage
	})
	return into, damage
}

func TestALostFileOfOriginalsIsDamage(t *testing.T) {
	for _, withIndex := range []bool{true, false} {
		s := newShop(t)
		var first Record
		s.write(func(w writer) { first = w.capture(pageA, night(1), "same") })
		s.write(func(w writer) {
			w.capture(pageA, night(2), "same")
			w.capture(pageB, night(2), "other")
		})
		check(os.Remove(s.path(warcFolder, first.File)))
		if !withIndex {
			check(os.Remove(s.path(index.Name)))
		}
		merged, damage := s.mergeDamage()
		if len(damage) == 0 {
			t.Errorf("index %t: the merge found nothing", withIndex)
		}
		merged.wantDamage()
		merged.want(pageB, "other")
		if len(must(Repair(t.Context(), s.dir))) == 0 {
			t.Errorf("index %t: the repair found nothing", withIndex)
		}
		s.wantDamage(warcFolder)
	}
}

func TestAStaleMarkerExcusesNoCut(t *testing.T) {
	for _, withIndex := range []bool{true, false} {
		s := newShop(t)
		var second Record
		var marker []byte
		s.write(func(w writer) {
			w.capture(pageA, night(1), "first")
			second = w.capture(pageB, night(1), noise(1, 2000))
			marker = must(os.ReadFile(s.path(warcFolder, second.File+unsealedSuffix)))
		})
		check(os.WriteFile(s.path(warcFolder, second.File+unsealedSuffix), marker, fileMode))
		check(os.Truncate(s.path(warcFolder, second.File), second.Offset+100))
		if !withIndex {
			check(os.Remove(s.path(index.Name)))
		}
		before := s.archive()
		_, merged := s.mergeDamage()
		var opened []Damage
		s.copy().write(func(w writer) { opened = w.Damage })
		repaired := must(Repair(t.Context(), s.dir))
		if len(merged) == 0 || len(opened) == 0 || len(repaired) == 0 || len(s.archive()) != len(before) {
			t.Errorf("index %t: merge %v, open %v, repair %v, %d bytes of %d", withIndex, merged, opened, repaired, len(s.archive()), len(before))
		}
		if len(must(s.read().Verify(t.Context())).Damage) == 0 {
			t.Errorf("index %t: it verifies after the repair", withIndex)
		}
	}
}

func TestAKillBeforeAFilesFirstCommitIsNoDamage(t *testing.T) {
	s := newShop(t)
	var killed *shop
	var record Record
	s.write(func(w writer) {
		check(w.Sync())
		record = w.keep(exchange(pageA, night(1), noise(1, 2000)))
		killed = newShop(t)
		check(os.CopyFS(killed.path(warcFolder), os.DirFS(s.path(warcFolder))))
		check(os.WriteFile(killed.path(index.Name), must(os.ReadFile(s.path(index.Name))), fileMode))
	})
	check(os.Truncate(killed.path(warcFolder, record.File), record.Offset+100))
	killed.wantDamage()
	killed.write(func(writer) {})
	killed.wantDamage()
}

func TestEveryFlippedBitOfTheIndexIsFoundOrHarmless(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector ends the process at the stray pointers that bbolt makes of a damaged page")
	}
	s := newShop(t).fill()
	s.write(func(w writer) { counts.Put(w.Store, "a.test", 7) })
	want, sound := s.facts(), must(os.ReadFile(s.path(index.Name)))
	var places []int
	for i, b := range sound {
		if b != 0 {
			places = append(places, i)
		}
	}
	random, noticed := rand.New(rand.NewPCG(12, 1)), 0
	for range 400 {
		at, bit := places[random.IntN(len(places))], byte(1)<<random.IntN(8)
		sound[at] ^= bit
		check(os.WriteFile(s.path(index.Name), sound, fileMode))
		sound[at] ^= bit
		r, err := OpenReader(s.dir)
		if err == nil {
			_, err = r.Verify(t.Context())
			r.Close()
		}
		if err != nil {
			noticed++
		} else if n, _, _ := counts.Get(s.read(), "a.test"); n != 7 || !cmp.Equal(want, s.facts()) {
			t.Fatalf("bit %#x at %d passes: %s", bit, at, cmp.Diff(want, s.facts()))
		}
	}
	if noticed == 0 {
		t.Error("no flip was in use")
	}
}

func TestHalfAMergeDoesNotVerify(t *testing.T) {
	s := newShop(t)
	merge := func(finish bool, sources ...string) {
		s.write(func(w writer) {
			m := must(w.NewMerger(t.Context(), nil))
			check(m.Begin(sources))
			if finish {
				check(m.Finish(t.Context()))
			}
		})
	}
	merge(false, "a", "b")
	s.wantDamage(unfinishedName)
	merge(true, "a", "c")
	s.wantDamage(unfinishedName)
	if len(must(Repair(t.Context(), s.dir))) == 0 {
		t.Error("a repair hides it")
	}
	merge(true, "b")
	s.wantDamage()
}

// A failing is a volume on a disk that gives errors.
type failing struct{ volume.Volume }

type failingFile struct{ volume.File }

func (v failing) Open(name string) (volume.File, error) {
	f, err := v.Volume.Open(name)
	return failingFile{f}, err
}

func (failingFile) ReadAt([]byte, int64) (int, error) {
	return 0, &volume.ReadError{Err: io.ErrNoProgress}
}

func TestOnlyAnAbsentFileIsDamage(t *testing.T) {
	s := newShop(t)
	var record Record
	s.write(func(w writer) { record = w.capture(pageA, night(1), "body") })
	notDamage := func(why string, r *Reader) {
		if _, err := r.Content(record, 10); err == nil || errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", why, err)
		}
	}
	r := s.read()
	check(os.Rename(s.path(warcFolder), s.path("away")))
	notDamage("the folder is not mounted", r)
	check(os.Mkdir(s.path(warcFolder), folderMode))
	if os.Symlink(filepath.Join("nowhere", record.File), s.path(warcFolder, record.File)) == nil {
		notDamage("the file is on a disk that is not mounted", r)
	}
	check(errors.Join(os.RemoveAll(s.path(warcFolder)), os.Rename(s.path("away"), s.path(warcFolder))))
	r.volume = failing{r.volume}
	notDamage("the disk fails", r)
	s.want(pageA, "body")
}

// A stalled is a body whose first read lasts until it is released.
type stalled struct {
	*strings.Reader
	reading, release chan struct{}
}

func (b stalled) ReadAt(p []byte, offset int64) (int, error) {
	signal(b.reading)
	<-b.release
	return b.Reader.ReadAt(p, offset)
}

func TestALargeRecordKeepsNoOtherWaiting(t *testing.T) {
	newShop(t).write(func(w writer) {
		large := exchange(pageA, night(1), strings.Repeat("x", largeRecord+1))
		body := stalled{large.Body.(*strings.Reader), make(chan struct{}, 1), make(chan struct{})}
		large.Body = body
		kept := make(chan Record)
		go func() { kept <- w.keep(large) }()
		<-body.reading
		// Among so many, some digests start as the large one's does.
		for i := range 2000 {
			w.keep(exchange(pageB, night(1), noise(byte(i), 1+i/256)))
		}
		check(w.Sync())
		close(body.release)
		<-kept
	})
}
