package jobs

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A Status says where a job is, as its owner sees it.
type Status string

// The statuses.
const (
	Waiting   Status = "waiting"
	Running   Status = "running"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// States returns the stored states that a status stands for: none, if it is not one.
func (s Status) States() []store.JobState {
	return map[Status][]store.JobState{
		Waiting: {store.JobWaiting, store.JobBlocked}, Running: {store.JobRunning, store.JobBatched},
		Done: {store.JobDone}, Failed: {store.JobFailed}, Cancelled: {store.JobCancelled},
	}[s]
}

// StatusOf returns the status of a job in some state.
func StatusOf(state store.JobState) Status {
	switch state { //nolint:exhaustive // the rest have their own names
	case store.JobBlocked:
		return Waiting
	case store.JobBatched:
		return Running
	}
	return Status(state)
}

// A View is a job as the API and the command line show it. What does not apply is null.
type View struct {
	ID        string                `json:"id"`
	Status    Status                `json:"status"`
	Due       record.Opt[time.Time] `json:"due"`
	PlannedAt record.Opt[time.Time] `json:"planned_at"`
	Lane      record.Opt[string]    `json:"lane"`
	Reason    string                `json:"reason"`

	Model    string             `json:"model"`
	Target   record.Opt[string] `json:"target"`
	Tier     record.Opt[string] `json:"tier"`
	Key      record.Opt[string] `json:"key"`
	Set      record.Opt[string] `json:"set"`
	CustomID record.Opt[string] `json:"custom_id"`
	OrderKey record.Opt[string] `json:"order_key"`

	EventTime record.Opt[time.Time] `json:"event_time"`   // as its client gave it
	Commit    causal.Stamp          `json:"commit_stamp"` // larger than that of every job stored before it

	CreatedAt time.Time             `json:"created_at"`
	StartedAt record.Opt[time.Time] `json:"started_at"` // of its last try
	EndedAt   record.Opt[time.Time] `json:"ended_at"`
	Late      record.Opt[bool]      `json:"late"`
	Tries     int64                 `json:"tries"`
	Repeats   int64                 `json:"repeats"`
	Setback   record.Opt[string]    `json:"setback"`
	Error     record.Opt[string]    `json:"error"`

	RequestID record.Opt[string]  `json:"request_id"`
	Simulated bool                `json:"simulated"`
	CostUSD   record.Opt[float64] `json:"cost_usd"`
	AtOnceUSD record.Opt[float64] `json:"at_once_usd"`

	ResponseStatus record.Opt[int] `json:"response_status"`
	Expired        bool            `json:"expired"`
	Response       json.RawMessage `json:"response"`
}

// Given returns v, or null if it is the zero value.
func Given[T comparable](v T) record.Opt[T] {
	var zero T
	return record.Opt[T]{V: v, Valid: v != zero}
}

func moment(t time.Time) record.Opt[time.Time] { return Given(t.UTC().Truncate(time.Microsecond)) }

// ViewOf returns the view of a job. It has the response if j does.
func ViewOf(j *store.Job) *View {
	s, _ := parseShape(j.Shape) // a damaged one shows no model, and fails its job with the reason
	v := &View{
		ID: j.ID, Status: StatusOf(j.State), Due: moment(j.Due), PlannedAt: moment(cmp.Or(j.PlannedAt, j.NotBefore)), Lane: Given(string(j.Lane)), Reason: j.Reason,
		Model: s.Model, Target: Given(j.Target), Tier: Given(j.Tier), Key: Given(j.Owner), Set: Given(j.Set), CustomID: Given(j.CustomID), OrderKey: Given(j.OrderKey),
		EventTime: moment(j.EventTime), Commit: j.Commit,
		CreatedAt: moment(j.CreatedAt).V, StartedAt: moment(j.StartedAt), EndedAt: moment(j.EndedAt),
		Tries: j.Tries, Repeats: j.Repeats, Setback: Given(j.Setback), Error: Given(j.Error),
		RequestID: Given(j.RequestID), Simulated: j.Simulated, CostUSD: j.CostUSD, AtOnceUSD: j.AtOnceUSD,
		ResponseStatus: Given(j.Status), Expired: j.Expired, Response: j.Response,
	}
	if v.Due.Valid && v.Status != Cancelled && (v.EndedAt.Valid || time.Now().After(j.Due)) {
		v.Late = record.Some(cmp.Or(j.EndedAt, time.Now()).After(j.Due))
	}
	if len(j.Response) == 0 {
		v.Response = nil
	} else if jsonscan.Check(j.Response) != nil { // such as a proxy's page of error
		v.Response = wire.JSON(string(j.Response))
	}
	return v
}

// A SetView is a set of jobs as the API and the command line show it.
type SetView struct {
	ID        string                `json:"id"`
	Kind      string                `json:"kind"`
	Name      string                `json:"name"`
	Status    Status                `json:"status"` // running, done or cancelled
	Key       record.Opt[string]    `json:"key"`
	Due       record.Opt[time.Time] `json:"due"`
	CreatedAt time.Time             `json:"created_at"`
	EndedAt   record.Opt[time.Time] `json:"ended_at"`
	Sealed    bool                  `json:"sealed"` // it has all the jobs that it will get
	Total     int64                 `json:"total"`
	Done      int64                 `json:"done"`
	Failed    int64                 `json:"failed"`
	Cancelled int64                 `json:"cancelled"`
}

// SetViewOf returns the view of a set.
func SetViewOf(s *store.JobSet) *SetView {
	v := &SetView{
		ID: s.ID, Kind: s.Kind, Name: s.Name, Status: Running, Key: Given(s.Owner), Due: moment(s.Due), CreatedAt: moment(s.CreatedAt).V,
		EndedAt: moment(s.EndedAt), Sealed: !s.SealedAt.IsZero(), Total: s.Total, Done: s.Done, Failed: s.Failed, Cancelled: s.Cancelled,
	}
	if !s.CancelledAt.IsZero() {
		v.Status = Cancelled
	} else if v.EndedAt.Valid {
		v.Status = Done
	}
	return v
}
