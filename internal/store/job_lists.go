package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// inList chooses the jobs of one state and lane. Its index is on an expression, so that no other query is drawn to it.
const inList = `INDEXED BY jobs_listed WHERE state || ' ' || lane = ?1`

func listOf(state JobState, lane record.Lane) string { return fmt.Sprint(state, " ", lane) }

var (
	unendedStates = []JobState{JobBlocked, JobWaiting, JobRunning, JobBatched}
	everyState    = append([]JobState{JobDone, JobFailed, JobCancelled}, unendedStates...)
	everyLane     = append([]record.Lane{""}, record.Lanes...)
)

// A Backlog counts the jobs of one lane that have not ended. Its lane is "" for those with no plan yet.
type Backlog struct {
	Lane                      record.Lane
	Waiting, Running, Overdue int64
}

// Backlogs returns one for each lane. A job that is with a provider's batch API is running.
func (s *Store) Backlogs(ctx context.Context, now time.Time) (all []Backlog, err error) {
	for _, lane := range everyLane {
		b := Backlog{Lane: lane}
		for _, state := range unendedStates {
			var count, overdue int64
			err := s.visit(ctx, func(rows *sql.Rows) (bool, error) { return false, rows.Scan(&count, &overdue) },
				`SELECT count(*), count(*) FILTER (WHERE due <> 0 AND due < ?2) FROM jobs `+inList, listOf(state, lane), micros(now))
			if err != nil {
				return nil, err
			}
			if b.Overdue += overdue; state == JobRunning || state == JobBatched {
				b.Running += count
			} else {
				b.Waiting += count
			}
		}
		all = append(all, b)
	}
	return all, nil
}

// LatestJobs returns the first page of [Store.Jobs], newest first and with no bodies. It is
// as quick for a state or a lane that few jobs have as for any other.
func (s *Store) LatestJobs(ctx context.Context, q JobQuery) (jobs []*Job, _ error) {
	q.NewestFirst, q.Responses = true, false
	states, lanes := q.States, []record.Lane{q.Lane}
	if len(states) == 0 {
		states = everyState
	}
	if q.Lane == "" {
		lanes = everyLane
	}
	if q.Set != "" || len(q.States) == 0 && q.Lane == "" {
		for j, err := range s.Jobs(ctx, q) {
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, j)
		}
		return jobs, nil
	}
	for _, state := range states {
		for _, lane := range lanes {
			some, err := fetch(ctx, s, scanJob, selectJobs+inList+` AND seq < ?2 AND (?3 IS NULL OR owner = ?3) ORDER BY seq DESC LIMIT ?4`,
				listOf(state, lane), cmp.Or(q.After, 1<<62), sql.Null[string](q.Owner), q.Limit)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, some...)
		}
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(b.Seq, a.Seq) })
	return jobs[:min(len(jobs), q.Limit)], nil
}
