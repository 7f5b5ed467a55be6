package cli

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/clock"
	"github.com/hourgate/hourgate/internal/clock/daemon"
	"github.com/hourgate/hourgate/internal/clock/finding"
	"github.com/hourgate/hourgate/internal/clock/offset"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

const maxClockServers, maxClockSamples = 16, 100_000

type clockFlags struct {
	*globals
	ntp, providers              []string
	samples                     int
	interval, maxOffset, failOn string
	chrony, ntpd, daemonArgs    string
	noProviders                 bool
	json                        *bool
}

func (g *globals) clock() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clock",
		Short: "Check whether this host's clocks can be believed",
		Long: "Check the clocksource, the kernel's sync state, and the state and files of chrony or ntpd. Compare the\n" +
			"clock with the NTP servers that you name, and with the Date headers of the providers in the config.\n" +
			"It never sets a clock. A positive offset means that the server is ahead.",
		Example: "  hourgate clock\n" +
			"  hourgate clock --ntp time.example.com --samples 16 --fail-on problem\n" +
			"  hourgate clock --chrony-conf deploy/chrony.conf",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return badUsage(cmd, fmt.Errorf("unknown command %q; a server is given as --ntp HOST", args[0]))
			}
			return nil
		},
	}
	f := &clockFlags{globals: g, json: jsonFlag(cmd)}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.ntp, "ntp", nil, "compare with the NTP server at `HOST[:PORT]`, in place of the config's; may be repeated")
	flags.IntVar(&f.samples, "samples", 12, "poll each server `N` times")
	flags.StringVar(&f.interval, "interval", "", "the `DURATION` between polls: at least 2s, or 10ms on loopback (default the least)")
	flags.StringSliceVar(&f.providers, "provider", nil, "ask only the provider `NAME` for its Date header; may be repeated")
	flags.BoolVar(&f.noProviders, "no-providers", false, "ask no provider")
	flags.StringVar(&f.chrony, "chrony-conf", "", "audit this `FILE` of chrony's, in place of the host's own")
	flags.StringVar(&f.ntpd, "ntpd-conf", "", "audit this `FILE` of ntpd's, in place of the host's own")
	flags.StringVar(&f.daemonArgs, "daemon-args", "", "the `FLAGS` with which that file is used, such as '-g -x'")
	flags.StringVar(&f.maxOffset, "max-offset", "", "the clock may be this `DURATION` off (default the config's, else 100ms)")
	flags.StringVar(&f.failOn, "fail-on", "", "exit with 1 on a finding of this `SEVERITY` or worse: warning or problem")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	return cmd
}

