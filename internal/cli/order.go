package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/order"
	"github.com/hourgate/hourgate/internal/order/eventlog"
)

func (g *globals) order() *cobra.Command {
	return &cobra.Command{
		Use:   "order",
		Short: "Work out what happened before what, across nodes whose clocks disagree",
		Args:  atMost(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

// eventFlags say how event logs are read.
type eventFlags struct {
	filter filterFlags
	reader readerFlags

	skipped int64 // rows that readEvents could not read
}

func addEventFlags(cmd *cobra.Command) *eventFlags {
	f := &eventFlags{}
	addSome(cmd, f.filter.addTo, "tz")
	addSome(cmd, f.reader.addTo, "input-tz", "column", "encoding", "date-order")
	reword(cmd, map[string]string{
		"input-tz": "the IANA `ZONE` of a file's times that name none (default --tz)",
		"column":   "which column of a file holds a field, as `FIELD=NAME[:UNIT]`, such as node=host.name",
	})
	return f
}

// readEvents reads the files, and says what it skipped or assumed. The zone is that of --tz.
func (g *globals) readEvents(cmd *cobra.Command, f *eventFlags, paths []string) ([]order.Event, *time.Location, error) {
	if len(paths) == 0 {
		return nil, nil, badUsage(cmd, errors.New("want a file of events or traces, or - for standard input"))
	}
	cfg, err := g.load(config.Options{StoreOnly: true})
	if err != nil {
		return nil, nil, err
	}
	_, zone, err := f.filter.read(time.Now(), cfg.Timezone)
	if err != nil {
		return nil, nil, err
	}
	o, err := f.reader.read(zone)
	if err != nil {
		return nil, nil, err
	}
	o.Stdin = cmd.InOrStdin()
	events, summaries, err := eventlog.Read(cmd.Context(), paths, o)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range summaries {
		g.describeFile(s)
		f.skipped += s.Skipped
	}
	return events, zone, nil
}
