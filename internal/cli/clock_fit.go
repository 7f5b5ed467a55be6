package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/clock/fit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

const maxFitAhead = 3650 * 24 * time.Hour

type clockFitFlags struct {
	*globals
	reader    readerFlags
	filter    filterFlags
	ahead     []string
	celsius   float64
	residuals string
}

func (g *globals) clockFit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit FILE...",
		Short: "Fit a clock's drift to temperature and age, and predict it",
		Long: "Fit a clock's frequency error, in ppm and positive when it runs fast, to\n\n" +
			"  base + a(T − 25) + b(T − 25)² + A·ln(1 + days/τ)\n\n" +
			"The files are chrony's tracking.log and tempcomp.log, or tables with a column ppm and one or both\n" +
			"of temperature and time (or days). They are joined by time, and - is standard input.",
		Example: "  hourgate clock fit /var/log/chrony/tracking.log* /var/log/chrony/tempcomp.log*\n" +
			"  hourgate clock fit drift.csv --ahead 90d --temperature 60 --residuals residuals.csv",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return badUsage(cmd, errors.New("want a CSV file, or chrony's tracking.log and tempcomp.log"))
			}
			return nil
		},
	}
	f, flags := &clockFitFlags{globals: g}, cmd.Flags()
	flags.StringSliceVar(&f.ahead, "ahead", nil, "predict these `DURATIONS` after the last reading (default 1d, and more as the span allows)")
	flags.Float64Var(&f.celsius, "temperature", 0, "predict at these `DEGREES` Celsius (default those of the last reading)")
	flags.StringVar(&f.residuals, "residuals", "", "write each reading and its residual to this CSV `FILE`")
	addSome(cmd, f.filter.addTo, "since", "until", "tz")
	addSome(cmd, f.reader.addTo, "column", "encoding", "input-tz", "date-order", "decimal")
	reword(cmd, map[string]string{
		"tz":       "the IANA `ZONE` of dates (default the config's, else this machine's)",
		"column":   "which column holds ppm, temperature, time or days, as `FIELD=NAME[:UNIT]`",
		"input-tz": "the IANA `ZONE` of a table's times that name none (default --tz)",
	})
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		o, err := f.options(cmd, files)
		if err != nil {
			return err
		}
		series, err := f.read(files, cmd.InOrStdin())
		if err != nil {
			return err
		}
		r, err := fit.Fit(series, o)
		if err != nil {
			return err
		}
		if err := f.writeResiduals(series, r); err != nil {
			return failed(err)
		}
		if *asJSON {
			return g.printJSON(r)
		}
		return g.print(clockFitText(r))
	}
	return cmd
}

func (f *clockFitFlags) options(cmd *cobra.Command, files []string) (o fit.Options, err error) {
	for _, text := range f.ahead {
		d, err := config.ParseDuration(text)
		if err != nil || d <= 0 || d > maxFitAhead {
			return o, fmt.Errorf("--ahead %q: want a duration such as 30d, of at most 3650d", text)
		}
		o.Ahead = append(o.Ahead, d)
	}
	o.Celsius = record.Opt[float64]{V: f.celsius, Valid: cmd.Flag("temperature").Changed}
	if sound := f.celsius >= fit.Coldest && f.celsius <= fit.Hottest; !sound {
		return o, fmt.Errorf("--temperature %g: want degrees Celsius, from %d to %d", f.celsius, fit.Coldest, fit.Hottest)
	}
	if f.residuals == "" {
		return o, nil
	}
	// Readings are CSV too, so the name does not show that a file may be replaced.
	if old, err := os.Open(f.residuals); err == nil {
		defer old.Close()
		head := make([]byte, len(residualsHeader))
		if n, _ := old.ReadAt(head, 0); n > 0 && string(head) != residualsHeader {
			return o, fmt.Errorf("--residuals would overwrite %s, which does not hold residuals", f.residuals)
		}
	}
	return o, checkOutputAs("--residuals", f.residuals, files, ".csv")
}

func (f *clockFitFlags) read(files []string, stdin io.Reader) (*fit.Series, error) {
	cfg, err := f.load(config.Options{})
	if err != nil {
		return nil, err
	}
	within, zone, err := f.filter.read(time.Now(), cfg.Timezone)
	if err != nil {
		return nil, err
	}
	o, err := f.reader.read(zone)
	if err != nil {
		return nil, err
	}
	decoder, style, err := o.Decoding()
	if err != nil {
		return nil, err
	}
	style.Zone, style.ZoneIsSet = cmp.Or(o.InputZone, zone), o.InputZone != nil
	reader, err := fit.NewReader(o.Columns, decoder, style)
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, warning := range reader.Warnings {
			fmt.Fprintln(f.err, printable(warning))
		}
	}()
	for _, name := range files {
		if err := readDrift(reader, name, stdin); err != nil {
			return nil, err
		}
	}
	return reader.Series(within.Since, within.Until)
}

func readDrift(reader *fit.Reader, name string, stdin io.Reader) error {
	if name == "-" {
		return reader.Read("standard input", stdin)
	}
	in, err := os.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	return reader.Read(name, in)
}

const residualsHeader = "time,days,temperature_c,ppm,fitted_ppm,residual_ppm,outlier\n"

func (f *clockFitFlags) writeResiduals(s *fit.Series, r *fit.Result) error {
	if f.residuals == "" {
		return nil
	}
	file, err := os.Create(f.residuals)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file) // which keeps its first error for Flush
	fmt.Fprint(out, residualsHeader)
	for _, reading := range s.Readings {
		var at, days, celsius string
		if !s.Start.IsZero() {
			at = s.Time(reading.Days).Format(time.RFC3339Nano)
		}
		if s.HasAge {
			days = fmt.Sprintf("%.6f", reading.Days)
		}
		if s.HasTemperature {
			celsius = fmt.Sprintf("%.3f", reading.Celsius)
		}
		residual, outlier := r.Residual(reading)
		fmt.Fprintf(out, "%s,%s,%s,%.6f,%.6f,%.6f,%t\n", at, days, celsius, reading.PPM, reading.PPM-residual, residual, outlier)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(f.err, "Wrote %s.\n", f.residuals)
	return nil
}
