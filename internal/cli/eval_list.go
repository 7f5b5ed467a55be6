package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

func (g *globals) evalList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the latest evals, with their scores", Args: atMost(0)}
	limit, asJSON := cmd.Flags().Uint16("limit", 20, "show up to `N`"), jsonFlag(cmd)
	cmd.RunE = g.onJobs(func(ctx context.Context, s *jobStore, _ []string) error {
		runs, err := s.db.Evals(ctx, int(*limit))
		all := []evalFile{}
		rows := [][]string{{"RUN", "BEGUN (" + s.cfg.Timezone.String() + ")", "KIND", "STATUS", "RESULTS", "SCORE", "SUITE"}}
		for i := 0; err == nil && i < len(runs); i++ {
			var results []*trial.Result
			run := runs[i]
			results, err = s.db.Results(ctx, run.ID, false)
			summary := quality.Summarize(results)
			score := estimateCell(summary.Estimate)
			if summary.Simulated {
				score += " (simulated)"
			}
			all = append(all, evalFile{Run: run.ID, Summary: summary, Eval: run})
			rows = append(rows, []string{
				run.ID, s.minute(run.CreatedAt), string(run.Kind), run.Status(), fmt.Sprintf("%d of %d", len(results), run.Trials),
				score, cell(run.Suite, 50),
			})
		}
		switch {
		case err != nil:
			return failed(err)
		case *asJSON:
			return g.printJSON(all)
		case len(runs) == 0:
			return g.print("There is no eval yet; see `hourgate eval run --help`.\n")
		}
		return g.print(table(rows))
	})
	return cmd
}

// onEval makes a command of run, which gets the eval that its argument names.
func (g *globals) onEval(writes bool, run func(context.Context, eval.Options, *trial.Run) error) func(*cobra.Command, []string) error {
	return g.onJobs(func(ctx context.Context, s *jobStore, args []string) (err error) {
		id := strings.ToLower(strings.TrimSpace(args[0]))
		found, err := s.db.Eval(ctx, id)
		if errors.Is(err, store.ErrNoEval) || errors.Is(err, store.ErrAmbiguous) || id == "" {
			return fmt.Errorf("%.64q names no one eval; see `hourgate eval list`", id)
		}
		o := eval.Options{Store: s.db}
		if err == nil {
			o.Config, err = g.load(config.Options{StoreOnly: true, Objectives: true})
		}
		if err == nil && writes {
			if o.Store, err = store.Open(ctx, s.cfg.StoreAt()); err == nil {
				defer func() { err = errors.Join(err, failed(o.Store.Close())) }()
			}
		}
		if err != nil {
			return failed(err)
		}
		return run(ctx, o, found)
	})
}

func (g *globals) evalExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export RUN", Short: "Write an eval's results, by default as JSON to standard output", Args: needs("an eval", false)}
	outputs := cmd.Flags().StringArrayP("output", "o", nil, "write to this `FILE`: .json, .html, or .xml for JUnit; may be repeated")
	jsonFlag(cmd)
	cmd.RunE = g.onEval(false, func(ctx context.Context, o eval.Options, run *trial.Run) error {
		if err := checkEvalOutputs(*outputs, ""); err != nil {
			return err
		}
		results, err := o.Store.Results(ctx, run.ID, true)
		switch {
		case err != nil:
			return failed(err)
		case len(*outputs) == 0:
			return failed(writerOf(".json")(ctx, g.out, o, run, results))
		}
		return failed(writeEval(ctx, *outputs, o, run, results))
	})
	return cmd
}

func stopPlan(ctx context.Context, o eval.Options, run *trial.Run) error {
	if run.Kind != trial.Planned || run.EndedAt.Valid {
		return nil
	}
	return eval.Cancel(ctx, jobs.NewDesk(o.Config, o.Store), run, "it was cancelled")
}

func (g *globals) evalCancel() *cobra.Command {
	return &cobra.Command{
		Use: "cancel RUN", Short: "Stop a planned eval, and keep its results so far", Args: needs("a planned eval", false),
		RunE: g.onEval(true, func(ctx context.Context, o eval.Options, run *trial.Run) error {
			if run.Kind != trial.Planned || run.EndedAt.Valid {
				return fmt.Errorf("%s is not a plan that is under way", run.ID)
			}
			return failed(stopPlan(ctx, o, run))
		}),
	}
}

func (g *globals) evalRemove() *cobra.Command {
	return &cobra.Command{
		Use: "remove RUN", Short: "Delete an eval with its answers, and stop it if it is planned", Args: needs("an eval", false),
		RunE: g.onEval(true, func(ctx context.Context, o eval.Options, run *trial.Run) error {
			if err := stopPlan(ctx, o, run); err != nil {
				return failed(err)
			}
			return failed(o.Store.RemoveEval(run.ID))
		}),
	}
}
