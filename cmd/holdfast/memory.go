package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is the least that the heap may grow between two collections.
const headroom = 48 << 20

// paceCollector lets the heap grow by the headroom or by a third, whichever is
// more. Go's default of doubling collects a small heap many times a second, and
// takes a run with a thousand hosts open to twice the memory that it needs.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	const smallestHeap = 4 << 20 // which the runtime scales by the same percentage
	live := max(samples[0].Value.Uint64()+samples[1].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(int(max(100*headroom/live, 33)))
	// The next collection frees this, and so calls us again.
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}
