package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/samples"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/wire"
)

type samplesCommand struct {
	suiteFlags
	filter       filterFlags
	brief        samples.Brief
	rubric, path string
}

func (g *globals) evalSamples() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "samples",
		Short: "Judge production's own answers, and show their score by the hour",
		Long: "Judge production's own answers, and show their score by the hour in which they were served.\n" +
			"A server keeps some only if its config has `samples`. Their text is sent to the judge.",
		Example: "  hourgate eval samples --rubric 'Answers what was asked' --judge openai/gpt-5-mini --since 7d\n" +
			"  hourgate eval samples --suite promptfooconfig.yaml --judge assistant --max-cost 1",
		Args: atMost(0),
	}
	c, flags := &samplesCommand{suiteFlags: suiteFlags{globals: g, json: jsonFlag(cmd)}}, cmd.Flags()
	c.filter.addTo(cmd)
	_ = flags.MarkHidden("source") // every sample is a live call
	flags.StringVar(&c.rubric, "rubric", "", "the `TEXT` that should be true of each answer")
	flags.StringVar(&c.path, "suite", "", "grade by the assertions of the defaultTest in this `FILE`")
	flags.StringVar(&c.brief.Judge, "judge", "", "the provider `ID`, route or target that judges")
	flags.StringVar(&c.brief.Embedder, "embedder", "", "likewise, the `ID` that makes embeddings for similar")
	flags.IntVar(&c.brief.Limit, "limit", 1000, "grade up to `N` samples, spread over the range")
	c.addLimits(cmd)
	cmd.MarkFlagsMutuallyExclusive("rubric", "suite")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		cfg, err := g.load(config.Options{})
		if err != nil {
			return err
		}
		skipped, err := c.readBrief(cmd)
		if err != nil {
			return err
		}
		var zone *time.Location
		if c.brief.Filter, zone, err = c.filter.read(time.Now(), cfg.Timezone); err != nil {
			return err
		}
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		core, err := app.OpenCore(ctx, cfg, nil, g.logger())
		if err != nil {
			return failed(err)
		}
		defer func() { err = errors.Join(err, failed(core.Close())) }()
		return c.review(ctx, eval.Options{Config: cfg, Store: core.Store, Caller: caller.New(cfg, core.Engine, record.Eval)}, zone, skipped)
	}
	return cmd
}

func (c *samplesCommand) readBrief(cmd *cobra.Command) (skipped []string, err error) {
	const most = 100_000
	if c.brief.Limit < 1 || c.brief.Limit > most {
		return nil, fmt.Errorf("--limit is from 1 to %d", most)
	}
	if c.brief.CapUSD, err = c.costCap(cmd); err != nil {
		return nil, err
	}
	s := &suite.Suite{Description: c.rubric, Tests: []suite.Test{{Assert: []suite.Assertion{{Type: "llm-rubric", Value: wire.JSON(c.rubric), Where: "--rubric"}}}}}
	if c.path != "" {
		if s, err = suite.LoadDefault(c.path, os.LookupEnv, grade.Traits); err != nil {
			return nil, errors.New(printableLines(err.Error()))
		}
	} else if strings.TrimSpace(c.rubric) == "" {
		return nil, errors.New("say what a good answer is, with --rubric or --suite")
	}
	if skipped, err = c.support(s); err == nil && len(s.Tests[0].Assert) == 0 {
		err = errors.New("no assertion is left to grade by")
	}
	c.brief.Name, c.brief.Test = cmp.Or(s.Description, filepath.Base(c.path)), s.Tests[0]
	return skipped, err
}

func (c *samplesCommand) review(ctx context.Context, o eval.Options, zone *time.Location, skipped []string) (err error) {
	if o.Production, err = eval.Survey(ctx, o.Store, c.brief.Filter, zone); err != nil {
		return failed(err)
	}
	r, err := samples.NewReview(ctx, o, c.brief)
	switch {
	case err != nil:
		return failed(err)
	case r.Run.Trials == 0 && o.Config.Samples.Share == 0:
		return errors.New("there is no sample; a server keeps some if its config has, say, `samples: {share: 1%}`")
	case r.Run.Trials == 0:
		return errors.New("no sample matches yet; a server keeps them as it answers live calls")
	}
	estimate, err := r.Estimate()
	switch {
	case err != nil:
		return errors.New(printable(err.Error()))
	case c.dryRun && *c.json:
		return c.printJSON(estimate)
	case c.dryRun:
		return c.print(samplesEstimateText(estimate))
	}
	fmt.Fprint(c.err, samplesEstimateText(estimate))

	r.Run.Skipped = skipped
	draw, erase := c.progress("Judging", false)
	results, err := r.Grade(ctx, func(done int) { draw(int64(done), int64(r.Run.Trials)) })
	erase()
	if err != nil {
		return failed(err)
	}
	evals := []quality.Eval{{Run: r.Run, Results: results}}
	production, err := quality.SurveyFor(context.WithoutCancel(ctx), o.Store, c.brief.Filter, evals, zone, time.Now())
	if err != nil {
		return failed(err)
	}
	if report := quality.Assess(evals, production); *c.json {
		err = c.printJSON(report)
	} else {
		err = c.print(qualityText(report) + problemsText(results, "") + fmt.Sprintf("\nThis is eval %s. Its reasons are not stored.\n", r.Run.ID))
	}
	return cmp.Or(err, samplesStatus(r.Run, results))
}

// samplesStatus is no gate: production's answers may fail, but the grading must have worked.
func samplesStatus(run *trial.Run, results []*trial.Result) error {
	return gate(run, quality.Summarize(results), 0, true)
}

func samplesEstimateText(e *samples.Estimate) string {
	text := story.Plural(int64(e.Samples), "sample") + "."
	if e.Calls > 0 {
		text += fmt.Sprintf(" Their text goes to %s, in %s", story.List(e.Graders, "and"), story.Plural(int64(e.Calls), "call"))
		if e.CostUSD.Valid {
			text += ", for about " + story.Cost(e.CostUSD) + "."
		} else {
			text += ", at a price that is not known."
		}
	}
	return folded(printable(text), "")
}
