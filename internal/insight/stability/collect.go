package stability

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// These bound memory, whatever the number of calls.
const (
	maxTargets = 5000
	maxCounts  = 2_000_000 // of values by hour, in all targets
	maxTimings = 1_500_000 // of kinds of call by hour; past it they are thinned
	valueCost  = 8         // the room that a new value's name takes, in counts
)

var (
	named = [...]Subject{ServedModel, Fingerprint, ServiceTier, Region}
	timed = [...]Subject{FirstToken, TokensPerS, Total}
)

// A count is of calls. Only the rows that were read are evidence, and the weight
// is how many calls they stand for.
type count struct{ rows, weight float64 }

func (c *count) add(other count) { c.rows, c.weight = c.rows+other.rows, c.weight+other.weight }

// A cell is a value, or a kind of call, in one hour.
type cell struct {
	hour hour
	id   uint32
}

// A tally counts the values of one subject by the hour.
type tally struct {
	ids    map[string]uint32
	values []value
	cells  map[cell]count
}

type value struct {
	name string
	count
	figure.Extent
}

// A prompt is what a probe asked. One that was edited has another hash.
type prompt struct{ name, hash string }

// A track is all that is kept of one target's calls.
type track struct {
	config.Target
	promise config.Promise
	probes  bool
	// imported is set if some region came from a log, and so not from the config.
	imported bool

	calls   tally // that were served; it has one value
	volume  tally // likewise, with those that failed
	names   [len(named)]tally
	answers map[prompt]*tally
	timings [len(timed)]timings
	// These tally whether each call met the promised speed.
	promisedWait, promisedRate tally
}

// The values in the tally of a promised speed.
const met, missed = "met", "missed"

type trackKey struct {
	config.Target
	probes bool
}

// A collector takes calls in any order.
type collector struct {
	Options
	filter store.Filter
	tracks map[trackKey]*track

	counts  int
	full    bool // some calls found no room
	thinner thinner
}

func (c *collector) visit(r *record.Record, weight float64) {
	if len(r.Attempts) == 0 {
		c.add(r, &r.Result, weight)
	}
	for i := range r.Attempts {
		c.add(r, &r.Attempts[i].Result, weight)
	}
}

func (c *collector) add(r *record.Record, a *record.Result, weight float64) {
	if cmp.Or(c.filter.Provider, a.Provider) != a.Provider || cmp.Or(c.filter.Model, a.Model) != a.Model {
		return
	}
	served := a.Outcome == record.OK || a.Outcome == record.NoAnswer
	if a.Outcome == record.ClientError || a.Outcome == record.Rejected {
		return // its model may not even exist
	}
	t := c.track(trackKey{config.Target{Provider: rollup.Label(a.Provider), Model: rollup.Label(a.Model)}, r.Source == record.Probe})
	if t == nil {
		return
	}
	h := hourAt(r.At, c.Zone)
	note := func(t *tally, name string) { c.note(t, name, r.At, h, weight) }
	note(&t.volume, "call")
	note(&t.promisedWait, firstTokenLimit(a, t.promise.MaxFirstToken))
	if !served {
		return
	}
	note(&t.calls, "call")
	for i, name := range [len(named)]string{a.ServedModel, a.Fingerprint, a.ServiceTier, a.Region} {
		if named[i] == ServiceTier {
			name = t.names[i].spelling(name)
		}
		note(&t.names[i], name)
	}
	t.imported = t.imported || a.Region != "" && r.Source == record.Import
	if rate, ok := a.Sample(record.TokensPerS); ok && t.promise.MinTokensPerS > 0 {
		note(&t.promisedRate, limit(rate >= t.promise.MinTokensPerS))
	}
	if t.probes && r.AnswerHash != "" && a.Outcome == record.OK {
		if answers := c.answers(t, prompt{r.Probe, r.PrefixHash}); answers != nil {
			note(answers, r.AnswerHash)
		}
	}
	for i, subject := range timed {
		if v, ok := a.Sample(record.Metric(subject)); ok && v > 0 && !math.IsInf(v, 0) && (subject != Total || !a.FirstTokenMS.Valid) {
			c.thinner.add(&t.timings[i], cell{h, kindOf(subject, r.Route, a)}, math.Log(v), weight)
		}
	}
}

// spelling returns the word that t already has for a tier. Messages calls "standard" what OpenAI's dialects
// call "default", and a client that changes its dialect is no change of the provider's.
func (t *tally) spelling(tier string) string {
	var other string
	switch tier {
	case "standard":
		other = "default"
	case "default":
		other = "standard"
	default:
		return tier
	}
	if _, has := t.ids[other]; has {
		return other
	}
	return tier
}

// firstTokenLimit counts a call that timed out in silence, or the worst would not count.
func firstTokenLimit(a *record.Result, most config.Duration) string {
	ms := record.Millis(time.Duration(most)).V
	switch {
	case most == 0:
		return ""
	case a.FirstTokenMS.Valid:
		return limit(a.FirstTokenMS.V <= ms)
	case a.Outcome.TimedOut() && a.Stream && a.TotalMS.V > ms:
		return missed
	}
	return ""
}

func limit(within bool) string {
	if within {
		return met
	}
	return missed
}

func (c *collector) track(key trackKey) *track {
	t := c.tracks[key]
	if t != nil {
		return t
	}
	if len(c.tracks) == maxTargets {
		c.full = true
		return nil
	}
	key.Provider, key.Model = strings.Clone(key.Provider), strings.Clone(key.Model)
	t = &track{Target: key.Target, probes: key.probes, promise: config.Promised(c.Promises, key.Target), answers: map[prompt]*tally{}}
	c.tracks[key] = t
	return t
}

func (c *collector) answers(t *track, p prompt) *tally {
	p = prompt{rollup.Label(p.name), rollup.Label(p.hash)}
	if t.answers[p] == nil && c.room(4*valueCost) {
		t.answers[prompt{strings.Clone(p.name), strings.Clone(p.hash)}] = &tally{}
	}
	return t.answers[p]
}

func (c *collector) room(counts int) bool {
	if c.counts+counts > maxCounts {
		c.full = true
		return false
	}
	c.counts += counts
	return true
}

// note counts one call with a value, unless that is empty.
func (c *collector) note(t *tally, name string, at time.Time, h hour, weight float64) {
	if name == "" {
		return
	}
	name = rollup.Label(name)
	id, known := t.ids[name]
	if !known {
		if !c.room(valueCost + 1) {
			return
		}
		if t.ids == nil {
			t.ids, t.cells = map[string]uint32{}, map[cell]count{}
		}
		name, id = strings.Clone(name), uint32(len(t.values))
		t.ids[name], t.values = id, append(t.values, value{name: name})
	}
	n, seen := t.cells[cell{h, id}]
	if !seen && known && !c.room(1) {
		return
	}
	n.add(count{1, weight})
	t.cells[cell{h, id}] = n
	t.values[id].add(count{1, weight})
	t.values[id].Reach(at)
}

func (t *tally) total() (all count) {
	for _, v := range t.values {
		all.add(v.count)
	}
	return all
}
