// Package explain says why calls got slower or faster from one period to another,
// and why one call took as long as it did.
//
// It splits a change in the mean, since means add up and percentiles do not. The
// mean call of each target is modelled as
//
//	wait + prefill of its prompt + (thinking + answer tokens) × time a token
//
// and a cause gets its Shapley value: what it adds, averaged over every order in
// which the causes could have come. docs/explain.md has the method in full.
package explain

import (
	"cmp"
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
)

// Options say what is compared.
type Options struct {
	// A period that is nil is all that lies on its side of the other. If both
	// are, they are chosen from the end of the data.
	Before, After *Range
	Metric        record.Metric  // "" means the total, or if no call has one, the first answer or token
	Zone          *time.Location // of dates and hours; nil means UTC
}

// A Verdict says whether there is a change to explain.
type Verdict string

// The verdicts.
const (
	Slower        Verdict = "slower"
	Faster        Verdict = "faster"
	NoChange      Verdict = "no_change" // none beyond noise
	TooLittleData Verdict = "too_little_data"
)

// A Result explains the change in the mean of a metric. For tokens per second,
// its times are those of one token, since rates do not add up.
type Result struct {
	*source.Scope
	Metric   record.Metric `json:"metric"`
	Verdict  Verdict       `json:"verdict"`
	Headline string        `json:"headline"`

	Before Period `json:"before"`
	After  Period `json:"after"`

	ChangeMS record.Opt[float64] `json:"change_ms"`
	MarginMS record.Opt[float64] `json:"margin_ms"` // half of the change's 95% interval
	PValue   record.Opt[float64] `json:"p_value"`

	// Causes holds every cause, largest share first, or none if a period has no sample.
	Causes []Cause `json:"causes"`
	// Notes say how the periods were chosen, and what to doubt.
	Notes []string `json:"notes"`
}

// A Period holds the figures of one side. Only successes are samples.
type Period struct {
	Since record.Opt[time.Time] `json:"since"` // null if open
	Until record.Opt[time.Time] `json:"until"`
	Label string                `json:"label"` // the same in words

	Requests    int64               `json:"requests"` // failures too
	Samples     int64               `json:"samples"`
	FailureRate record.Opt[float64] `json:"failure_rate"`
	MeanMS      record.Opt[float64] `json:"mean_ms"`
	P50MS       record.Opt[float64] `json:"p50_ms"`
	P95MS       record.Opt[float64] `json:"p95_ms"`
}

// A Cause is one part of a change.
type Cause struct {
	Cause Name `json:"cause"`
	// Share is of the change, and negative if the cause worked against it. Shares sum to 1.
	Share    float64 `json:"share"`
	MS       float64 `json:"ms"`
	Evidence string  `json:"evidence"`
}

// Run explains the change between two periods. Its error is that of
// [Options.Check], or of reading the calls.
func Run(ctx context.Context, set *source.Set, o Options) (*Result, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.Zone = cmp.Or(o.Zone, time.UTC)
	d, err := gather(ctx, set, &o)
	if err != nil {
		return nil, err
	}
	samples := d.calls.filter((*call).isSample)
	scope := *set.Scope // the set's own says only whether a store was sampled
	scope.Sampled = scope.Sampled || d.thinned
	r := &Result{
		Scope: &scope, Metric: d.metric, Verdict: TooLittleData, Causes: []Cause{}, Notes: d.notes(),
		Before: summarize(d.ranges[before], d.calls[before], samples[before], o.Zone),
		After:  summarize(d.ranges[after], d.calls[after], samples[after], o.Zone),
	}
	if len(samples[before]) == 0 || len(samples[after]) == 0 {
		r.Headline = d.whyEmpty(r, o.Zone)
		return r, nil
	}
	n := measureNoise(samples)
	r.Verdict, r.ChangeMS = n.verdict(), record.Some(figure.Round(n.change, 3))
	if r.Verdict != TooLittleData {
		r.MarginMS, r.PValue = record.Some(figure.Round(n.margin, 3)), record.Some(figure.Round(n.p, 6))
	}
	s := splitChange(samples, d.metric)
	r.Causes = s.causes(evidence.overTime)
	r.Headline = r.headline(s)
	r.Notes = append(r.Notes, r.cautions(d.calls, n, o.Zone)...)
	if r.Verdict != NoChange {
		r.Notes = append(r.Notes, s.doubts()...)
	}
	return r, nil
}

func summarize(span Range, all, samples calls, zone *time.Location) Period {
	p := Period{
		Since:    record.Opt[time.Time]{V: span.Since.In(zone), Valid: !span.Since.IsZero()},
		Until:    record.Opt[time.Time]{V: span.Until.In(zone), Valid: !span.Until.IsZero()},
		Label:    span.words(zone),
		Requests: figure.Whole(all.weight()), Samples: figure.Whole(samples.weight()),
	}
	if len(all) > 0 {
		p.FailureRate = record.Some(figure.Round(all.share(func(c *call) bool { return c.failed }), 5))
	}
	if len(samples) > 0 {
		q := samples.quantiles(0.5, 0.95)
		p.MeanMS, p.P50MS, p.P95MS = record.Some(figure.Round(samples.mean(valueOf), 3)), record.Some(figure.Round(q[0], 3)), record.Some(figure.Round(q[1], 3))
	}
	return p
}

// Changed reports whether there is a change beyond noise, without which its shares mean nothing.
func (r *Result) Changed() bool { return r.Verdict == Slower || r.Verdict == Faster }
