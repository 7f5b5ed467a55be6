package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store/ch"
)

// clickHouseBatch is the most records in one insert. Each insert makes files, so the server wants few.
const clickHouseBatch = 8192

// stamps name the batches of one writer. Their numbers follow the clock, so that records sort
// by order of writing among processes too, but they rise whatever the clock does.
type stamps struct {
	writer string
	free   int64
}

func newStamps() stamps { return stamps{writer: uuid.NewString(), free: 1} }

// seqsPerNumber is how many records there is room for between two numbers.
const seqsPerNumber = 1000

func (s *stamps) next(records int) ch.Stamp {
	const latest = 1 << 52 // the year 2112; a seq must fit in an int64
	number := max(s.free, min(time.Now().UnixMicro(), latest))
	s.free = number + int64(records)/seqsPerNumber + 1
	return ch.Stamp{Writer: s.writer, Number: number}
}

// An entry is a record that can be kept, with its JSON.
type entry struct {
	*record.Record
	json string
}

// entries leaves out all but the first record with an id.
func entries(records []*record.Record, invalid func(*InvalidError) error) ([]entry, error) {
	all, seen := make([]entry, 0, len(records)), make(map[string]bool, len(records))
	var json []byte
	for i, r := range records {
		var fault error
		if json, fault = appendStored(json[:0], r); fault != nil {
			if err := invalid(&InvalidError{i, fault.Error()}); err != nil {
				return nil, err
			}
		} else if !seen[r.ID] {
			all, seen[r.ID] = append(all, entry{r, string(json)}), true
		}
	}
	return all, nil
}

func idsOf(entries []entry) []string {
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return ids
}

// A liveWriter sends the calls of this process. No other sends under its name, so it can remember its totals.
type liveWriter struct {
	mu     sync.Mutex
	stamps stamps
	tally  tally

	// Of the last batch, which is the only one that may be tried again.
	batch string
	stamp ch.Stamp
	doubt bool
}

// forget lets go of past quarter-hours, and learns the keys that other processes have given a place.
func (w *liveWriter) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally = nil
}

func (c *clickHouse) appendLive(ctx context.Context, b batch, invalid func(*InvalidError) error) error {
	if c.outbox == nil {
		return ErrReadOnly
	}
	all, err := entries(b.records, invalid)
	if err != nil {
		return err
	}
	w := &c.live
	w.mu.Lock()
	defer w.mu.Unlock()
	if b.id != w.batch {
		w.batch, w.stamp, w.doubt = b.id, w.stamps.next(len(all)), false
	}
	if w.tally == nil {
		w.tally = tally{}
	}
	if err = w.tally.send(ctx, c.db, w.stamp, all, nil); err == nil {
		return nil
	}
	w.tally = nil
	if w.doubt && !errors.Is(err, ch.ErrInDoubt) {
		err = fmt.Errorf("%w (%w before)", err, ch.ErrInDoubt)
	}
	w.doubt = errors.Is(err, ch.ErrInDoubt)
	return fmt.Errorf("append to %w", noRoom(err))
}

// A tally is what one writer knows of some quarter-hours. It is of no use after an error.
type tally map[int64]map[rollup.Slot]*slotTally

type slotTally struct {
	roster rollup.Roster // of all writers
	own    ch.Total
}

// send stores a batch, less the ids to skip. It may have been stored before, in whole or in part,
// and another process may be sending it too: each writes the same rows, and the same totals.
func (t tally) send(ctx context.Context, db *ch.DB, stamp ch.Stamp, all []entry, skip map[string]bool) error {
	rows, records, quarters := make([]ch.Row, 0, len(all)), make([]*record.Record, 0, len(all)), map[int64]bool{}
	for i, e := range all {
		if skip[e.ID] {
			continue
		}
		row := ch.Row{
			Position: ch.Position{At: e.At.UnixMicro(), Seq: stamp.Number*seqsPerNumber + int64(i)},
			ID:       e.ID, Imported: e.Source == record.Import, Simulated: e.Simulated, JSON: e.json,
		}
		for l, text := range labels(e.Record) {
			row.Labels[l] = rollup.Label(text)
		}
		rows, records, quarters[e.At.Truncate(rollup.Width).Unix()] = append(rows, row), append(records, e.Record), true
	}
	err := t.load(ctx, db, stamp.Writer, slices.Collect(maps.Keys(quarters)))
	blocks := rollup.Summarize(records, func(slot rollup.Slot) *rollup.Roster {
		if err == nil {
			err = t.load(ctx, db, stamp.Writer, []int64{slot.Quarter}) // an attempt may start in a later one
		}
		return &t.of(slot).roster
	})
	if err != nil {
		return err
	}
	var totals []ch.Total
	for _, b := range blocks {
		own := &t.of(b.Slot).own
		if own.Number >= stamp.Number {
			continue // it has counted this batch
		}
		if own.Data != nil {
			sum, err := rollup.Compact([]rollup.Block{own.Block, b})
			if err != nil {
				return err
			}
			b = sum
		}
		*own = ch.Total{Block: b, Stamp: stamp}
		totals = append(totals, *own)
	}
	return db.Write(ctx, stamp, rows, totals)
}

func (t tally) of(slot rollup.Slot) *slotTally {
	if t[slot.Quarter] == nil {
		t[slot.Quarter] = map[rollup.Slot]*slotTally{}
	}
	if t[slot.Quarter][slot] == nil {
		t[slot.Quarter][slot] = new(slotTally)
	}
	return t[slot.Quarter][slot]
}

// load reads those of quarters that t has not met.
func (t tally) load(ctx context.Context, db *ch.DB, writer string, quarters []int64) error {
	quarters = slices.DeleteFunc(quarters, func(q int64) bool { return t[q] != nil })
	totals, err := db.Totals(ctx, quarters)
	for _, q := range quarters {
		t[q] = map[rollup.Slot]*slotTally{}
	}
	for _, total := range totals {
		// Reads report a damaged block. It must not stop new calls being kept.
		if slot := t.of(total.Slot); slot.roster.Load(total.Block) == nil && total.Writer == writer {
			slot.own = total
		}
	}
	return err
}
