package config

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// DefaultSLOTarget is the target of an SLO that names none.
const DefaultSLOTarget SLOTarget = 0.95

// An SLO is what a route promises its users. A limit that is zero is not set.
type SLO struct {
	Target      SLOTarget        `yaml:"target"`
	FirstAnswer FirstAnswerLimit `yaml:"first_answer"`
	MaxGap      Limit            `yaml:"max_gap"`
	Total       TotalLimit       `yaml:"total"`
}

// With returns s, which may be nil, with every part that other sets in place of
// its own. It is nil if there is no SLO either way.
func (s *SLO) With(other SLO) *SLO {
	if other == (SLO{}) {
		return s
	}
	s = cmp.Or(s, &SLO{Target: DefaultSLOTarget})
	return &SLO{
		Target: cmp.Or(other.Target, s.Target), FirstAnswer: cmp.Or(other.FirstAnswer, s.FirstAnswer),
		MaxGap: cmp.Or(other.MaxGap, s.MaxGap), Total: cmp.Or(other.Total, s.Total),
	}
}

// An SLOTarget is the share of requests that are to meet every limit.
type SLOTarget float64

// UnmarshalText reads 95%, 95 or 0.95.
func (t *SLOTarget) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent || v > 1 {
		v /= 100
	}
	switch v = roundShare(v); {
	case err == nil && v == 1:
		return errors.New("100% leaves no budget for errors; want less, such as 99.9%")
	case err != nil || !(v >= 0.1 && v < 1):
		return errors.New("want the share of requests that are to be good, from 10% to under 100%, such as 95% or 99.9%")
	}
	*t = SLOTarget(v)
	return nil
}

// Budget returns the share of requests that may be bad.
func (t SLOTarget) Budget() float64 { return roundShare(1 - float64(t)) }

func (t SLOTarget) String() string {
	return strconv.FormatFloat(roundShare(100*float64(t)), 'f', -1, 64) + "%"
}

// roundShare undoes binary fractions' error, so that 5 bad in 100 is exactly at 95%.
func roundShare(v float64) float64 { return math.Round(v*1e9) / 1e9 }

// A Limit is the longest that something may take. Zero is no limit.
type Limit time.Duration

// UnmarshalText reads a duration that is more than zero.
func (l *Limit) UnmarshalText(text []byte) error {
	d, err := ParseDuration(string(text))
	if err == nil && d == 0 {
		return errors.New("nothing can meet a limit of 0; leave it out to set none")
	}
	*l = Limit(d)
	return err
}

// MS returns l in milliseconds, as records keep times.
func (l Limit) MS() float64 { return float64(l) / float64(time.Millisecond) }

// A FirstAnswerLimit bounds the wait for an answer to begin, by the state of the
// provider's prompt cache.
type FirstAnswerLimit struct {
	Warm Limit `yaml:"warm"`
	Cold Limit `yaml:"cold"`
}

func (*FirstAnswerLimit) alsoKeys() {}

// UnmarshalText reads one duration, which holds for both states.
func (l *FirstAnswerLimit) UnmarshalText(text []byte) error {
	err := l.Cold.UnmarshalText(text)
	l.Warm = l.Cold
	return err
}

// For returns the limit of a call. One that is not known to be warm is cold.
func (l FirstAnswerLimit) For(cache record.Cache) Limit {
	if cache == record.Warm {
		return l.Warm
	}
	return l.Cold
}

// Validate returns an error if the two limits do not go together.
func (l FirstAnswerLimit) Validate() error {
	switch {
	case (l.Warm == 0) != (l.Cold == 0):
		return errors.New("want both warm and cold, or one duration for the two")
	case l.Warm > l.Cold:
		return errors.New("warm is longer than cold, though a warm cache is the faster; are they swapped?")
	}
	return nil
}

// A TotalLimit bounds a whole reply, and grows with its length.
type TotalLimit struct {
	Base     Limit    `yaml:"base"`
	PerToken Duration `yaml:"per_token"`
}

func (*TotalLimit) alsoKeys() {}

// UnmarshalText reads one duration, which holds for any length.
func (l *TotalLimit) UnmarshalText(text []byte) error {
	l.PerToken = 0
	return l.Base.UnmarshalText(text)
}

// MS returns the limit, in milliseconds, of a reply with so many output tokens.
func (l TotalLimit) MS(tokens int64) float64 {
	return l.Base.MS() + Limit(l.PerToken).MS()*float64(max(tokens, 0))
}

// Validate returns an error if l has a slope and no base.
func (l TotalLimit) Validate() error {
	if l.Base == 0 && l.PerToken != 0 {
		return errors.New("want a base beside per_token, for the wait before the first token")
	}
	return nil
}

func (c *Config) checkSLOs(src *source) {
	for name, r := range sorted(c.Routes) {
		path := "routes." + name + ".slo"
		if r.SLO == nil || *r.SLO == (SLO{}) {
			if src.has(path) {
				src.fail(path, "is empty; give a target or a limit, such as {target: 95%%, first_answer: 2s}")
			}
			continue
		}
		r.SLO.Target = cmp.Or(r.SLO.Target, DefaultSLOTarget)
		if err := r.SLO.FirstAnswer.Validate(); err != nil {
			src.fail(path+".first_answer", "%v", err)
		}
		if err := r.SLO.Total.Validate(); err != nil {
			src.fail(path+".total", "%v", err)
		}
	}
}

// SLOs returns the SLO of each route that has one.
func (c *Config) SLOs() map[string]*SLO {
	slos := map[string]*SLO{}
	for name, r := range c.Routes {
		if r.SLO != nil {
			slos[name] = r.SLO
		}
	}
	return slos
}
