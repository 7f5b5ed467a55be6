package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

func (g *globals) budget() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "budget [FILE...]",
		Short: "Say how long some thinking takes, or how much a deadline buys",
		Long: "Solve total = prefill + (thinking + answer) / rate, for --thinking-tokens or for --deadline.\n" +
			"With a FILE, or a flag that chooses calls such as --model or --hour, the terms come from that\n" +
			"target's history. --rate, --prefill and --answer-tokens each replace one.",
		Example: "  hourgate budget --rate 60 --prefill 400ms --answer-tokens 250 --thinking-tokens 5000\n" +
			"  hourgate budget --deadline 30s --model gpt-5.5 --hour 14",
	}
	f, flags, assumed := g.addAnalysisFlags(cmd), cmd.Flags(), budget.Assumed
	flags.String("thinking-tokens", "", "say how long `N` tokens of thinking take")
	flags.String("deadline", "", "say how much thinking fits in this `DURATION`")
	flags.String("rate", "", fmt.Sprintf("the output's `TOKENS` a second (default history's, else %v)", assumed.Rate))
	flags.String("prefill", "", fmt.Sprintf("the `DURATION` before the first token (default history's, else %v)", assumed.Prefill))
	flags.String("answer-tokens", "", fmt.Sprintf("the answer's length, `N` tokens (default history's, else %v)", assumed.Answer))
	flags.String("hour", "", "only calls in this `HOUR` of the day in --tz: 0 to 23, or now")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		q, err := readQuestion(cmd)
		if err != nil {
			return err
		}
		simulated := false
		if len(files) > 0 || slices.ContainsFunc(historyFlags, flags.Changed) {
			simulated, err = f.recall(cmd, files, q)
		} else {
			_, _, err = f.filter.read(time.Now(), config.Zone{}) // a wrong --tz is wrong even where it is not needed
		}
		if err != nil {
			return err
		}
		e, err := q.Estimate()
		if err != nil {
			return fmt.Errorf("%s; %s", printable(err.Error()), orGiveRate("choose more calls"))
		}
		if f.json {
			err = g.printJSON(struct {
				*budget.Estimate
				Simulated bool `json:"simulated"`
			}{e, simulated})
		} else {
			err = g.print(budgetText(e, simulated))
		}
		if err == nil && !e.Fits {
			return notHeld{fmt.Errorf("the deadline of %s is too short: with no thinking at all, the answer ends after %s",
				story.Duration(e.DeadlineMS.V), story.Duration(e.TotalMS))}
		}
		return err
	}
	return cmd
}

// historyFlags choose calls, and so ask for history.
var historyFlags = []string{"hour", "since", "until", "route", "provider", "model", "region", "source", "operation"}

func orGiveRate(remedy string) string {
	return fmt.Sprintf("%s, or give the rate yourself, such as --rate %v", remedy, budget.Assumed.Rate)
}

func readQuestion(cmd *cobra.Command) (*budget.Question, error) {
	const minRate, maxRate = 0.1, 100_000
	tokens := func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil && n >= 0 && n <= budget.MaxTokens
	}
	rate := func(text string) (float64, bool) {
		v, err := strconv.ParseFloat(text, 64)
		return v, err == nil && v >= minRate && v <= maxRate
	}
	wantTokens := fmt.Sprintf("a whole number from 0 to %d, in digits only", budget.MaxTokens)
	var errs []error
	thinking := optional(cmd, &errs, "thinking-tokens", wantTokens, tokens)
	deadline := optional(cmd, &errs, "deadline", "a duration with a unit from 1ms to 24h, such as 30s", durationBetween(time.Millisecond, config.MaxDeadline))
	q := &budget.Question{
		Thinking: thinking.V, Deadline: deadline.V,
		Rate:    optional(cmd, &errs, "rate", fmt.Sprintf("tokens a second, from %v to %v", minRate, maxRate), rate),
		Prefill: optional(cmd, &errs, "prefill", "a duration with a unit from 0s to 24h, such as 400ms", durationBetween(0, config.MaxDeadline)),
		Answer:  optional(cmd, &errs, "answer-tokens", wantTokens, tokens),
	}
	switch {
	case thinking.Valid && deadline.Valid:
		errs = append(errs, errors.New("give --thinking-tokens or --deadline, not both: each is worked out from the other"))
	case !thinking.Valid && !deadline.Valid:
		errs = append(errs, errors.New("give --thinking-tokens N to learn how long that takes, or --deadline 30s to learn how much thinking fits"))
	}
	return q, errors.Join(errs...)
}

// recall gives q the history that the flags choose, and what the config says of its target.
func (f *analysisFlags) recall(cmd *cobra.Command, files []string, q *budget.Question) (simulated bool, err error) {
	cfg, err := f.load(config.Options{StoreOnly: true, Objectives: true})
	if err != nil {
		return false, err
	}
	route := cfg.Routes[f.filter.route]
	if len(route.Targets) > 0 && f.filter.provider == "" && f.filter.model == "" {
		f.filter.provider, f.filter.model = route.Targets[0].Provider, route.Targets[0].Model
	}
	_, zone, err := f.filter.read(time.Now(), cfg.Timezone)
	if err != nil {
		return false, err
	}
	if q.Hour, err = readHour(cmd, zone); err != nil {
		return false, err
	}
	q.History = &budget.History{Target: config.Target{Provider: f.filter.provider, Model: f.filter.model}}
	switch a, err := f.open(cmd.Context(), files); {
	case errors.As(err, new(noStore)):
		if !q.Rate.Valid {
			return false, fmt.Errorf("there is no store in %s, and so no history; %s", storeName(cfg), orGiveRate("name a log file or the store's --data"))
		}
	case err != nil:
		return false, err
	default:
		defer a.close()
		if op := a.calls.Filter.Operation; op != record.Generate {
			return false, fmt.Errorf("these calls are %s, which do not think", printable(string(op)))
		}
		if q.History, err = budget.Recall(cmd.Context(), a.calls, q.Hour, zone); err != nil {
			return false, a.failed(err)
		}
		f.describeScope(a.calls.Scope)
		simulated = a.calls.Scope.Simulated
	}
	if err := q.History.Ambiguous(); err != nil {
		return false, fmt.Errorf("%w; choose one with --provider and --model", err)
	}
	q.Knobs, q.MinEffort = budget.KnobsOf(cfg.Rules(withProvider(cfg, q.History.Target))), route.MinEffort
	return simulated, nil
}

func readHour(cmd *cobra.Command, zone *time.Location) (record.Opt[int], error) {
	var errs []error
	hour := optional(cmd, &errs, "hour", "an hour from 0 to 23, or now", func(text string) (int, bool) {
		if strings.EqualFold(text, "now") {
			return time.Now().In(zone).Hour(), true
		}
		hour, err := strconv.Atoi(strings.TrimSuffix(text, ":00"))
		return hour, err == nil && hour >= 0 && hour < 24
	})
	return hour, errors.Join(errs...)
}

// withProvider completes a bare model, if the config's models name it at just one provider.
func withProvider(cfg *config.Config, t config.Target) config.Target {
	var providers []string
	for name := range cfg.Models {
		if provider, model, _ := strings.Cut(name, "/"); model == t.Model {
			providers = append(providers, provider)
		}
	}
	if len(providers) == 1 {
		t.Provider = cmp.Or(t.Provider, providers[0])
	}
	return t
}
