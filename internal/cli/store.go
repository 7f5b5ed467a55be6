package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
)

func (g *globals) store() *cobra.Command {
	return withCommands(&cobra.Command{
		Use:   "store",
		Short: "Back up, copy or prune what is stored",
		Args:  atMost(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}, g.storeBackup(), g.storeCopy(), g.storePrune())
}

// A copied is the result of a backup or a copy.
type copied struct {
	From   string        `json:"from"`
	To     string        `json:"to"`
	Tables []store.Table `json:"tables"`
	// LeftIn is the ClickHouse whose records and rollups a backup leaves out.
	LeftIn string `json:"records_left_in,omitempty"`
}

func (g *globals) printCopied(c copied, verb string, asJSON bool) error {
	if asJSON {
		return g.printJSON(c)
	}
	text, rows := fmt.Sprintf("%s %s to %s, and checked the copy.\n", verb, printable(c.From), printable(c.To)), [][]string{{"TABLE", "ROWS"}}
	for _, t := range c.Tables {
		if t.Rows > 0 {
			rows = append(rows, []string{t.Name, humanize.Comma(t.Rows)})
		}
	}
	if c.LeftIn != "" {
		text += "It has no records or rollups. Those are in " + printable(c.LeftIn) + ":\n" +
			"back that up with ClickHouse's own tools, or write everything to SQLite with `hourgate store copy --to DIR`.\n"
	}
	return g.print(text + "\n" + table(rows))
}

func (g *globals) storeBackup() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the store to a new SQLite file, even while it is served",
		Long: "Write the store, as it is at one moment, to a new SQLite file. It works while servers run, and\n" +
			"for PostgreSQL too. A directory gets a hourgate.db, so that --data can name it.\n" +
			"Records and rollups that are in ClickHouse are left out.\n" +
			"To restore, use `hourgate store copy --from FILE`.",
		Args: needs("the file to write", false),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "" || strings.Contains(args[0], "://") {
			return badUsage(cmd, errors.New("a backup is a file; for a database, see `hourgate store copy --help`"))
		}
		cfg, err := g.load(config.Options{StoreOnly: true})
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM) // so that no draft is left
		defer stop()
		db, err := openToRead(ctx, cfg)
		if err != nil {
			return err
		}
		defer db.Close()
		c := copied{From: store.Name(cfg.StoreAt().Main), To: store.BackupFile(args[0])}
		if url := cfg.Store.Records; url != "" {
			c.LeftIn = store.RecordsName(url)
		}
		if c.Tables, err = db.Backup(ctx, c.To); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and a backup replaces nothing", c.To)
		} else if err != nil {
			return failed(err)
		}
		return g.printCopied(c, "Backed up", *asJSON)
	}
	return cmd
}

func (g *globals) storeCopy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy a store into an empty one, as from SQLite to PostgreSQL or ClickHouse",
		Long: "Copy all of a store into an empty one, read it back, and keep it only if every row is the same.\n" +
			"With no flags it copies the data directory's SQLite to the config's store.url and store.records.\n" +
			"With one, the other side is the config's store.\n" +
			"Stop the servers first, or both stores will run the waiting jobs.",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 { // it is not quoted, as it may hold a password
				return badUsage(cmd, errors.New("name the stores with --from and --to"))
			}
			return nil
		},
	}
	from := cmd.Flags().String("from", "", "the `STORE` to read: a data directory, a backup, or a postgres:// or clickhouse:// URL")
	to := cmd.Flags().String("to", "", "the `STORE` to fill: a data directory, or a postgres:// or clickhouse:// URL")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := g.load(config.Options{StoreOnly: true})
		if err != nil {
			return err
		}
		source, err := placeOf("--from", *from, cfg)
		target, targetErr := placeOf("--to", *to, cfg)
		if err := cmp.Or(err, targetErr); err != nil {
			return err
		}
		if source == target && *from == "" {
			source = address.Address{Main: cfg.Data}
		}
		if source == target {
			return badUsage(cmd, errors.New("the store would be copied to itself; set store.url or store.records in the config, or give --from or --to"))
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		c := copied{From: store.Name(source), To: store.Name(target)}
		if c.Tables, err = g.copyStore(ctx, source, target); err != nil {
			return err
		}
		return g.printCopied(c, "Copied", *asJSON)
	}
	return cmd
}

// placeOf returns the store that a flag names. One of ClickHouse has the rest where the config says.
// A misspelt URL, or libpq's other form, must not become the name of a directory.
func placeOf(flag, where string, cfg *config.Config) (at address.Address, err error) {
	switch at = (address.Address{Main: where}); {
	case where == "":
		at = cfg.StoreAt()
	case strings.HasPrefix(where, "clickhouse:"):
		at, err = address.Address{Main: cfg.StoreAt().Main, Records: where}, store.CheckRecordsURL(where)
	case strings.Contains(where, "://") || strings.HasPrefix(where, "postgres:") || strings.Contains(where, "password="):
		err = store.CheckURL(where)
	}
	if err != nil {
		return at, fmt.Errorf("%s: %w", flag, err)
	}
	return at, nil
}

func (g *globals) copyStore(ctx context.Context, source, target address.Address) ([]store.Table, error) {
	var db *store.Store
	info, err := os.Stat(source.Main)
	isBackup := err == nil && !info.IsDir()
	if isBackup {
		db, err = store.OpenFile(ctx, source.Main)
	} else {
		db, err = store.OpenReadOnly(ctx, source)
	}
	if errors.Is(err, store.ErrNoStore) {
		return nil, fmt.Errorf("there is no store in %s to copy", store.Name(source.Main))
	} else if err != nil {
		return nil, failed(err)
	}
	defer db.Close()
	written := watchWrites(ctx, db)
	tables, err := db.Copy(ctx, target)
	if err == nil && !isBackup && written() {
		fmt.Fprintf(g.err, "warning: %s is still being written. What came after the copy began is not in it, and both stores "+
			"would run the jobs that wait. Stop its servers, and copy again to an empty store.\n", printable(store.Name(source)))
	}
	if errors.Is(err, store.ErrNotEmpty) {
		return nil, fmt.Errorf("%w; nothing was changed. Copy to a new directory, database or search_path", err)
	}
	return tables, failed(err)
}
