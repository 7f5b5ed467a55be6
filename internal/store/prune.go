package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/rollup"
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

func (s *Store) doomed(p Pruning) (all, imports []expiry) {
	all = s.expiries(p.Now, p.Retention)
	end := int64(math.MaxInt64 / 1_000_000)
	if !p.Before.IsZero() {
		end = p.Before.Truncate(rollup.Width).Unix()
		all = append(all, deletion("records", stepRecords, `imported = 0 AND at < ?`, p.Before.UnixMicro()))
	}
	if p.Imports {
		// Rollups go first. Records that an interruption leaves keep a second import from counting twice.
		imports = []expiry{
			deletion("rollups", stepBlocks, `imported = 1 AND quarter < ?`, end),
			deletion("records", stepRecords, `imported = 1 AND at < ?`, end*1_000_000),
		}
	}
	return all, imports
}

// Prunable counts what [Store.Prune] would take, and changes nothing.
func (s *Store) Prunable(ctx context.Context, p Pruning) (n Pruned, _ error) {
	all, imports := s.doomed(p)
	var bodies, jobs []expiry
	for _, e := range all {
		switch e.condition {
		case bodiesAreOld:
			bodies = append(bodies, e)
		case jobIsOld:
			e.condition = `ended_at <> 0 AND ended_at < ? AND (expired = 1 OR set_id NOT IN ` + unread + `)` // once the bodies have gone
			jobs = append(jobs, e)
		}
	}
	tables, err := s.tables(ctx) // an older format lacks some
	for _, c := range []struct {
		into        *int64
		what, table string
		from        []expiry
	}{
		{&n.Records, "*", "records", all}, {&n.Rollups, "DISTINCT quarter", "rollups", all},
		{&n.ImportedRecords, "*", "records", imports}, {&n.ImportedRollups, "DISTINCT quarter", "rollups", imports},
		{&n.JobBodies, "*", "jobs", bodies}, {&n.Jobs, "*", "jobs", jobs},
		{&n.Files, "*", "files", all}, {&n.Samples, "*", "samples", all}, {&n.ClockEvents, "*", "clock_events", all},
	} {
		var conditions []string
		var args []any
		for _, e := range c.from {
			if e.table == c.table {
				conditions, args = append(conditions, e.condition), append(args, e.arg)
			}
		}
		if err == nil && len(args) > 0 && slices.Contains(tables, c.table) {
			query := `SELECT count(` + c.what + `) FROM ` + c.table + ` WHERE (` + strings.Join(conditions, `) OR (`) + `)`
			err = s.reads.QueryRowContext(ctx, query, args...).Scan(c.into)
		}
	}
	if err != nil {
		return n, fmt.Errorf("read %s: %w", s.path, err)
	}
	if s.clickHouse != nil {
		err = s.clickHouse.prunable(ctx, p, &n)
	}
	return n, err
}

// Prune removes what p says, in short transactions, and then does as [Store.Maintain] does.
func (s *Store) Prune(ctx context.Context, p Pruning) error {
	all, imports := s.doomed(p)
	if err := s.expire(ctx, append(all, imports...)); err != nil {
		return fmt.Errorf("prune %s: %w", s.path, err)
	}
	if s.clickHouse != nil && s.writes != nil {
		if err := s.clickHouse.prune(ctx, p); err != nil {
			return err
		}
	}
	return s.Maintain(ctx, p.Now, p.Retention)
}
