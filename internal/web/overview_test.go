package web

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

func TestOverview_FirstAnswerAndTotalSideBySide(t *testing.T) {
	s := newSite(t, Options{}, calls(60, monday), calls(60, monday.Add(time.Hour), total(12000)))
	s.says("/", "First answer p95, in", "Total p95, in seconds", "Slowest: Mon 10:00, 12.", "Fastest: Mon 09:00, 3.9",
		"Recent requests", "!atency", "!Simulated", "!Demo", "!dropped")
	s.says(s.follow("/", "p99"), "Total p99", "Too few samples to compare hours: p99 needs 300 in each.")
	for _, m := range record.Metrics {
		s.says("/?percentile=p50&metric="+string(m), metricWords[m].title+" p50")
	}
}

func TestOverview_MarksVolumeFailuresAndThinCells(t *testing.T) {
	hour := func(n time.Duration) time.Time { return monday.Add(n * time.Hour) }
	s := newSite(t, Options{},
		calls(200, hour(0)),
		calls(98, hour(1)), calls(2, hour(1), ending(record.Overloaded), total(1)),
		calls(3, hour(2)), calls(9, hour(2), ending(record.ClientGone)),
		calls(5, hour(3), ending(record.Timeout)),
	)
	page := s.get("/?metric=total")
	for when, want := range map[string][2]string{
		"Mon 08:00": {"empty", "No calls."},
		"Mon 09:00": {"bar v10 c0", "p95 3.98 s. 200 calls."},
		"Mon 10:00": {"bar v5 c0 flawed", "p95 3.98 s. 100 calls, 2 failed."},
		"Mon 11:00": {"bar v1 c0 thin", "p95 3.98 s. Thin: only 3 samples. 12 calls, 9 abandoned."},
		"Mon 12:00": {"bar v1 failing", "No sample. 5 calls, 5 failed (5 timed out)."},
	} {
		m := regexp.MustCompile(`<td class="([^"]*)".*>` + when + `</b>([^<]*)`).FindStringSubmatch(page)
		if m == nil || m[1] != want[0] || textOf(m[2]) != want[1] {
			t.Errorf("%s: %q, want %q", when, m, want)
		}
	}
	s.says("/", "Calls 317", "Failed 2.2% 7 calls; 5 timed out")
}

func TestOverview_ASlowRateIsALowOne(t *testing.T) {
	slow := func(r *record.Record) { r.TokensPerS = record.Some(6.0) }
	s := newSite(t, Options{}, calls(90, monday), calls(10, monday, slow), calls(100, monday.Add(time.Hour)))
	s.says("/?metric=tokens_per_s", "p5: 95% of calls streamed at least this fast", "Slowest: Mon 09:00, 6.0 tokens/s")
	if page := s.get("/?metric=tokens_per_s"); !regexp.MustCompile(`<td class="[^"]*c7".*>Mon 09:00<`).MatchString(page) {
		t.Error("the hour with the low rate does not have the slowest colour")
	}
}

func TestOverview_PopulationsAreNeverMixed(t *testing.T) {
	from := func(source record.Source) func(*record.Record) { return func(r *record.Record) { r.Source = source } }
	s := newSite(t, Options{},
		calls(1, monday), calls(2, monday, embedding), calls(4, monday, simulated),
		calls(8, monday, from(record.Probe)), calls(16, monday, from(record.Eval)), calls(32, monday, from(record.Load), simulated),
	)
	s.says("/", "Live traffic (generation)", "Calls 1 ", "!The week, hour by hour Simulated")
	s.says(s.follow("/", "embeddings"), "Live traffic (embeddings)", "Calls 2 ")
	s.says(s.follow("/", "simulated calls"), "Simulated live traffic", "Calls 4 ", "Total Simulated")
	s.says(s.follow("/", "probe calls"), "Probe traffic", "Calls 8 ")
	s.says(s.follow("/", "load calls"), "Simulated load traffic", "Calls 32 ")
	s.gives("/api/v1/heatmap", "sources", `["live"]`, "simulated", "false", "operation", `"chat"`, "series.#.requests", "[1,1]")
	s.gives("/api/v1/heatmap?source=load", "simulated", "true", "series.0.requests", "32")
	s.gives("/api/v1/heatmap?source=load&simulated=false", "simulated", "false", "series.0.requests", "0")
}

func TestOverview_ADemoStaysOnItsSimulatedCalls(t *testing.T) {
	s := newSite(t, Options{Demo: true}, calls(5, monday, simulated), calls(1, monday, ending(record.ClientGone)))
	s.says("/", "Simulated live traffic", "Calls 5 ")
	s.says(s.follow("/", "real calls"), "Calls 1 ")
}

