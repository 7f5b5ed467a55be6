package explain

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
)

// A Name names a cause.
type Name string

// The causes.
const (
	ThinkingLength Name = "thinking_length"
	AnswerLength   Name = "answer_length"
	PromptSize     Name = "prompt_size"
	Cache          Name = "cache"
	ProviderWait   Name = "provider_wait"
	ProviderSpeed  Name = "provider_speed"
	TargetMix      Name = "target_mix"
	Retries        Name = "retries"
	Gateway        Name = "gateway"
	Unexplained    Name = "unexplained"
)

// Names lists every cause.
var Names = []Name{ThinkingLength, AnswerLength, PromptSize, Cache, ProviderWait, ProviderSpeed, TargetMix, Retries, Gateway, Unexplained}

// A factor is a part of a target's model that can change by itself.
type factor int

const (
	thinkingFactor factor = iota
	answerFactor
	promptFactor
	cacheFactor
	waitFactor
	speedFactor
	mixFactor
	restFactor
	numFactors
)

// causeOf names the cause that each factor stands for, unless a doubt is fatal to it.
var causeOf = [numFactors]Name{ThinkingLength, AnswerLength, PromptSize, Cache, ProviderWait, ProviderSpeed, TargetMix, Unexplained}

// blend returns the terms as they would be if only some factors had changed.
func (m *model) blend(changed uint) terms {
	from := func(f factor) *terms { return &m.terms[changed>>f&1] }
	was, is := &m.terms[before], &m.terms[after]
	// A prompt may grow in its cached part or in its tail. As far as the cached
	// tokens only kept up with the prompt, the cache did as well as before.
	growth := is.input - was.input
	followed := min(max(is.depth-was.depth, min(growth, 0)), max(growth, 0))
	depth := was.depth + followed*oneIf(from(promptFactor) == is) + (is.depth-was.depth-followed)*oneIf(from(cacheFactor) == is)
	return terms{
		thinking: from(thinkingFactor).thinking, answer: from(answerFactor).answer,
		input: from(promptFactor).input, hit: from(cacheFactor).hit, depth: depth,
		wait: from(waitFactor).wait, pace: from(speedFactor).pace, slack: from(speedFactor).slack, rest: from(restFactor).rest,
	}
}

// shapley returns what each factor adds to value, on average over all their orders.
// The parts sum to the value with every factor changed, less that with none.
func shapley(value func(changed uint) float64) (parts [numFactors]float64) {
	var values [1 << numFactors]float64
	for changed := range values {
		values[changed] = value(uint(changed))
	}
	for changed, v := range values {
		for f := range numFactors {
			if with := changed | 1<<f; with != changed {
				orders := int(numFactors) * combin.Binomial(int(numFactors)-1, bits.OnesCount(uint(changed)))
				parts[f] += (values[with] - v) / float64(orders)
			}
		}
	}
	return parts
}

// A target is the calls that one model at one provider served.
type target struct {
	name   string
	calls  pair
	share  [2]float64 // of each period's calls
	mean   [2]float64 // of the serving attempts
	model  *model     // nil if its calls are too few
	misfit bool       // or if no model fits them
	parts  [numFactors]float64
}

// A split is a change in the mean, by cause.
type split struct {
	metric  record.Metric
	calls   pair
	targets []*target // those most present in both periods first
	ms      map[Name]float64
	doubted map[doubt]float64 // ms
}

// modelledTargets bounds the time that a log with thousands of names takes.
const modelledTargets = 100

func splitChange(samples pair, metric record.Metric) *split {
	s := &split{metric: metric, calls: samples, targets: byTarget(samples), ms: map[Name]float64{}, doubted: map[doubt]float64{}}
	// Shares sum to 1, so any centre gives the same sum. This one makes a target's
	// own part positive if calls moved to it and it is slower than the others.
	own := samples.means((*call).own)
	centre := (own[before] + own[after]) / 2
	for i, t := range s.targets {
		t.divide(metric, centre, i < modelledTargets)
		for f := range numFactors {
			name, d := causeOf[f], t.doubt(f)
			if d.fatal {
				name = Unexplained
			}
			s.ms[name] += t.parts[f]
			s.doubted[d] += t.parts[f]
		}
	}
	retries, gateway := samples.means(retriesOf), samples.means(gatewayOf)
	s.ms[Retries], s.ms[Gateway] = retries[after]-retries[before], gateway[after]-gateway[before]
	return s
}

func retriesOf(c *call) float64 { return c.retries }
func gatewayOf(c *call) float64 { return c.gateway }

