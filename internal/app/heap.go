package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// headroom returns how much garbage may gather beside what is alive. Go's own rule is as much again. With a few
// megabytes alive that is a collection every few hundred calls, and with thousands of open streams, which make
// little garbage, it doubles the process for no gain.
func headroom(alive uint64) uint64 {
	const floor, plateau = 64 << 20, 160 << 20
	return max(min(floor+alive, plateau), alive/5)
}

// paceCollector keeps to headroom for the rest of the process's life, unless the user has tuned the collector.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		setPace(struct{}{})
	}
})

// setPace runs again after each collection.
func setPace(struct{}) {
	const mostPercent = 1600 // since the least heap is 4 MiB times this too
	parts := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(parts)
	alive := uint64(1)
	for _, p := range parts {
		alive += p.Value.Uint64()
	}
	debug.SetGCPercent(int(min(100*headroom(alive)/alive, mostPercent)))
	runtime.AddCleanup(new(*byte), setPace, struct{}{})
}
