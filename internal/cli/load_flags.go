package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/load"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

type loadFlags struct {
	*globals
	cmd     *cobra.Command
	parsers []func() error

	url, keyEnv       string
	options           load.Options
	slo               *config.SLO
	traffic           load.Traffic
	arrivals          string
	burstiness        float64
	maxRate           float64
	sweep, peak, json bool

	trace  string
	replay load.Replay
	filter filterFlags
	reader readerFlags
}

// parsedFlag adds a flag whose text, unless it is empty and not given, is parsed when f is read.
func parsedFlag[T any](f *loadFlags, into *T, name, value, usage string, parse func(string) (T, error)) {
	text := f.cmd.Flags().String(name, value, usage)
	f.parsers = append(f.parsers, func() (err error) {
		if *text == "" && !f.given(name) {
			return nil
		}
		if *into, err = parse(*text); err != nil {
			return fmt.Errorf("--%s %q: %w", name, *text, err)
		}
		return nil
	})
}

func numberFrom[T int | int64 | float64](least, most T) func(string) (T, error) {
	return func(text string) (T, error) {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || !(v >= float64(least) && v <= float64(most)) {
			return 0, fmt.Errorf("want a number from %v to %v", least, most)
		}
		if float64(T(v)) != v {
			return 0, fmt.Errorf("want a whole number from %v to %v", least, most)
		}
		return T(v), nil
	}
}

func spanFrom(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := config.ParseDuration(text)
		if err == nil && (d < least || d > load.MaxSpan) {
			err = fmt.Errorf("want a duration from %v to 7d", least)
		}
		return d, err
	}
}

func parseCap(text string) (none record.Opt[float64], _ error) {
	if text == "none" {
		return none, nil
	}
	usd, err := numberFrom(0, 1e9)(strings.TrimPrefix(text, "$"))
	if err != nil {
		return none, errors.New("want US dollars, such as 2.50, or none")
	}
	return record.Some(usd), nil
}

func (f *loadFlags) add() {
	flags, o, t := f.cmd.Flags(), &f.options, &f.traffic
	flags.SortFlags, o.Purse = false, new(caller.Purse)
	tokens := numberFrom[int64](1, load.MaxLength)

	flags.StringVar(&f.url, "url", "", "the base `URL` of a server or a Hourgate (default the config's providers)")
	flags.StringVar(&f.keyEnv, "key-env", "", "the environment `VARIABLE` that holds the key for --url (default no key)")
	flags.StringVar(&o.Model, "model", "", "the `NAME` of a model at --url, or a route or provider/model of the config")
	parsedFlag(f, &o.Dialect, "dialect", "chat", "the `API` to speak: "+words(dialects.Names), func(text string) (record.Dialect, error) {
		if d, err := oneOf("", text, dialects.Names); err == nil && d != "" {
			return d, nil
		}
		return "", errors.New("choose from " + words(dialects.Names))
	})

	parsedFlag(f, &t.Rate, "rate", "1", "the `RATE` of requests, such as 5/s or 300/m", load.ParseRate)
	parsedFlag(f, &t.Duration, "duration", "30s", "the `DURATION` that is measured; of a replay, all unless given", spanFrom(time.Millisecond))
	parsedFlag(f, &t.Warmup, "warmup", "", "the `DURATION` of traffic before that, which is left out of the figures", spanFrom(0))
	flags.StringVar(&f.arrivals, "arrivals", "constant", "the `PATTERN` of intervals: constant, poisson or bursty")
	parsedFlag(f, &f.burstiness, "burstiness", "2", "the `RATIO` of bursty intervals' standard deviation to their mean", numberFrom(0.1, 10))
	parsedFlag(f, &t.RampTo, "ramp-to", "", "go from --rate to this `RATE` in a straight line", load.ParseRate)
	flags.Uint64Var(&t.Seed, "seed", 1, "the `NUMBER` that fixes intervals and lengths; the text is new each time")
	flags.BoolVar(&f.sweep, "sweep", false, "from --rate, search for the highest rate that meets the SLO")
	parsedFlag(f, &f.maxRate, "max-rate", "1000", "the highest `RATE` that a sweep tries", load.ParseRate)

	parsedFlag(f, &t.Input, "input-tokens", strconv.Itoa(load.DefaultInput), "a prompt's `LENGTH`, or a range such as 200..2000", load.ParseLength)
	parsedFlag(f, &t.Output, "output-tokens", strconv.Itoa(load.DefaultOutput), "the `LENGTH` that a reply may have, or a range", load.ParseLength)
	parsedFlag(f, &t.SharedTokens, "shared-tokens", "", "the `NUMBER` of those input tokens that are a shared system prompt", tokens)
	parsedFlag(f, &t.Prefixes, "prefixes", "1", "the `NUMBER` of different system prompts", tokens)
	flags.BoolVar(&o.IgnoreEOS, "ignore-eos", false, "have a self-hosted server write each reply to its full length")

	flags.StringVar(&f.trace, "trace", "", "replay this `FILE`: a trace of Azure's or Mooncake's, or any log that import reads")
	flags.BoolVar(&f.peak, "peak", false, "replay the busiest hour in the store")
	parsedFlag(f, &f.replay.Speed, "speed", "1", "the `FACTOR` by which a replay is faster", numberFrom(0.001, 100_000))
	parsedFlag(f, &f.replay.ClipInput, "clip-input", "", "cut a replay's prompts to this `NUMBER` of tokens", tokens)
	parsedFlag(f, &f.replay.ClipOutput, "clip-output", "", "cut a replay's replies to this `NUMBER` of tokens", tokens)
	flags.StringVar(&f.filter.route, "route", "", "replay only the calls of the route with this `NAME`, which is also the default --model")
	flags.StringVar(&f.filter.since, "since", "", "replay calls from this `TIME` on: an age such as 14d, a date, or RFC 3339")
	flags.StringVar(&f.filter.until, "until", "", "replay calls up to but not including this `TIME`")
	flags.StringVar(&f.filter.zone, "tz", "", "the IANA `ZONE` of dates and hours (default the config's, else this machine's)")
	f.reader.addTo(f.cmd)

	f.slo = sloFlags(f.cmd)
	parsedFlag(f, &o.Concurrency, "concurrency", strconv.Itoa(load.DefaultConcurrency), "the largest `NUMBER` of requests under way", numberFrom(1, 100_000))
	parsedFlag(f, &o.Timeout, "timeout", "2m", "the `DURATION` from its scheduled send after which a request fails", spanFrom(time.Millisecond))
	parsedFlag(f, &o.Purse.Cap, "max-cost", "10", "stop before spending more `DOLLARS` than this, or none", parseCap)
	parsedFlag(f, &o.MaxTokens, "max-total-tokens", "", "stop before using more than this `NUMBER` of tokens, in and out", numberFrom[int64](1, 1e15))
	flags.BoolVar(&f.json, "json", false, "print JSON")
}

