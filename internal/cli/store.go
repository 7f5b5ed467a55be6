package cli

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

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
