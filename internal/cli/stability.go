package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/insight/stability"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (g *globals) stability() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stability [FILE…]",
		Short: "Show what providers changed, and check their promises",
		Long: "Show when a target's served model, fingerprint, service tier, region or speed changed, and\n" +
			"whether that follows load. Check the config's promises, and list what is left to ask the provider.",
		Example: "  hourgate stability --since 30d\n  hourgate stability calls.jsonl --provider openai\n  hourgate stability --since 1d --gate",
	}
	gate := cmd.Flags().Bool("gate", false, "exit with status 1 if a promise was broken, or none could be checked")
	var result *stability.Result
	g.analysisCommand(cmd, func(ctx context.Context, a *analysis) (_ any, _ string, err error) {
		if *gate && len(a.cfg.Promises) == 0 {
			return nil, "", errors.New("--gate has nothing to check: the config has no promises")
		}
		if result, err = stability.Run(ctx, a.calls, stability.Options{Zone: a.zone, Promises: a.cfg.Promises}); err != nil {
			return nil, "", a.failed(err)
		}
		return result, stabilityText(result), nil
	})
	cmd.PostRunE = func(*cobra.Command, []string) error {
		switch broken := result.Count(stability.Broken); {
		case *gate && broken > 0:
			return notHeld{fmt.Errorf("the gate did not hold: %s broken", story.Plural(broken, "promise"))}
		case *gate && result.Count(stability.Kept) == 0:
			return notHeld{errors.New("the gate did not hold: no promise could be checked")}
		}
		return nil
	}
	return cmd
}
