package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/trial"
)

// A KeptCall is a sample of production: a live call with its text.
type KeptCall struct {
	Conditions     trial.Conditions
	FinishReason   string
	Prompt, Answer string
	// Size is the bytes of both. It is set only in reading.
	Size int64
}

// ErrCallExpired means that a kept call is no longer in the store.
var ErrCallExpired = errors.New("the sample has expired")

// KeepCall stores a call, unless its quarter-hour has so many already. So a cap holds across restarts.
func (s *Store) KeepCall(c *KeptCall, most int64) error {
	conditions, err := json.Marshal(&c.Conditions)
	if err != nil {
		return err
	}
	at := c.Conditions.At
	quarter := at.Truncate(rollup.Width)
	return s.write(executing(`INSERT INTO samples (id, at, size, conditions, finish, answer, prompt) SELECT ?, ?, ?, ?, ?, ?, ?
		WHERE (SELECT count(*) FROM samples WHERE at >= ? AND at < ?) < ? ON CONFLICT DO NOTHING`,
		c.Conditions.RequestID, micros(at), len(c.Prompt)+len(c.Answer), string(conditions), c.FinishReason, c.Answer, c.Prompt,
		micros(quarter), micros(quarter.Add(rollup.Width)), most))
}

// KeptCalls returns those in a filter's range, route, provider and model, oldest first and without their text.
func (s *Store) KeptCalls(ctx context.Context, f Filter) (calls []*KeptCall, err error) {
	if s.version < evalsVersion {
		return nil, nil
	}
	within := spanOf(f.Since, f.Until, micros)
	err = s.visit(ctx, func(rows *sql.Rows) (bool, error) {
		var c KeptCall
		var conditions []byte
		if err := errors.Join(rows.Scan(&conditions, &c.FinishReason, &c.Size), json.Unmarshal(conditions, &c.Conditions)); err != nil {
			return false, err
		}
		if provider, model, _ := strings.Cut(c.Conditions.Target, "/"); is(c.Conditions.Route, f.Route) && is(provider, f.Provider) && is(model, f.Model) {
			calls = append(calls, &c)
		}
		return true, nil
	}, `SELECT conditions, finish, size FROM samples WHERE at >= ? AND at < ? ORDER BY at, seq`, within.from, within.to)
	return calls, err
}

// KeptText returns the prompt and the answer of the call with a record's id.
func (s *Store) KeptText(ctx context.Context, id string) (prompt, answer string, err error) {
	scan := func(rows *sql.Rows) (text [2]string, err error) { return text, rows.Scan(&text[0], &text[1]) }
	texts, err := fetchEvals(ctx, s, scan, `SELECT prompt, answer FROM samples WHERE id = ?`, id)
	text, err := one(texts, err, ErrCallExpired)
	return text[0], text[1], err
}

func (s *Store) oldKept(now time.Time, keep time.Duration) []expiry {
	if keep <= 0 {
		return nil
	}
	const step = 50 // each may be large, and is overwritten
	e := deletion("samples", step, `at < ?`, micros(now.Add(-keep)))
	return []expiry{{e.table, e.condition, e.arg, func(tx *txn) (bool, error) {
		s.erased.Store(true)
		return e.step(tx)
	}}}
}
