package advise

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// A draft is a record that is being made up, and the luck for it.
type draft struct {
	*record.Record
	*rand.Rand
}

type edit func(draft)

func (d draft) about(median, logSD float64) float64 { return median * math.Exp(logSD*d.NormFloat64()) }

func (d draft) times(first, total float64) {
	d.FirstTokenMS, d.FirstAnswerMS, d.TotalMS = record.Some(first), record.Some(first), record.Some(total)
}

func (d draft) tokens(in, out float64) {
	d.InputTokens, d.OutputTokens = record.Some(int64(in)), record.Some(int64(out))
}

func (d draft) fail(o record.Outcome, ms float64) {
	d.Outcome, d.Timing, d.Usage = o, record.Timing{TotalMS: record.Some(ms)}, record.Usage{}
}

// traffic is streamed calls at random to acme/large, which by default leave nothing to gain.
func traffic(seed uint64, days, perHour float64, edits ...edit) (records []*record.Record) {
	luck := rand.New(rand.NewPCG(seed, 0))
	for at := monday; ; {
		if at = at.Add(time.Duration(luck.ExpFloat64() / perHour * float64(time.Hour))); at.Sub(monday).Hours() >= 24*days {
			return records
		}
		d := draft{&record.Record{
			ID: fmt.Sprint(seed, "-", len(records)), At: at, Source: record.Import, Operation: record.Generate,
			Result: record.Result{Provider: "acme", Model: "large", Stream: true, Outcome: record.OK},
		}, luck}
		first, out := d.about(500, 0.4), d.about(200, 0.5)
		d.times(first, first+15*out)
		d.tokens(d.about(600, 0.6), out)
		for _, e := range edits {
			e(d)
		}
		d.Cache = d.CacheState()
		records = append(records, d.Record)
	}
}

func sometimes(oneIn int, e edit) edit {
	return func(d draft) {
		if d.IntN(oneIn) == 0 {
			e(d)
		}
	}
}

// from edits the calls after some days.
func from(days float64, e edit) edit {
	return func(d draft) {
		if d.At.Sub(monday).Hours() > 24*days {
			e(d)
		}
	}
}

func failsWith(o record.Outcome, status int64) edit {
	return func(d draft) { d.fail(o, 20); d.Status = record.Some(status) }
}

func at(provider, model string) edit { return func(d draft) { d.Provider, d.Model = provider, model } }

func onRoute(name string) edit { return func(d draft) { d.Route = name } }

func plain(d draft) { d.Stream, d.Timing = false, record.Timing{TotalMS: d.TotalMS} }

// peaksAt makes waits 2.4 times as long at an hour as twelve hours from it.
func peaksAt(hour float64) edit {
	return func(d draft) {
		slow := math.Pow(2.4, (1+math.Cos((d.At.Sub(monday).Hours()-hour)*math.Pi/12))/2)
		d.times(slow*d.FirstTokenMS.V, slow*d.TotalMS.V)
	}
}

// during moves each call to some hours of its day.
func during(from, hours float64) edit {
	return func(d draft) {
		d.At = d.At.Truncate(day).Add(time.Duration((from + hours*d.Float64()) * float64(time.Hour)))
	}
}

const providers = `
providers:
  acme: {base_url: "http://127.0.0.1:1"}
  bolt: {base_url: "http://127.0.0.1:2"}
  openai: {api_key: k}
  anthropic: {api_key: k}
models:
  acme/large: {price: {input: 1, cached: 0.1, output: 4}}
  openai/m: {price: {input: 1, cached: 0.1, output: 4}}
`

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(providers+text), config.Options{File: "test", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	return cfg
}

func adviseOn(t *testing.T, text string, f store.Filter, records ...[]*record.Record) *Result {
	t.Helper()
	r, err := Run(t.Context(), source.Of(slices.Values(slices.Concat(records...)), f), Options{Config: parse(t, text), Zone: time.UTC, Asked: f})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func summaries(r *Result) string {
	var all []string
	for _, a := range r.Advice {
		all = append(all, a.Summary)
	}
	return strings.Join(all, "; ")
}

func reasons(r *Result) string { return fmt.Sprint(r.NoAdvice) }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
