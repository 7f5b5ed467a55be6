package profile_test

import (
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

const day = 24 * time.Hour

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// A world draws calls whose total is log-normal around a median that follows the time.
type world struct {
	days, perHour int
	sd            float64
	seed          uint64
	zone          *time.Location
	median        func(at time.Time) float64
	failing       func(at time.Time) float64
}

func (w world) end() time.Time { return monday.Add(time.Duration(w.days) * day) }

func (w world) calls() iter.Seq2[time.Time, *record.Result] {
	return func(yield func(time.Time, *record.Result) bool) {
		rng := rand.New(rand.NewPCG(w.seed, 1))
		for at := monday; at.Before(w.end()); at = at.Add(time.Hour / time.Duration(w.perHour)) {
			r := took(w.median(at) * math.Exp(w.sd*rng.NormFloat64()))
			if w.failing != nil && rng.Float64() < w.failing(at) {
				r.Outcome = record.Overloaded
			}
			if !yield(at, r) {
				return
			}
		}
	}
}

func (w world) builder() *profile.Builder {
	if w.zone == nil {
		w.zone = time.UTC
	}
	b := profile.NewBuilder(record.Total, w.zone)
	for at, r := range w.calls() {
		b.Add(at, r, 1)
	}
	return b
}

func (w world) profile() *profile.Profile { return w.builder().Build(w.end()) }

func took(ms float64) *record.Result {
	return &record.Result{Outcome: record.OK, Timing: record.Timing{TotalMS: record.Some(ms)}}
}

func steady(time.Time) float64 { return 1000 }

// daily is 2000 at 14:00 and 1000 at 02:00.
func daily(at time.Time) float64 {
	return 1000 * math.Pow(2, (1+math.Cos(2*math.Pi*float64(at.Hour()-14)/24))/2)
}

// between multiplies a median from one hour to another, counted from monday.
func between(from, to int, factor float64, median func(time.Time) float64) func(time.Time) float64 {
	return func(at time.Time) float64 {
		if h := int(at.Sub(monday).Hours()); h >= from && h < to {
			return factor * median(at)
		}
		return median(at)
	}
}

func near(t *testing.T, what string, got record.Opt[float64], want, tolerance float64) {
	t.Helper()
	if !got.Valid || !(math.Abs(got.V-want) <= tolerance*want) {
		t.Errorf("%s: got %+v, want %.4g within %.0f%%", what, got, want, 100*tolerance)
	}
}

// follows checks each of some hours against the world's own percentiles.
func follows(t *testing.T, w world, lookUp func(time.Time) profile.Forecast, from, hours int, tolerance float64) {
	t.Helper()
	for h := from; h < from+hours; h++ {
		at := w.end().Add(time.Duration(h) * time.Hour)
		near(t, "p50 at "+at.Format("Mon 15:04"), lookUp(at).P50, w.median(at), tolerance)
		near(t, "p95 at "+at.Format("Mon 15:04"), lookUp(at).P95, w.median(at)*math.Exp(1.645*w.sd), tolerance)
	}
}

func TestForecast_FollowsTheWeek(t *testing.T) {
	for name, c := range map[string]struct {
		world
		tolerance float64
	}{
		"one call an hour": {world{days: 42, perHour: 1, sd: 0.25, median: daily}, 0.2},
		"busy":             {world{days: 14, perHour: 300, sd: 0.4, median: daily}, 0.06},
		"one sharp hour": {world{days: 14, perHour: 60, sd: 0.2, median: func(at time.Time) float64 {
			return map[bool]float64{true: 3000, false: 1000}[at.Hour() == 9]
		}}, 0.12},
		"quiet weekends": {world{days: 42, perHour: 30, sd: 0.3, median: func(at time.Time) float64 {
			return map[bool]float64{true: 1000, false: daily(at)}[at.Weekday()%6 == 0]
		}}, 0.1},
		"slow Monday mornings": {world{days: 42, perHour: 60, sd: 0.2, median: func(at time.Time) float64 {
			return map[bool]float64{true: 2000, false: 1000}[at.Weekday() == time.Monday && at.Hour()/3 == 3]
		}}, 0.15},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.profile()
			follows(t, c.world, p.Forecast, 0, 168, c.tolerance)
			follows(t, c.world, p.Usual, 0, 168, c.tolerance)
		})
	}
}

