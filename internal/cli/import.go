package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/ingest"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

type importCommand struct {
	*globals
	reader readerFlags
	filter filterFlags // only its zone
	json   *bool
}

// importResult is what --json prints.
type importResult struct {
	Added        int64          `json:"added"`
	AlreadyThere int64          `json:"already_there"`
	Skipped      int64          `json:"skipped"`
	LeftOut      int64          `json:"left_out"`
	Files        []importedFile `json:"files"`
}

type importedFile struct {
	*ingest.Imported
	Error record.Opt[string] `json:"error"`
}

func (g *globals) importFiles() *cobra.Command {
	c := &importCommand{globals: g}
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Add existing logs to the store",
		Long: "Add the calls in CSV, TSV, xlsx, JSON or JSON Lines files to the store; - is standard\n" +
			"input. Importing twice adds nothing, and no prompt is stored. The gateway may be running.\n" +
			"The exports of these need no flags:\n\n  " + strings.Join(ingest.Importable(), ", "),
		Example: "  hourgate import spend-logs.json.gz\n  hourgate import calls.csv --column first_token=wait:ms --input-tz Asia/Shanghai",
		RunE:    func(cmd *cobra.Command, files []string) error { return c.run(cmd.Context(), files) },
	}
	c.reader.addTo(cmd)
	cmd.Flags().StringVar(&c.filter.zone, "tz", "", "the IANA `ZONE` of dates and hours (default the config's, else this machine's)")
	c.json = jsonFlag(cmd)
	return cmd
}

func (c *importCommand) run(ctx context.Context, files []string) (err error) {
	if len(files) == 0 {
		return errors.New("name the files to import, or - for standard input")
	}
	cfg, err := c.load(config.Options{StoreOnly: true})
	if err != nil {
		return err
	}
	_, zone, err := c.filter.read(time.Now(), cfg.Timezone)
	if err != nil {
		return err
	}
	reader, err := c.reader.open(zone)
	if err != nil {
		return err
	}
	db := &lateStore{where: cfg.StoreAt()}
	defer func() { err = errors.Join(err, failed(db.close(ctx))) }()

	var result importResult
	var faults []error
	for _, path := range files {
		progress, erase := c.progress(filepath.Base(path), true)
		imported, err := reader.Import(ctx, path, db, progress)
		erase()
		if result.add(imported, err); err == nil || imported.Records > 0 {
			c.describeFile(imported.Summary)
		}
		if errors.As(err, new(ingest.StoreError)) {
			faults = append(faults, failed(err))
			break
		}
		if err != nil {
			faults = append(faults, errors.New(printable(err.Error())))
		}
	}
	switch {
	case result.Added+result.AlreadyThere == 0: // every file has an error to show
	case *c.json:
		faults = append(faults, c.printJSON(result))
	default:
		faults = append(faults, c.print(result.text(zone, storeName(cfg))))
	}
	return errors.Join(faults...)
}

// A lateStore is opened by the first records, so that a mistyped command leaves no store behind.
type lateStore struct {
	where address.Address
	db    *store.Store
}

func (s *lateStore) AppendNew(ctx context.Context, records []*record.Record) (added int, err error) {
	if s.db == nil {
		if s.db, err = store.Open(ctx, s.where); err != nil {
			return 0, err
		}
	}
	return s.db.AppendNew(ctx, records)
}

// close compacts the rollups, since there may be no server to do so. Nothing expires.
func (s *lateStore) close(ctx context.Context) error {
	if s.db == nil {
		return nil
	}
	return errors.Join(s.db.Maintain(ctx, time.Now(), store.Retention{}), s.db.Close())
}

func (r *importResult) add(i *ingest.Imported, err error) {
	file := importedFile{Imported: i}
	if err != nil {
		file.Error = record.Some(err.Error())
	}
	r.Files = append(r.Files, file)
	r.Added, r.AlreadyThere, r.Skipped = r.Added+i.Added, r.AlreadyThere+i.AlreadyThere, r.Skipped+i.Skipped
	for _, l := range i.LeftOut {
		r.LeftOut += l.Rows
	}
}

func (r *importResult) text(zone *time.Location, dir string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Added %s to %s; %s already there, %s skipped.\n\n",
		story.Plural(r.Added, "call"), printable(dir), story.Count(r.AlreadyThere), story.Count(r.Skipped))
	day := func(t time.Time) string { return t.In(zone).Format(time.DateOnly) }
	rows := [][]string{{"FILE", "FORMAT", "ADDED", "ALREADY THERE", "SKIPPED", "FROM", "TO"}}
	var unfinished bool
	for _, f := range r.Files {
		name := f.File
		if f.Error.Valid {
			name, unfinished = name+" (failed)", true
		}
		rows = append(rows, []string{
			name, cmp.Or(f.Format, absent), story.Count(f.Added), story.Count(f.AlreadyThere), story.Count(f.Skipped), orAbsent(f.From, day), orAbsent(f.To, day),
		})
	}
	text.WriteString(table(rows))
	if unfinished {
		text.WriteString("\nWhat was added is kept. Once the fault is mended, the same command adds only the rest.\n")
	}
	return text.String()
}
