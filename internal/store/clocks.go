package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/rollup"
)

// clocksVersion is the first format that has the clocks' events.
const clocksVersion = 5

// sameEvent is how close two watchers of one node put the same event.
const sameEvent = 2500 * time.Millisecond

// SaveClock stores events, and then a state. An event replaces the one with its watcher and
// number, and is left out if another watcher of its node has stored it: each process sees a step.
func (s *Store) SaveClock(ctx context.Context, events []watch.Event, state *watch.State) error {
	return s.AppendClock(ctx, events, []*watch.State{state})
}

// AppendClock is [Store.SaveClock] with many states.
func (s *Store) AppendClock(ctx context.Context, events []watch.Event, states []*watch.State) error {
	err := s.transactAlone(ctx, stateLock, func(tx *txn) (err error) {
		for i := 0; err == nil && i < len(events); i++ {
			err = insertClockEvent(tx, &events[i])
		}
		for i := 0; err == nil && i < len(states); i++ {
			err = insertClockState(tx, states[i])
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write the clocks' events to %s: %w", s.path, err)
	}
	return nil
}

// insertClockState does not update that of its quarter-hour, since it must become the last that was written.
func insertClockState(tx *txn, state *watch.State) error {
	text, err := json.Marshal(state)
	if err != nil {
		return err
	}
	quarter := state.At.Truncate(rollup.Width).Unix()
	if _, err := tx.exec(`DELETE FROM clock_states WHERE quarter = ? AND node = ? AND simulated = ?`, quarter, state.Node, state.Simulated); err != nil {
		return err
	}
	_, err = tx.exec(`INSERT INTO clock_states (quarter, node, simulated, state) VALUES (?, ?, ?, ?)`, quarter, state.Node, state.Simulated, string(text))
	return err
}

func insertClockEvent(tx *txn, e *watch.Event) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = tx.exec(`INSERT INTO clock_events (watcher, number, kind, node, simulated, at, until, event)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
		WHERE EXISTS (SELECT 1 FROM clock_events WHERE watcher = ?1 AND number = ?2)
			OR NOT EXISTS (SELECT 1 FROM clock_events
				WHERE at BETWEEN ?6 - ?9 AND ?6 + ?9 AND watcher <> ?1 AND kind = ?3 AND node = ?4 AND simulated = ?5)
		ON CONFLICT (watcher, number) DO UPDATE SET kind = ?3, node = ?4, simulated = ?5, at = ?6, until = ?7, event = ?8`,
		e.Watcher, e.Seq, string(e.Kind), e.Node, e.Simulated, e.At.UnixMicro(), e.Until.UnixMicro(), string(text), sameEvent.Microseconds())
	return err
}

// ClockEvents returns up to limit events that reach into a range, whose zero bounds are open. The latest to begin is first.
func (s *Store) ClockEvents(ctx context.Context, since, until time.Time, limit int) ([]watch.Event, error) {
	if s.version < clocksVersion {
		return nil, nil // a reader does not migrate
	}
	span := spanOf(since, until, time.Time.UnixMicro)
	found, err := fetch(ctx, s, scanJSON[watch.Event], `SELECT event FROM clock_events WHERE (at >= ?1 OR until >= ?1) AND (at < ?2 OR until < ?2)
		ORDER BY at DESC, number DESC, watcher LIMIT ?3`, span.from, span.to, limit)
	events := make([]watch.Event, len(found))
	for i, e := range found {
		events[i] = *e
	}
	return events, err
}

// A ClockQuarter is a quarter-hour in which a clock was watched.
type ClockQuarter struct {
	Start    time.Time
	OffsetMS sql.Null[float64] // the furthest that any node last was from its NTP servers, either way
}

// ClockQuarters returns those that reach into a range, oldest first.
func (s *Store) ClockQuarters(ctx context.Context, since, until time.Time) ([]ClockQuarter, error) {
	if s.version < clocksVersion {
		return nil, nil
	}
	offset := either(s, `state ->> 'offset_ms'`, `(state::json ->> 'offset_ms')::float8`)
	span := quarters(since.Truncate(rollup.Width), until)
	return fetch(ctx, s, func(rows *sql.Rows) (q ClockQuarter, err error) {
		var start int64
		err = rows.Scan(&start, &q.OffsetMS)
		q.Start = time.Unix(start, 0).UTC()
		return q, err
	}, `SELECT quarter, max(abs(`+offset+`)) FROM clock_states WHERE quarter >= ? AND quarter < ? GROUP BY quarter ORDER BY quarter`, span.from, span.to)
}

// LastClockState returns the state that was written last, or nil.
func (s *Store) LastClockState(ctx context.Context) (*watch.State, error) {
	if s.version < clocksVersion {
		return nil, nil
	}
	states, err := fetch(ctx, s, scanJSON[watch.State], `SELECT state FROM clock_states ORDER BY seq DESC LIMIT 1`)
	return one(states, err, nil)
}

// LastWritten returns the time of the state that was written last, or failing that of the call, or zero.
// It is not the latest time in the store, which one bad day of a clock would put in the future for years.
func (s *Store) LastWritten(ctx context.Context) (written time.Time, _ error) {
	state, err := s.LastClockState(ctx)
	if err != nil {
		return written, err
	}
	if state != nil {
		return state.At, nil
	}
	times, err := fetch(ctx, s, scanValue[int64], `SELECT at FROM records WHERE seq = (SELECT max(seq) FROM records) AND imported = 0`)
	if len(times) > 0 {
		written = time.UnixMicro(times[0]).UTC()
	}
	return written, err
}

// ExpiryTime returns the time by which data should expire. That is now, but for the first day after
// over a week in which no clock was watched: one that starts years ahead looks just like that.
// It is of use only while a watcher writes its states here.
func (s *Store) ExpiryTime(ctx context.Context, now time.Time) (time.Time, error) {
	const day = 24 * time.Hour
	quarters, err := fetch(ctx, s, scanValue[int64], `SELECT quarter FROM clock_states WHERE quarter <= ? ORDER BY seq DESC LIMIT 1`, now.Add(-day).Unix())
	if len(quarters) > 0 && quarters[0] < now.Add(-7*day).Unix() {
		return time.Unix(quarters[0], 0), err
	}
	return now, err
}

// oldClocks expires events and states with the records that they explain.
func oldClocks(now time.Time, r Retention) []expiry {
	if r.Records == 0 {
		return nil
	}
	before := now.Add(-r.Records)
	return []expiry{
		deletion("clock_events", stepRecords, `at < ?`, before.UnixMicro()),
		deletion("clock_states", stepRecords, `quarter < ?`, before.Add(-rollup.Width).Unix()),
	}
}