func TestUsual_IsNearlyFlatWithoutARhythm(t *testing.T) {
	var swings []float64
	for seed := range uint64(40) {
		w := world{days: 7, perHour: 1, sd: 0.5, seed: seed, median: steady}
		p, low, high := w.profile(), math.Inf(1), 0.0
		for h := range 24 {
			v := p.Usual(w.end().Add(time.Duration(h) * time.Hour)).P50.V
			low, high = min(low, v), max(high, v)
		}
		swings = append(swings, high/low)
	}
	// The plain mean of each hour would swing twofold.
	if slices.Sort(swings); swings[20] > 1.01 || swings[35] > 1.4 {
		t.Errorf("got the swings %.2f, want most to be 1", swings)
	}
}

func TestForecast_FindsATailThatGrowsAlone(t *testing.T) {
	w, b := world{days: 14, perHour: 100, sd: 0.1, median: steady}, profile.NewBuilder(record.Total, time.UTC)
	n := 0
	for at, r := range w.calls() {
		if n++; at.Hour()/4 == 3 && n%10 == 0 {
			r.TotalMS.V *= 5
		}
		b.Add(at, r, 1)
	}
	p := b.Build(w.end())
	near(t, "p95 at 03:00", p.Forecast(w.end().Add(3*time.Hour)).P95, 1180, 0.15)
	near(t, "p95 at 13:00", p.Forecast(w.end().Add(13*time.Hour)).P95, 5000, 0.15)
	near(t, "p50 at 13:00", p.Forecast(w.end().Add(13*time.Hour)).P50, 1000, 0.05)
}

func TestForecast_ForgetsAnIncidentThatIsOver(t *testing.T) {
	for _, c := range []struct {
		perHour   int
		tolerance float64
	}{{1, 0.25}, {200, 0.06}} {
		w := world{days: 28, perHour: c.perHour, sd: 0.2, median: between(27*24, 27*24+18, 6, daily)}
		p := w.profile()
		follows(t, w, p.Forecast, 0, 48, c.tolerance)
		follows(t, w, p.Usual, 0, 48, c.tolerance)
	}
}

func TestForecast_LetsAnOngoingIncidentFade(t *testing.T) {
	w := world{days: 14, perHour: 100, sd: 0.3, median: between(14*24-3, 14*24, 4, daily)}
	p := w.profile()
	now, later := w.end(), w.end().Add(3*time.Hour)
	near(t, "the next hour", p.Forecast(now).P50, 4*daily(now), 0.1)
	near(t, "as long again", p.Forecast(later).P50, 2*daily(later), 0.1)
	follows(t, w, p.Forecast, 20, 24, 0.08)
	follows(t, w, p.Usual, 0, 24, 0.08)
	if reason := p.Forecast(now).Reason(); !strings.Contains(reason, "faster than average") || !strings.Contains(reason, "times slower than usual") {
		t.Errorf("got the reason %q", reason)
	}
}

func TestForecast_KeepsIncidentsThatAreAHabit(t *testing.T) {
	w := world{days: 28, perHour: 60, sd: 0.1, median: func(at time.Time) float64 {
		begins := rand.New(rand.NewPCG(uint64(at.YearDay()), 3)).IntN(24)
		return map[bool]float64{true: 5000, false: 1000}[(at.Hour()+24-begins)%24 < 3]
	}}
	near(t, "p95", w.profile().Usual(w.end().Add(12*time.Hour)).P95, 5000, 0.25)
}