func TestOverview_SaysWhyThereIsNothingToDraw(t *testing.T) {
	rejected := func(r *record.Record) { r.Result = record.Result{Outcome: record.Rejected} }
	for name, tt := range map[string]struct {
		records []*record.Record
		target  string
		says    []string
	}{
		"embeddings": {calls(3, monday, embedding), "/", []string{"Embeddings arrive whole, so they have no first answer", "p95 3.98 s"}},
		"plain":      {calls(3, monday, plain), "/", []string{"None of these calls was streamed", "First answer, p95 not measured", "p95 3.98 s"}},
		"failures":   {calls(3, monday, ending(record.Overloaded)), "/", []string{"No call succeeded", "3 calls, 3 failed", "Failed 100%"}},
		"rejections": {calls(1, monday, rejected), "/", []string{"No call to a provider", "Rejected"}},
		"no match":   {calls(1, monday), "/?model=small", []string{"No calls match these filters"}},
		"too old":    {calls(1, now.AddDate(0, -3, 0)), "/", []string{"No calls match these filters"}},
		"no request": {calls(1, monday), "/requests?outcome=timeout", []string{"No requests match these filters"}},
	} {
		t.Run(name, func(t *testing.T) {
			newSite(t, Options{}, tt.records).says(tt.target, append(tt.says, "!Send your first request")...)
		})
	}
}

func TestOverview_OutlivesItsRecords(t *testing.T) {
	s := newSite(t, Options{}, calls(7, now.AddDate(0, -3, 0)))
	if err := s.store.Maintain(t.Context(), now, store.Retention{Records: 24 * time.Hour, Rollups: 365 * 24 * time.Hour}); err != nil {
		t.Fatal(err)
	}
	s.says(s.follow("/", "Look back two years"), "Calls 7 ", "!Recent requests")
}

func TestEmptyStore_SaysHowToSendTheFirstRequest(t *testing.T) {
	s := newSite(t, Options{ExampleModel: `it's "mine"`})
	for _, target := range []string{"/", "/?model=any", "/requests"} {
		s.says(target, "curl -N http://127.0.0.1:8484/v1/chat/completions", `-d '{"model": "it'\''s \"mine\"", "stream": true,`, "!match these filters")
	}
	s.gives("/api/v1/requests", "requests", "[]", "next", "null")
	s.gives("/api/v1/heatmap", "series.0.requests", "0", "series.0.p50_ms", "null", "series.1.week.#", "168")
	if got, want := shellQuote("http://[::1]:8484/v1"), "'http://[::1]:8484/v1'"; got != want {
		t.Errorf("quoted as %s, want %s", got, want)
	}
}

func TestLayout_SaysDemoAndDroppedOnEveryPage(t *testing.T) {
	s := newSite(t, Options{Demo: true, Version: "1.2.3", Dropped: func() int64 { return 1234 }}, calls(1, monday, simulated))
	for _, target := range []string{"/", "/requests", "/requests/r0"} {
		s.says(target, "Demo.", "Simulated", "1,234 records dropped", "Hourgate 1.2.3")
	}
}

func TestCost_UnknownIsNotFree(t *testing.T) {
	priced := func(r *record.Record) { r.Model, r.CostUSD = "priced", record.Some(1.25) }
	s := newSite(t, Options{}, calls(2, monday, priced), calls(3, monday))
	s.says("/", "Cost $2.50 plus 3 calls of unknown price")
	s.says("/?model=large", "Cost price unknown", "!$0")
	s.says("/?model=priced", "Cost $2.50", "!unknown")
}

func TestLinks_KeepTheFilters(t *testing.T) {
	const name = "a&b=c #d+é/%"
	s := newSite(t, Options{}, calls(2, monday, func(r *record.Record) { r.Model = name }), calls(5, monday))
	start := buildLink("/", map[string][]string{}, "model", name, "tz", "Asia/Kathmandu")
	s.says(s.follow(s.follow(start, "Gap and rate"), "p50"), "Longest gap p50", "Calls 2 ", "Mon 15:00 p50")
	s.gives(s.follow(start, "These figures as JSON"), "timezone", `"Asia/Kathmandu"`, "series.0.requests", "2")
	list := s.follow(start, "Requests")
	s.gives(s.follow(list, "This page as JSON"), "requests.#", "2")
	s.says(s.follow(list, "16 Nov 15:05:00"), "Mon 16 Nov 2026, 15:05:00.000 +0545")
}

func TestFilterForm_KeepsWhatOnlyTheURLKnew(t *testing.T) {
	page := newSite(t, Options{}, calls(1, monday)).get("/?tz=Pacific/Chatham&since=2026-11-01&until=1h&percentile=p50&source=live")
	for _, want := range []string{
		`"Pacific/Chatham" selected`, `"2026-11-01" selected`, `"1h" selected`, `type="hidden" name="percentile" value="p50"`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the form lacks %s", want)
		}
	}
	if n := strings.Count(page, ">live</option>"); n != 1 {
		t.Errorf("the default source is listed %d times", n)
	}
}

func TestCommonZones_AllLoad(t *testing.T) {
	for _, name := range commonZones {
		if _, err := loadZone(name); err != nil {
			t.Errorf("%s is not %v", name, err)
		}
	}
}

func TestNumbers(t *testing.T) {
	for _, tt := range [][2]string{
		{short(0), "0.00"}, {short(0.001), "<.01"}, {short(9.996), "10.0"}, {short(99.96), "100"}, {short(999.6), "1.0k"},
		{shortCount(7), "7"}, {shortCount(12345), "12k"}, {shortCount(999_700), "1.0M"},
		{percent(0, 0), "0%"}, {percent(1, 5000), "<0.1%"}, {percent(5, 100), "5%"}, {percent(999, 1000), ">99%"}, {percent(3, 3), "100%"},
	} {
		if tt[0] != tt[1] {
			t.Errorf("got %q, want %q", tt[0], tt[1])
		}
	}
}
