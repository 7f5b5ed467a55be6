package admit

import (
	"net/http"
	"testing"
	"time"
)

func FuzzLimitHeaders(f *testing.F) {
	for _, wait := range []string{"2", "1.5", "6m0s", "1767225600", "2026-01-01T00:00:09Z", "Thu, 01 Jan 2026 00:00:09 GMT", "NaN", "-Inf"} {
		f.Add(wait, "0", "Thu, 01 Jan 2026 00:00:00 GMT")
	}
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, wait, left, date string) {
		for _, name := range []string{"Retry-After", "Retry-After-Ms"} {
			if got := RetryAfter(http.Header{name: {wait}, "Date": {date}}, now); got < 0 || got > MaxWait {
				t.Errorf("%s gives a wait of %v", name, got)
			}
		}
		l := tokenLimits[0]
		b, stated := readBalance(http.Header{l.left: {left}, l.reset: {wait}, "Date": {date}}, tokenLimits, now)
		if lasts := b.reset.Sub(now); stated && (b.left < 0 || lasts <= 0 || lasts > longestBalance) {
			t.Errorf("%d are left for %v", b.left, lasts)
		}
	})
}
