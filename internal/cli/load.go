package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/load"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
)

func (g *globals) sendLoad() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load",
		Short: "Send open-loop traffic, find the highest rate that meets an SLO, or replay a trace",
		Long: "Send synthetic requests on a schedule, whatever becomes of the replies, and time each from its\n" +
			"scheduled send. They go to --url, or else to a route or a target of the config. Your own load\n" +
			"moves a self-hosted server or a quota, and hardly a hosted fleet.",
		Example: "  hourgate load --url http://127.0.0.1:8080 --model qwen --rate 5 --duration 1m\n" +
			"  hourgate load --model chat --sweep --arrivals poisson --first-answer 2s\n" +
			"  hourgate load --model local/qwen --peak --route chat --speed 2",
		Args: atMost(0),
	}
	f := &loadFlags{globals: g, cmd: cmd}
	f.add()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) }
	return cmd
}

func (f *loadFlags) run(ctx context.Context) (err error) {
	if err := f.read(); err != nil {
		return err
	}
	cfg, err := f.load(config.Options{Listen: "127.0.0.1:0"})
	if err != nil && f.url != "" { // such calls need its prices and SLOs, and none of its secrets
		cfg, err = f.load(config.Options{StoreOnly: true, Objectives: true})
	}
	if err != nil {
		return err
	}
	if f.options.SLO = cfg.SLOs()[f.options.Model].With(*f.slo); f.options.SLO == nil && f.sweep {
		return errors.New("--sweep needs an SLO: name a route that has one, or give a limit such as --first-answer 2s")
	}
	schedule, err := f.schedule(ctx, cfg)
	if err != nil {
		return err
	}
	c, hangUp, err := f.connect(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, failed(hangUp())) }()
	runner := load.NewRunner(c, f.options)
	if err := f.announce(schedule, runner.Estimate(schedule.Size)); err != nil {
		return err
	}

	ctx, stop := interruptible(ctx)
	defer stop()
	if f.sweep {
		return f.runSweep(ctx, runner)
	}
	erase := f.showElapsed(schedule.Warmup + schedule.Duration)
	result := runner.Run(ctx, schedule)
	erase()
	if err := f.show(result, loadText(result, f.traffic.RampTo > 0 || f.replays())); err != nil {
		return err
	}
	if result.Requests > 0 && result.Errors == result.Requests {
		return failed(errors.New("no request succeeded: " + failureText(result.Failures[0])))
	}
	return nil
}

func (f *loadFlags) runSweep(ctx context.Context, runner *load.Runner) error {
	sweep := runner.Sweep(ctx, f.traffic, f.maxRate, func(s load.Step) { fmt.Fprintln(f.err, stepText(s)) })
	if err := f.show(sweep, sweepText(sweep)); err != nil {
		return err
	}
	if !sweep.HighestRate.Valid && !sweep.Stopped.Valid {
		return notHeld{errors.New("no rate met the SLO")}
	}
	return nil
}

func (f *loadFlags) show(result any, text string) error {
	if f.json {
		return f.printJSON(result)
	}
	return f.print(text)
}

func (f *loadFlags) schedule(ctx context.Context, cfg *config.Config) (none load.Schedule, err error) {
	if !f.replays() {
		return f.traffic.Schedule(), nil
	}
	filter, zone, err := f.filter.read(time.Now(), cfg.Timezone)
	if err != nil {
		return none, err
	}
	var trace *load.Trace
	if f.peak {
		db, err := openToRead(ctx, cfg)
		if err != nil {
			return none, err
		}
		defer db.Close()
		if trace, err = load.PeakHour(ctx, db, filter); errors.Is(err, load.ErrNoTraffic) {
			return none, err
		} else if err != nil {
			return none, failed(err)
		}
	} else {
		reader, err := f.reader.open(zone)
		if err != nil {
			return none, err
		}
		if trace, err = load.ReadTrace(ctx, reader, f.trace, filter, f.describeFile); err != nil {
			return none, err
		}
	}
	fmt.Fprintln(f.err, traceText(trace, zone))
	return trace.Schedule(f.replay)
}

// connect returns the way to the server, and what closes it.
func (f *loadFlags) connect(ctx context.Context, cfg *config.Config) (*caller.Caller, func() error, error) {
	if f.url != "" {
		key := os.Getenv(f.keyEnv)
		if key == "" && f.given("key-env") {
			return nil, nil, errors.New("--key-env takes the name of an environment variable, and the one that it names is not set")
		}
		transport := upstream.NewTransport(nil)
		c, err := caller.ToURL(cfg, transport, f.url, key, record.Load)
		if err != nil {
			return nil, nil, fmt.Errorf("--url: %w", err)
		}
		return c, func() error { transport.CloseIdleConnections(); return nil }, nil
	}
	return f.openCaller(ctx, cfg, f.options.Dialect, f.options.Model, record.Load)
}

// openCaller returns the way to the route or target of the config that --model names, and what closes it.
func (g *globals) openCaller(ctx context.Context, cfg *config.Config, d record.Dialect, model string, source record.Source) (*caller.Caller, func() error, error) {
	core, err := app.OpenCore(ctx, cfg, nil, g.logger())
	if err != nil {
		return nil, nil, failed(err)
	}
	if _, refusal := core.Engine.Routes().Resolve(d, model); refusal != nil {
		return nil, nil, errors.Join(errors.New("--model: "+refusal.Message), core.Close())
	}
	return caller.New(cfg, core.Engine, source), core.Close, nil
}

// announce says what is about to be sent and spent, unless the cap that was asked for cannot hold.
func (f *loadFlags) announce(s load.Schedule, estimate record.Opt[float64]) error {
	limit := f.options.Purse.Cap
	if !estimate.Valid && limit.Valid && f.given("max-cost") && f.options.MaxTokens == 0 {
		return fmt.Errorf("--max-cost cannot hold, as the price of %q is unknown: set it in the config, or give --max-total-tokens", f.options.Model)
	}
	what := "Sending"
	if f.sweep {
		what = "The first step sends"
	}
	fmt.Fprintf(f.err, "%s about %s in %v, with %s tokens in and up to %s out.\n", what, story.Plural(s.Size.Requests, "request"),
		(s.Warmup + s.Duration).Round(time.Millisecond), story.Count(s.Size.Input), story.Count(s.Size.Output))
	switch {
	case estimate.Valid && limit.Valid && estimate.V > limit.V:
		fmt.Fprintf(f.err, "That may cost %s, so it may stop early at the cap of %s (--max-cost).\n", story.Cost(estimate), story.Cost(limit))
	case estimate.Valid && limit.Valid:
		fmt.Fprintf(f.err, "That may cost %s; the cap is %s.\n", story.Cost(estimate), story.Cost(limit))
	case estimate.Valid:
		fmt.Fprintf(f.err, "That may cost %s; there is no cap in dollars.\n", story.Cost(estimate))
	case f.options.MaxTokens == 0:
		fmt.Fprintln(f.err, "The price is unknown, so nothing caps the spending; --max-total-tokens would.")
	}
	return nil
}

// showElapsed draws the passing of a run's time, until erase is called.
func (g *globals) showElapsed(span time.Duration) (erase func()) {
	draw, remove := g.progress("Sending", false)
	start, done := time.Now(), make(chan struct{})
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				draw(min(time.Since(start), span).Milliseconds(), span.Milliseconds()+1)
			case <-done:
				return
			}
		}
	}()
	return func() {
		done <- struct{}{}
		remove()
	}
}
