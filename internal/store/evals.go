package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// evalsVersion is the first format that has evals.
const evalsVersion = 4

// The errors of evals that callers branch on.
var (
	ErrNoEval    = errors.New("no such eval")
	ErrAmbiguous = errors.New("more than one eval has an id that starts so")
)

// fetchEvals is fetch for the tables of evals.
func fetchEvals[T any](ctx context.Context, s *Store, scan scanner[T], query string, args ...any) ([]T, error) {
	if s.version < evalsVersion {
		return nil, nil
	}
	return fetch(ctx, s, scan, query, args...)
}

// SaveEval stores a new run. Its design may be nil.
func (s *Store) SaveEval(run *trial.Run, design []byte) error {
	return s.writeEval(run, `INSERT INTO evals (id, ended_at, run, kind, design) VALUES (?, ?, ?, ?, ?)`, string(run.Kind), design)
}

// UpdateEval stores what has changed in a run, unless it has ended or been removed.
func (s *Store) UpdateEval(run *trial.Run) error {
	return s.writeEval(run, `UPDATE evals SET ended_at = ?2, run = ?3 WHERE id = ?1 AND ended_at = 0`)
}

// writeEval runs a statement whose first arguments are a run's id, end and JSON.
func (s *Store) writeEval(run *trial.Run, statement string, more ...any) error {
	text, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return s.writeDurably(executing(statement, append([]any{run.ID, micros(run.EndedAt.V), string(text)}, more...)...))
}

// AddResults stores results of one run, or returns [ErrNoEval] if that has been removed. One whose
// number the run has already is left as it was.
func (s *Store) AddResults(results ...*trial.Result) error {
	if len(results) == 0 {
		return nil
	}
	return s.write(func(tx *txn) error {
		runs, err := gather(tx, scanValue[int64], `SELECT seq FROM evals WHERE id = ?`, results[0].Run)
		if len(runs) == 0 {
			return cmp.Or[error](err, refusal{ErrNoEval})
		}
		for _, r := range results {
			rest := *r
			rest.Output = ""
			text, err := json.Marshal(&rest)
			if err == nil {
				_, err = tx.exec(`INSERT INTO eval_results VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, r.Run, r.Number, r.Sitting, string(text), r.Output)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Eval returns the run whose id starts with some text. With none, it is the latest.
func (s *Store) Eval(ctx context.Context, prefix string) (*trial.Run, error) {
	runs, err := fetchEvals(ctx, s, scanJSON[trial.Run], `SELECT run FROM evals WHERE substr(id, 1, length(?1)) = ?1 ORDER BY seq DESC LIMIT 2`, prefix)
	if len(runs) > 1 && prefix != "" {
		return nil, ErrAmbiguous
	}
	return one(runs, err, ErrNoEval)
}

// Evals returns the latest runs, newest first.
func (s *Store) Evals(ctx context.Context, limit int) ([]*trial.Run, error) {
	return fetchEvals(ctx, s, scanJSON[trial.Run], `SELECT run FROM evals ORDER BY seq DESC LIMIT ?`, limit)
}

// OpenPlans returns the planned runs that have not ended.
func (s *Store) OpenPlans(ctx context.Context) ([]*trial.Run, error) {
	return fetchEvals(ctx, s, scanJSON[trial.Run], `SELECT run FROM evals WHERE kind = 'plan' AND ended_at = 0`)
}

// EvalDesign returns what was stored with a run.
func (s *Store) EvalDesign(ctx context.Context, id string) ([]byte, error) {
	designs, err := fetchEvals(ctx, s, scanValue[[]byte], `SELECT design FROM evals WHERE id = ?`, id)
	return one(designs, err, ErrNoEval)
}

// Results returns a run's results in order, with their outputs if asked.
func (s *Store) Results(ctx context.Context, run string, outputs bool) ([]*trial.Result, error) {
	return fetchEvals(ctx, s, scanResult, `SELECT result, CASE WHEN ?2 = 1 THEN output ELSE '' END FROM eval_results WHERE eval = ?1 ORDER BY number`, run, outputs)
}

func scanResult(rows *sql.Rows) (*trial.Result, error) {
	var text []byte
	var output string
	if err := rows.Scan(&text, &output); err != nil {
		return nil, err
	}
	r := new(trial.Result)
	err := json.Unmarshal(text, r)
	r.Output = output
	return r, err
}

// ResultNumbers returns the numbers of the results that a run has.
func (s *Store) ResultNumbers(ctx context.Context, run string) ([]int, error) {
	return fetchEvals(ctx, s, scanValue[int], `SELECT number FROM eval_results WHERE eval = ? ORDER BY number`, run)
}

// EndEval marks a run as ended at a time, with the reason if that is early.
func (s *Store) EndEval(run *trial.Run, now time.Time, stopped string) error {
	run.EndedAt, run.Stopped = record.Some(now.UTC()), stopped
	return s.UpdateEval(run)
}

// RemoveEval deletes a run and its results.
func (s *Store) RemoveEval(id string) error {
	return s.write(func(tx *txn) error {
		s.erased.Store(true)
		_, err := tx.exec(`DELETE FROM eval_results WHERE eval = ?`, id)
		if err == nil {
			_, err = tx.exec(`DELETE FROM evals WHERE id = ?`, id)
		}
		return err
	})
}

// An Extent says which results a run has. They never change once stored, so neither does anything made of them while it holds.
type Extent struct{ Count, Last int }

// ResultExtent reads only an index.
func (s *Store) ResultExtent(ctx context.Context, run string) (Extent, error) {
	scan := func(rows *sql.Rows) (e Extent, err error) {
		err = rows.Scan(&e.Count, &e.Last)
		return e, err
	}
	extents, err := fetchEvals(ctx, s, scan, `SELECT count(*), coalesce(max(number), 0) FROM eval_results WHERE eval = ?`, run)
	return one(extents, err, nil)
}

// NumberedResults returns some of a run's results with their outputs, in the order of the numbers.
func (s *Store) NumberedResults(ctx context.Context, run string, numbers []int) (results []*trial.Result, _ error) {
	for _, number := range numbers {
		found, err := fetchEvals(ctx, s, scanResult, `SELECT result, output FROM eval_results WHERE eval = ? AND number = ?`, run, number)
		if err != nil {
			return nil, err
		}
		results = append(results, found...)
	}
	return results, nil
}
