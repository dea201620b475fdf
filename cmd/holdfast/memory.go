package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is the least that the heap may grow between two collections.
	headroom = 40 << 20
	// budget is the size up to which the heap and the stacks may double.
	budget = 210 << 20
	// smallestHeap is where the runtime collects first. It scales that by the same percentage.
	smallestHeap = 4 << 20
)

// paceCollector lets the heap double within the budget, and always grow by the
// headroom or by a fifth. Go's default of doubling collects a small heap many times a second, and
// takes a run with a thousand hosts open to twice the memory that it needs.
//
// It goes by the clock, since a hook on each collection can miss one, and would
// then leave a small heap's percentage on a large heap.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	percent := 0
	for {
		metrics.Read(samples)
		live := int64(max(samples[0].Value.Uint64()+samples[1].Value.Uint64(), smallestHeap))
		growth := max(min(live, budget-live), headroom, live/5)
		if wanted := int(100 * growth / live); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
