package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/order"
	"github.com/hourgate/hourgate/internal/order/anchor"
	"github.com/hourgate/hourgate/internal/record"
)

// anchorFlags say which model is asked, and how much.
type anchorFlags struct {
	*globals
	model, maxCost string
	maxCalls       int
}

const mostAnchorCalls = 100_000

func (g *globals) orderAnchor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "anchor FILE...",
		Short: `Turn "then", "3 hours ago" or "昨天" in events' text into intervals and ordering hints`,
		Long: "Read what the text of events says about time and order, in English and Chinese. Rules come first, and call\n" +
			"nothing. With --model, the texts that they leave are sent to a model, whose hints are labelled as its own.\n" +
			"Words give an interval and never change a logged time, and no hint overrides a causal edge.",
		Example: "  hourgate order anchor events.jsonl --tz Asia/Shanghai\n" +
			"  hourgate order anchor events.jsonl --model local/qwen --json | hourgate order check events.jsonl --hints -",
	}
	f, in, asJSON, flags := &anchorFlags{globals: g}, addEventFlags(cmd), jsonFlag(cmd), cmd.Flags()
	reword(cmd, map[string]string{"tz": "the IANA `ZONE` of \"yesterday\" (default an event's own offset, else the config's, else this machine's)"})
	flags.StringVar(&f.model, "model", "", "send the texts that the rules leave to this `NAME`, a route or provider/model of the config")
	flags.IntVar(&f.maxCalls, "max-calls", 100, "ask the model about at most `N` texts, the likeliest first")
	flags.StringVar(&f.maxCost, "max-cost", "1", "stop before spending more `DOLLARS` than this, or none")
	limit := flags.Int("limit", 50, "list at most `N` rows of each table, or all if 0; JSON has all")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *limit < 0 {
			return errors.New("--limit is 0 or more")
		}
		model, closeModel, err := f.connect(cmd)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, failed(closeModel())) }()
		events, usual, err := g.readEvents(cmd, in, args)
		if err != nil {
			return err
		}
		zone := anchor.Zone(usual)
		if flags.Changed("tz") {
			zone = func(*order.Event) *time.Location { return usual }
		}
		result := anchor.ByRules(events, zone)
		if model != nil {
			err = failed(f.ask(cmd.Context(), result, model))
		}
		if *asJSON {
			return errors.Join(err, g.printJSON(result.Report()))
		}
		return errors.Join(err, g.print(anchorText(result.Report(), *limit)))
	}
	return cmd
}

// connect returns the model, which is nil if none is named, and what closes it.
func (f *anchorFlags) connect(cmd *cobra.Command) (*anchor.Engine, func() error, error) {
	given := cmd.Flags().Changed
	capUSD, err := parseCap(f.maxCost)
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("--max-cost %q: %w", f.maxCost, err)
	case f.maxCalls < 1 || f.maxCalls > mostAnchorCalls:
		return nil, nil, fmt.Errorf("--max-calls is from 1 to %s", story.Count(mostAnchorCalls))
	case f.model == "" && (given("model") || given("max-calls") || given("max-cost")):
		return nil, nil, errors.New("name a route or provider/model with --model; without it, no call is made")
	case f.model == "":
		return nil, func() error { return nil }, nil
	}
	cfg, err := f.load(config.Options{})
	if err != nil {
		return nil, nil, err
	}
	c, hangUp, err := f.openCaller(cmd.Context(), cfg, record.Chat, f.model, record.Eval)
	if err != nil {
		return nil, nil, err
	}
	model := &anchor.Engine{Caller: c, Name: f.model, Purse: caller.Purse{Cap: capUSD}}
	if given("max-cost") && capUSD.Valid && !model.IsPriced() {
		err := fmt.Errorf("--max-cost cannot hold, as the price of %q is unknown: set it in the config, or give only --max-calls", f.model)
		return nil, nil, errors.Join(err, hangUp())
	}
	return model, hangUp, nil
}

// ask adds the model's findings to the result. Reaching a cap is no failure.
func (f *anchorFlags) ask(ctx context.Context, result *anchor.Result, model *anchor.Engine) error {
	var receivers []string
	for _, t := range model.Caller.Targets(record.Chat, f.model) {
		receivers = append(receivers, t.String())
	}
	limit := "Its price is unknown, so nothing else caps the spending."
	if model.IsPriced() && model.Purse.Cap.Valid {
		limit = "The cap is " + story.Cost(model.Purse.Cap) + "."
	} else if model.IsPriced() {
		limit = "There is no cap in dollars."
	}
	fmt.Fprintf(f.err, "Sending events' text to %s, in at most %s. %s\n", printable(story.List(receivers, "or")), story.Plural(int64(f.maxCalls), "call"), limit)

	ctx, stop := interruptible(ctx)
	defer stop()
	draw, erase := f.progress("Asking", false)
	var mu sync.Mutex
	var done int64
	asked, err := result.Ask(ctx, func(ctx context.Context, instructions, message string) (string, string, error) {
		reply, name, err := model.Answer(ctx, instructions, message)
		mu.Lock()
		defer mu.Unlock()
		done++
		draw(done, -1)
		return reply, name, err
	}, f.maxCalls)
	erase()
	usd, unpriced := model.Purse.Spent()
	asked.CostUSD = record.Opt[float64]{V: usd, Valid: unpriced == 0}
	switch left := story.Plural(int64(asked.Texts-asked.Calls), "text"); {
	case errors.Is(err, caller.ErrCapReached):
		fmt.Fprintf(f.err, "The cap of %s left %s unasked; raise --max-cost.\n", story.Cost(model.Purse.Cap), left)
	case err != nil:
		return errors.New(printable(err.Error()))
	case asked.Calls < asked.Texts:
		fmt.Fprintf(f.err, "The cap of %s left %s unasked; raise --max-calls.\n", story.Plural(int64(f.maxCalls), "call"), left)
	}
	return nil
}
