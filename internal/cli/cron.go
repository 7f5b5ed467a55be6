package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/cron"
	"github.com/hourgate/hourgate/internal/insight/cron/cronfile"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// maxRunSize bounds the calls of a run, and the tokens of a call.
const maxRunSize = 100_000_000

type cronFlags struct {
	*analysisFlags
	logs, only []string
}

func (g *globals) cron() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cron FILE",
		Short: "Find scheduled work that runs in a peak, and a better time for it",
		Long: "Audit a crontab, Kubernetes CronJobs or a GitHub Actions workflow against the hours at which\n" +
			"models are slow or dear. FILE is never changed, and - is standard input.",
		Example: "  crontab -l | hourgate cron -\n" +
			"  hourgate cron cronjobs.yaml --only digest --calls 5000 --by 08:00\n" +
			"  hourgate cron .github/workflows/evals.yml --logs calls.csv",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return badUsage(cmd, errors.New("want one file of schedules; logs of calls are given with --logs"))
			}
			return nil
		},
	}
	f := &cronFlags{analysisFlags: g.addAnalysisFlags(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.logs, "logs", nil, "a `FILE` of calls to read in place of the store; may be repeated")
	flags.StringSliceVar(&f.only, "only", nil, "only the entries with these `NAMES` or line numbers")
	flags.String("cron-tz", "", "the IANA `ZONE` of entries that name none (default --tz for a crontab, UTC for CronJobs)")
	flags.String("lasts", "30m", "the `DURATION` of a run, from 1m to 12h")
	flags.String("within", "", "move an entry by at most this `DURATION`")
	flags.String("after", "", "move no start to before `HH:MM` on the entry's clock")
	flags.String("by", "", "move no start to after `HH:MM` on the entry's clock")
	flags.Int64("calls", 0, "a run makes `N` calls (default estimated from the traffic)")
	flags.Int64("input-tokens", 0, "a call reads `N` tokens (default the average)")
	flags.Int64("output-tokens", 0, "a call writes `N` tokens (default the average)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) }
	return cmd
}

func (f *cronFlags) run(cmd *cobra.Command, name string) error {
	o, err := f.options(cmd)
	if err != nil {
		return err
	}
	file, err := readSchedules(name, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if err := cron.Select(file, o.Only); err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	if o.CronZone != nil && file.Form == cronfile.GitHub {
		return errors.New("--cron-tz does not apply to a workflow, whose schedules are in UTC unless they have a timezone")
	}
	a, err := f.openOrNone(cmd.Context())
	if err != nil {
		return err
	}
	defer a.close()
	o.Now, o.Zone, o.Targets = a.now, a.zone, configuredTargets(a.cfg, a.calls.Filter)
	o.Price = func(t config.Target) *catalog.Price { return priceOfLogged(a.cfg, t) }
	r, err := cron.Run(cmd.Context(), file, a.calls, o)
	if err != nil {
		return a.failed(err)
	}
	f.describeScope(a.calls.Scope)
	if f.json {
		return f.printJSON(r)
	}
	return f.print(cronText(r))
}

func readSchedules(name string, stdin io.Reader) (*cronfile.File, error) {
	if name == "-" {
		return cronfile.Read("standard input", stdin)
	}
	in, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return cronfile.Read(name, in)
}

// openOrNone goes on with no calls if there is no store, as prices alone are worth an audit.
// A store that was asked for by name must be there.
func (f *cronFlags) openOrNone(ctx context.Context) (*analysis, error) {
	a, err := f.open(ctx, f.logs)
	if !errors.As(err, new(noStore)) || f.data != "" {
		return a, err
	}
	a, filter, err := f.prepare()
	if err == nil {
		a.calls = source.Of(slices.Values([]*record.Record{}), filter)
	}
	return a, err
}

func (f *cronFlags) options(cmd *cobra.Command) (cron.Options, error) {
	var faults []error
	size := func(flag string, least int64) record.Opt[int64] {
		return optional(cmd, &faults, flag, fmt.Sprintf("a number from %d to %d", least, maxRunSize), func(text string) (int64, bool) {
			n, err := strconv.ParseInt(text, 10, 64)
			return n, err == nil && n >= least && n <= maxRunSize
		})
	}
	clock := func(flag string) record.Opt[int] {
		return optional(cmd, &faults, flag, "a time of day such as 08:00", func(text string) (int, bool) {
			t, err := time.Parse("15:04", text)
			return 60*t.Hour() + t.Minute(), err == nil
		})
	}
	o := cron.Options{Only: f.only}
	o.Calls, o.InputTokens, o.OutputTokens = size("calls", 1), size("input-tokens", 0), size("output-tokens", 0)
	o.Lasts = optional(cmd, &faults, "lasts", "a duration from 1m to 12h", durationBetween(time.Minute, cron.MaxLasts)).V
	o.Within = optional(cmd, &faults, "within", "a duration from 1m to 24h", durationBetween(time.Minute, 24*time.Hour))
	o.After, o.By = clock("after"), clock("by")
	o.CronZone = optional(cmd, &faults, "cron-tz", "an IANA zone name such as Europe/Berlin", func(text string) (*time.Location, bool) {
		var zone config.Zone
		err := zone.UnmarshalText([]byte(text))
		return zone.Location, err == nil
	}).V
	return o, errors.Join(faults...)
}

// configuredTargets returns those that f names, or else those of the config that it selects.
func configuredTargets(cfg *config.Config, f store.Filter) (targets []config.Target) {
	if f.Provider != "" && f.Model != "" {
		return []config.Target{{Provider: f.Provider, Model: f.Model}}
	}
	add := func(t config.Target) {
		selected := (f.Provider == "" || f.Provider == t.Provider) && (f.Model == "" || f.Model == t.Model)
		if selected && !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Routes)) {
		for _, t := range cfg.Routes[name].Targets {
			if f.Route == "" || f.Route == name {
				add(t)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		if t := new(config.Target); f.Route == "" && t.UnmarshalText([]byte(name)) == nil {
			add(*t)
		}
	}
	return targets
}

// priceOfLogged also prices a model that a log names with no provider, if the config has it at only one.
func priceOfLogged(cfg *config.Config, t config.Target) *catalog.Price {
	if t.Provider == "" && t.Model != "" {
		if same := configuredTargets(cfg, store.Filter{Model: t.Model}); len(same) == 1 {
			t = same[0]
		}
	}
	return cfg.Price(t)
}
