package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/demo"
)

const demoBanner = `Hourgate's demo is running. Its two providers and six weeks of history are simulated.

See the week:

  %[1]s/

See work that can wait, and a prompt that is good only by night:

  %[1]s/jobs
  %[1]s/evals

Send a call, and then look for it:

  curl -N %[1]s/v1/chat/completions -H 'Content-Type: application/json' -d '{"model":"assistant","stream":true,"messages":[{"role":"user","content":"Hello"}]}'

  hourgate requests --data %[2]s

Ask about the history, here or with advise, explain, routes, cache, thinking, slo, stability, forecast or capacity:

  hourgate report -c %[3]s

Press Ctrl-C to stop.
`

func (g *globals) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the gateway with simulated providers and history; needs no keys",
		Long: "Run the gateway with two simulated providers, six weeks of their history and a\n" +
			"trickle of calls. Unless --data is given, the store is removed afterwards.\n" +
			"Of a config, only the time zone is used.",
		Args: atMost(0),
	}
	listen := listenFlag(cmd, config.DefaultListen)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := g.load(config.Options{StoreOnly: true})
		if err != nil {
			return err
		}
		data := g.data
		if data == "" {
			if data, err = os.MkdirTemp("", "hourgate-demo-"); err != nil {
				return failed(err)
			}
			defer os.RemoveAll(data)
		}
		addr, err := loopbackOnly(*listen, config.DefaultListen)
		if err != nil {
			return err
		}
		d, err := demo.New(addr, data, cfg.Timezone)
		if err != nil {
			return failed(err)
		}
		defer d.Close()
		err = g.listen(cmd.Context(), addr, func(ctx context.Context, o app.Options, url string) error {
			o.Ready = func() { fmt.Fprintf(g.err, demoBanner, url, shellQuote(data), shellQuote(demo.ConfigFile(data))) }
			return d.Run(ctx, o)
		})
		if errors.Is(err, demo.ErrRealRecords) {
			return errors.Unwrap(err) // the user's choice, not a failure
		}
		return err
	}
	return cmd
}
