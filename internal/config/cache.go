package config

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// RouteCache says what a route does for the providers' prompt caches.
type RouteCache struct {
	Mark    bool    `yaml:"mark"`
	Prewarm Prewarm `yaml:"prewarm"`
}

// Prewarm is written as true or false, or as keys, which turn it on.
type Prewarm struct {
	On  bool `yaml:"-"`
	off bool

	DailyUSD float64 `yaml:"daily_usd"` // for the route, on the days of the config's zone
	// SecondUSD is what it is worth to spare one call a second of waiting.
	SecondUSD float64 `yaml:"second_usd"`
	// Penalty is the wait that each 1,000 tokens add when they are not cached.
	Penalty Duration `yaml:"penalty"`
}

const wantPrewarm = "want true, false, or keys such as {daily_usd: 5}"

func (*Prewarm) alsoKeys() {}

// UnmarshalText reads true or false.
func (p *Prewarm) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "true", "yes", "on":
		p.On, p.off = true, false
	case "false", "no", "off":
		p.On, p.off = false, true
	default:
		return errors.New(wantPrewarm)
	}
	return nil
}

func (p *Prewarm) check(src *source, path string) {
	hasKeys := src.has(path+".daily_usd") || src.has(path+".second_usd") || src.has(path+".penalty")
	if p.On = p.On || hasKeys && !p.off; !p.On {
		if !p.off && src.has(path) {
			src.fail(path, wantPrewarm)
		}
		return
	}
	if src.has(path+".daily_usd") && p.DailyUSD == 0 {
		src.fail(path+".daily_usd", "a cap of 0 allows nothing; write `prewarm: false` to stop warm-ups")
	}
	p.DailyUSD = cmp.Or(p.DailyUSD, 5)
	if !src.has(path + ".second_usd") {
		p.SecondUSD = 0.01
	}
	if !src.has(path + ".penalty") {
		p.Penalty = Duration(100 * time.Millisecond)
	} else if p.Penalty > Duration(time.Minute) {
		src.fail(path+".penalty", "want a duration of up to 1m")
	}
}
