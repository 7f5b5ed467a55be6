package store

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// monday is the start of a week, and of a quarter-hour.
var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

// A maker makes records as full as those of real streamed calls.
type maker struct {
	*rand.Rand
	models int
	made   int
}

func newMaker(seed uint64) *maker { return &maker{Rand: rand.New(rand.NewPCG(seed, 0)), models: 3} }

// call returns a success, with edits applied to it before its attempt is copied.
func (m *maker) call(at time.Time, edits ...func(*record.Record)) *record.Record {
	ms := func(median float64) record.Opt[float64] {
		return record.Some(math.Round(median*math.Exp(m.NormFloat64()/2)*1000) / 1000)
	}
	m.made++
	model := fmt.Sprintf("model-%d", m.IntN(m.models))
	r := &record.Record{
		ID: fmt.Sprintf("%012x-7000-%05x-%012x", at.UnixMilli(), m.made, m.Int64N(1<<48)),
		At: at, Node: "gateway-1", Source: record.Live, Operation: record.Generate,
		Route: "assistant", RequestedModel: "assistant", Key: "web", PrefixHash: "9f86d081884c7d65",
		Good: record.Some(m.IntN(10) > 0), Edits: []string{"model"}, Reason: "the only target",
		Result: record.Result{
			Provider: "acme", Model: model, Region: "eu", Dialect: record.Chat, Stream: true,
			Status: record.Some[int64](200), Outcome: record.OK,
			Timing: record.Timing{
				FirstByteMS: ms(200), FirstTokenMS: ms(400), FirstAnswerMS: ms(900), TotalMS: ms(4000),
				MaxGapMS: ms(80), TokensPerS: ms(60), Thinking: record.NoThinking,
			},
			Usage: record.Usage{
				InputTokens: record.Some(1000 + m.Int64N(1000)), CachedTokens: record.Some(m.Int64N(1000)),
				OutputTokens: record.Some(m.Int64N(500)),
			},
			Cache:       []record.Cache{record.Warm, record.Cold}[m.IntN(2)],
			ServedModel: model, Fingerprint: "fp_44709d6fcb", FinishReason: "stop",
			CostUSD: record.Some(float64(m.IntN(9000)) / 1e6),
		},
	}
	for _, edit := range edits {
		edit(r)
	}
	if r.Outcome != record.Rejected {
		r.Attempts = []record.Attempt{{Kind: record.First, Result: r.Result}}
	}
	return r
}

// calls returns n calls, spread evenly over a span of time.
func (m *maker) calls(n int, from time.Time, span time.Duration, edits ...func(*record.Record)) []*record.Record {
	records := make([]*record.Record, n)
	for i := range records {
		records[i] = m.call(from.Add(span/time.Duration(n)*time.Duration(i)).Truncate(time.Microsecond), edits...)
	}
	return records
}

func imported(r *record.Record) { r.Source = record.Import }

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A place in a test is one string, which has the URL of any ClickHouse after this.
const andRecords = " and "

func whole(where string) address.Address {
	main, records, _ := strings.Cut(where, andRecords)
	return address.Address{Main: main, Records: records}
}

func openIn(t testing.TB, where string) *Store {
	t.Helper()
	s := must(Open(t.Context(), whole(where)))(t)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// storeOf returns a new store that holds records.
func storeOf(t testing.TB, records ...*record.Record) *Store {
	t.Helper()
	s := openIn(t, place(t))
	check(t, s.Append(t.Context(), records))
	return s
}

func collect[T any](t testing.TB, seq iter.Seq2[T, error]) []T {
	t.Helper()
	var all []T
	for v, err := range seq {
		check(t, err)
		all = append(all, v)
	}
	return all
}

// sum merges the rows that f selects.
func sum(t testing.TB, s *Store, kind rollup.Kind, f Filter) *rollup.Stats {
	t.Helper()
	var total rollup.Stats
	for row, err := range s.Rollups(t.Context(), kind, f) {
		if err != nil {
			t.Fatal(err)
		}
		total.Merge(&row.Stats)
	}
	return &total
}

// wantCalls checks that the records and both rollups hold n calls.
func wantCalls(t testing.TB, s *Store, n int64) {
	t.Helper()
	records := countRecords(t, s)
	requests, attempts := sum(t, s, rollup.Requests, Filter{}).Count(), sum(t, s, rollup.Attempts, Filter{}).Count()
	if records != n || requests != n || attempts != n {
		t.Errorf("%d records, %d requests and %d attempts, want %d of each", records, requests, attempts, n)
	}
}

// countRecords waits for those of jobs.
func countRecords(t testing.TB, s *Store) int64 {
	t.Helper()
	if s.clickHouse == nil {
		return number(t, s, `SELECT count(*) FROM records`)
	}
	awaitOutbox(t, s)
	return int64(len(collect(t, s.Records(t.Context(), RecordQuery{}))))
}

func awaitOutbox(t testing.TB, s *Store) {
	t.Helper()
	if s.clickHouse != nil && s.writes != nil {
		check(t, s.clickHouse.outbox.flush(t.Context()))
	}
}

func number(t testing.TB, s *Store, query string) (n int64) {
	t.Helper()
	check(t, s.reads.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

// figures returns, for each key, all that the rollups and counters can tell.
func figures(t testing.TB, s *Store) map[string]string {
	t.Helper()
	sums := map[string]*rollup.Stats{}
	add := func(key string, stats *rollup.Stats) {
		if sums[key] == nil {
			sums[key] = new(rollup.Stats)
		}
		sums[key].Merge(stats)
	}
	for _, kind := range []rollup.Kind{rollup.Attempts, rollup.Requests} {
		for _, row := range collect(t, s.Rollups(t.Context(), kind, Filter{})) {
			add(fmt.Sprint(kind, row.Key), &row.Stats)
		}
	}
	for _, d := range []rollup.Dimension{rollup.ByKey, rollup.ByTag, rollup.ByFingerprint, rollup.ByPrefix} {
		for _, c := range collect(t, s.Counters(t.Context(), d, time.Time{}, time.Time{})) {
			add(fmt.Sprint(c.CounterKey), &rollup.Stats{Totals: c.Totals})
		}
	}
	all := map[string]string{}
	for key, stats := range sums {
		all[key] = fmt.Sprint(stats.Totals)
		for _, m := range record.Metrics {
			for _, q := range []float64{0, 0.5, 0.95, 1} {
				v, _ := stats.Quantile(m, q)
				all[key] += fmt.Sprint(" ", stats.Samples(m), ":", v)
			}
		}
	}
	return all
}

func wantSameFigures(t testing.TB, got, want map[string]string) {
	t.Helper()
	if len(want) == 0 {
		t.Error("no figures to compare")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var usualRetention = Retention{Records: 45 * day, Rollups: 730 * day}
