package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// A Pruning says what is to go: what has expired by Now, and more if asked.
type Pruning struct {
	Now time.Time
	Retention
	// Before, if set, takes the records of earlier calls. Their rollups stay.
	Before time.Time
	// Imports takes imported records and their rollups: all, or the whole quarter-hours that precede Before.
	Imports bool
}

// Pruned counts what a [Pruning] takes. Rollups are counted in quarter-hours.
type Pruned struct {
	Records         int64 `json:"records"`
	Rollups         int64 `json:"rollups"`
	ImportedRecords int64 `json:"imported_records"`
	ImportedRollups int64 `json:"imported_rollups"`
	JobBodies       int64 `json:"job_bodies"`
	Jobs            int64 `json:"jobs"`
	Files           int64 `json:"files"`
	Samples         int64 `json:"samples"`
	ClockEvents     int64 `json:"clock_events"`
}

// cuts returns what p takes of history.
func (p Pruning) cuts() (calls, imports ch.Cut) {
	if p.Records > 0 {
		calls.Records = p.Now.Add(-p.Records).UnixMicro()
	}
	if p.Rollups > 0 {
		calls.Rollups = p.Now.Add(-p.Rollups).Add(-rollup.Width).Unix() + 1 // a quarter-hour goes once all of it is too old
	}
	end := int64(math.MaxInt64 / 1_000_000)
	if !p.Before.IsZero() {
		calls.Records, end = max(calls.Records, p.Before.UnixMicro()), p.Before.Truncate(rollup.Width).Unix()
	}
	if imports.Imported = true; p.Imports {
		imports.Rollups, imports.Records = end, end*1_000_000
	}
	return calls, imports
}

// Prunable counts what [Store.Prune] would take, and changes nothing.
func (s *Store) Prunable(ctx context.Context, p Pruning) (Pruned, error) {
	n, err := s.countExpired(ctx, p)
	add := func(h history, cut ch.Cut, records, rollups *int64) {
		if err == nil {
			var calls, quarters int64
			calls, quarters, err = h.count(ctx, cut)
			*records, *rollups = *records+calls, *rollups+quarters
		}
	}
	calls, imports := p.cuts()
	for _, h := range s.histories() {
		add(h, calls, &n.Records, &n.Rollups)
		add(h, imports, &n.ImportedRecords, &n.ImportedRollups)
	}
	if err != nil {
		return n, fmt.Errorf("read %s: %w", s.path, err)
	}
	return n, nil
}

// countExpired counts all but history.
func (s *Store) countExpired(ctx context.Context, p Pruning) (n Pruned, _ error) {
	tables, err := s.tables(ctx) // an older format lacks some
	counted := map[string]*int64{"jobs": &n.Jobs, "files": &n.Files, "samples": &n.Samples, "clock_events": &n.ClockEvents}
	doomed := map[*int64][]expiry{}
	for _, e := range s.expiries(p.Now, p.Retention) {
		into := counted[e.table]
		switch e.condition {
		case bodiesAreOld:
			into = &n.JobBodies
		case jobIsOld:
			e.condition = jobWillBeOld
		}
		if into != nil && slices.Contains(tables, e.table) {
			doomed[into] = append(doomed[into], e)
		}
	}
	for into, all := range doomed {
		var conditions []string
		var args []any
		for _, e := range all {
			conditions, args = append(conditions, e.condition), append(args, e.arg)
		}
		query := `SELECT count(*) FROM ` + all[0].table + ` WHERE (` + strings.Join(conditions, `) OR (`) + `)`
		err = cmp.Or(err, s.reads.QueryRowContext(ctx, query, args...).Scan(into))
	}
	return n, err
}

// Prune removes what p says, in short transactions, and then does as [Store.Maintain] does.
func (s *Store) Prune(ctx context.Context, p Pruning) error {
	if s.writes == nil {
		return ErrReadOnly
	}
	err := s.expire(ctx, s.expiries(p.Now, p.Retention)) // a job takes two rounds: one for its bodies, and Maintain's for the rest
	calls, imports := p.cuts()
	for _, h := range s.histories() {
		err = cmp.Or(err, h.remove(ctx, calls), h.remove(ctx, imports))
	}
	if err != nil {
		return fmt.Errorf("prune %s: %w", s.path, err)
	}
	return s.Maintain(ctx, p.Now, p.Retention)
}

func (s ownTables) count(ctx context.Context, cut ch.Cut) (records, quarters int64, _ error) {
	err := s.reads.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM records WHERE imported = ?1 AND at < ?2),
		(SELECT count(DISTINCT quarter) FROM rollups WHERE imported = ?1 AND quarter < ?3)`, cut.Imported, cut.Records, cut.Rollups).Scan(&records, &quarters)
	return records, quarters, err
}

// remove takes rollups first. Records that an interruption leaves keep a second import from counting twice.
func (s ownTables) remove(ctx context.Context, cut ch.Cut) error {
	half := `imported = 0`
	if cut.Imported {
		half = `imported = 1`
	}
	return s.expire(ctx, []expiry{
		deletion("rollups", stepBlocks, half+` AND quarter < ?`, cut.Rollups),
		deletion("records", stepRecords, half+` AND at < ?`, cut.Records),
	})
}
