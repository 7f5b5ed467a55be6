package store

import (
	"context"
	"database/sql"
)

// A RunStage says how far a schedule's run has come.
type RunStage int

// The stages, in order.
const (
	RunPending   RunStage = iota
	RunSubmitted          // its set has all its jobs
	RunEnded              // and its output is written
	RunMissed             // its time ran out before it was submitted
)

// A ScheduleRun is one day of a schedule.
type ScheduleRun struct {
	Name, Date string
	Stage      RunStage
	Set        string
	Problem    string // that keeps or kept it from the next stage
}

// ScheduleRuns returns a schedule's latest runs, newest first.
func (s *Store) ScheduleRuns(ctx context.Context, name string, limit int) ([]ScheduleRun, error) {
	return fetch(ctx, s, func(rows *sql.Rows) (r ScheduleRun, err error) {
		err = rows.Scan(&r.Name, &r.Date, &r.Stage, &r.Set, &r.Problem)
		return r, err
	}, `SELECT name, date, stage, set_id, problem FROM schedule_runs WHERE name = ? ORDER BY date DESC LIMIT ?`, name, limit)
}

// SaveScheduleRun stores a run for good, unless another process has taken it further.
func (s *Store) SaveScheduleRun(r ScheduleRun) error {
	return s.writeDurably(executing(`INSERT INTO schedule_runs VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (name, date) DO UPDATE
		SET stage = ?3, set_id = coalesce(nullif(?4, ''), schedule_runs.set_id), problem = ?5
		WHERE schedule_runs.stage <= ?3 AND schedule_runs.stage < ?6`,
		r.Name, r.Date, int64(r.Stage), r.Set, r.Problem, int64(RunEnded)))
}