func (f *clockFlags) run(cmd *cobra.Command) error {
	gate := finding.Severity(strings.ToLower(f.failOn))
	if cmd.Flag("fail-on").Changed && gate.Rank() < finding.Warning.Rank() {
		return fmt.Errorf("--fail-on %q: want warning or problem", f.failOn)
	}
	o, err := f.options(cmd)
	if err != nil {
		return err
	}
	draw, erase := f.progress("Polling", false)
	var drawing sync.Mutex
	var polls int64
	o.Polled = func() {
		drawing.Lock()
		defer drawing.Unlock()
		polls++
		draw(polls, int64(o.Samples*len(o.Servers)))
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	r, err := clock.Check(ctx, o)
	erase()
	if err != nil {
		return err
	}
	if *f.json {
		err = f.printJSON(r)
	} else {
		err = f.print(clockText(r))
	}
	switch {
	case err != nil:
		return err
	case len(o.Servers) > 0 && !r.OffsetMS.Valid:
		return failed(errors.New("no NTP server gave the time"))
	case gate != "" && len(r.Findings) > 0 && r.Findings[0].Severity.Rank() >= gate.Rank():
		return notHeld{fmt.Errorf("the check found a %s", r.Findings[0].Severity)}
	}
	return nil
}

func (f *clockFlags) options(cmd *cobra.Command) (o clock.Options, _ error) {
	cfg, err := f.load(config.Options{StoreOnly: true, Clock: true})
	if err != nil {
		return o, err
	}
	o.MaxOffset = time.Duration(cfg.Clock.MaxOffset)
	if cmd.Flag("max-offset").Changed {
		if o.MaxOffset, err = config.ParseDuration(f.maxOffset); err != nil || o.MaxOffset < time.Microsecond {
			return o, fmt.Errorf("--max-offset %q: want a duration above zero, such as 50ms", f.maxOffset)
		}
	}
	if err := f.polling(cmd, &o, cfg.Clock.NTP); err != nil {
		return o, err
	}
	if o.Daemon, err = f.files(cmd); err != nil {
		return o, err
	}
	o.Providers, err = f.witnesses()
	return o, err
}

func (f *clockFlags) polling(cmd *cobra.Command, o *clock.Options, configured []offset.Server) error {
	servers, err := parseServers(f.ntp)
	if err != nil {
		return err
	}
	if !cmd.Flag("ntp").Changed {
		servers = configured
	}
	o.Servers, o.Samples = servers, f.samples
	switch {
	case len(o.Servers) > maxClockServers:
		return fmt.Errorf("--ntp: want at most %d servers", maxClockServers)
	case len(o.Servers) == 0 && (cmd.Flag("ntp").Changed || cmd.Flag("samples").Changed || cmd.Flag("interval").Changed):
		return errors.New("name a server to poll with --ntp HOST, as there is no default one")
	case o.Samples < 1 || o.Samples > maxClockSamples:
		return fmt.Errorf("--samples %d: want a number from 1 to %d", o.Samples, maxClockSamples)
	case !cmd.Flag("interval").Changed:
		return nil
	}
	if o.Interval, err = config.ParseDuration(f.interval); err != nil || o.Interval > time.Hour {
		return fmt.Errorf("--interval %q: want a duration of up to 1h, such as 16s", f.interval)
	}
	for _, server := range o.Servers {
		if o.Interval < server.MinInterval() {
			return fmt.Errorf("--interval %s is too short for %s: want at least %v, or %v for a server on loopback", f.interval, server, offset.MinInterval, offset.MinLoopbackInterval)
		}
	}
	return nil
}

// parseServers reads the values of --ntp. One that is named twice counts once, or it would have two votes.
func parseServers(texts []string) (servers []offset.Server, _ error) {
	for _, text := range texts {
		server, err := offset.ParseServer(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--ntp: %w", err)
		}
		if !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	return servers, nil
}

func (f *clockFlags) files(cmd *cobra.Command) (daemon.Options, error) {
	o := daemon.Options{Files: map[daemon.Kind]string{daemon.Chrony: f.chrony, daemon.NTPd: f.ntpd}}
	maps.DeleteFunc(o.Files, func(_ daemon.Kind, file string) bool { return file == "" })
	if cmd.Flag("daemon-args").Changed {
		if len(o.Files) != 1 {
			return o, errors.New("--daemon-args goes with one of --chrony-conf and --ntpd-conf")
		}
		o.Args = append([]string{}, strings.Fields(f.daemonArgs)...)
	}
	return o, nil
}

// witnesses returns the providers that were named, or else those that the config
// lists. The well-known ones, which an empty config has, are never asked unbidden.
func (f *clockFlags) witnesses() (map[string]*url.URL, error) {
	if f.noProviders && len(f.providers) > 0 {
		return nil, errors.New("--provider and --no-providers do not go together")
	}
	urls := map[string]*url.URL{}
	if f.noProviders {
		return urls, nil
	}
	cfg, err := f.load(config.Options{})
	switch {
	case err != nil && len(f.providers) > 0:
		return nil, err
	case err != nil: // the server's secrets need not be set for the rest of the check
		first, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintln(f.err, "hourgate: no provider is asked for its time, since the config does not load:", first)
		return urls, nil
	}
	names := f.providers
	if len(names) == 0 && cfg.ListsProviders() {
		names = slices.Collect(maps.Keys(cfg.Providers))
	}
	for _, name := range names {
		p := cfg.Providers[name]
		if p == nil {
			return nil, fmt.Errorf("--provider %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(cfg.Providers)), ", "))
		}
		if i := slices.IndexFunc(dialects.Names, func(d record.Dialect) bool { return p.URLs[d] != nil }); i >= 0 {
			urls[name] = p.URLs[dialects.Names[i]]
		}
	}
	return urls, nil
}
