package host

import (
	"fmt"
	"testing"
	"time"
)

func FuzzParseNamespace(f *testing.F) {
	f.Add(int64(-1500*time.Millisecond), "boottime 7 0\n")
	f.Fuzz(func(t *testing.T, offset int64, before string) {
		text := before + fmt.Sprintf("monotonic %d %d\n", offset/1e9, offset%1e9)
		if ns, err := parseNamespace(text); err == nil && (before == "" || before[len(before)-1] == '\n') && int64(ns.Monotonic) != offset {
			t.Errorf("got %v from %q", ns.Monotonic, text)
		}
	})
}
