package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
)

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
		ctx, stop := interruptible(cmd.Context())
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

// leastWatch outlasts the time for which a server gathers records.
const leastWatch = 600 * time.Millisecond

// An activity changes with each call, and with each job that is made or ends.
type activity struct {
	lastRecord string
	lastJob    causal.Stamp
	unended    int64
}

// activityOf leaves out what it cannot read, as an older format has no jobs.
func activityOf(ctx context.Context, db *store.Store) (a activity) {
	for r, err := range db.Records(ctx, store.RecordQuery{NewestFirst: true, Limit: 1}) {
		if err == nil {
			a.lastRecord = r.ID
		}
	}
	a.lastJob, _ = db.LastCommit(ctx)
	a.unended, _ = db.UnendedJobs(ctx)
	return a
}

// watchWrites returns a func that reports whether a server has written to db since.
func watchWrites(ctx context.Context, db *store.Store) (written func() bool) {
	before, watched := activityOf(ctx, db), time.After(leastWatch)
	return func() bool {
		<-watched
		return activityOf(ctx, db) != before && ctx.Err() == nil
	}
}
