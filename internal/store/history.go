package store

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// A history holds the records and rollups of a store: in its own tables, or in ClickHouse.
type history interface {
	// appendNew returns how many of the records were not stored before. It skips one that
	// cannot be kept, unless invalid returns an error.
	appendNew(ctx context.Context, b batch, invalid func(*InvalidError) error) (int, error)
	// appendLive is appendNew for the records of a [Writer], whose ids have just been made.
	appendLive(ctx context.Context, b batch, invalid func(*InvalidError) error) error
	// appendVerdicts commits the records of jobs with their ends.
	appendVerdicts(tx *txn, verdicts []*Verdict) error

	// record returns nil if there is none.
	record(ctx context.Context, id string) (*storedRecord, error)
	scanRecords(ctx context.Context, q *RecordQuery, yield func(*record.Record) bool) error
	// oldest returns the time of the first record that is not an import.
	oldest(ctx context.Context) (at int64, found bool, err error)
	draw(ctx context.Context, f Filter, runs []*run) error
	scanBlocks(ctx context.Context, kind rollup.Kind, quarters span, newestFirst bool, yield func(rollup.Block) bool) error

	// count returns the records, and the quarter-hours of rollups, that a cut takes.
	count(ctx context.Context, cut ch.Cut) (records, quarters int64, err error)
	remove(ctx context.Context, cut ch.Cut) error
	// maintain removes as much of what has expired as is cheap to, and compacts the rollups.
	maintain(ctx context.Context, now time.Time, expired ch.Cut) error
}

// ownTables is the history of a store that has no ClickHouse.
type ownTables struct{ *Store }

// histories returns all that may have calls. The store's own tables keep those from before it had ClickHouse.
func (s *Store) histories() []history {
	if s.clickHouse == nil {
		return []history{s.history}
	}
	return []history{ownTables{s}, s.clickHouse}
}
