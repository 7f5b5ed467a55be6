package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/ingest"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// readerFlags say how files are read.
type readerFlags struct {
	options ingest.Options
	zone    string
}

func (f *readerFlags) addTo(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringArrayVar(&o.Columns, "column", nil, "which column of a file holds a field, as `FIELD=NAME[:UNIT]`, such as total=wait:ms")
	flags.StringArrayVar(&o.Renames, "rename", nil, "another name for a model in a file, as `OLD=NEW`")
	flags.StringVar(&o.Encoding, "encoding", "", "the `NAME` of a file's encoding, such as gb18030 (default UTF-8)")
	flags.StringVar(&f.zone, "input-tz", "", "the IANA `ZONE` of a file's times that name none (default its format's, else --tz)")
	flags.StringVar(&o.DateOrder, "date-order", "", "the `ORDER` of a date such as 01/02/2026 in a file: dmy, mdy or ymd")
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal `MARK` of a number such as 1,234 in a file: point or comma")
}

// read returns the options that the flags describe. Zone is the last resort for times that name none.
func (f *readerFlags) read(zone *time.Location) (ingest.Options, error) {
	o := f.options
	var input config.Zone
	if f.zone != "" {
		if err := input.UnmarshalText([]byte(f.zone)); err != nil {
			return o, fmt.Errorf("--input-tz %q: %w", f.zone, err)
		}
	}
	o.Zone, o.InputZone = zone, input.Location
	return o, nil
}

// open returns a reader of calls with those options.
func (f *readerFlags) open(zone *time.Location) (*ingest.Reader, error) {
	o, err := f.read(zone)
	if err != nil {
		return nil, err
	}
	return ingest.NewReader(o)
}

// describeFile says what a reader skipped or assumed.
func (g *globals) describeFile(s *ingest.Summary) {
	say := func(text string) { fmt.Fprintf(g.err, "%s: %s\n", printable(s.File), printable(text)) }
	for _, warning := range s.Warnings {
		say(warning)
	}
	for _, l := range s.LeftOut {
		say(fmt.Sprintf("left out %s: %s", story.Plural(l.Rows, "row"), l.Kind))
	}
	if s.Skipped == 0 {
		return
	}
	heading := "skipped " + story.Plural(s.Skipped, "row")
	if s.Skipped > int64(len(s.Reasons)) {
		heading += ", among them"
	}
	say(heading + ":")
	for _, reason := range s.Reasons {
		fmt.Fprintf(g.err, "  %s\n", printable(reason))
	}
}
