package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store/ch"
)

const (
	outboxLinger = 200 * time.Millisecond
	outboxBytes  = 16 << 20 // of one batch

	// knownFor is how long the id of a job's record is remembered. A provider's batch may be
	// read again after a crash, and what it cost must then not be charged again.
	knownFor = 30 * 24 * time.Hour
)

// An outbox is a table beside the jobs. It holds a record from the commit that makes it until
// ClickHouse has it. The oldest records are sealed as a batch, and nothing else is until that
// has arrived. Any process may send it, any number of times.
type outbox struct {
	store   *Store
	stamps  stamps        // belong to whoever has the store's turn
	sending chan struct{} // spares this process from sending a batch twice

	wake   chan struct{}
	stop   context.CancelFunc
	sender sync.WaitGroup
}

func newOutbox(s *Store) *outbox {
	ctx, stop := context.WithCancel(context.Background())
	o := &outbox{store: s, stamps: newStamps(), sending: make(chan struct{}, 1), wake: make(chan struct{}, 1), stop: stop}
	o.sender.Go(func() { o.run(ctx) })
	return o
}

// run sends the records of jobs. It reports nothing: [Store.Maintain] meets the same error, and does.
func (o *outbox) run(ctx context.Context) {
	for wait := outboxLinger; ; {
		select {
		case <-ctx.Done():
			return
		case <-o.wake:
		}
		if pause.For(ctx, wait) == nil && o.flush(ctx) == nil {
			wait = outboxLinger
		} else {
			wait = min(2*wait, maxBackoff)
			signal(o.wake)
		}
	}
}

// close makes a last try. What is left waits for the next server.
func (o *outbox) close() {
	o.stop()
	o.sender.Wait()
	select {
	case <-o.wake:
		ctx, cancel := context.WithTimeout(context.Background(), maxBackoff)
		defer cancel()
		_ = o.flush(ctx)
	default:
	}
}

// post reports whether the outbox did not know the record's id.
func post(tx *txn, e entry, known time.Time) (bool, error) {
	n, err := tx.exec(`INSERT INTO outbox (id, record, known, writer, batch) VALUES (?, ?, ?, '', 0) ON CONFLICT DO NOTHING`, e.ID, e.json, micros(known))
	return n > 0, err
}

func (c *clickHouse) appendVerdicts(tx *txn, verdicts []*Verdict) error {
	if err := tx.lockHistory(); err != nil {
		return err
	}
	for _, v := range verdicts {
		// A record that cannot be kept must not cost a job its answer.
		if json, fault := appendStored(nil, v.Record); fault == nil {
			var err error
			if v.Recorded, err = post(tx, entry{v.Record, string(json)}, time.Now().Add(knownFor)); err != nil {
				return err
			}
		}
	}
	signal(c.outbox.wake) // its first step waits for this commit
	return nil
}

func (c *clickHouse) appendNew(ctx context.Context, b batch, invalid func(*InvalidError) error) (added int, _ error) {
	if c.outbox == nil {
		return 0, ErrReadOnly
	}
	all, err := entries(b.records, invalid)
	if err == nil {
		err = c.db.Ready(ctx)
	}
	var known map[string]bool
	if err == nil {
		known, err = c.db.Known(ctx, idsOf(all), ch.Stamp{})
	}
	if err == nil {
		err = c.outbox.store.transactAlone(ctx, historyLock, func(tx *txn) error {
			for _, e := range slices.DeleteFunc(all, func(e entry) bool { return known[e.ID] }) {
				if isNew, err := post(tx, e, time.Time{}); err != nil {
					return err
				} else if isNew {
					added++
				}
			}
			return nil
		})
	}
	if err == nil {
		err = c.outbox.flush(ctx)
	}
	if err != nil {
		return 0, fmt.Errorf("append records: %w", noRoom(err))
	}
	return added, nil
}