func TestUsual_TakesUpALastingChange(t *testing.T) {
	for _, factor := range []float64{2, 0.5} {
		w := world{days: 21, perHour: 100, sd: 0.3, median: between(18*24, 1000*24, factor, daily)}
		p := w.profile()
		follows(t, w, p.Usual, 0, 24, 0.06)
		for at := w.end(); at.Before(w.end().Add(day)); at = at.Add(time.Hour) {
			// The median must not overshoot the step. p95 allows for another one, so it is wider.
			near(t, "p50 at "+at.Format("15:04"), p.Forecast(at).P50, w.median(at), 0.15)
			near(t, "p95 at "+at.Format("15:04"), p.Forecast(at).P95, w.median(at)*math.Exp(1.645*w.sd), 0.2)
		}
	}
}

func TestForecast_FadesToTheUsual(t *testing.T) {
	// The level wanders over days, and ends near its top.
	w := world{days: 28, perHour: 30, sd: 0.2, median: func(at time.Time) float64 {
		return 1000 * math.Exp(0.3*math.Cos(2*math.Pi*at.Sub(monday.Add(28*day)).Hours()/97))
	}}
	p := w.profile()
	near(t, "the next hour", p.Forecast(w.end()).P50, 1350, 0.06)
	if usual := p.Usual(w.end()).P50.V; usual > 1100 {
		t.Errorf("got a usual median of %.0f, want it near 1000", usual)
	}
	if at := w.end().Add(7 * day); p.Forecast(at) != p.Usual(at) {
		t.Errorf("a week on, got %+v, want %+v", p.Forecast(at), p.Usual(at))
	}
}

func TestForecast_FailureRate(t *testing.T) {
	peak := func(at time.Time) float64 { return map[bool]float64{true: 0.3, false: 0.02}[at.Hour()/4 == 3] }
	w := world{days: 21, perHour: 200, median: steady, failing: between(20*24+2, 20*24+8, 50, peak)}
	p := w.profile()
	near(t, "at the hour of yesterday's outage", p.Forecast(w.end().Add(4*time.Hour)).FailureRate, 0.02, 0.5)
	near(t, "at the peak", p.Forecast(w.end().Add(14*time.Hour)).FailureRate, 0.3, 0.15)

	w.failing, w.perHour = between(21*24-4, 21*24, 50, peak), 1
	p = w.profile()
	near(t, "in an outage", p.Forecast(w.end()).FailureRate, 1, 0.15)
	if rate := p.Usual(w.end()).FailureRate.V; rate > 0.1 {
		t.Errorf("got a usual rate of %.2f during an outage", rate)
	}
}

func TestAdd_BlamesOnlyTheProvider(t *testing.T) {
	b := profile.NewBuilder(record.Total, time.UTC)
	b.Add(monday, took(500), 3)
	b.Add(monday, &record.Result{Outcome: record.Timeout, Timing: took(9e5).Timing}, 1)
	for _, o := range []record.Outcome{record.ClientError, record.ClientGone, record.Rejected, record.Cancelled} {
		b.Add(monday, &record.Result{Outcome: o}, 50)
	}
	f := b.Build(monday.Add(time.Minute)).Forecast(monday.Add(time.Hour))
	near(t, "failure rate", f.FailureRate, 0.25, 1e-9)
	near(t, "p95", f.P95, 500, 0.011)
	if !f.Thin() || f.Samples != 3 || !strings.Contains(f.Reason(), "p95 needs 60 samples and has 3") {
		t.Errorf("got %+v, because %q", f, f.Reason())
	}
}

func TestBuild_SeesOnlyThePast(t *testing.T) {
	w := world{days: 10, perHour: 4, sd: 0.3, median: daily}
	want := w.profile()
	b := w.builder()
	b.Add(w.end(), took(9e6), 1000)
	b.Add(w.end().Add(-profile.Memory-time.Hour), took(9e6), 1000)
	if got := b.Build(w.end()); !reflect.DeepEqual(got, want) {
		t.Error("a call from now on, or one too old, changed the profile")
	}
	if b.Forget(w.end()); b.Build(w.end()).Forecast(w.end()).P50.Valid {
		t.Error("forgotten hours still count")
	}
}

