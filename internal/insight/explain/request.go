package explain

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// A Standing sets one call against its hour and its peers: the calls of the same
// kind that its target served in the days before.
type Standing struct {
	ID        string `json:"id"`
	Simulated bool   `json:"simulated"`
	Target    string `json:"target"`
	Headline  string `json:"headline"`
	// Sentences tell the rest in words, but for the causes.
	Sentences []string `json:"sentences"`

	Hour *Hour `json:"hour"` // null if the call reached no provider

	// Metric is the total, or for a record that has none, the first time that it has.
	Metric    record.Metric       `json:"metric"`
	ValueMS   record.Opt[float64] `json:"value_ms"`   // null unless the call succeeded
	TypicalMS record.Opt[float64] `json:"typical_ms"` // the mean of the middle half of its peers
	Peers     int64               `json:"peers"`
	// SlowerThan is the share of its peers that took less time.
	SlowerThan record.Opt[float64] `json:"slower_than"`
	// Causes split the difference from a typical call, largest share first.
	// Those too small to matter are left out.
	Causes []Cause `json:"causes"`
}

const (
	fewestPeers = 10
	peerBudget  = 2000 // records read
)

// Request says whether a stored call came in a bad hour, and what made it differ
// from a typical call. It reads rollups and a small sample, however large the store.
func Request(ctx context.Context, db *store.Store, r *record.Record, zone *time.Location) (*Standing, error) {
	s := &Standing{ID: r.ID, Simulated: r.Simulated, Target: targetName(&r.Result), Metric: record.Total, Sentences: []string{}, Causes: []Cause{}}
	if len(r.Attempts) == 0 && (s.Target == "" || r.Outcome != record.OK) {
		s.Headline = "It reached no provider, so it has no peers to be compared with."
		return s, nil
	}
	for _, m := range []record.Metric{record.Total, record.FirstAnswer, record.FirstToken} {
		if v := measure(optional(r.Sample(m))); known(v) {
			s.Metric, s.ValueMS = m, record.Some(v)
			break
		}
	}
	kind := store.Filter{Provider: r.Provider, Model: r.Model, Operation: r.Operation, Simulated: record.Some(r.Simulated)}
	if kind.Traffic = r.Source.IsTraffic(); !kind.Traffic {
		kind.Source = r.Source
	}
	past, err := readHistory(ctx, db, kind, r.At, zone)
	if err != nil {
		return nil, err
	}
	s.Hour = past.hour()
	if !r.Stream && !r.FirstTokenMS.Valid { // other calls' first tokens say little of this one
		s.Hour.Metrics = slices.DeleteFunc(s.Hour.Metrics, func(m HourMetric) bool { return m.Metric == record.FirstToken })
	}
	s.Hour.Verdict = s.Hour.judge()
	s.Headline, s.Sentences = s.Hour.headline(), s.Hour.sentences()
	if !s.ValueMS.Valid {
		return s, nil
	}

	window := past.peerWindow()
	kind.Since, kind.Until = window.Since, window.Until
	var peers calls
	_, err = db.Sample(ctx, kind, peerBudget, func(peer *record.Record, weight float64) {
		if c := observe(peer, weight, s.Metric); c.isSample() && c.target.Value() == s.Target && peer.ID != r.ID {
			peers = append(peers, c)
		}
	})
	if err != nil {
		return nil, err
	}
	s.compare(observe(r, 1, s.Metric), peers, window.words(zone))
	return s, nil
}

// compare ranks c, and splits its difference from the middle half of its peers.
func (s *Standing) compare(c call, peers calls, when string) {
	s.Peers = figure.Whole(peers.weight())
	if len(peers) < fewestPeers {
		s.Sentences = append(s.Sentences, "Its target has served too few other calls to say what a typical one is like.")
		return
	}
	rank := peers.mean(func(p *call) float64 { return (oneIf(p.value < c.value) + oneIf(p.value <= c.value)) / 2 })
	quartiles := peers.quantiles(0.25, 0.75)
	for i := range peers {
		peers[i].weight *= oneIf(peers[i].value >= quartiles[0] && peers[i].value <= quartiles[1])
	}
	typical := peers.mean(valueOf)
	s.SlowerThan, s.TypicalMS = record.Some(figure.Round(rank, 4)), record.Some(figure.Round(typical, 3))

	place := "slower than " + story.Percent(rank)
	if rank < 0.5 {
		place = "faster than " + story.Percent(1-rank)
	}
	s.Sentences = append(s.Sentences, fmt.Sprintf("This call's %s was %s, against a typical %s: %s of the target's %s from %s.",
		metricWords[s.Metric], duration(c.value), duration(typical), place, story.Plural(s.Peers, "call"), when))

	parts := splitChange(pair{peers, {c}}, s.Metric)
	s.Causes = slices.DeleteFunc(parts.causes(evidence.ofOneCall), func(part Cause) bool {
		return math.Abs(part.MS) <= 0.02*max(c.value, typical)
	})
	if rank >= 0.25 && rank <= 0.75 || len(s.Causes) == 0 {
		s.Headline += " It took about as long as a typical call."
		return
	}
	direction := "slower"
	if c.value < typical {
		direction = "faster"
	}
	s.Headline += fmt.Sprintf(" It was %s %s than a typical call", duration(math.Abs(c.value-typical)), direction)
	if top := parts.label(s.Causes[0].Cause); top != "" {
		s.Headline += ", chiefly through " + top
	}
	s.Headline += "."
}

// Differs reports whether the call is far enough from a typical one for shares of the gap to mean much.
func (s *Standing) Differs() bool { return math.Abs(s.ValueMS.V-s.TypicalMS.V) > 0.2*s.TypicalMS.V }
