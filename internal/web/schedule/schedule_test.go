package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A disk keeps states as a store would: without the monotonic clock.
type disk map[string][]byte

func (d disk) scheduler(maxInFlight int) *Scheduler {
	return New(Options{MaxWait: time.Minute, MaxInFlight: maxInFlight,
		Load: func(key string) (state State) {
			json.Unmarshal(d[key], &state)
			return state
		},
		Save: func(key string, state State) { d[key], _ = json.Marshal(state) },
	})
}

// acquire returns a slot and how long it took to get.
func acquire(t *testing.T, s *Scheduler, pace Pace) (*Slot, time.Duration) {
	t.Helper()
	began := time.Now()
	slot, err := s.Acquire(t.Context(), "host", pace)
	if err != nil {
		t.Fatal(err)
	}
	return slot, time.Since(began)
}

var good = Outcome{Kind: Answered}

func TestTheGapRunsFromWhenARequestIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, pace := disk{}.scheduler(10), Pace{Delay: time.Second, InFlight: 2}
		first, _ := acquire(t, s, pace)
		first.Done(good)
		second, _ := acquire(t, s, pace)
		time.AfterFunc(5*time.Second, second.Written) // a slow handshake
		if _, waited := acquire(t, s, pace); waited != 6*time.Second {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestRobotsTxtIsOutsideTheDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := disk{}.scheduler(10)
		for _, unspaced := range []bool{true, false, true} {
			slot, waited := acquire(t, s, Pace{Delay: time.Second, InFlight: 1, Unspaced: unspaced})
			if slot.Done(good); waited != 0 {
				t.Errorf("waited %v", waited)
			}
		}
	})
}

func TestAHostWidensOnlyWhileItAnswersWell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, pace := disk{}.scheduler(100), Pace{InFlight: 6}
		width := func(kind Kind) int {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			var slots []*Slot
			for slot, err := s.Acquire(ctx, "host", pace); err == nil; slot, err = s.Acquire(ctx, "host", pace) {
				slots = append(slots, slot)
			}
			for _, slot := range slots {
				slot.Done(Outcome{Kind: kind})
			}
			return len(slots)
		}
		got := fmt.Sprint(width(Failed), width(Answered), width(Answered), width(Answered), width(Answered), width(Faulty), width(Answered))
		if want := "1 1 2 4 6 6 1"; got != want {
			t.Errorf("widths %s, want %s", got, want)
		}
	})
}

func TestAKillForgetsNoRequest(t *testing.T) {
	for name, pace := range map[string]Pace{
		"Crawl-delay": {Delay: time.Minute, InFlight: 1, Lasting: true},
		"budget":      {InFlight: 1, Budgets: []link.Budget{{Requests: 1, Per: time.Minute}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := disk{}
			slot, _ := acquire(t, d.scheduler(1), pace)
			time.Sleep(10 * time.Second)
			slot.Written()
			if _, waited := acquire(t, d.scheduler(1), pace); !slot.Saved() || waited != time.Minute {
				t.Errorf("%s: the next run waited %v", name, waited)
			}
		})
	}
}

func TestAClockSetBackShutsNoHostOutForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		future := time.Now().AddDate(10, 0, 0)
		d := disk{}
		d["host"], _ = json.Marshal(State{LastStart: future, Delay: time.Second, Standing: Standing{WaitUntil: future}})
		pace := Pace{Delay: time.Second, InFlight: 1}
		var failure *link.Failure
		if _, err := d.scheduler(1).Acquire(t.Context(), "host", pace); !errors.As(err, &failure) || failure.Reason != link.HostParked {
			t.Fatal(err)
		}
		time.Sleep(link.LongestWait)
		if _, waited := acquire(t, d.scheduler(1), pace); waited > time.Second {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestAPatientRequestWaitsABudgetOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, pace := disk{}.scheduler(1), Pace{InFlight: 1, Budgets: []link.Budget{{Requests: 1, Per: time.Hour}}}
		slot, _ := acquire(t, s, pace)
		slot.Done(good)
		var failure *link.Failure
		if _, err := s.Acquire(t.Context(), "host", pace); !errors.As(err, &failure) || failure.Reason != link.OverBudget {
			t.Errorf("error %v", err)
		}
		pace.Patient = true
		if _, waited := acquire(t, s, pace); waited != time.Hour {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestThousandsOfHostsShareTheSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hosts, slots = 3000, 1000
		s, began := disk{}.scheduler(slots), time.Now()
		var flying atomic.Int64
		var requests sync.WaitGroup
		for i := range 2 * hosts {
			requests.Go(func() {
				slot, err := s.Acquire(t.Context(), fmt.Sprint(i%hosts), Pace{Delay: time.Second, InFlight: 2})
				if err != nil || flying.Add(1) > slots {
					t.Errorf("%d in flight; error %v", flying.Load(), err)
					return
				}
				slot.Written()
				time.Sleep(time.Second)
				flying.Add(-1)
				slot.Done(good)
			})
		}
		if requests.Wait(); time.Since(began) != 6*time.Second {
			t.Errorf("took %v", time.Since(began))
		}
	})
}
