//go:build bench

package week

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/testkit"
)

// A kind of work. Its name is that of its route, and the first word of its system prompt.
type kind string

const (
	chat      kind = "chat"
	reasoning kind = "reasoning"
	job       kind = "job"
)

// Mean arrivals in an hour. That of jobs makes them 30% of the direct client's bill, which the test checks.
const conversationsPerHour, questionsPerHour, jobsPerHour = 12, 6, 4

// systemTokens is the size of each kind's one system prompt. That of jobs is too short for a cache.
var systemTokens = map[kind]int{chat: 2000, reasoning: 2000, job: 100}

// A call is one piece of work. It is the same in every arm: it comes at its time however the
// turn before it fared, and holds a script of the earlier answers, not the ones that were given.
type call struct {
	kind  kind
	at    time.Duration // since Monday began
	name  int           // of its conversation
	turns []turn        // those so far, and then its own
}

// A turn has the tokens of a message, and of its answer.
type turn struct{ asked, answered int }

// A trace is a rate of arrivals for each step of a week, with a mean of 1.
type trace []float64

const traceStep = 10 * time.Minute

// readTrace takes the first week of one of ServeGen's series, and repeats one that is shorter.
func readTrace(t *testing.T, name string) trace {
	data, err := os.ReadFile(filepath.Join(os.Getenv("HOURGATE_TEST_DATA"), "traces", "servegen", name+"-rate.csv"))
	if err != nil {
		testkit.Missing(t, "HOURGATE_TEST_DATA has no traces/servegen/"+name+"-rate.csv")
	}
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil || len(rows) < 2 || !slices.Contains(rows[0], "requests_per_s") {
		t.Fatalf("the trace %s is not a table with a column requests_per_s: %v", name, err)
	}
	column, rows := slices.Index(rows[0], "requests_per_s"), rows[1:]
	rates, mean := make(trace, week/traceStep), 0.0
	for i := range rates {
		if rates[i], err = strconv.ParseFloat(rows[i%len(rows)][column], 64); err != nil {
			t.Fatalf("the trace %s: %v", name, err)
		}
		mean += rates[i] / float64(len(rates))
	}
	for i := range rates {
		rates[i] /= mean
	}
	return rates
}

// arrivals is a Poisson process that follows the trace.
func (tr trace) arrivals(rng *rand.Rand, perHour float64) iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		for i, rate := range tr {
			expected := rate * perHour * traceStep.Hours()
			for x := rng.ExpFloat64() / expected; x < 1; x += rng.ExpFloat64() / expected {
				if !yield(time.Duration((float64(i) + x) * float64(traceStep))) {
					return
				}
			}
		}
	}
}

// A demand has the trace of each kind.
type demand map[kind]trace

func readDemand(t *testing.T) demand {
	return demand{chat: readTrace(t, "m-large"), reasoning: readTrace(t, "deepseek-r1"), job: readTrace(t, "m-mid")}
}

// calls draws a week's work, in the order in which it comes.
func (d demand) calls(seed uint64) (all []call) {
	rng := rand.New(rand.NewPCG(seed, 0))
	tokens := func(median, spread float64) int {
		return int(math.Ceil(median * math.Exp(spread*min(rng.NormFloat64(), 3))))
	}
	for at := range d[chat].arrivals(rng, conversationsPerHour) {
		name, turns := len(all), []turn{{tokens(600, 1), tokens(150, 0.5)}}
		for range 1 + rng.IntN(7) {
			all = append(all, call{chat, at, name, turns})
			turns, at = append(turns, turn{tokens(60, 1), tokens(150, 0.5)}), at+30*time.Second+time.Duration(rng.Int64N(int64(time.Minute)))
		}
	}
	for at := range d[reasoning].arrivals(rng, questionsPerHour) {
		all = append(all, call{reasoning, at, len(all), []turn{{tokens(600, 1), tokens(150, 0.5)}}})
	}
	for at := range d[job].arrivals(rng, jobsPerHour) {
		all = append(all, call{job, at, len(all), []turn{{tokens(8000, 0.5), tokens(800, 0.5)}}})
	}
	slices.SortFunc(all, func(a, b call) int { return cmp.Compare(a.at, b.at) })
	return all
}

// body returns a request in OpenAI's Chat, whose providers cache a prompt unasked. It asks for the length of its answer.
func (c call) body(model string) []byte {
	b := fmt.Appendf(nil, `{"model":%q,`, model)
	if c.kind != job {
		b = append(b, `"stream":true,"stream_options":{"include_usage":true},`...)
	}
	b = fmt.Appendf(b, `"messages":[{"role":"system","content":"%s %s"}`, c.kind, filler(systemTokens[c.kind]))
	for i, turn := range c.turns {
		b = fmt.Appendf(b, `,{"role":"user","content":"%d.%d %s Write %d tokens"}`, c.name, i, filler(turn.asked), turn.answered)
		if i < len(c.turns)-1 {
			b = fmt.Appendf(b, `,{"role":"assistant","content":"%d.%d %s"}`, c.name, i, filler(turn.answered))
		}
	}
	return append(b, "]}"...)
}

func filler(tokens int) string { return strings.Repeat("and ", tokens) }

// kindOf tells a call's kind from the start of its prompt.
func kindOf(opening string) kind {
	word, _, _ := strings.Cut(opening, " ")
	return kind(word)
}
