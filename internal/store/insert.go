package store

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// maxRecordBytes is the most JSON that one record may take.
const maxRecordBytes = 1 << 20

// Records go in by the group, which spreads the cost of starting a statement.
const (
	groupSize = 32

	numLabels  = 8
	numColumns = 5 + numLabels

	// A failure ends the transaction anyway. OR FAIL spares SQLite a journal with which to undo the statement alone.
	insertStart = `INSERT OR FAIL INTO records (id, at, imported, simulated, record,
		source, operation, route, provider, model, region, cache, outcome) VALUES `
	insertValues = `(?, ?, ?, ?, CAST(? AS TEXT), ?, ?, ?, ?, ?, ?, ?, ?)`
	insertEnd    = ` ON CONFLICT DO NOTHING`
	insertOne    = insertStart + insertValues + insertEnd
)

var insertGroup = insertStart + insertValues + strings.Repeat(", "+insertValues, groupSize-1) + insertEnd

// An inserter puts records in their table. It keeps its buffers between calls.
type inserter struct {
	group []*record.Record
	args  []any
	json  []byte // of the whole group

	// labels are those of the last record. A column keeps a name as a rollup's
	// key does, so that one filter selects the same calls in both.
	labels [numLabels]any
}

// insert returns the records that were not stored before.
func (in *inserter) insert(tx *txn, records []*record.Record, invalid func(*InvalidError) error) ([]*record.Record, error) {
	defer in.reset()
	added := make([]*record.Record, 0, len(records))
	for i, r := range records {
		var err error
		if fault := in.add(r); fault != nil {
			err = invalid(&InvalidError{i, fault.Error()})
		}
		if err == nil && (len(in.group) == groupSize || i == len(records)-1) {
			added, err = in.flush(tx, added)
		}
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

// appendStored appends r's JSON to b, or says why it could not be read back.
func appendStored(b []byte, r *record.Record) ([]byte, error) {
	switch {
	case r == nil:
		return nil, errors.New("is nil")
	case r.ID == "" || r.ID != rollup.Label(r.ID):
		return nil, fmt.Errorf("needs an id of 1 to %d bytes of UTF-8", rollup.MaxLabel)
	case r.At.Unix() < 0 || r.At.UTC().Year() > 9999:
		return nil, errors.New("needs a time in the years 1970 to 9999")
	}
	json := r.AppendStored(b)
	if len(json)-len(b) > maxRecordBytes {
		return nil, errors.New("is over 1 MiB as JSON")
	}
	return json, nil
}

// labels returns what a record is filtered by, in the order of its columns.
func labels(r *record.Record) [numLabels]string {
	return [...]string{string(r.Source), string(r.Operation), r.Route, r.Provider, r.Model, r.Region, string(r.Cache), string(r.Outcome)}
}

// add puts r in the group, if it can be kept.
func (in *inserter) add(r *record.Record) error {
	start := len(in.json)
	json, err := appendStored(in.json, r)
	if err != nil {
		return err
	}
	in.json, in.group = json, append(in.group, r)
	in.args = append(in.args, r.ID, r.At.UnixMicro(), r.Source == record.Import, r.Simulated, json[start:])
	for i, text := range labels(r) {
		if in.labels[i] != text { // which saves checking and boxing it again
			in.labels[i] = rollup.Label(text)
		}
	}
	in.args = append(in.args, in.labels[:]...)
	return nil
}

// flush inserts the group, and appends its new records to added.
func (in *inserter) flush(tx *txn, added []*record.Record) ([]*record.Record, error) {
	defer in.reset()
	query, size := insertGroup, groupSize
	if len(in.group) < groupSize {
		query, size = insertOne, 1
	}
	for i := 0; i < len(in.group); i += size {
		records := in.group[i : i+size]
		n, err := tx.exec(query, in.args[i*numColumns:][:size*numColumns]...)
		if err == nil && n == 0 {
			continue
		}
		if err == nil && int(n) < size {
			records, err = lastInserted(tx, records, n)
		}
		if err != nil {
			return nil, err
		}
		added = append(added, records...)
	}
	return added, nil
}

func (in *inserter) reset() {
	clear(in.group)
	clear(in.args)
	in.group, in.args, in.json = in.group[:0], in.args[:0], in.json[:0]
	if cap(in.json) > maxRecordBytes {
		in.json = nil
	}
}

// lastInserted returns the n of records that have just gone in. Of two with one
// id, that is the first.
func lastInserted(tx *txn, records []*record.Record, n int64) (inserted []*record.Record, err error) {
	err = tx.each(func(rows *sql.Rows) (bool, error) {
		var id string
		err := rows.Scan(&id)
		if i := slices.IndexFunc(records, func(r *record.Record) bool { return r.ID == id }); i >= 0 {
			inserted = append(inserted, records[i])
		}
		return true, err
	}, `SELECT id FROM records ORDER BY seq DESC LIMIT +?`, n)
	slices.Reverse(inserted)
	return inserted, err
}
