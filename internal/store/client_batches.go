package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"
)

// ClientBatchKind is the kind of a client batch's set.
const ClientBatchKind = "batch"

// A ClientBatch is a file that a client wants run as a set of jobs. Until it is closed, they keep their bodies.
type ClientBatch struct {
	ID, InputFile          string
	Set                    JobSet
	Request, Faults, Usage string // JSON, or empty
	OutputFile, ErrorFile  string
	ClosedAt               time.Time
}

const (
	clientBatches       = `client_batches AS b JOIN job_sets AS s ON s.id = set_id `
	openClientBatches   = clientBatches + `WHERE closed_at = 0`
	clientBatchColumns  = `SELECT b.id, input_file, request, faults, usage, output_file, error_file, closed_at, s.id, ` + setColumns + ` FROM `
	selectClientBatches = clientBatchColumns + clientBatches + `WHERE owner = ? `
	selectClientTwin    = selectClientBatches + `AND kind = '` + ClientBatchKind + `' AND idempotency_key = ? AND idempotency_key <> ''`

	// unread are the sets whose results have yet to be copied into files.
	unread = `(SELECT set_id FROM client_batches WHERE closed_at = 0)`
)

func scanClientBatch(rows *sql.Rows) (*ClientBatch, error) {
	b := new(ClientBatch)
	own := []any{&b.ID, &b.InputFile, &b.Request, &b.Faults, &b.Usage, &b.OutputFile, &b.ErrorFile, timeInto(&b.ClosedAt)}
	return b, rows.Scan(append(own, b.Set.columns()...)...)
}

// AddClientBatch stores b and its empty set for good, or returns the batch that has its idempotency key.
func (s *Store) AddClientBatch(b *ClientBatch) (stored *ClientBatch, err error) {
	err = s.writeDurably(func(tx *txn) error {
		twins, err := gather(tx, scanClientBatch, selectClientTwin, b.Set.Owner, b.Set.IdempotencyKey)
		if stored, err = one(twins, err, nil); stored != nil || err != nil {
			return err
		}
		input, err := gather(tx, scanFile, selectFiles+`AND id = ?3`, b.Set.Owner, micros(b.Set.CreatedAt), b.InputFile)
		if len(input) == 0 {
			return cmp.Or[error](err, refusal{ErrNoFile})
		}
		stored = b
		_, err = tx.exec(`INSERT INTO client_batches (id, set_id, input_file, request) VALUES (?, ?, ?, ?)`, b.ID, b.Set.ID, b.InputFile, b.Request)
		if err != nil {
			return err
		}
		return insertSet(tx, &b.Set)
	})
	return stored, err
}

// ClientTwin returns the batch that has an owner's idempotency key, or nil.
func (s *Store) ClientTwin(ctx context.Context, owner, key string) (*ClientBatch, error) {
	twins, err := fetch(ctx, s, scanClientBatch, selectClientTwin, owner, key)
	return one(twins, err, nil)
}

// ClientBatch returns one of an owner's batches, or [ErrNoSet].
func (s *Store) ClientBatch(ctx context.Context, owner, id string) (*ClientBatch, error) {
	batches, err := fetch(ctx, s, scanClientBatch, selectClientBatches+`AND b.id = ?`, owner, id)
	return one(batches, err, ErrNoSet)
}

// ClientBatches returns an owner's batches, always the newest first.
func (s *Store) ClientBatches(ctx context.Context, owner string, p Page) ([]*ClientBatch, error) {
	return fetch(ctx, s, scanClientBatch, selectClientBatches+`AND (?2 = '' OR b.id < ?2) ORDER BY b.id DESC LIMIT ?3`, owner, p.After, p.Limit)
}

// StalledClientBatches returns those that are open, and wait for something other than their jobs.
func (s *Store) StalledClientBatches(ctx context.Context) ([]*ClientBatch, error) {
	return fetch(ctx, s, scanClientBatch, clientBatchColumns+openClientBatches+` AND (sealed_at = 0 OR cancelled_at <> 0 OR ended_at <> 0)`)
}

// FailClientBatch stores why a batch's file was refused, and marks its set as cancelled, unless that is sealed by now.
func (s *Store) FailClientBatch(b *ClientBatch, faults string, now time.Time) error {
	return s.writeDurably(func(tx *txn) error {
		n, err := tx.exec(`UPDATE job_sets SET cancelled_at = ? WHERE id = ? AND sealed_at = 0`, micros(now), b.Set.ID)
		if n == 0 {
			return err
		}
		if _, err = tx.exec(`UPDATE client_batches SET faults = ? WHERE id = ?`, faults, b.ID); err != nil {
			return err
		}
		return seal(tx, b.Set.ID, now)
	})
}

// CloseClientBatch stores b's results for good with their files, unless another process has done so.
func (s *Store) CloseClientBatch(b *ClientBatch, files []*FileWriter) error {
	return s.writeDurably(func(tx *txn) error {
		n, err := tx.exec(`UPDATE client_batches SET output_file = ?, error_file = ?, usage = ?, closed_at = ? WHERE id = ? AND closed_at = 0`,
			b.OutputFile, b.ErrorFile, b.Usage, micros(b.ClosedAt), b.ID)
		for i := 0; n > 0 && err == nil && i < len(files); i++ {
			err = files[i].finish(tx)
		}
		return err
	})
}
