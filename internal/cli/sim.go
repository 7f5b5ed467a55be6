package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/sim"
)

const simListen = "127.0.0.1:8485"

func (g *globals) sim() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Run a simulated provider",
		Long: "Run a simulated provider that speaks Chat, Responses, Messages and Gemini. Its\n" +
			"models are sim-chat, sim-reasoner, sim-hidden, sim-inline and sim-embed. It answers\n" +
			"to real models' names too, so a provider's base_url can point at it.",
		Example: "  hourgate sim --speed 10\n  hourgate sim --instant --fault status=429,calls=1-3 --fault cut,after=5,share=10%",
		Args:    atMost(0),
	}
	listen, flags, usual := listenFlag(cmd, simListen), cmd.Flags(), sim.DefaultConfig()
	instant := flags.Bool("instant", false, "no waits, rhythm or chance errors, for tests")
	seed := flags.Uint64("seed", usual.Seed, "the seed `N` of all chance")
	zone := flags.String("tz", "UTC", "the IANA `ZONE` whose day the load follows")
	peak := flags.Float64("peak-hour", usual.PeakHour, "the `HOUR` of the highest load")
	swing := flags.Float64("swing", usual.Swing, "latency at the peak is `N` times that at the trough")
	speed := flags.Float64("speed", 1, "divide every wait by `N`")
	faults := flags.StringArray("fault", nil, "a scripted `FAULT`: status, error, cut, abort, outage, hang, stall or slow; may be repeated")
	batchTime := flags.Duration("batch-time", usual.BatchTime, "the median `TIME` that a batch takes; none with --instant, unless given")
	expiry := flags.Float64("batch-expiry", 0, "the `SHARE`, from 0 to 1, of a batch's items that expire")
	queue := flags.Int("batch-queue", 0, "fail OpenAI's batches past `N` queued input tokens; 0 is no limit")
	delay := flags.Duration("batch-delay", 0, "the `TIME` between making a batch and saying so")
	noBatches := flags.Bool("no-batches", false, "serve neither batch API")
	brittle := flags.Float64("brittle", 0, "plant an effect: a prompt with \"Answer tersely\" makes half the mistakes, but `N` times them cold at the peak")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *speed == 0 { // which the model would take for 1
			return errors.New("--speed must be above 0; for no waits, use --instant")
		}
		if *instant && *brittle != 0 {
			return errors.New("--brittle has no effect with --instant, which makes no mistakes; use --speed 1000")
		}
		model := usual
		if *instant {
			model = sim.Instant()
		}
		var tz config.Zone
		if err := tz.UnmarshalText([]byte(*zone)); err != nil {
			return fmt.Errorf("--tz %q: %w", *zone, err)
		}
		model.Seed, model.Zone, model.PeakHour, model.Swing, model.Speed = *seed, tz.Location, *peak, *swing, *speed
		model.BatchExpiry, model.BatchQueue, model.BatchDelay, model.NoBatches = *expiry, *queue, *delay, *noBatches
		model.Brittle = *brittle
		if flags.Changed("batch-time") {
			model.BatchTime = *batchTime
		}
		for _, text := range *faults {
			fault, err := sim.ParseFault(text)
			if err != nil {
				return err
			}
			model.Faults = append(model.Faults, fault)
		}
		if err := model.Validate(); err != nil {
			return err
		}
		addr, err := loopbackOnly(*listen, simListen)
		if err != nil {
			return err
		}
		return g.listen(cmd.Context(), addr, func(ctx context.Context, o app.Options, url string) error {
			fmt.Fprintf(g.err, "A simulated provider is listening on %[1]s. To use it:\n\nproviders:\n  sim: {base_url: \"%[1]s\"}\n\n"+
				"It answers to any model's name, so the same base_url makes it stand in for openai, anthropic or gemini.\n", url)
			return app.Serve(ctx, sim.New(model), o)
		})
	}
	return cmd
}
