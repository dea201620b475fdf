package storage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
	"github.com/holdfast/holdfast/link"
)

const counts Table[int] = "counts"

// killed returns a store as a kill leaves it: the index has the first record, and the unsealed file the second too.
func killed(t *testing.T) (_ *shop, first, second Record) {
	s := newShop(t)
	var db []byte
	s.write(func(w writer) {
		first = w.capture(pageA, night(1), "reported")
		db = must(os.ReadFile(s.path(index.Name)))
		second = w.capture(pageB, night(1), noise(1, 2000))
	})
	check(os.WriteFile(s.path(index.Name), db, fileMode))
	check(os.WriteFile(s.path(warcFolder, first.File+unsealedSuffix), nil, fileMode))
	return s, first, second
}

func TestTornTails(t *testing.T) {
	whole, _, second := killed(t)
	size := int64(len(whole.archive()))
	for cut := size; cut >= second.Offset; cut -= 211 {
		for _, filler := range []int{0, 4096} { // a crash of the machine can leave zeros
			s := whole.copy()
			s.edit(filepath.Join(warcFolder, second.File), func(data []byte) []byte { return append(data[:cut], make([]byte, filler)...) })
			s.wantDamage()
			s.write(func(w writer) {
				if _, err := w.Record(second.ID); len(w.Damage) > 0 || (err == nil) != (cut >= second.Offset+second.Length) {
					t.Errorf("cut at %d: damage %v, the second record: %v", cut, w.Damage, err)
				}
			})
			if files := must(listFiles(volume.Of(s.dir), nil)); files[0].Unsealed {
				t.Errorf("cut at %d: the file is not sealed", cut)
			}
			s.wantDamage()
			if s.want(pageA, "reported"); cut == size {
				s.want(pageB, noise(1, 2000))
			}
		}
	}
}

func TestDamageBeforeTheTailIsReportedAndKept(t *testing.T) {
	s, _, second := killed(t)
	s.spoil(second)
	before := s.archive()
	s.write(func(w writer) {
		if len(w.Damage) != 1 || w.Damage[0].Offset != second.Offset || w.Damage[0].End != second.Offset+second.Length {
			t.Errorf("got %v, want the record at %d", w.Damage, second.Offset)
		}
	})
	if !bytes.Equal(before, s.archive()) {
		t.Error("the file was changed")
	}
}

func TestAnIndexFromAnOlderBackupCatchesUp(t *testing.T) {
	s, first, _ := killed(t)
	check(os.Remove(s.path(warcFolder, first.File+unsealedSuffix)))
	s.write(func(writer) {})
	s.want(pageB, noise(1, 2000))
}

func TestDamageHidesNoSoundCapture(t *testing.T) {
	body := noise(2, 3000)
	for name, harm := range map[string]func(*shop, Record){
		"flipped": (*shop).spoil,
		"cut":     func(s *shop, r Record) { check(os.Truncate(s.path(warcFolder, r.File), r.Offset+50)) },
		"missing": func(s *shop, r Record) { check(os.Remove(s.path(warcFolder, r.File))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			var harmed Record
			s.write(func(w writer) { w.capture(pageA, night(1), "older") })
			s.write(func(w writer) { harmed = w.capture(pageA, night(2), body) })
			s.write(func(w writer) { w.capture(pageB, night(3), body) })
			harm(s, harmed)
			unnoticed, read := s.copy(), s.copy()

			s.wantDamage(harmed.File)
			if _, err := read.read().Content(harmed, 1<<20); !errors.Is(err, ErrDamaged) {
				t.Errorf("reading it gives %v", err)
			}
			for _, s := range []*shop{s, read} {
				if c, _, _ := s.read().Newest(pageA, Good, time.Time{}); !c.Fallback {
					t.Error("the older capture is not marked as a fallback")
				}
				s.want(pageA, "older")
				s.want(pageB, "")
			}
			// The same bytes are kept again, whether or not the damage was known, and revive the revisit.
			for _, s := range []*shop{s, unnoticed} {
				s.write(func(w writer) { w.capture(pageA, night(4), body) })
				s.want(pageA, body)
				s.want(pageB, body)
				must(Repair(t.Context(), s.dir))
				s.want(pageB, body)
			}
		})
	}
}

