package schedule

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowSaveHoldsUpNoOtherKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := make(chan struct{})
		s := New(Options{MaxWait: time.Minute, MaxInFlight: 10, Load: func(string) State { return State{} }, Save: func(string, State) { <-disk }})
		go s.Acquire(t.Context(), "saved", Pace{InFlight: 1, Lasting: true})
		synctest.Wait()
		if !s.mu.TryLock() {
			t.Fatal("the state is saved under the scheduler's lock")
		}
		s.mu.Unlock()
		close(disk)
	})
}

func TestIdleHostsAreDroppedAndParkedOnesKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{MaxWait: time.Minute, MaxInFlight: 10, Load: func(string) State { return State{} }, Save: func(string, State) {}})
		ask := func(key string, delay time.Duration, kind Kind) error {
			slot, err := s.Acquire(t.Context(), key, Pace{Delay: delay, InFlight: 1})
			if err == nil {
				slot.Done(Outcome{Kind: kind})
			}
			return err
		}
		began := time.Now()
		ask("parked", 0, Refused)
		ask("slow", time.Hour, Answered)
		for i := range 5 * leastSweep {
			ask(fmt.Sprint(i), time.Millisecond, Answered)
			time.Sleep(time.Millisecond)
		}
		if len(s.hosts) > leastSweep || ask("parked", 0, Answered) == nil {
			t.Errorf("%d hosts are held, or the parked one is not among them", len(s.hosts))
		}
		ask("slow", time.Hour, Answered)
		if waited := time.Since(began); waited != time.Hour {
			t.Errorf("a gap of an hour took %v", waited)
		}
	})
}
