package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// sampleBudget is about the most stored records that a command reads: a few seconds' worth.
const sampleBudget = 300_000

// analysisFlags are what every command has that reads the store or files.
type analysisFlags struct {
	*globals
	filter            filterFlags
	reader            readerFlags
	region, operation string
	json              bool
}

// An analysis is what such a command works with.
type analysis struct {
	cfg   *config.Config // with no providers or secrets
	calls *source.Set
	asked store.Filter // before what it left open was settled
	zone  *time.Location
	now   time.Time
}

func (g *globals) addAnalysisFlags(cmd *cobra.Command) *analysisFlags {
	f := &analysisFlags{globals: g}
	f.filter.addTo(cmd)
	f.reader.addTo(cmd)
	cmd.Flags().StringVar(&f.region, "region", "", "only the region with this `NAME`")
	cmd.Flags().StringVar(&f.operation, "operation", "", "only this `OPERATION`: "+words(record.Operations))
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return f
}

// analysisCommand completes cmd with the common flags. It runs do on the files
// that the arguments name, or else on the store.
func (g *globals) analysisCommand(cmd *cobra.Command, do func(context.Context, *analysis) (result any, text string, err error)) *cobra.Command {
	f := g.addAnalysisFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		a, err := f.open(cmd.Context(), files)
		if err != nil {
			return err
		}
		defer a.close()
		result, text, err := do(cmd.Context(), a)
		if err != nil {
			return err
		}
		g.describeScope(a.calls.Scope)
		if f.json {
			return g.printJSON(result)
		}
		return g.print(text)
	}
	return cmd
}

// prepare reads the config and the flags. The analysis has no calls yet.
func (f *analysisFlags) prepare() (a *analysis, filter store.Filter, err error) {
	a = &analysis{now: time.Now()}
	if a.cfg, err = f.load(config.Options{StoreOnly: true, Objectives: true}); err != nil {
		return nil, filter, err
	}
	if filter, a.zone, err = f.filter.read(a.now, a.cfg.Timezone); err != nil {
		return nil, filter, err
	}
	filter.Region = f.region
	filter.Operation, err = oneOf("--operation", f.operation, record.Operations)
	return a, filter, err
}

func (f *analysisFlags) open(ctx context.Context, files []string) (*analysis, error) {
	a, filter, err := f.prepare()
	if err != nil {
		return nil, err
	}
	a.asked = filter
	if len(files) > 0 {
		reader, err := f.reader.open(a.zone)
		a.calls = source.FromFiles(reader, files, filter, f.describeFile)
		return a, err
	}
	db, err := openToRead(ctx, a.cfg)
	if err != nil {
		return nil, err
	}
	f.warnIfLeftBehind(ctx, db)
	if a.calls, err = source.FromStore(ctx, db, filter, sampleBudget); err != nil {
		return nil, failed(errors.Join(err, db.Close()))
	}
	return a, nil
}

func (a *analysis) close() {
	if a.calls.Store != nil {
		_ = a.calls.Store.Close() // it was only read
	}
}

// failed marks an error of reading the calls: a file's is the input's fault,
// and the store's is not.
func (a *analysis) failed(err error) error {
	if a.calls.Store != nil {
		return failed(err)
	}
	return err
}

// A noStore is a directory that holds no store.
type noStore string

func (dir noStore) Error() string {
	if strings.Contains(string(dir), "://") {
		return "there is no store in " + string(dir) + "; run `hourgate serve`, `hourgate import` or `hourgate store copy` first"
	}
	return "there is no store in " + string(dir) + "; run `hourgate serve` or `hourgate import` first, or give its directory with --data"
}

func openToRead(ctx context.Context, cfg *config.Config) (*store.Store, error) {
	db, err := store.OpenReadOnly(ctx, cfg.StoreAt())
	if errors.Is(err, store.ErrNoStore) {
		return nil, noStore(storeName(cfg))
	}
	return db, failed(err)
}

func (g *globals) warnIfLeftBehind(ctx context.Context, db *store.Store) {
	if db.LeftBehind(ctx) {
		fmt.Fprintln(g.err, "warning:", store.LeftBehindAdvice)
	}
}

// describeScope says what the figures leave out, or only estimate.
func (g *globals) describeScope(s *source.Scope) {
	var apart []string
	for _, p := range s.LeftOut {
		note := "simulated calls"
		switch {
		case !slices.Contains(s.Sources, p.Source) && (len(s.Sources) > 0 || !p.Source.IsTraffic()) && (s.Operation != "" || p.Simulated == s.Simulated):
			note = fmt.Sprintf("%[1]s calls (see --source %[1]s)", printable(string(p.Source)))
		case p.Operation != s.Operation && s.Operation != "":
			note = fmt.Sprintf("%[1]s (see --operation %[1]s)", printable(string(p.Operation)))
		}
		if !slices.Contains(apart, note) {
			apart = append(apart, note)
		}
	}
	if len(apart) > 0 {
		fmt.Fprintf(g.err, "Kept apart: %s.\n", story.List(apart, "and"))
	}
	if s.Sampled {
		fmt.Fprintln(g.err, "There are too many records to read, so a weighted sample of each quarter-hour stands for them.")
	}
}

// opening is how an analysis's text begins.
func opening(headline string, simulated bool, notes []string) string {
	var text strings.Builder
	text.WriteString(lead(headline))
	if simulated {
		text.WriteString("The calls are simulated, so these figures describe no real model.\n")
	}
	for _, note := range notes {
		text.WriteString(folded(note, ""))
	}
	return text.String()
}