func TestEveryFlippedByteIsFoundOrHarmless(t *testing.T) {
	whole := newShop(t)
	var record Record
	whole.write(func(w writer) { record = w.capture(pageA, night(1), noise(3, 200)) })
	for offset := int64(0); offset < int64(len(whole.archive())); offset += 7 {
		whole.flip(record.File, offset)
		r := whole.read()
		found := len(must(r.Verify(t.Context())).Damage) > 0
		if got := newest(r, pageA); got != noise(3, 200) && (!found || got != "") {
			t.Errorf("offset %d: found %t, and the page is %.20q", offset, found, got)
		}
		r.Close()
		whole.flip(record.File, offset)
	}
}

func TestRepair(t *testing.T) {
	whole := newShop(t).fill()
	whole.write(func(w writer) { counts.Put(w.Store, "a.test", 7) })
	want := whole.facts()
	if len(want.Links[2].History) != 3 || len(want.Mentions) != 2 || len(want.Runs) != 3 {
		t.Fatalf("the store lacks facts: %+v", want)
	}
	must(Repair(t.Context(), whole.dir))
	if n, _, _ := counts.Get(whole.read(), "a.test"); n != 7 || !cmp.Equal(want, whole.facts()) {
		t.Errorf("a sound index lost something: note %d, %s", n, cmp.Diff(want, whole.facts()))
	}

	page := os.Getpagesize()
	for name, harm := range map[string]func([]byte) []byte{
		"missing":     nil,
		"empty":       func([]byte) []byte { return nil },
		"a stub":      func(db []byte) []byte { return db[:100] },
		"truncated":   func(db []byte) []byte { return db[:3*page] },
		"no database": func(db []byte) []byte { return []byte(noise(4, len(db))) },
		"zeroed":      func(db []byte) []byte { return append(db[:2*page], make([]byte, len(db)-2*page)...) },
		"scrambled":   func(db []byte) []byte { return append(db[:2*page], noise(5, len(db)-2*page)...) },
	} {
		s := whole.copy()
		if harm == nil {
			check(os.Remove(s.path(index.Name)))
		} else {
			s.edit(index.Name, harm)
			if _, err := Open(s.dir, Options{}); !errors.Is(err, ErrBadIndex) {
				t.Errorf("%s: Open gives %v", name, err)
			}
		}
		if _, err := OpenReader(s.dir); !errors.Is(err, ErrBadIndex) {
			t.Errorf("%s: OpenReader gives %v", name, err)
		}
		if damage, err := Repair(t.Context(), s.dir); len(damage) > 0 || err != nil {
			t.Fatalf("%s: %v, %v", name, damage, err)
		}
		// The time of the last check is in the index alone.
		if diff := cmp.Diff(want, s.facts(), cmp.Comparer(func(a, b Check) bool { return a.Finding == b.Finding })); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnyBadPageOfTheIndexIsRepaired(t *testing.T) {
	whole, page := newShop(t).fill(), os.Getpagesize()
	want := whole.facts().Contents
	for start := 2 * page; start < len(must(os.ReadFile(whole.path(index.Name)))); start += page {
		s := whole.copy()
		s.edit(index.Name, func(db []byte) []byte {
			copy(db[start:], noise(6, page))
			return db
		})
		store, err := Open(s.copy().dir, Options{})
		if err == nil {
			_, err = store.Verify(t.Context())
			err = errors.Join(err, store.Close())
		}
		if err != nil && !errors.Is(err, ErrBadIndex) {
			t.Errorf("page %d: %v", start/page, err)
		}
		if _, err := Repair(t.Context(), s.dir); err != nil {
			t.Errorf("page %d: %v", start/page, err)
		} else if diff := cmp.Diff(want, s.facts().Contents); diff != "" {
			t.Errorf("page %d: %s", start/page, diff)
		}
	}
}

func TestACorruptFreeListIsABadIndex(t *testing.T) {
	s := newShop(t).fill()
	s.edit(index.Name, func(db []byte) []byte {
		for page := range slices.Chunk(db, os.Getpagesize()) {
			if isFreeList := page[8] == 0x10; isFreeList {
				clear(page)
			}
		}
		return db
	})
	if _, err := Open(s.dir, Options{}); !errors.Is(err, ErrBadIndex) {
		t.Fatalf("got %v", err)
	}
}

func TestRepairKeepsWhatADamagedJournalHeld(t *testing.T) {
	s := newShop(t).fill()
	want, file := s.facts(), must(listFiles(volume.Of(s.dir), nil))[1]
	_, err := file.scan(0, func(p *fileRecord) error {
		if len(p.entries) > 0 {
			s.flip(file.Name, p.end-6)
		}
		return nil
	})
	if check(err); len(must(Repair(t.Context(), s.dir))) == 0 {
		t.Error("no damage was found")
	}
	if diff := cmp.Diff(want, s.facts()); diff != "" {
		t.Error(diff)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	refused := func(what string, err error) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), "format version 3") {
			t.Errorf("%s gives %v", what, err)
		}
	}
	setVersion := func(tx *index.Tx) error {
		tx.Put(index.Meta, "version", []byte("3"))
		return nil
	}
	db, files := newShop(t).fill(), newShop(t).fill()
	db.write(func(w writer) {
		check(w.db.Update(setVersion))
		_, err := OpenReader(db.dir)
		refused("reading through the writer", err)
	})
	_, err := OpenReader(db.dir)
	refused("reading", err)

	var newer bytes.Buffer
	check(warc.Write(&newer, &warc.Header{Type: warc.Info, ID: warc.NewID(), Date: night(9), ContentType: fieldsType}, strings.NewReader(versionField+"3\r\n")))
	check(os.WriteFile(files.path(warcFolder, "newer"+volume.Suffix), append(newer.Bytes(), "a tail of another kind"...), fileMode))
	check(os.WriteFile(files.path(warcFolder, "newer"+volume.Suffix+unsealedSuffix), nil, fileMode))
	_, err = files.read().Verify(t.Context())
	refused("verifying", err)
	refused("merging", newShop(t).tryMerge(nil, files))

	for _, s := range []*shop{db, files} {
		before := s.archive()
		_, err := Open(s.dir, Options{})
		refused("writing", err)
		_, err = Repair(t.Context(), s.dir)
		if refused("repairing", err); !bytes.Equal(before, s.archive()) {
			t.Error("the files were changed")
		}
	}
}

func TestNoStore(t *testing.T) {
	dir := t.TempDir()
	_, readErr := OpenReader(dir)
	_, repairErr := Repair(t.Context(), dir)
	if !errors.Is(readErr, ErrNoStore) || !errors.Is(repairErr, ErrNoStore) || len(must(os.ReadDir(dir))) > 0 {
		t.Errorf("got %v and %v", readErr, repairErr)
	}
}

func TestLongURLsAndNames(t *testing.T) {
	s, long := newShop(t), pageA+link.URL(strings.Repeat("x", link.MaxURLLength-len(pageA)))
	s.write(func(w writer) {
		w.capture(long, night(1), "body")
		check(w.SaveCitations(t.Context(), string(long), []Cite{{long, 1}}))
	})
	must(Repair(t.Context(), s.dir))
	if s.want(long, "body"); len(must(s.read().Citations(long))) != 1 {
		t.Error("the citation is lost")
	}
}
