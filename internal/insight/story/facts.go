package story

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hourgate/hourgate/internal/record"
)

// A Section is a titled group of facts. It is never empty.
type Section struct {
	Title string
	Facts []Fact
}

// A Fact is one named value. The main figures are always there, and Missing if
// they are null; other nulls are left out.
type Fact struct {
	Name, Value string
	Missing     bool // Value says that there is none
}

type facts []Fact

func sections(r *record.Record) []Section {
	all := []Section{
		{"Time", timeFacts(r)},
		{"Tokens and cost", usageFacts(r)},
		{"Request", requestFacts(r)},
		{"Served by", providerFacts(r)},
		{"Tags", tagFacts(r)},
	}
	return slices.DeleteFunc(all, func(s Section) bool { return len(s.Facts) == 0 })
}

func figure[T any](name string, v record.Opt[T], format func(T) string) Fact {
	return Fact{name, orNotMeasured(v, format), !v.Valid}
}

func (f *facts) addIfKnown(more ...Fact) {
	for _, fact := range more {
		if !fact.Missing && fact.Value != "" {
			*f = append(*f, fact)
		}
	}
}

func word[T ~string](name string, value T) Fact { return Fact{Name: name, Value: string(value)} }

func timeFacts(r *record.Record) facts {
	f := facts{
		figure("First byte", r.FirstByteMS, Duration),
		figure("First token", r.FirstTokenMS, Duration),
		figure("First answer", r.FirstAnswerMS, Duration),
		figure("Total", r.TotalMS, Duration),
		figure("Longest gap", r.MaxGapMS, Duration),
		figure("Rate", r.TokensPerS, Rate),
	}
	f.addIfKnown(
		figure("Queued", r.QueueMS, Duration),
		figure("Before the call", r.BeforeMS, Duration),
		figure("Deadline", r.DeadlineMS, Duration),
	)
	return f
}

func usageFacts(r *record.Record) facts {
	tokens := Count[int64]
	if r.TokensEstimated {
		tokens = func(n int64) string { return "about " + Count(n) }
	}
	f := facts{figure("Input", r.InputTokens, tokens), figure("Read from cache", r.CachedTokens, Count)}
	f.addIfKnown(figure("Written to cache", r.CacheWriteTokens, Count))
	f = append(f, figure("Output", r.OutputTokens, tokens))
	f.addIfKnown(figure("Of which thinking", r.ThinkingTokens, tokens), word("Cache", r.Cache))
	cost := Fact{"Cost", Cost(r.CostUSD), !r.CostUSD.Valid}
	if cost.Missing && !counted(&r.Usage) {
		cost.Value = NotMeasured // the price may well be known
	}
	return append(f, cost)
}

func requestFacts(r *record.Record) (f facts) {
	streamed := "no"
	if r.Stream {
		streamed = "yes"
	}
	f.addIfKnown(
		word("Asked for", r.RequestedModel), word("Route", r.Route), word("Operation", r.Operation),
		word("Dialect", r.Dialect), word("Streamed", streamed), word("Effort", r.Effort),
		figure("Thinking budget", r.ThinkingBudget, limit), word("Source", r.Source),
		word("Key", r.Key), word("Session", r.Session), word("Prefix hash", r.PrefixHash), word("Node", r.Node),
	)
	return f
}

func providerFacts(r *record.Record) (f facts) {
	f.addIfKnown(
		word("Provider", r.Provider), word("Model", r.Model), word("Region", r.Region),
		word("Served model", r.ServedModel), word("Fingerprint", r.Fingerprint), word("Service tier", r.ServiceTier),
		word("Thinking", r.Thinking), word("Finish reason", r.FinishReason),
		figure("HTTP status", r.Status, func(n int64) string { return strconv.FormatInt(n, 10) }),
	)
	if i := serving(r); i >= 0 {
		f.addIfKnown(word("Provider's request ID", r.Attempts[i].ProviderRequestID))
	}
	return f
}

func tagFacts(r *record.Record) (f facts) {
	for _, name := range slices.Sorted(maps.Keys(r.Tags)) {
		f = append(f, word(name, r.Tags[name]))
	}
	return f
}
