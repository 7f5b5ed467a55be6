package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/load"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

// sittingFlags are those of a command that runs a suite at once.
type sittingFlags struct {
	*suiteFlags
	server, underLoad string
	concurrency       int
	outputs           []string
}

func (g *globals) addSittingFlags(cmd *cobra.Command) *sittingFlags {
	f, flags := &sittingFlags{suiteFlags: g.addSuiteFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.server, "server", "", "make the calls through the Hourgate at this `URL`, with the key in HOURGATE_KEY")
	flags.IntVarP(&f.concurrency, "concurrency", "j", 0, "run `N` cases at once (default: the suite's, or 4)")
	flags.StringVar(&f.underLoad, "under-load", "", "send this `RATE` of other calls to the first provider meanwhile, such as 5/s")
	flags.StringArrayVarP(&f.outputs, "output", "o", nil, "also write the results to this `FILE`: .json, .html, or .xml for JUnit; may be repeated")
	return f
}

func (g *globals) evalRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SUITE",
		Short: "Run a promptfoo suite now",
		Long: "Run a promptfoo suite now, against the config's providers. It needs no running server. Each result is\n" +
			"stored with the conditions that it met. The exit status is 1 if a case failed or, with --min-score,\n" +
			"if the score is lower; and 3 if errors leave that in doubt.",
		Example: "  hourgate eval run promptfooconfig.yaml --cache cold,warm -o results.html\n  hourgate eval run suite.yaml --efforts low,high --max-cost 2",
		Args:    needs("a suite, such as promptfooconfig.yaml", false),
	}
	f := g.addSittingFlags(cmd)
	minScore := cmd.Flags().Float64("min-score", 0, "hold if the mean score is at least this `SCORE`, from 0 to 1, though some cases fail")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !(*minScore >= 0 && *minScore <= 1) {
			return errors.New("--min-score is from 0 to 1, such as 0.9")
		}
		run, results, err := f.sit(cmd, args[0])
		if run == nil {
			return err
		}
		summary := quality.Summarize(results)
		if *f.json {
			err = errors.Join(err, g.printJSON(evalFile{Run: run.ID, Summary: summary, Eval: run}))
		} else {
			err = errors.Join(err, g.print(sittingText(run, summary, results)))
		}
		if err != nil {
			return err
		}
		return gate(run, summary, *minScore, cmd.Flags().Changed("min-score"))
	}
	return cmd
}

// gate gives a run its exit status. An error is neither a pass nor a fail, so it matters only where it could turn the outcome.
func gate(run *trial.Run, s *quality.Summary, minScore float64, byScore bool) error {
	const rounding = 1e-9
	graded := float64(s.Passed + s.Failed)
	switch {
	case run.Stopped != "":
		return failed(fmt.Errorf("the run has %s of %s, since %s", story.Count(int64(s.Cases)), story.Plural(int64(run.Trials), "result"), run.Stopped))
	case byScore && s.Score.Valid && s.Score.V+rounding < minScore:
		return notHeld{fmt.Errorf("the score of %.3f is below %g", s.Score.V, minScore)}
	case !byScore && s.Failed > 0:
		return notHeld{fmt.Errorf("%s of %s failed", story.Count(int64(s.Failed)), story.Plural(int64(s.Cases), "case"))}
	case s.Errors > 0 && (!byScore || graded == 0 || s.Score.V*graded/float64(s.Cases)+rounding < minScore):
		return failed(fmt.Errorf("%s of %s ended in an error", story.Count(int64(s.Errors)), story.Plural(int64(s.Cases), "case")))
	}
	return nil
}

// sit runs a suite, and writes its files. The run is nil if it did not start, as in a dry run.
func (f *sittingFlags) sit(cmd *cobra.Command, path string) (run *trial.Run, results []*trial.Result, err error) {
	const mostAtOnce = 256
	var rate float64
	if f.underLoad != "" {
		if rate, err = load.ParseRate(f.underLoad); err != nil {
			return nil, nil, fmt.Errorf("--under-load: %w", err)
		}
	}
	if cmd.Flags().Changed("concurrency") && (f.concurrency < 1 || f.concurrency > mostAtOnce) {
		return nil, nil, fmt.Errorf("--concurrency is from 1 to %d", mostAtOnce)
	}
	if err := checkEvalOutputs(f.outputs, path); err != nil {
		return nil, nil, err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	s, err := f.prepare(ctx, cmd, path, f.server, 1, store.Filter{})
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, failed(s.core.Close())) }()
	if f.dryRun {
		return nil, nil, f.showEstimate(s)
	}
	stopLoad := f.startLoad(ctx, s, rate)
	draw, erase := f.progress("Running", false)
	results, err = s.Now(ctx, eval.Pace{
		Concurrency: min(cmp.Or(f.concurrency, f.design.Suite.Concurrency, 4), mostAtOnce), Load: rate,
		Progress: func(done int) { draw(int64(done), int64(s.Run.Trials)) },
	})
	erase()
	stopLoad()
	if usd, unpriced := s.Models.Purse.Spent(); unpriced == 0 && usd > 0 {
		fmt.Fprintf(f.err, "All its calls cost %s.\n", story.Cost(record.Some(usd)))
	}
	return s.Run, results, failed(errors.Join(err, writeEval(cmd.Context(), f.outputs, s.Options, s.Run, results)))
}

// loadLead is how long a load runs before the suite, so that queues have formed.
const loadLead = 3 * time.Second

func (f *sittingFlags) startLoad(ctx context.Context, s *sitter, rate float64) (stop func()) {
	if rate == 0 {
		return func() {}
	}
	like := s.estimate.Typical
	end := load.Beside(ctx, s.Caller.As(record.Load), load.Background{
		Dialect: like.Dialect, Model: like.Model, Rate: rate, InputTokens: like.InputTokens, OutputTokens: loadOutput, Purse: &s.Models.Purse,
	})
	_ = pause.For(ctx, loadLead) // the run will see that ctx has ended
	return func() {
		r := end()
		fmt.Fprintf(f.err, "Beside it, %s were sent to %s at %.3g a second, and %s failed.\n",
			story.Plural(r.Requests, "call"), printable(like.Model), rate, story.Count(r.Errors))
	}
}

// loadOutput is the length of the load's answers, in tokens.
const loadOutput = 128