// flush returns once all that was in the outbox has arrived.
func (o *outbox) flush(ctx context.Context) error {
	select {
	case o.sending <- struct{}{}:
		defer func() { <-o.sending }()
	case <-ctx.Done():
		return ctx.Err()
	}
	db := o.store.clickHouse.db
	for {
		var p parcel
		if err := o.store.transactAlone(ctx, historyLock, func(tx *txn) error { return o.seal(tx, &p) }); err != nil || len(p.texts) == 0 {
			return err
		}
		all := p.entries()
		known, err := db.Known(ctx, idsOf(all), p.Stamp)
		if err == nil {
			err = tally{}.send(ctx, db, p.Stamp, all, known)
		}
		if err == nil {
			err = o.store.transactAlone(ctx, historyLock, p.arrived)
		}
		if err != nil || p.last {
			return err
		}
	}
}

// A parcel is a sealed batch.
type parcel struct {
	ch.Stamp
	from, to int64 // the seqs of its first and last rows
	texts    []string
	last     bool // nothing was left behind it
}

// seal reads the batch that is sealed, or else seals one. No network but the database's is waited for under its lock.
func (o *outbox) seal(tx *txn, p *parcel) error {
	size := 0
	p.last = true
	err := tx.each(func(rows *sql.Rows) (bool, error) {
		var seq int64
		var text string
		var stamp ch.Stamp
		if err := rows.Scan(&seq, &text, &stamp.Writer, &stamp.Number); err != nil {
			return false, err
		}
		if len(p.texts) == 0 {
			p.Stamp, p.from = stamp, seq
		}
		if stamp != p.Stamp || p.Writer == "" && (size >= outboxBytes || len(p.texts) == clickHouseBatch) {
			p.last = false
			return false, nil
		}
		p.texts, p.to, size = append(p.texts, text), seq, size+len(text)
		return true, nil
	}, `SELECT seq, record, writer, batch FROM outbox WHERE record <> '' ORDER BY seq LIMIT +?`, clickHouseBatch+1)
	if err != nil || len(p.texts) == 0 || p.Writer != "" {
		return err
	}
	p.Stamp = o.stamps.next(len(p.texts))
	_, err = tx.exec(`UPDATE outbox SET writer = ?, batch = ? WHERE seq BETWEEN ? AND ? AND record <> ''`, p.Writer, p.Number, p.from, p.to)
	return err
}

func (p *parcel) entries() (all []entry) {
	for _, text := range p.texts {
		// It was checked on the way in. One that has been damaged since must not hold up the rest.
		if r, err := record.ParseStored(text); err == nil {
			all = append(all, entry{r, text})
		}
	}
	return all
}

func (p *parcel) arrived(tx *txn) error {
	const sent = `seq BETWEEN ? AND ? AND writer = ? AND batch = ?`
	_, err := tx.exec(`DELETE FROM outbox WHERE known = 0 AND `+sent, p.from, p.to, p.Writer, p.Number)
	if err == nil {
		_, err = tx.exec(`UPDATE outbox SET record = '', writer = '' WHERE `+sent, p.from, p.to, p.Writer, p.Number)
	}
	return err
}

// emptyOutbox puts in the store's own tables what was left waiting for a ClickHouse that it no longer has.
func (s ownTables) emptyOutbox(ctx context.Context) error {
	if left, err := fetch(ctx, s.Store, scanValue[int], `SELECT 1 FROM outbox WHERE record <> '' LIMIT 1`); err != nil || len(left) == 0 {
		return err
	}
	o := outbox{stamps: newStamps()}
	return s.inSteps(ctx, historyLock, func(tx *txn) (bool, error) {
		defer s.appender.rosters.forget() // the commit may fail
		var p parcel
		if err := o.seal(tx, &p); err != nil {
			return false, err
		}
		var records []*record.Record
		for _, e := range p.entries() {
			records = append(records, e.Record)
		}
		if _, err := s.appender.write(tx, newBatch("", records), func(*InvalidError) error { return nil }); err != nil {
			return false, err
		}
		return !p.last, p.arrived(tx)
	})
}

func oldIDs(now time.Time) []expiry {
	return []expiry{deletion("outbox", stepRecords, `record = '' AND known < ?`, now.UnixMicro())}
}
