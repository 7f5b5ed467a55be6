package web

import (
	"slices"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

const recentRequests = 10

// metricPairs are the heat maps that are shown side by side. The first pair is
// the default: no one figure is a call's latency.
var metricPairs = []struct {
	label, param string
	metrics      []record.Metric
}{
	{"Answer and total", "", []record.Metric{record.FirstAnswer, record.Total}},
	{"Token and answer", "first_token,first_answer", []record.Metric{record.FirstToken, record.FirstAnswer}},
	{"Gap and rate", "max_gap,tokens_per_s", []record.Metric{record.MaxGap, record.TokensPerS}},
}

type overview struct {
	FirstRequest *firstRequest // if set, all that there is to show

	Present                   *present
	Top                       []*adviceCard
	AdviceHeadline, AllAdvice string

	Lead       *lead
	Figures    []figure
	Maps       []*heatmap
	MinSamples int64
	Recent     *requestList

	Widest, More string
}

func (s *server) overviewPage(q *query) (*view, error) {
	sel, t, err := s.addUp(q, slices.Concat(q.metrics, metricPairs[0].metrics))
	if err != nil {
		return nil, err
	}
	listed := sel.Filter // with the calls that were refused, whose kind is not known
	listed.Simulated, listed.Operation = q.filter.Simulated, q.filter.Operation
	recent, _, err := s.newest(q, store.RecordQuery{Filter: listed}, recentRequests)
	if err != nil {
		return nil, err
	}
	metrics, percentiles := switcher{Label: "Metrics"}, switcher{Label: "Percentile"}
	for _, pair := range metricPairs {
		metrics.Links = append(metrics.Links, link{pair.label, q.linkWith("metric", pair.param), slices.Equal(pair.metrics, q.metrics)})
	}
	for _, p := range week.Percentiles {
		percentiles.Links = append(percentiles.Links, link{p.String(), q.linkWith("percentile", p.String()), p == q.percentile})
	}
	o := &overview{
		Lead:       s.newLead(q, sel, "The week, hour by hour", metrics, percentiles),
		MinSamples: q.percentile.MinSamples(),
		Recent:     newRequestList(q, recent),
		Widest:     q.linkWith("since", "730d", "until", ""),
		More:       q.linkTo("/requests"),
	}
	o.Lead.JSON = q.linkTo("/api/v1/heatmap", "metric", q.values.Get("metric"))
	if t.Total.Count() > 0 {
		o.Figures = headlines(q, t)
		for _, m := range q.metrics {
			o.Maps = append(o.Maps, newHeatmap(sel.Scope, t, m, q.percentile))
		}
	} else if o.FirstRequest, err = s.ifStoreIsEmpty(q); err != nil {
		return nil, err
	}
	if o.FirstRequest == nil {
		err = s.open(o, q, sel)
	}
	return &view{"overview", "Heat map", o}, err
}

// open gives the page its opening: how things stand, and the best advice.
func (s *server) open(o *overview, q *query, sel *selection) (err error) {
	if o.Present, err = s.present(q, sel); err != nil {
		return err
	}
	advice, err := s.topAdvice(q, sel)
	if err != nil {
		return err
	}
	o.Top, o.AdviceHeadline, o.AllAdvice = adviceCards(advice.Advice[:min(len(advice.Advice), 3)]), advice.Headline, q.linkTo("/advise")
	return nil
}

// headlines lead with the pair of metrics that is drawn, or else the default pair.
func headlines(q *query, t *tally) []figure {
	all, metrics := &t.Total, q.metrics
	if len(metrics) != 2 {
		metrics = metricPairs[0].metrics
	}
	cache := figure{Name: "Warm cache", Value: "not reported", Missing: true}
	if known := t.warm + t.cold; known > 0 {
		cache = figure{Name: cache.Name, Value: percent(t.warm, known), Aside: "of " + story.Count(known) + " that report it"}
	}
	return []figure{
		metricHeadline(all, metrics[0], q.percentile),
		metricHeadline(all, metrics[1], q.percentile),
		{Name: "Calls", Value: story.Count(all.Count()), Aside: percent(t.streamed, all.Count()) + " streamed"},
		{Name: "Failed", Value: percent(all.Errors(), all.Count()), Aside: story.Plural(all.Errors(), "call") + "; " + story.Count(all.Timeouts()) + " timed out"},
		cache,
		costHeadline(all),
	}
}

func metricHeadline(all *week.Cell, m record.Metric, chosen week.Percentile) figure {
	at := chosen.SlowEnd(m)
	f := figure{Name: metricWords[m].title + ", " + at.String(), Value: story.NotMeasured, Missing: true}
	v, ok := all.Value(m, at).Get()
	if !ok {
		return f
	}
	f.Value, f.Missing = story.Value(m, v), false
	beside := week.P50
	if at == beside {
		beside = week.P95.SlowEnd(m)
	}
	if all.Thin(m, at) || all.Thin(m, beside) {
		f.Aside = "from only " + story.Plural(all.Samples(m), "sample")
	} else {
		f.Aside = beside.String() + " " + story.Value(m, all.Value(m, beside).V)
	}
	return f
}

func costHeadline(all *week.Cell) figure {
	f := figure{Name: "Cost", Value: story.Dollars(all.CostUSD())}
	switch unpriced := all.Unpriced(); {
	case unpriced == 0:
		tokens := all.Tokens()
		f.Aside = shortCount(tokens.Input) + " tokens in, " + shortCount(tokens.Output) + " out"
	case all.CostUSD() == 0:
		f.Value, f.Missing = story.PriceUnknown, true
	default:
		f.Aside = "plus " + story.Plural(unpriced, "call") + " of unknown price"
	}
	return f
}
