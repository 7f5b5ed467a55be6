package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
)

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
		ctx, stop := interruptible(cmd.Context()) // so that no draft is left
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
