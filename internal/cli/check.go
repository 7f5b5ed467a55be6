package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/hops"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/probe"
	"github.com/hourgate/hourgate/internal/route"
)

func (g *globals) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the config, and show who may receive prompts",
		Long:  "Check the config, and show who may receive each route's prompts, and which of its `hops` would\ncut calls. With --request, show instead which targets can take that request, and what each would\nlose. Nothing is dialled.",
		Args:  noFileArgs,
	}
	asJSON, request := jsonFlag(cmd), requestFlags(cmd)
	schema := cmd.Flags().Bool("schema", false, "print the config's JSON Schema, for editors, and check nothing")
	configOnly := cmd.Flags().Bool("config-only", false, "check only what the gateway needs to start, and not schedules' files; print nothing")
	cmd.MarkFlagsMutuallyExclusive("config-only", "json")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *schema {
			text, err := config.Schema()
			if err != nil {
				return failed(err)
			}
			return g.print(string(text) + "\n")
		}
		cfg, err := g.load(config.Options{})
		if err != nil {
			return err
		}
		switch {
		case *request != (requestCheck{}) || cmd.Flags().Changed("request"):
			return g.checkRequest(cfg, request, *asJSON)
		case *configOnly:
			return nil
		}
		return g.describeConfig(cmd.Context(), cfg, *asJSON)
	}
	return cmd
}

func (g *globals) describeConfig(ctx context.Context, cfg *config.Config, asJSON bool) error {
	reach, probes, warnings := route.NewTable(cfg).Reach(), probe.Describe(cfg), cfg.Warnings()
	bands := listBands(cfg)
	inFront, cuts := checkHops(ctx, cfg)
	runs, unready, err := checkSchedules(ctx, cfg)
	if err != nil {
		return err
	}
	warnings = append(warnings, slices.Concat(cuts, unready)...)
	if g.warn(warnings); asJSON {
		return g.printJSON(struct {
			route.Reach
			Bands     []priceBand       `json:"price_bands"`
			Probes    *probe.Outline    `json:"probes"`
			Hops      *hops.Result      `json:"hops"`
			Schedules []checkedSchedule `json:"schedules"`
			Warnings  []string          `json:"warnings"`
		}{reach, bands, probes, inFront, runs, warnings})
	}
	verdict := cfg.File + " is valid."
	if cfg.File == "" {
		verdict = "There is no config file, so the well-known providers are served."
	}
	return g.print(verdict + "\n" + describeReach(reach) + describeBands(bands) + describeProbes(probes) + describeHops(inFront) + describeSchedules(runs))
}

func describeReach(reach route.Reach) string {
	var text strings.Builder
	if len(reach.Routes) > 0 {
		rows := [][]string{{"ROUTE", "ALSO MATCHES", "PROMPTS GO TO", "AT", "PRICE"}}
		for _, r := range reach.Routes {
			for _, t := range r.Targets {
				price := "unknown"
				if t.Priced {
					price = "known"
				}
				if t.Fallback {
					t.Target += " (fallback)"
				}
				if t.Degrade {
					t.Target += " (degraded calls)"
				}
				rows = append(rows, []string{r.Name, cmp.Or(strings.Join(r.Match, " "), absent), t.Target, t.URL, price})
			}
		}
		fmt.Fprintf(&text, "\n%s", table(rows))
	}
	rows := [][]string{{"PROVIDER", "AT", "SPEAKS", "DEFAULT FOR", "KEY"}}
	for _, p := range reach.Providers {
		rows = append(rows, []string{p.Name, p.URL, words(p.Speaks), words(p.DefaultFor), p.Key})
	}
	fmt.Fprintf(&text, "\nA client can also ask for provider/model at any of these:\n\n%s", table(rows))
	return text.String()
}

func describeProbes(probes *probe.Outline) string {
	if probes == nil {
		return ""
	}
	rows := [][]string{{"PROBED", "IN", "CALLS A DAY, IF THE CAP ALLOWS", "A CALL COSTS AT MOST", "TOKENS AT MOST"}}
	for _, t := range probes.Targets {
		rows = append(rows, []string{t.Target, string(t.Dialect), story.Count(t.CallsPerDay), story.Cost(t.WorstUSD), story.Count(t.WorstTokens)})
	}
	return fmt.Sprintf("\n%s\n\n%s", probes.Summary, table(rows))
}

func words[T ~string](list []T) string {
	return cmp.Or(strings.Trim(fmt.Sprint(list), "[]"), absent)
}
