package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/record"
)

// A Store keeps records, and says how many of them it did not have.
type Store interface {
	AppendNew(context.Context, []*record.Record) (added int, err error)
}

// Imported says what became of a file that was imported.
type Imported struct {
	*Summary
	Added        int64 `json:"added"`
	AlreadyThere int64 `json:"already_there"`
	// From and To are the times of its earliest and latest calls.
	From record.Opt[time.Time] `json:"from"`
	To   record.Opt[time.Time] `json:"to"`
}

// A StoreError is the store's fault, and not the file's.
type StoreError struct{ error }

func (e StoreError) Unwrap() error { return e.error }

// batchSize keeps the store's lock from a running server for only a moment.
const batchSize = 2000

// Import adds the calls in the file at path to db, but for those that it has.
// Progress is told how many bytes have been read, and of how many, or of -1.
// The result is never nil: what was read before a fault in the file is stored.
func (r *Reader) Import(ctx context.Context, path string, db Store, progress func(done, size int64)) (*Imported, error) {
	f := r.newFile(ctx, path)
	result := &Imported{Summary: f.summary}
	ids := namer{seen: recent[uint32]{limit: rememberedRows}}
	var batch []*record.Record
	var broken error // once the store has failed, it is not asked again
	flush := func() error {
		if len(batch) == 0 || broken != nil {
			return broken
		}
		added, err := db.AppendNew(ctx, batch)
		if err != nil {
			broken = StoreError{err}
			return broken
		}
		result.count(batch, added)
		batch = nil
		progress(f.input.Done, f.input.Size)
		return nil
	}
	f.needsTimes = true
	f.visit = func(call *record.Record) error {
		call = clone(call)
		call.ID = ids.name(call) // before any renaming, so that a flag makes no call new
		if r.rename(call); call.Source == record.Live {
			call.Source = record.Import
		}
		if batch = append(batch, call); len(batch) < batchSize {
			return nil
		}
		return flush()
	}
	err := f.readPath()
	return result, cmp.Or(flush(), err)
}

func (i *Imported) count(batch []*record.Record, added int) {
	i.Added += int64(added)
	i.AlreadyThere += int64(len(batch) - added)
	for _, call := range batch {
		if !i.From.Valid || call.At.Before(i.From.V) {
			i.From = record.Some(call.At)
		}
		if call.At.After(i.To.V) {
			i.To = record.Some(call.At)
		}
	}
}

// clone returns a copy of call that holds on to no part of its file.
func clone(call *record.Record) *record.Record {
	copied, err := record.ParseStored(string(call.AppendStored(nil)))
	if err != nil {
		panic("ingest: a record cannot be read back: " + err.Error())
	}
	return copied
}

// rememberedRows is how far apart two identical rows may lie and both count.
const rememberedRows = 1_000_000

// A namer gives the calls of one file their ids.
type namer struct {
	seen    recent[uint32] // how often each content has come
	content []byte
}

// name returns the id that Hourgate gave call, or else a hash of what it says and
// of how many calls before it said the same. Stores keep these ids, so what is
// hashed must never change.
func (n *namer) name(call *record.Record) string {
	if id, err := uuid.Parse(call.ID); err == nil {
		return id.String()
	}
	b := binary.BigEndian.AppendUint64(n.content[:0], uint64(call.At.Round(time.Millisecond).UnixMilli())) // as a spreadsheet keeps it
	for _, ms := range [...]float64{call.FirstByteMS.V, call.FirstTokenMS.V, call.FirstAnswerMS.V, call.TotalMS.V} {
		b = binary.BigEndian.AppendUint64(b, math.Float64bits(ms))
	}
	for _, count := range [...]int64{call.Status.V, call.InputTokens.V, call.OutputTokens.V} {
		b = binary.BigEndian.AppendUint64(b, uint64(count))
	}
	var request string
	if len(call.Attempts) > 0 {
		request = call.Attempts[0].ProviderRequestID
	}
	for _, text := range [...]string{call.Provider, call.Model, call.Region, call.Route, call.Node, call.Key, call.Session, request} {
		b = append(append(b, strings.ToLower(text)...), 0)
	}
	if call.Outcome == record.OK { // and not which failure it is, which a later version may tell better
		b = append(b, 1)
	}
	sum := sha256.Sum256(b)
	key := binary.BigEndian.Uint64(sum[:])
	before := n.seen.get(key)
	if n.seen.set(key, before+1); before > 0 {
		sum = sha256.Sum256(binary.BigEndian.AppendUint32(sum[:], before))
	}
	n.content = b
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80 // a UUID of version 8
	return uuid.UUID(sum[:16]).String()
}
