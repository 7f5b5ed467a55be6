package admit

import (
	"net/http"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestRetryAfter(t *testing.T) {
	const behind = "Mon, 02 Mar 2026 09:00:00 GMT" // the provider's clock
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, 7 * time.Second},
		{http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"250.5"}}, 250500 * time.Microsecond},
		{http.Header{"Retry-After": {"Mon, 02 Mar 2026 12:00:20 GMT"}}, 20 * time.Second},
		{http.Header{"Retry-After": {"Mon, 02 Mar 2026 09:00:20 GMT"}, "Date": {behind}}, 20 * time.Second},
		{http.Header{"Retry-After": {behind}}, 0},
		{http.Header{"Retry-After": {"Tue, 03 Mar 2026 12:00:20 GMT"}}, blindWait},
		{http.Header{"Retry-After": {"2026-03-02T08:59:59Z"}, "Date": {behind}}, 0},
		{http.Header{"Retry-After": {"9999-12-31T00:00:00Z"}, "Date": {behind}}, MaxWait},
		{http.Header{"Retry-After": {"1772442020"}, "Date": {behind}}, 20 * time.Second},
		{http.Header{"Retry-After": {"1e300"}}, MaxWait},
		{http.Header{"Retry-After": {"-5"}}, 0},
		{http.Header{"Retry-After": {"NaN"}}, 0},
		{http.Header{"Retry-After": {"soon"}}, 0},
	} {
		if got := RetryAfter(c.header, noon); got != c.want {
			t.Errorf("%v: %v, want %v", c.header, got, c.want)
		}
	}
}

func TestQuotas_ALaterWaitExtendsAndNeverShortens(t *testing.T) {
	qs, q := NewQuotas(), Quota{"account", "m"}
	for _, c := range [][2]time.Duration{{10, 10}, {30, 30}, {5, 30}} {
		qs.Limited(q, c[0]*time.Second, noon)
		if got := qs.Check(q, 1, noon).Wait; got != c[1]*time.Second {
			t.Errorf("after a wait of %d s: %v", c[0], got)
		}
	}
}

func TestQuotas_AResetIsByTheProvidersClock(t *testing.T) {
	for _, skew := range []time.Duration{-48 * time.Hour, 48 * time.Hour} {
		qs, q, theirs := NewQuotas(), Quota{"account", "m"}, noon.Add(skew)
		h := http.Header{
			"Anthropic-Ratelimit-Requests-Remaining": {"0"}, "Anthropic-Ratelimit-Requests-Limit": {"600"},
			"Anthropic-Ratelimit-Requests-Reset": {theirs.Add(10 * time.Second).Format(time.RFC3339)}, "Date": {theirs.Format(http.TimeFormat)},
		}
		qs.Read(q, h, noon)
		if qs.Check(q, 1, noon.Add(9*time.Second)).Doubt == "" || qs.Check(q, 1, noon.Add(10*time.Second)).Doubt != "" {
			t.Errorf("with a skew of %v, the reset is not after 10 s", skew)
		}
		h.Del("Date")
		qs.Gauge(q, h, noon)
		if calls, _ := qs.PerMinute(q); calls != 600 {
			t.Errorf("a skew of %v passed for a limit of %v a minute", skew, calls)
		}
	}
}

func TestQuotas_APromptMustFitTheBalance(t *testing.T) {
	qs, q := NewQuotas(), Quota{"account", "m"}
	qs.Read(q, http.Header{"Anthropic-Ratelimit-Tokens-Remaining": {"5000"}, "Anthropic-Ratelimit-Tokens-Reset": {"2026-03-02T12:00:10Z"}}, noon)
	if qs.Check(q, 4000, noon).Doubt != "" || qs.Check(q, 6000, noon).Doubt == "" || qs.Check(q, 6000, noon.Add(10*time.Second)).Doubt != "" {
		t.Error("only a prompt over the balance should be in doubt, and only until the reset")
	}
}

func TestBreaker_OpensOnAHighRateAndIgnoresOldNews(t *testing.T) {
	var b Breaker
	for i := range 18 {
		if !b.Allow(noon) {
			t.Fatalf("open after %d attempts", i)
		}
		b.Report(noon, noon.Add(time.Second), i%3 != 0)
	}
	b.Report(noon, noon.Add(time.Second), false) // it began before the breaker opened
	if b.Allow(noon.Add(time.Second)) {
		t.Error("still closed, with 12 failures in 18")
	}
}

func TestRation_NeverExceedsItsShare(t *testing.T) {
	a, extra := Ration{Share: 0.05}, 0
	for calls := 1; calls <= 1000; calls++ {
		if _, enough := a.Earn(); enough && a.Spend() {
			extra++
		}
		if 20*extra > calls {
			t.Fatalf("%d extra in %d", extra, calls)
		}
	}
	if extra < 49 {
		t.Errorf("only %d extra in 1000", extra)
	}
}
