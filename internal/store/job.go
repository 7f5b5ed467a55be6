package store

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/record"
)

// jobsVersion is the first format that has jobs.
const jobsVersion = 3

// The errors of jobs that callers branch on.
var (
	ErrNoJob    = errors.New("no such job")
	ErrConflict = errors.New("the idempotency key was used for another request")
	ErrTooMany  = errors.New("as many jobs are waiting as may")
)

// A JobState says where a job is.
type JobState string

// The states. The last three are for good.
const (
	JobBlocked   JobState = "blocked" // behind another with its order key
	JobWaiting   JobState = "waiting"
	JobRunning   JobState = "running"
	JobBatched   JobState = "batched"
	JobDone      JobState = "done"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// A Job is a call that is to be made later. A time that is not set is zero.
type Job struct {
	Seq                    int64
	ID, Owner              string
	Set, CustomID          string
	IdempotencyKey, Digest string
	OrderKey               string
	Notify                 Names
	Cohort
	Tokens         int64
	CreatedAt, Due time.Time
	EventTime      time.Time
	// Commit is raised as the job is stored, if need be, to pass that of every job before it.
	Commit causal.Stamp

	State JobState
	Placement

	Batch                    string
	Tries, Failures, Repeats int64
	Setback                  string
	StartedAt, EndedAt       time.Time
	Ending
	Expired bool

	// These are read only where a method says so.
	Labels            string
	Request, Response []byte
}

// A Cohort is what jobs have in common that are planned together.
type Cohort struct {
	Shape               string
	FinishBy, NotBefore time.Time
}

// A Placement is a job's part in the plan.
type Placement struct {
	Lane record.Lane
	Queue
	Tier            string
	Slot, PlannedAt time.Time
	Reason          string
}

// An Ending is how a job's last try came out.
type Ending struct {
	Status             int
	Error, RequestID   string
	Simulated          bool
	CostUSD, AtOnceUSD record.Opt[float64]
	CallMS, AtOnceMS   record.Opt[float64]
}

// A Queue holds the jobs that are to leave for one target in one way. Those that
// have no plan are in the zero Queue.
type Queue struct {
	Kind   QueueKind
	Target string
}

// A QueueKind is a letter. Queues are listed in its order.
type QueueKind string

// The kinds.
const (
	UrgentQueue QueueKind = "a"
	DirectQueue QueueKind = "d"
	BatchQueue  QueueKind = "h"
)

// queueColumn is a Queue as one text, by which an index can leap from each to the next.
type queueColumn Queue

func (q queueColumn) Value() (driver.Value, error) { return string(q.Kind) + q.Target, nil }

func (q *queueColumn) Scan(src any) error {
	text, _ := src.(string)
	if *q = (queueColumn{}); text != "" {
		*q = queueColumn{QueueKind(text[:1]), text[1:]}
	}
	return nil
}

// Names are those of webhooks, which have no commas.
type Names []string

type namesColumn Names

func (n namesColumn) Value() (driver.Value, error) { return strings.Join(n, ","), nil }

func (n *namesColumn) Scan(src any) error {
	text, _ := src.(string)
	*n = strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	return nil
}

const (
	jobColumns = `jobs.seq, id, owner, set_id, custom_id, idempotency_key, digest, order_key, notify, shape, finish_by, not_before,
		tokens, created_at, due, state, lane, queue, tier, slot, planned_at, reason, batch, tries, failures, repeats, setback,
		started_at, ended_at, status, error, request_id, simulated, cost_usd, at_once_usd, call_ms, at_once_ms, expired,
		event_time, commit_stamp`

	selectJobs      = `SELECT ` + jobColumns + `, '', NULL, NULL FROM jobs `
	selectRequests  = `SELECT ` + jobColumns + `, coalesce(labels, ''), request, NULL FROM jobs LEFT JOIN job_bodies USING (seq) `
	selectResponses = `SELECT ` + jobColumns + `, '', NULL, response FROM jobs LEFT JOIN job_bodies USING (seq) `
)

func scanJob(rows *sql.Rows) (*Job, error) {
	j := new(Job)
	number := func(v *record.Opt[float64]) sql.Scanner { return (*sql.Null[float64])(v) }
	return j, rows.Scan(&j.Seq, &j.ID, &j.Owner, &j.Set, &j.CustomID, &j.IdempotencyKey, &j.Digest, &j.OrderKey,
		(*namesColumn)(&j.Notify), &j.Shape, timeInto(&j.FinishBy), timeInto(&j.NotBefore),
		&j.Tokens, timeInto(&j.CreatedAt), timeInto(&j.Due), &j.State, &j.Lane, (*queueColumn)(&j.Queue), &j.Tier,
		timeInto(&j.Slot), timeInto(&j.PlannedAt), &j.Reason, &j.Batch, &j.Tries, &j.Failures, &j.Repeats, &j.Setback,
		timeInto(&j.StartedAt), timeInto(&j.EndedAt), &j.Status, &j.Error, &j.RequestID, &j.Simulated,
		number(&j.CostUSD), number(&j.AtOnceUSD), number(&j.CallMS), number(&j.AtOnceMS), &j.Expired,
		timeInto(&j.EventTime), &j.Commit, &j.Labels, &j.Request, &j.Response)
}
