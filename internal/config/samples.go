package config

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

// Samples says which live calls have their prompt and answer kept, to be judged later.
type Samples struct {
	Share    Share    `yaml:"share"`  // 0 keeps none
	Routes   []string `yaml:"routes"` // none means every call
	PerDay   int64    `yaml:"per_day"`
	MaxBytes Size     `yaml:"max_bytes"` // of a prompt, and of an answer
	// Keep holds when Share is 0 too, so that what was once kept still expires.
	Keep Duration `yaml:"keep"`
}

func defaultSamples() Samples { return Samples{PerDay: 480, MaxBytes: 64 << 10, Keep: 14 * day} }

func (c *Config) checkSamples(src *source) {
	s := &c.Samples
	if src.has("samples") && !src.has("samples.share") {
		src.fail("samples", "needs a share of calls, such as `share: 1%%`")
	}
	if s.PerDay < 24 || s.PerDay > 100_000 {
		src.fail("samples.per_day", "want a number from 24, which is one an hour, to 100000")
	}
	if s.MaxBytes > 1<<20 {
		src.fail("samples.max_bytes", "want a size from 1KB to 1MiB")
	}
	if s.Keep < Duration(time.Hour) || s.Keep > 365*day {
		src.fail("samples.keep", "want a duration from 1h to 365d")
	}
	for _, name := range s.Routes {
		if _, ok := c.Routes[name]; !ok {
			src.fail("samples.routes", "unknown route %q%s", name, Suggest(name, maps.Keys(c.Routes)))
		}
	}
}

// sampleWarnings is no sign of a mistake, but whoever starts a server must know that it keeps prompts.
func (c *Config) sampleWarnings() []string {
	s := &c.Samples
	if s.Share == 0 {
		return nil
	}
	calls := "live calls"
	if len(s.Routes) > 0 {
		calls += " on " + strings.Join(s.Routes, ", ")
	}
	return []string{fmt.Sprintf("prompts and answers are being kept, as samples: %.4g%% of %s, up to %d a day, for %.3g days",
		100*s.Share, calls, s.PerDay, float64(s.Keep)/float64(day))}
}
