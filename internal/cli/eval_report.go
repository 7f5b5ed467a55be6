package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (g *globals) evalReport() *cobra.Command {
	const gateFlag = "require-coverage"
	cmd := &cobra.Command{
		Use:   "report [RUN|FILE]...",
		Short: "Show an eval's score as production would meet it, and what was never tested",
		Long: "Show the score by stratum and by hour, and weighted to production beside the naive one. Compare the\n" +
			"eval's hours, cache states, prompt sizes, targets and latencies with production's.\n\n" +
			"A RUN is the start of an id; the default is the latest. A FILE is from `eval run -o FILE.json`, or any\n" +
			"table with a time and a score in each row. The results of several are pooled.",
		Example: "  hourgate eval report\n  hourgate eval report --route chat --require-coverage=95%\n  hourgate eval report scores.csv --input-tz UTC",
	}
	f, asJSON := g.addResultFlags(cmd), jsonFlag(cmd)
	required := cmd.Flags().String(gateFlag, "", "exit with status 1 unless this `SHARE` of production was tested")
	cmd.Flags().Lookup(gateFlag).NoOptDefVal = "90%"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var share float64
		if cmd.Flags().Changed(gateFlag) {
			if share, err = parseShare(*required); err != nil {
				return fmt.Errorf("--%s %q: %w", gateFlag, *required, err)
			}
			if i := slices.IndexFunc(args, looksLikeShare); i >= 0 {
				return fmt.Errorf("write --%s=%s, with the equals sign", gateFlag, args[i])
			}
		}
		return f.with(cmd.Context(), func(s *resultSource) error {
			evals, err := s.evals(cmd.Context(), args)
			if err != nil {
				return err
			}
			production, err := s.production(cmd.Context(), evals)
			if err != nil {
				return err
			}
			r := quality.Assess(evals, production)
			if *asJSON {
				err = g.printJSON(r)
			} else {
				err = g.print(qualityText(r))
			}
			if err == nil && r.Coverage < share {
				return notHeld{fmt.Errorf("%s of production was tested, and %s is required", story.Percent(r.Coverage), story.Percent(share))}
			}
			return err
		})
	}
	return cmd
}

func parseShare(text string) (float64, error) {
	var share config.Share
	if share.UnmarshalText([]byte(text)) != nil || share == 0 {
		return 0, errors.New("want a share such as 0.9 or 90%")
	}
	return float64(share), nil
}

func looksLikeShare(arg string) bool {
	_, err := parseShare(arg)
	return err == nil && strings.ContainsAny(arg, ".%")
}
