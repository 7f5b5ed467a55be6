package store

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// An InvalidError names a record that the store cannot keep.
type InvalidError struct {
	Index  int // among the records that were appended together
	Reason string
}

func (e *InvalidError) Error() string { return fmt.Sprintf("record %d %s", e.Index+1, e.Reason) }

// Append stores records and their rollups in one transaction. A record whose id
// is already stored adds nothing. One that cannot be kept fails the whole call,
// with an [InvalidError].
//
// Other writes wait meanwhile, so beside a running server append at most some
// tens of thousands at a time.
func (s *Store) Append(ctx context.Context, records []*record.Record) error {
	_, err := s.AppendNew(ctx, records)
	return err
}

// AppendNew is [Store.Append], and returns how many of the records were not stored before.
func (s *Store) AppendNew(ctx context.Context, records []*record.Record) (added int, err error) {
	return s.history.appendNew(ctx, newBatch("", records), func(e *InvalidError) error { return e })
}

// A batch is one write. It keeps its id when it is tried again.
type batch struct {
	node, id string
	records  []*record.Record
}

func newBatch(node string, records []*record.Record) batch {
	return batch{node, uuid.Must(uuid.NewV7()).String(), records}
}

// An appender holds what one append leaves for the next.
type appender struct {
	inserter
	rosters rosters
	last    int64 // the seq of the last record that this process knows of
}

// append skips a record that cannot be kept, unless invalid returns an error.
func (s *Store) append(ctx context.Context, b batch, invalid func(*InvalidError) error) error {
	return s.history.appendLive(ctx, b, invalid)
}

func (s ownTables) appendLive(ctx context.Context, b batch, invalid func(*InvalidError) error) error {
	_, err := s.appendNew(ctx, b, invalid)
	return err
}

func (s ownTables) appendNew(ctx context.Context, b batch, invalid func(*InvalidError) error) (added int, err error) {
	err = s.inTurn(ctx, func() error {
		err := s.transact(ctx, historyLock, func(tx *txn) (err error) {
			added, err = s.appender.write(tx, b, invalid)
			return err
		})
		if err != nil {
			s.appender.rosters.forget() // they gave places to keys that were not stored
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("append to %s: %w", s.path, err)
	}
	return added, nil
}

// write counts the records that were new. The transaction has the historyLock.
func (a *appender) write(tx *txn, b batch, invalid func(*InvalidError) error) (int, error) {
	var last int64
	if err := tx.scan(selectLastSeq, &last); err != nil {
		return 0, err
	}
	if last != a.last {
		a.rosters.forget() // another process has written
	}
	added, err := a.insert(tx, b.records, invalid)
	if err == nil {
		err = tx.scan(selectLastSeq, &a.last) // a sequence may have gaps
	}
	if err != nil {
		return 0, err
	}

	// Only new records are rolled up, so a write that is tried again counts
	// once even if its first blocks have been compacted since.
	blocks, err := a.rosters.summarize(tx, added)
	for i := 0; err == nil && i < len(blocks); i++ {
		err = insertBlock(tx, blocks[i], b)
	}
	return len(added), err
}

const selectLastSeq = `SELECT coalesce(max(seq), 0) FROM records`

func insertBlock(tx *txn, b rollup.Block, from batch) error {
	_, err := tx.exec(`INSERT INTO rollups (kind, quarter, imported, node, batch, data) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		string(b.Kind), b.Quarter, b.Imported, from.node, from.id, b.Data)
	return err
}
