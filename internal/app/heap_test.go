package app

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestCollector_KeepsToItsHeadroomAsTheHeapGrowsAndShrinks(t *testing.T) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		t.Skip("the collector has been tuned")
	}
	paceCollector()
	comesTo := func(least, most uint64) {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 100 {
			runtime.GC()
			time.Sleep(10 * time.Millisecond)
			if metrics.Read(percent); least <= percent[0].Value.Uint64() && percent[0].Value.Uint64() <= most {
				return
			}
		}
		t.Errorf("GOGC is %d, want %d to %d", percent[0].Value.Uint64(), least, most)
	}
	large := make([]byte, 500<<20) // never touched, so not resident
	comesTo(20, 32)
	runtime.KeepAlive(large)
	comesTo(150, 1600)
}
