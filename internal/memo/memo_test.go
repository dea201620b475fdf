package memo_test

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
)

func TestMemoSharesCallsAndForgetsErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m memo.Memo[string, int]
		calls := 0
		for _, err := range []error{errors.New("down"), nil, nil} {
			var callers sync.WaitGroup
			for range 5 {
				callers.Go(func() {
					m.Get("key", func() (int, error) {
						calls++
						time.Sleep(time.Second)
						return 1, err
					})
				})
			}
			callers.Wait()
		}
		if calls != 2 {
			t.Errorf("%d calls, want one that failed and one that did not", calls)
		}
	})
}