func byTarget(samples pair) []*target {
	found := map[string]*target{}
	samples.each(func(p int, c *call) {
		name := c.target.Value()
		if found[name] == nil {
			found[name] = &target{name: name}
		}
		found[name].calls[p] = append(found[name].calls[p], *c)
	})
	all := [2]float64{samples[before].weight(), samples[after].weight()}
	for _, t := range found {
		t.share = [2]float64{t.calls[before].weight() / all[before], t.calls[after].weight() / all[after]}
		t.mean = t.calls.means((*call).own)
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *target) int {
		return cmp.Or(cmp.Compare(min(b.share[before], b.share[after]), min(a.share[before], a.share[after])), cmp.Compare(a.name, b.name))
	})
}

// divide finds the target's parts of the change.
func (t *target) divide(metric record.Metric, centre float64, worthModelling bool) {
	lesser := int(oneIf(t.share[after] < t.share[before]))
	// A target that came or went has a time from one period only. A handful of
	// calls in the other would only add their noise.
	cameOrWent := len(t.calls[lesser]) < 10 && t.share[lesser] < t.share[1-lesser]/5
	if worthModelling && !cameOrWent {
		t.model = newModel(t.calls, metric)
		t.parts = shapley(func(changed uint) float64 {
			return t.share[changed>>mixFactor&1] * (t.model.mean(t.model.blend(changed)) - centre)
		})
		// Parts that dwarf the calls, and cancel out, come of counts that are wrong.
		const dwarfs = 10
		if floats.Norm(t.parts[:], 1) <= dwarfs*max(t.mean[before], t.mean[after], centre) {
			return
		}
		t.model, t.misfit = nil, true
	}
	t.parts = [numFactors]float64{
		mixFactor:  (t.share[after] - t.share[before]) * (t.mean[1-lesser] - centre),
		restFactor: t.share[lesser] * orElse(t.mean[after]-t.mean[before], 0),
	}
}

func (t *target) doubt(f factor) doubt {
	switch {
	case t.misfit && f == restFactor:
		return misfit
	case t.model == nil && f == restFactor:
		return tooFewCalls
	case t.model == nil:
		return doubt{}
	case f == restFactor:
		return cmp.Or(t.model.doubts[f], incomplete)
	}
	return t.model.doubts[f]
}

// causes returns every cause, largest share first.
func (s *split) causes(say func(evidence) string) []Cause {
	means := s.calls.means(valueOf)
	change := means[after] - means[before]
	list := make([]Cause, len(Names))
	for i, name := range Names {
		list[i] = Cause{Cause: name, MS: figure.Round(s.ms[name], 3), Evidence: s.evidence(name, say)}
		// Of a change that rounds to nothing there are no shares to take.
		list[i].Share = oneIf(name == Unexplained)
		if figure.Round(change, 3) != 0 {
			list[i].Share = figure.Round(s.ms[name]/change, 4)
		}
	}
	largestFirst := func(a, b Cause) int { return cmp.Compare(b.Share, a.Share) }
	slices.SortStableFunc(list, largestFirst)
	others := 0.0 // the largest takes up what rounding lost
	for _, c := range list[1:] {
		others += c.Share
	}
	list[0].Share = figure.Round(1-others, 4)
	slices.SortStableFunc(list, largestFirst)
	return list
}

// doubts returns the doubts that bear on a fair part of the change, largest first.
// That of the unexplained part is left out, since it is that cause's evidence.
func (s *split) doubts() (texts []string) {
	const fairPart = 0.15
	var gross float64
	for _, name := range Names {
		gross += math.Abs(s.ms[name])
	}
	for _, d := range s.doubtsBySize() {
		if !d.fatal && math.Abs(s.doubted[d]) > fairPart*gross {
			texts = append(texts, d.text)
		}
	}
	listsAttempts := s.calls.some(func(c *call) bool { return !c.imported || c.retries > 0 })
	if !listsAttempts && math.Abs(s.ms[ProviderWait]) > fairPart*gross {
		texts = append(texts, noAttempts.text)
	}
	return texts
}

// unexplained returns the doubt behind most of the unexplained part, if there is one.
func (s *split) unexplained() doubt {
	for _, d := range s.doubtsBySize() {
		if d.fatal && figure.Round(s.ms[Unexplained], 3) != 0 {
			return d
		}
	}
	return doubt{}
}

// label is [Name.Label], or "" for a part of which nothing is known.
func (s *split) label(name Name) string {
	if name == Unexplained {
		return s.unexplained().among
	}
	return name.Label()
}

func (s *split) doubtsBySize() []doubt {
	delete(s.doubted, doubt{})
	return slices.SortedFunc(maps.Keys(s.doubted), func(a, b doubt) int {
		return cmp.Or(cmp.Compare(math.Abs(s.doubted[b]), math.Abs(s.doubted[a])), cmp.Compare(a.text, b.text))
	})
}
