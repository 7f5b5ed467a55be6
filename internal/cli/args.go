package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

func badUsage(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// atMost refuses arguments past the first n. Cobra would call them unknown commands.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) <= n {
			return nil
		}
		return badUsage(cmd, fmt.Errorf("unexpected argument %q", args[n]))
	}
}

// noFileArgs is for commands that a user may expect to take the config as an argument.
func noFileArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return badUsage(cmd, fmt.Errorf("unexpected argument %q; a config is given as -c FILE", args[0]))
	}
	return nil
}

// refuseUnknownTopics makes an error of a mistyped word after help or
// completion. Cobra would print a page of help and succeed.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion": // only a command that can run has its arguments checked
			cmd.Args, cmd.RunE = atMost(0), func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// optional reads a flag if it was given, and adds to errs if it is not what is wanted.
func optional[T any](cmd *cobra.Command, errs *[]error, name, want string, parse func(string) (T, bool)) record.Opt[T] {
	flag := cmd.Flag(name)
	if !flag.Changed {
		return record.Opt[T]{}
	}
	v, ok := parse(flag.Value.String())
	if !ok {
		*errs = append(*errs, fmt.Errorf("--%s %q: want %s", name, flag.Value, want))
	}
	return record.Some(v)
}

func durationBetween(least, most time.Duration) func(string) (time.Duration, bool) {
	return func(text string) (time.Duration, bool) {
		d, err := config.ParseDuration(text)
		return d, err == nil && d >= least && d <= most
	}
}
