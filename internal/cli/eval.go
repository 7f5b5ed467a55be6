package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

func (g *globals) eval() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Run promptfoo suites under production's conditions, and gate a release",
		Args:  atMost(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(g.evalRun(), g.evalPlan(), g.evalReport(), g.evalCompare())
	cmd.AddCommand(g.evalSamples(), g.evalList(), g.evalExport(), g.evalCancel(), g.evalRemove())
	return cmd
}

// suiteFlags are what every command has that puts a suite to models.
type suiteFlags struct {
	*globals
	design           eval.Design
	providers, cache []string
	fallbacks        string
	maxCost          float64
	skip, dryRun     bool
	json             *bool
}

func (g *globals) addSuiteFlags(cmd *cobra.Command) *suiteFlags {
	f, flags := &suiteFlags{globals: g, json: jsonFlag(cmd)}, cmd.Flags()
	flags.StringSliceVar(&f.providers, "providers", nil, "put it to these `IDS`, routes or targets, in place of its own")
	flags.StringVar(&f.fallbacks, "fallbacks", "", "put it to each target and fallback of this `ROUTE`, to see what failover costs")
	flags.StringSliceVar(&f.design.Efforts, "efforts", nil, "run it at each of these `LEVELS` of thinking, such as low,medium,high")
	flags.StringSliceVar(&f.cache, "cache", nil, "force these `STATES` of the prompt cache: cold, warm, or cold,warm")
	flags.IntVar(&f.design.Repeat, "repeat", 0, "make each call `N` times (default: the suite's, or 1)")
	flags.StringVar(&f.design.Judge, "judge", "", "the provider `ID`, route or target that judges where the suite names none (default: its first provider)")
	flags.StringVar(&f.design.Embedder, "embedder", eval.DefaultEmbedder, "likewise, the `ID` that makes embeddings for similar")
	cmd.MarkFlagsMutuallyExclusive("providers", "fallbacks")
	f.addLimits(cmd)
	return f
}

// addLimits adds the flags of every command that pays for grading.
func (f *suiteFlags) addLimits(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Float64Var(&f.maxCost, "max-cost", 0, "stop before spending more than these `DOLLARS`")
	flags.BoolVar(&f.skip, "skip-unsupported", false, "go on without what is not supported")
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the suite and estimate its cost, and call nothing")
}

func (f *suiteFlags) costCap(cmd *cobra.Command) (record.Opt[float64], error) {
	given := cmd.Flags().Changed("max-cost")
	if given && (!(f.maxCost > 0) || math.IsInf(f.maxCost, 0)) {
		return record.Opt[float64]{}, errors.New("--max-cost is a number of dollars above 0")
	}
	return record.Opt[float64]{V: f.maxCost, Valid: given}, nil
}

// read completes the design, for so many sittings, and returns what it has skipped.
func (f *suiteFlags) read(cmd *cobra.Command, cfg *config.Config, path string, sittings int) (skipped []string, err error) {
	d := &f.design
	if cmd.Flags().Changed("repeat") && d.Repeat < 1 {
		return nil, errors.New("--repeat is 1 or more")
	}
	if d.CapUSD, err = f.costCap(cmd); err != nil {
		return nil, err
	}
	for _, state := range []record.Cache{record.Cold, record.Warm} {
		if slices.ContainsFunc(f.cache, func(given string) bool { return strings.EqualFold(strings.TrimSpace(given), string(state)) }) {
			d.Cache = append(d.Cache, state)
		}
	}
	if len(d.Cache) != len(f.cache) {
		return nil, errors.New("--cache is cold, warm, or cold,warm")
	}
	if d.Suite, err = suite.Load(path, os.LookupEnv, grade.Traits); err != nil {
		return nil, errors.New(printableLines(err.Error()))
	}
	for _, note := range d.Suite.Notes {
		fmt.Fprintln(f.err, printable(note))
	}
	if skipped, err = f.support(d.Suite); err != nil {
		return nil, err
	}
	if f.fallbacks != "" {
		if err := d.UseRoute(cfg, f.fallbacks); err != nil {
			return nil, fmt.Errorf("--fallbacks: %w", err)
		}
	} else if len(f.providers) > 0 {
		d.UseProviders(f.providers)
	}
	for _, p := range d.Suite.Providers {
		if keys := p.Unsent(); len(keys) > 0 {
			fmt.Fprintln(f.err, printable(p.Label+" runs without "+story.List(keys, "and")+", which the first provider has in another dialect."))
		}
	}
	return skipped, d.Check(sittings)
}

