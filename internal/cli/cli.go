// Package cli is the command line: flags and printing, with no logic of its own.
// Results go to standard output; progress and warnings to standard error.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
)

// The exit statuses.
const (
	exitNotHeld  = 1
	exitBadInput = 2
	exitFailure  = 3
)

// A failure is an error that came up while running, through no fault of the input.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// failed marks err, if there is one, as a failure.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// A notHeld is a check or a gate that did not hold.
type notHeld struct{ error }

// globals are what every command has.
type globals struct {
	out, err   io.Writer
	file, data string
	level      slog.LevelVar
	jsonLog    *slog.Logger // nil unless a server logs JSON
}

// Main runs the command that args name, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	g := &globals{out: stdout, err: stderr}
	root := &cobra.Command{
		Use:   "hourgate",
		Short: "An LLM gateway that treats time as an input",
		Long: "Hourgate relays calls to LLM providers, times each one, and shows its latencies by\n" +
			"hour of the week. Start with `hourgate demo`, which needs no keys.",
		Version:       build().String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVarP(&g.file, "config", "c", "", "the config `FILE` (default ./"+config.DefaultFile+", if there)")
	root.PersistentFlags().StringVar(&g.data, "data", "", "the `DIR` that holds the store (default ./"+config.DefaultData+")")
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(badUsage)
	addGroup(root, "Run the gateway:", g.demo(), g.serve(), g.check(), g.health(), g.sim())
	addGroup(root, "Find out why calls are slow:",
		g.advise(), g.report(), g.explain(), g.routes(), g.cache(), g.thinking(), g.slo(), g.stability(), g.forecast(), g.capacity(), g.budget())
	addGroup(root, "Move what can wait:", g.jobs(), g.cron())
	addGroup(root, "Test under real conditions:", g.eval(), g.sendLoad())
	addGroup(root, "Know what time it is:",
		withCommands(g.clock(), g.clockWatch(), g.clockTrace(), g.clockFit(), g.clockWebhook()),
		withCommands(g.order(), g.orderCheck(), g.orderAnchor()))
	addGroup(root, "Work with what is stored:", g.requests(), g.usage(), g.importFiles(), g.alerts(), g.store())
	root.AddCommand(g.version())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	refuseUnknownTopics(root)

	err := root.ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	g.tell(slog.LevelError, "hourgate: ", err.Error())
	if errors.As(err, new(notHeld)) {
		return exitNotHeld
	}
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	return exitBadInput
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func withCommands(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	parent.AddCommand(commands...)
	return parent
}

// load reads the config, with o completed from the global flags.
func (g *globals) load(o config.Options) (*config.Config, error) {
	o.File, o.Data, o.Env = g.file, g.data, os.LookupEnv
	cfg, err := config.Load(o)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(cfg.Data); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; --data and the config's data name the directory that holds the store", cfg.Data)
	}
	if url := cfg.Store.URL; url != "" {
		if err := store.CheckURL(url); err != nil {
			return nil, fmt.Errorf("%s: store.url: %w", cfg.File, err)
		}
	}
	if url := cfg.Store.Records; url != "" {
		if err := store.CheckRecordsURL(url); err != nil {
			return nil, fmt.Errorf("%s: store.records: %w", cfg.File, err)
		}
	}
	return cfg, nil
}

// storeName says where the store is, and gives away no password.
func storeName(cfg *config.Config) string { return store.Name(cfg.StoreAt()) }

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

func (g *globals) printJSON(v any) error {
	return failed(json.NewEncoder(g.out).Encode(v))
}