func TestUsual_KeepsTheZonesClock(t *testing.T) {
	for _, name := range []string{"America/New_York", "Asia/Kathmandu"} { // the first changes its clocks on day 6
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		w := world{days: 14, perHour: 60, sd: 0.1, zone: zone, median: func(at time.Time) float64 {
			return map[bool]float64{true: 2000, false: 1000}[at.In(zone).Hour() == 9]
		}}
		follows(t, w, w.profile().Usual, 0, 24, 0.08)
	}
}

func TestForecast_OfARateHasItsSlowEndBelow(t *testing.T) {
	w, b := world{days: 3, perHour: 100, sd: 0.3, median: steady}, profile.NewBuilder(record.TokensPerS, time.UTC)
	for at, r := range w.calls() {
		r.TokensPerS = r.TotalMS
		b.Add(at, r, 1)
	}
	near(t, "the slow end", b.Build(w.end()).Forecast(w.end()).P95, 1000*math.Exp(-1.645*0.3), 0.04)
}

func TestAddRow_AgreesWithTheCalls(t *testing.T) {
	w := world{days: 7, perHour: 20, sd: 0.3, median: daily, failing: func(time.Time) float64 { return 0.1 }}
	b := profile.NewBuilder(record.Total, time.UTC)
	for at, r := range w.calls() {
		row := &rollup.Row{Key: rollup.Key{Quarter: at.Truncate(rollup.Width)}}
		row.Add(r, record.Opt[bool]{})
		b.AddRow(row)
	}
	at := w.end().Add(14 * time.Hour)
	got, want := b.Build(w.end()).Forecast(at), w.profile().Forecast(at)
	near(t, "p95", got.P95, want.P95.V, 0.03)
	near(t, "failure rate", got.FailureRate, want.FailureRate.V, 1e-9)
	if f := (*profile.Profile)(nil).Forecast(at); f.P50.Valid || f.FailureRate.Valid {
		t.Errorf("with no profile, got %+v", f)
	}
}

func TestForecast_IsSoundWhateverTheCalls(t *testing.T) {
	odd := []float64{0, 1e-9, 1, 1, 800, 800, 1e15, -1, math.NaN(), math.Inf(1), 1e-60, 1e300}
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 2))
		b, span := profile.NewBuilder(record.Total, time.UTC), time.Hour<<rng.IntN(11)
		for range rng.IntN(120) {
			r := took(odd[rng.IntN(len(odd))])
			r.Outcome = record.Outcomes[rng.IntN(2)*rng.IntN(len(record.Outcomes))]
			b.Add(monday.Add(-1-time.Duration(rng.Int64N(int64(span)))), r, odd[rng.IntN(len(odd))])
		}
		p := b.Build(monday)
		for _, at := range []time.Time{{}, monday.Add(-day), monday, monday.Add(7 * time.Hour), monday.AddDate(500, 0, 0)} {
			f := p.Forecast(at)
			if !(f.P50.V >= 0 && f.P50.V <= f.P95.V && !math.IsInf(f.P95.V, 0) && f.FailureRate.V >= 0 && f.FailureRate.V <= 1) {
				t.Fatalf("seed %d, at %v: got %+v", seed, at, f)
			}
		}
	}
}

func TestForecast_DoesNotAllocate(t *testing.T) {
	w := world{days: 3, perHour: 2, median: daily}
	p := w.profile()
	if n := testing.AllocsPerRun(100, func() { p.Forecast(w.end()) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func BenchmarkProfile(b *testing.B) {
	w := world{days: 42, perHour: 1000, sd: 0.5, median: daily}
	builder := w.builder()
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			builder.Build(w.end())
		}
	})
	b.Run("forecast", func(b *testing.B) {
		p, at := builder.Build(w.end()), w.end().Add(9*time.Hour)
		for b.Loop() {
			p.Forecast(at)
		}
	})
}
