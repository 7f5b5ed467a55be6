package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
)

func (g *globals) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: "Run the gateway and its dashboard. With no config file it knows the well-known\n" +
			"providers, and uses each client's own key or the provider's usual variable.\n\n" +
			"SIGHUP, or a change to the config file, reloads it. SIGTERM lets open calls finish.",
		Args: noFileArgs,
	}
	listen := listenFlag(cmd, config.DefaultListen)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := g.load(config.Options{Listen: *listen})
		if err != nil {
			return err
		}
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		defer signal.Stop(hangups)
		level := g.logAs(cfg.Log)
		g.warn(cfg.Warnings())
		return g.listen(cmd.Context(), cfg.Listen, func(ctx context.Context, o app.Options, _ string) error {
			url, dashboard, err := secure(ctx, cfg, &o)
			if err != nil {
				return err
			}
			o.Ready = func() {
				if g.jsonLog != nil {
					o.Log.Info("listening", "url", url, "store", storeName(cfg), "version", o.Version)
					return
				}
				fmt.Fprintf(g.err, "Hourgate is listening on %s\n\n%s\n", url, columns([][]string{
					{"  Dashboard", dashboard + "/"},
					{"  OpenAI base URL", url + "/v1"},
					{"  Anthropic, Gemini", url},
					{"  Records", storeName(cfg)},
				}))
			}
			o.Host, o.Reload, o.Level = watch.System(), hangups, level
			o.Source = &config.Options{Listen: *listen, Data: g.data, Env: os.LookupEnv}
			return app.Run(ctx, cfg, o)
		})
	}
	return cmd
}

func listenFlag(cmd *cobra.Command, fallback string) *string {
	return cmd.Flags().String("listen", "", "the `ADDR` to listen on (default "+fallback+")")
}

// loopbackOnly checks the --listen of a command that has no keys.
func loopbackOnly(addr, fallback string) (string, error) {
	addr = cmp.Or(addr, fallback)
	switch valid, loopback := config.CheckListen(addr); {
	case !valid:
		return "", fmt.Errorf("--listen %q: want a host and a port, such as %s", addr, fallback)
	case !loopback:
		return "", fmt.Errorf("--listen %q: this command has no keys, so it takes only a loopback address, such as %s", addr, fallback)
	}
	return addr, nil
}

// listen opens addr and calls run. The first signal ends run's context, and a
// second hurries it.
func (g *globals) listen(ctx context.Context, addr string, run func(ctx context.Context, o app.Options, url string) error) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return failed(fmt.Errorf("%w; choose another address with --listen", err))
	}
	defer listener.Close()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	// Ctrl-C also ends whatever reads a piped log. The next line would then kill the process in the middle of its drain.
	signal.Ignore(syscall.SIGPIPE)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	hurry, ended := make(chan struct{}), make(chan error, 1)
	o := app.Options{Listener: listener, Log: g.logger(), Version: build().Version, Hurry: hurry}
	go func() { ended <- run(ctx, o, urlOf(listener)) }()
	for heard := 0; ; heard++ {
		select {
		case err := <-ended:
			return failed(err)
		case <-signals:
		}
		switch heard {
		case 0:
			stop() // first, since a log that nobody reads can block
			g.tell(slog.LevelInfo, "", "Stopping once open calls have finished. Interrupt again to cut them.")
		case 1:
			close(hurry)
			signal.Stop(signals) // so that a third ends the process, whatever it waits for
		}
	}
}

func urlOf(l net.Listener) string {
	addr := l.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", addr.Port)
	}
	return "http://" + addr.String()
}
