package store

import (
	"context"
	"database/sql"
	"iter"
	"math"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// Job returns the job with an id and its response, or [ErrNoJob].
func (s *Store) Job(ctx context.Context, id string) (*Job, error) {
	jobs, err := fetch(ctx, s, scanJob, selectResponses+`WHERE id = ?`, id)
	return one(jobs, err, ErrNoJob)
}

// JobWithRequest returns the job with an id and its request, or [ErrNoJob].
func (s *Store) JobWithRequest(ctx context.Context, id string) (*Job, error) {
	jobs, err := fetch(ctx, s, scanJob, selectRequests+`WHERE id = ?`, id)
	return one(jobs, err, ErrNoJob)
}

// A JobQuery chooses jobs. A field that is not set chooses all.
type JobQuery struct {
	Owner  record.Opt[string]
	Set    string
	States []JobState
	Lane   record.Lane

	NewestFirst bool
	After       int64 // the Seq of the job that precedes the first
	Limit       int
	Responses   bool
}

// Jobs yields jobs in the order of their commits. It reads a page at a time, so
// that a slow caller holds no connection.
func (s *Store) Jobs(ctx context.Context, q JobQuery) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		const pageJobs, pageBytes = 500, 8 << 20
		left := q.Limit
		if left == 0 {
			left = math.MaxInt
		}
		for left > 0 {
			var page []*Job
			size := 0
			query, args := q.sql()
			err := s.visit(ctx, func(rows *sql.Rows) (bool, error) {
				j, err := scanJob(rows)
				page, size = append(page, j), size+len(j.Response)
				return len(page) < min(left, pageJobs) && size < pageBytes, err
			}, query+` LIMIT +?`, append(args, min(left, pageJobs))...)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, j := range page {
				if q.After = j.Seq; !yield(j, nil) {
					return
				}
			}
			if left -= len(page); len(page) < pageJobs && size < pageBytes {
				return
			}
		}
	}
}

func (q *JobQuery) sql() (query string, args []any) {
	var conditions []string
	where := func(holds bool, condition string, arg any) {
		if holds {
			conditions, args = append(conditions, condition), append(args, arg)
		}
	}
	order := ` ORDER BY seq`
	if q.NewestFirst {
		order += ` DESC`
	}
	where(!q.NewestFirst || q.After == 0, `seq > ?`, q.After)
	where(q.NewestFirst && q.After != 0, `seq < ?`, q.After)
	where(q.Set != "", `set_id = ? AND set_id <> ''`, q.Set)
	where(q.Owner.Valid && q.Set == "", `owner = ?`, q.Owner.V)
	where(q.Owner.Valid && q.Set != "", `owner || '' = ?`, q.Owner.V) // the set's index is the narrower
	where(q.Lane != "", `lane = ?`, string(q.Lane))
	var states strings.Builder
	for _, state := range q.States {
		states.WriteString(string(state) + " ")
	}
	where(len(q.States) > 0, `instr(?, state) > 0`, states.String())
	if query = selectJobs; q.Responses {
		query = selectResponses
	}
	return query + `WHERE ` + strings.Join(conditions, ` AND `) + order, args
}

// UnendedJobs returns how many jobs have yet to end.
func (s *Store) UnendedJobs(ctx context.Context) (int64, error) {
	counts, err := fetch(ctx, s, scanValue[int64], `SELECT unended FROM job_count`)
	return one(counts, err, nil)
}

// JobWithoutBodies is [Store.Job] for a reader who may see neither its prompt nor its answer.
func (s *Store) JobWithoutBodies(ctx context.Context, id string) (*Job, error) {
	jobs, err := fetch(ctx, s, scanJob, selectJobs+`WHERE id = ?`, id)
	return one(jobs, err, ErrNoJob)
}
