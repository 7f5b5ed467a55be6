package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/clocks"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/store"
)

type clockWatchFlags struct {
	*globals
	filter             filterFlags
	ntp                []string
	duration, interval string
	json               *bool
}

func (g *globals) clockWatch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Record steps, slews and pauses, and show whether latency spikes coincide",
		Long: "Watch this host's clocks until interrupted, as `hourgate serve` does, and print and store each step,\n" +
			"slew, suspend, pause and change of clocksource. With --since or --until, watch nothing: show what is\n" +
			"stored, and whether latency spikes came with it more often than chance would have it.",
		Example: "  hourgate clock watch\n  hourgate clock watch --duration 1h --ntp time.example.com\n  hourgate clock watch --since 7d",
		Args:    atMost(0),
	}
	f := &clockWatchFlags{globals: g, json: jsonFlag(cmd)}
	f.filter.addTo(cmd)
	cmd.Flags().StringVar(&f.duration, "duration", "", "stop after this `DURATION`")
	cmd.Flags().StringSliceVar(&f.ntp, "ntp", nil, "compare with the NTP server at `HOST[:PORT]`, in place of the config's; may be repeated")
	cmd.Flags().StringVar(&f.interval, "interval", "", "the `DURATION` between two polls of a server (default the config's, else 64s)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := g.load(config.Options{StoreOnly: true, Clock: true})
		if err != nil {
			return err
		}
		filter, zone, err := f.filter.read(time.Now(), cfg.Timezone)
		switch {
		case err != nil:
			return err
		case f.filter.since == "" && f.filter.until == "":
			return f.watch(cmd.Context(), cfg, filter, zone)
		case f.duration != "" || f.interval != "" || len(f.ntp) > 0:
			return errors.New("--since and --until show what is stored, so they do not go with --duration, --ntp or --interval")
		}
		db, err := openToRead(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		defer db.Close()
		r, err := clockHistory(cmd.Context(), db, filter, nil)
		if err != nil {
			return err
		}
		return f.show(r, r.Events, zone)
	}
	return cmd
}

// settings returns the config's with the flags laid over them.
func (f *clockWatchFlags) settings(k config.Clock) (_ config.Clock, err error) {
	if len(f.ntp) > 0 {
		if k.NTP, err = parseServers(f.ntp); err != nil {
			return k, err
		}
	}
	if f.interval != "" {
		if err := k.Poll.UnmarshalText([]byte(f.interval)); err != nil {
			return k, fmt.Errorf("--interval %q: %w", f.interval, err)
		}
	}
	k.Check(func(key, want string) { err = fmt.Errorf("--%s: %s", key, want) })
	return k, err
}

func (f *clockWatchFlags) watch(ctx context.Context, cfg *config.Config, filter store.Filter, zone *time.Location) (err error) {
	settings, err := f.settings(cfg.Clock)
	if err != nil {
		return err
	}
	var span time.Duration
	if f.duration != "" {
		if span, err = config.ParseDuration(f.duration); err != nil || span <= 0 {
			return fmt.Errorf("--duration %q: want a duration above zero, such as 10m", f.duration)
		}
	}
	db, err := store.Open(ctx, cfg.StoreAt())
	if err != nil {
		return failed(err)
	}
	defer func() { err = errors.Join(err, failed(db.Close())) }()

	watching, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if span > 0 {
		defer time.AfterFunc(span, stop).Stop()
	}
	node, _ := os.Hostname()
	filter.Since = time.Now()
	w := watch.New(watch.Options{
		Host: watch.System(), Settings: settings, Node: node, Journal: db, Log: f.logger(),
		Tell: func(e watch.Event) {
			if f.tell(e, zone) != nil {
				stop() // nobody reads any more, as the last print will say
			}
			if e.Until.Before(filter.Since) { // the clock has gone back
				filter.Since = e.Until
			}
		},
	})
	fmt.Fprintf(f.err, "Watching the clocks of %s, and recording to %s. Interrupt to stop.\n", printable(node), storeName(cfg))
	w.Run(watching)
	r, err := clockHistory(ctx, db, filter, w.State())
	if err != nil {
		return err
	}
	return f.show(r, nil, zone)
}

func clockHistory(ctx context.Context, db *store.Store, filter store.Filter, state *watch.State) (*clocks.Result, error) {
	calls, err := source.FromStore(ctx, db, filter, sampleBudget)
	if err != nil {
		return nil, failed(err)
	}
	r, err := clocks.Run(ctx, calls, clocks.Options{Since: filter.Since, Until: filter.Until, Now: time.Now(), State: state})
	return r, failed(err)
}
