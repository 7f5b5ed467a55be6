// Package load sends open-loop traffic: each request leaves when a schedule says, whatever
// has become of the earlier ones, and its latencies count from that time.
package load

import (
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// The limits of a run.
const (
	MinRate   = 1e-4 // requests a second
	MaxRate   = 1e5
	MaxLength = 2_000_000 // tokens of a prompt or of a reply
	MaxSpan   = 7 * 24 * time.Hour
)

// ParseRate reads requests a second, from text such as 5, 5/s, 300/m or 1000/h.
func ParseRate(text string) (float64, error) {
	number, unit, _ := strings.Cut(strings.ToLower(text), "/")
	seconds := map[string]float64{"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}[strings.TrimSpace(unit)]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || seconds == 0 {
		return 0, errors.New("want a rate such as 5, 5/s or 300/m")
	}
	if rate := n / seconds; rate >= MinRate && rate <= MaxRate {
		return rate, nil
	}
	return 0, errors.New("want a rate from 0.0001 to 100000 a second")
}

// A Length is a number of tokens, drawn evenly from a range that includes its ends.
type Length struct{ Least, Most int64 }

// ParseLength reads text such as 500 or 200..2000.
func ParseLength(text string) (Length, error) {
	least, most, isRange := strings.Cut(text, "..")
	if !isRange {
		most = least
	}
	a, errA := strconv.ParseInt(strings.TrimSpace(least), 10, 64)
	b, errB := strconv.ParseInt(strings.TrimSpace(most), 10, 64)
	if errA != nil || errB != nil || a < 1 || b < a || b > MaxLength {
		return Length{}, errors.New("want a number of tokens from 1 to 2000000, or a range such as 200..2000")
	}
	return Length{a, b}, nil
}

func (l Length) draw(random *rand.Rand) int64 { return l.Least + random.Int64N(l.Most-l.Least+1) }
func (l Length) mean() int64                  { return (l.Least + l.Most + 1) / 2 }

// A Shot is one request of a schedule.
type Shot struct {
	At            time.Duration // from the start of the run
	Input, Output int64         // tokens
	// Shared opens the prompt, and the rest is its own. Its first block is the system prompt.
	Shared []Block
}

// A Block is a piece of a prompt. Of two with the same ID, the longer starts with the shorter.
type Block struct {
	ID     uint64
	Tokens int64
}

// A Schedule is what a run sends.
type Schedule struct {
	Shots iter.Seq[Shot] // in order of time, and the same each time
	// The figures are of the shots in the Duration that follows the Warmup.
	Warmup, Duration time.Duration
	Size             Size
}

// A Size is about how much a schedule sends, with its warm-up.
type Size struct{ Requests, Input, Output int64 }

// Traffic describes a synthetic schedule.
type Traffic struct {
	Rate   float64 // requests a second, on average
	RampTo float64 // the rate at the end, reached in a straight line after the warm-up; 0 keeps Rate
	// Spread is the coefficient of variation of the intervals, which follow a gamma
	// distribution. At 0 they are constant, at 1 Poisson, and above that bursty.
	Spread           float64
	Warmup, Duration time.Duration
	Input, Output    Length
	// Every prompt opens with SharedTokens of one of so many Prefixes.
	SharedTokens, Prefixes int64
	Seed                   uint64
}

// Schedule returns the shots of t, which are made as they are needed.
func (t Traffic) Schedule() Schedule {
	if t.RampTo == 0 {
		t.RampTo = t.Rate
	}
	expected := t.Rate*t.Warmup.Seconds() + (t.Rate+t.RampTo)/2*t.Duration.Seconds()
	shots := func(yield func(Shot) bool) {
		random := rand.New(rand.NewPCG(t.Seed, 0))
		shape := 1 / (t.Spread * t.Spread)
		interval := distuv.Gamma{Alpha: shape, Beta: shape, Src: rand.NewPCG(t.Seed, 1)}
		const rounding = 1e-9
		for n := 0.0; n < expected-rounding; {
			shot := Shot{At: t.reaches(n), Input: t.Input.draw(random), Output: t.Output.draw(random)}
			if t.SharedTokens > 0 {
				shot.Shared = []Block{{random.Uint64N(uint64(max(t.Prefixes, 1))), t.SharedTokens}}
			}
			if !yield(shot) {
				return
			}
			if t.Spread == 0 {
				n++
			} else {
				n += interval.Rand()
			}
		}
	}
	n := int64(math.Ceil(expected))
	return Schedule{shots, t.Warmup, t.Duration, Size{n, n * t.Input.mean(), n * t.Output.mean()}}
}

// reaches returns the time by which n requests are expected. On the ramp that is the
// root of n = rate·s + slope·s²/2, in the form that holds for a slope of 0 too.
func (t Traffic) reaches(n float64) time.Duration {
	warm := t.Rate * t.Warmup.Seconds()
	if n < warm {
		return seconds(n / t.Rate)
	}
	n -= warm
	slope := (t.RampTo - t.Rate) / t.Duration.Seconds()
	return t.Warmup + seconds(2*n/(t.Rate+math.Sqrt(max(t.Rate*t.Rate+2*slope*n, 0))))
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }

// The lengths of a request, unless others are given.
const (
	DefaultInput  = 256
	DefaultOutput = 64
)
