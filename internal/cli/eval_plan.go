package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

type planCommand struct {
	*suiteFlags
	runs        int
	over, route string
}

func (g *globals) evalPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan SUITE",
		Short: "Spread runs of a suite over the hours that production meets",
		Long: "Spread runs of a suite over the hours that production meets, at random times within each stratum.\n" +
			"They are stored as jobs, which `hourgate serve` on the same store runs and grades. One run goes to the peak.",
		Example: "  hourgate eval plan suite.yaml --runs 12 --cache cold,warm --route assistant",
		Args:    needs("a suite, such as promptfooconfig.yaml", false),
	}
	c := &planCommand{suiteFlags: g.addSuiteFlags(cmd)}
	cmd.Flags().IntVar(&c.runs, "runs", 12, "go through the suite `N` times")
	cmd.Flags().StringVar(&c.over, "over", "7d", "within this `DURATION` from now, up to 30d")
	cmd.Flags().StringVar(&c.route, "route", "", "take production to be the traffic of this `ROUTE` (default: all traffic)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) }
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, path string) (err error) {
	const mostRuns = 1000
	over, err := config.ParseDuration(c.over)
	switch {
	case err != nil || over < time.Second || over > jobs.MaxDue:
		return errors.New("--over is a duration from 1s to 30d")
	case c.runs < 1 || c.runs > mostRuns:
		return fmt.Errorf("--runs is from 1 to %d", mostRuns)
	}
	ctx := cmd.Context()
	s, err := c.prepare(ctx, cmd, path, "", c.runs, store.Filter{Route: c.route})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, failed(s.core.Close())) }()
	if limit := c.design.CapUSD; limit.Valid && s.estimate.CostUSD > limit.V {
		return errors.New("the estimate is over --max-cost, and a plan that stops early leaves hours untested; ask for fewer --runs")
	}
	// A plan that is stored in part would hold the queue full, and be graded only once the rest had fitted.
	if unended, err := s.Store.UnendedJobs(ctx); err != nil {
		return failed(err)
	} else if room := s.Config.Jobs.MaxWaiting - unended; int64(s.estimate.Calls) > room {
		return fmt.Errorf("that is %s, and jobs.max_waiting leaves room for %s; ask for fewer --runs",
			story.Plural(int64(s.estimate.Calls), "job"), story.Count(max(room, 0)))
	}
	now := time.Now()
	sittings, err := s.Production.Allocate(c.runs, now, now.Add(over), rand.New(rand.NewPCG(rand.Uint64(), 0)))
	if err != nil {
		return err
	}
	if c.dryRun {
		s.Run.ID, s.Run.Sittings = "", sittings
	} else if err := s.Plan(ctx, jobs.NewDesk(s.Config, s.Store), sittings); err != nil {
		return failed(fmt.Errorf("%w; a server will finish storing the plan, unless you run `hourgate eval cancel %s`", err, s.Run.ID))
	}
	if *c.json {
		return c.printJSON(struct {
			Run      string          `json:"run"`
			Sittings []trial.Sitting `json:"sittings"`
			Estimate *eval.Estimate  `json:"estimate"`
		}{s.Run.ID, s.Run.Sittings, s.estimate})
	}
	return c.print(c.planText(s))
}

func (c *planCommand) planText(s *sitter) string {
	zone, count := s.Config.Timezone.Location, story.Plural(int64(len(s.Run.Sittings)), "run")
	var text strings.Builder
	if c.dryRun {
		text.WriteString(lead("A plan of "+count+" could be as follows. Nothing was stored.") + folded(printable(s.estimate.String()), ""))
	} else {
		text.WriteString(lead("Eval " + s.Run.ID + " has " + count + " planned."))
	}
	if s.Production.Assumed {
		text.WriteString(folded("The store has too little traffic to show production's hours, so usual ones are assumed.", ""))
	}
	rows := [][]string{{"AT (" + zone.String() + ")", "STRATUM"}}
	for _, sitting := range s.Run.Sittings {
		rows = append(rows, []string{sitting.At.In(zone).Format("Mon 2006-01-02 15:04"), sitting.Stratum})
	}
	text.WriteString("\n" + table(rows))
	if !c.dryRun {
		fmt.Fprintf(&text, "\nKeep `hourgate serve` running on this store. `hourgate eval report %s` has the results so far.\n", s.Run.ID)
	}
	return text.String()
}
