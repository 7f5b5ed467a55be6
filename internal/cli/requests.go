package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/explain"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	tableRows   = 20
	targetWidth = 60 // so that one long name does not widen every row
)

type requestsCommand struct {
	*globals
	filter         filterFlags
	outcome        string
	limit          int  // 0 for all
	capped         bool // the limit is a table's default, not the user's choice
	json, csv, bom bool
}

type records = iter.Seq2[*record.Record, error]

func (g *globals) requests() *cobra.Command {
	c := &requestsCommand{globals: g}
	cmd := &cobra.Command{
		Use:   "requests [ID]",
		Short: "List records, or tell one's story",
		Long: "List the latest records, or tell the story of one. --json and --csv print every\n" +
			"match, oldest first. The gateway may be running.",
		Example: "  hourgate requests --since 1h --outcome truncated\n  hourgate requests --since 2w --csv --bom > calls.csv",
		Args:    atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.capped = !c.json && !c.csv && !cmd.Flags().Changed("limit"); c.capped {
				c.limit = tableRows
			}
			return c.run(cmd.Context(), args)
		},
	}
	c.filter.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.outcome, "outcome", "", "only this `OUTCOME`, such as ok or rate_limited")
	flags.IntVar(&c.limit, "limit", 0, fmt.Sprintf("only the latest `N`, or 0 for all (default %d in a table, else all)", tableRows))
	flags.BoolVar(&c.json, "json", false, "print JSON Lines")
	flags.BoolVar(&c.csv, "csv", false, "print CSV")
	flags.BoolVar(&c.bom, "bom", false, "start the CSV with a byte order mark, for Excel")
	return cmd
}

func (c *requestsCommand) run(ctx context.Context, args []string) error {
	switch {
	case c.json && c.csv:
		return errors.New("choose one of --json and --csv")
	case c.bom && !c.csv:
		return errors.New("--bom goes with --csv")
	case c.limit < 0:
		return errors.New("--limit must not be negative")
	}
	cfg, err := c.load(config.Options{StoreOnly: true})
	if err != nil {
		return err
	}
	var query store.RecordQuery
	var loc *time.Location
	if query.Filter, loc, err = c.filter.read(time.Now(), cfg.Timezone); err != nil {
		return err
	}
	if query.Outcome, err = oneOf("--outcome", c.outcome, record.Outcomes); err != nil {
		return err
	}
	db, err := openToRead(ctx, cfg)
	if err != nil {
		return err
	}
	defer db.Close()
	c.warnIfLeftBehind(ctx, db)
	if len(args) == 1 {
		return c.one(ctx, db, args[0], loc)
	}
	return failed(c.list(ctx, db, query, loc))
}

func (c *requestsCommand) one(ctx context.Context, db *store.Store, id string, loc *time.Location) error {
	r, err := findRecord(ctx, db, id)
	if err != nil {
		return err
	}
	if c.json || c.csv {
		return failed(c.export(each([]*record.Record{r})))
	}
	standing, err := explain.Request(ctx, db, r, loc)
	if err != nil {
		// The record is sound, so its story is still told.
		standing = &explain.Standing{Headline: "They could not be read."}
	}
	return errors.Join(c.print(tell(r, standing, loc)), failed(err))
}

func findRecord(ctx context.Context, db *store.Store, id string) (*record.Record, error) {
	r, err := db.Record(ctx, strings.ToLower(strings.TrimSpace(id)))
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("there is no record %q; a call is recorded within a second of its end", id)
	}
	return r, failed(err)
}

func (c *requestsCommand) list(ctx context.Context, db *store.Store, query store.RecordQuery, loc *time.Location) error {
	export := c.json || c.csv
	if export && c.limit == 0 {
		return c.export(db.Records(ctx, query))
	}
	query.NewestFirst, query.Limit = true, c.limit
	if c.capped {
		query.Limit++ // to learn whether there are more
	}
	var latest []*record.Record
	for r, err := range db.Records(ctx, query) {
		if err != nil {
			return err
		}
		latest = append(latest, r)
	}
	if c.capped && len(latest) > c.limit {
		latest = latest[:c.limit]
		fmt.Fprintf(c.err, "These are the latest %d; use --limit for more.\n", c.limit)
	}
	slices.Reverse(latest)
	switch {
	case export:
		return c.export(each(latest))
	case len(latest) == 0:
		fmt.Fprintln(c.err, "No records match.")
		// A table shows provider/model, but a model's own name may hold a slash too.
		if provider, model, ok := strings.Cut(query.Model, "/"); ok && query.Provider == "" {
			fmt.Fprintf(c.err, "If %q is a provider, try --provider %s --model %s\n", provider, shellQuote(provider), shellQuote(model))
		}
		return nil
	}
	return c.print(requestTable(latest, loc))
}

func each(list []*record.Record) records {
	return func(yield func(*record.Record, error) bool) {
		for _, r := range list {
			if !yield(r, nil) {
				return
			}
		}
	}
}

// export prints records as JSON Lines or CSV.
func (c *requestsCommand) export(all records) error {
	out := bufio.NewWriter(c.out) // keeps its first error, and returns it again
	write := func(r *record.Record) error {
		line, _ := r.MarshalJSON() // it cannot fail
		_, err := out.Write(append(line, '\n'))
		return err
	}
	if c.csv {
		if c.bom {
			_, _ = out.WriteString("\ufeff")
		}
		rows := csv.NewWriter(out) // shares out's buffer
		_ = rows.Write(record.CSVHeader())
		write = func(r *record.Record) error { return rows.Write(r.CSVRow()) }
	}
	for r, err := range all {
		if err == nil {
			err = write(r)
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	return out.Flush()
}

func requestTable(list []*record.Record, loc *time.Location) string {
	rows := [][]string{{"ID", "AT (" + loc.String() + ")", "TARGET", "OUTCOME", "FIRST TOKEN", "FIRST ANSWER", "TOTAL", "IN", "OUT", "CACHE", "COST"}}
	for _, r := range list {
		target := ansi.Truncate(printable(cmp.Or(r.Target(), r.RequestedModel, absent)), targetWidth, "…")
		if r.Source != record.Live {
			target += " (" + string(r.Source) + ")"
		}
		if r.Simulated {
			target += " (simulated)"
		}
		outcome := string(r.Outcome)
		if len(r.Attempts) > 1 {
			outcome += fmt.Sprintf(" (%d attempts)", len(r.Attempts))
		}
		output, cost := orAbsent(r.OutputTokens, story.Count), absent
		if r.TokensEstimated {
			output = "~" + output
		}
		if r.CostUSD.Valid {
			cost = story.Cost(r.CostUSD)
		}
		rows = append(rows, []string{
			r.ID, r.At.In(loc).Format(time.DateTime), target, outcome,
			orAbsent(r.FirstTokenMS, story.Duration), orAbsent(r.FirstAnswerMS, story.Duration), orAbsent(r.TotalMS, story.Duration),
			orAbsent(r.InputTokens, story.Count), output, cmp.Or(string(r.Cache), absent), cost,
		})
	}
	return table(rows)
}

func orAbsent[T any](v record.Opt[T], format func(T) string) string {
	if !v.Valid {
		return absent
	}
	return format(v.V)
}