// support refuses a suite that has what cannot be run, or else takes that out and names it.
func (f *suiteFlags) support(s *suite.Suite) (skipped []string, err error) {
	var invalid []string
	seen := map[string]bool{}
	skipped = append([]string{}, s.Unsupported...)
	for _, p := range grade.Unsupported(s) {
		switch line := p.String(); {
		case p.Invalid && !seen[line]:
			invalid, seen[line] = append(invalid, line), true
		case !p.Invalid && !seen[p.Type+p.Why]:
			skipped, seen[p.Type+p.Why] = append(skipped, line), true
		}
	}
	list := func(lines []string) string {
		const most = 20
		return printableLines("\n  " + strings.Join(lines[:min(len(lines), most)], "\n  "))
	}
	switch {
	case len(invalid) > 0:
		return nil, errors.New("nothing was called, since the suite has faults:" + list(invalid))
	case len(skipped) > 0 && !f.skip:
		return nil, errors.New("nothing was called, since this is not supported; --skip-unsupported goes on without it:" + list(skipped))
	case len(skipped) > 0:
		fmt.Fprintln(f.err, "Going on without:"+list(skipped))
		grade.Strip(s)
	}
	return skipped, nil
}

// A sitter is an eval that is ready to start.
type sitter struct {
	*eval.Eval
	core     *app.Core
	estimate *eval.Estimate
}

// prepare reads a suite and prints its estimate. Its calls go to the server, unless that is empty.
// Unless there is an error, the caller must close the core.
func (f *suiteFlags) prepare(ctx context.Context, cmd *cobra.Command, path, server string, sittings int, production store.Filter) (s *sitter, err error) {
	cfg, err := f.load(config.Options{StoreOnly: server != "", Objectives: server != ""})
	if err != nil {
		return nil, err
	}
	skipped, err := f.read(cmd, cfg, path, sittings)
	if err != nil {
		return nil, err
	}
	core, err := app.OpenCore(ctx, cfg, nil, f.logger())
	if err != nil {
		return nil, failed(err)
	}
	defer func() {
		if err != nil {
			_ = core.Close() // it has recorded nothing
		}
	}()
	o := eval.Options{Config: cfg, Store: core.Store, Caller: caller.New(cfg, core.Engine, record.Eval)}
	if server != "" {
		if o.Caller, err = caller.ToURL(cfg, core.Transport, server, os.Getenv("HOURGATE_KEY"), record.Eval); err != nil {
			return nil, fmt.Errorf("--server: %w", err)
		}
	}
	if o.Production, err = eval.Survey(ctx, core.Store, production, cfg.Timezone.Location); err != nil {
		return nil, failed(err)
	}
	s = &sitter{Eval: eval.New(o, &f.design, filepath.Base(path)), core: core}
	if s.estimate, err = s.Estimate(sittings); err != nil {
		return nil, errors.New(printable(err.Error()))
	}
	s.Run.Skipped = skipped
	if !f.dryRun {
		fmt.Fprint(f.err, folded(printable(s.estimate.String()), ""))
	}
	return s, nil
}

// showEstimate is all that a dry run prints.
func (f *suiteFlags) showEstimate(s *sitter) error {
	if *f.json {
		return f.printJSON(s.estimate)
	}
	return f.print(folded(printable(s.estimate.String()), ""))
}
