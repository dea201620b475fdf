package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.etcd.io/bbolt"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

func TestOneWriterAtATime(t *testing.T) {
	s := newShop(t)
	s.write(func(w writer) {
		w.capture(pageA, night(1), "body")
		_, openErr := Open(s.dir, Options{})
		_, repairErr := Repair(t.Context(), s.dir)
		if !errors.Is(openErr, ErrInUse) || !errors.Is(repairErr, ErrInUse) {
			t.Errorf("got %v and %v", openErr, repairErr)
		}
		s.want(pageA, "body")
	})
}

func TestAnIndexThatAnotherProgramHoldsIsInUse(t *testing.T) {
	s := newShop(t).fill()
	defer must(bbolt.Open(s.path(index.Name), fileMode, nil)).Close()
	synctest.Test(t, func(t *testing.T) {
		_, openErr := Open(s.dir, Options{Unshared: true})
		_, readErr := OpenReader(s.dir)
		_, repairErr := Repair(t.Context(), s.dir)
		if !errors.Is(openErr, ErrInUse) || !errors.Is(readErr, ErrInUse) || !errors.Is(repairErr, ErrInUse) {
			t.Errorf("got %v; %v; %v", openErr, readErr, repairErr)
		}
	})
}

func TestReadersFollowTheIndexAsItChangesHands(t *testing.T) {
	for name, dir := range map[string]string{"short": "s", "long": strings.Repeat("folder/", 40)} {
		t.Run(name, func(t *testing.T) {
			s := &shop{t, filepath.Join(t.TempDir(), dir)}
			s.write(func(w writer) { w.capture(pageA, night(1), "body") })
			var readers sync.WaitGroup
			const runs = 5
			for range 2 {
				r := s.read()
				readers.Go(func() {
					for seen := 0; seen <= runs && t.Context().Err() == nil; {
						now := len(all(r.Captures("")))
						if damage := must(r.Verify(t.Context())).Damage; now < seen || len(damage) > 0 {
							t.Errorf("%d captures after %d, damage %v", now, seen, damage)
						}
						seen = now
					}
				})
			}
			for i := range runs {
				s.write(func(w writer) {
					u := link.URL(fmt.Sprint(pageB, i))
					w.capture(u, night(2), string(u))
					s.want(u, string(u))
				})
			}
			readers.Wait()
		})
	}
}

func TestAKilledWritersSocketMisleadsNobody(t *testing.T) {
	s := newShop(t).fill()
	check(os.WriteFile(s.path("writer.sock"), nil, fileMode))
	s.want(pageA, "version 2")
	s.write(func(writer) { s.want(pageA, "version 2") })
}

func TestABadIndexIsNamedThroughTheSocket(t *testing.T) {
	s := newShop(t)
	s.write(func(w writer) {
		check(w.db.Update(func(tx *index.Tx) error { return tx.Bolt().DeleteBucket([]byte(index.Links)) }))
		if _, err := s.read().Link(pageA); !errors.Is(err, ErrBadIndex) || errors.Is(err, ErrInUse) {
			t.Errorf("got %v", err)
		}
	})
}