func (f *loadFlags) given(name string) bool { return f.cmd.Flags().Changed(name) }
func (f *loadFlags) replays() bool          { return f.peak || f.given("trace") }

// read parses the flags, and refuses one that would have no effect.
func (f *loadFlags) read() error {
	for _, parse := range f.parsers {
		if err := parse(); err != nil {
			return err
		}
	}
	t := &f.traffic
	if f.given("burstiness") && !f.given("arrivals") {
		f.arrivals = "bursty"
	}
	spread, known := map[string]float64{"constant": 0, "poisson": 1, "bursty": f.burstiness}[strings.ToLower(f.arrivals)]
	t.Spread = spread
	if !known {
		return fmt.Errorf("--arrivals %q: choose from constant, poisson, bursty", f.arrivals)
	}
	for _, rule := range []struct {
		holds      bool
		flags, why string
	}{
		{!f.replays(), "rate arrivals burstiness ramp-to seed sweep input-tokens output-tokens shared-tokens", "does not go with a replay"},
		{f.replays(), "speed clip-input clip-output route since until tz", "needs --trace or --peak"},
		{f.given("trace"), "column rename encoding input-tz date-order decimal", "needs --trace"},
		{!f.peak, "trace", "does not go with --peak"},
		{!f.sweep, "ramp-to", "does not go with --sweep"},
		{f.sweep, "max-rate", "needs --sweep"},
		{spread == f.burstiness, "burstiness", "needs --arrivals bursty"},
		{t.SharedTokens > 0, "prefixes", "needs --shared-tokens"},
		{t.SharedTokens <= t.Input.Least, "shared-tokens", "is a part of --input-tokens, and cannot be more"},
		{f.url != "", "url", "is empty"},
		{f.url != "", "key-env", "needs --url; the config has its providers' keys"},
		{t.Rate <= f.maxRate || !f.sweep, "sweep", "starts at --rate, which is above --max-rate"},
		{t.Rate*t.Duration.Seconds() >= load.MinStep || !f.sweep, "sweep", "needs 5 requests in a step: raise --rate or --duration"},
	} {
		for name := range strings.FieldsSeq(rule.flags) {
			if !rule.holds && f.given(name) {
				return fmt.Errorf("--%s %s", name, rule.why)
			}
		}
	}
	f.replay.Warmup = t.Warmup
	if f.given("duration") {
		f.replay.Duration = t.Duration
	}
	if f.options.Model = cmp.Or(f.options.Model, f.filter.route); f.options.Model == "" {
		return errors.New("give --model: the name of a model at --url, or a route or provider/model of the config")
	}
	return nil
}
