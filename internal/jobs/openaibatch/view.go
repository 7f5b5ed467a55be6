package openaibatch

import (
	"encoding/json"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// A Batch is OpenAI's object of that name.
type Batch struct {
	ID               string             `json:"id"`
	Object           string             `json:"object"`
	Endpoint         string             `json:"endpoint"`
	InputFileID      string             `json:"input_file_id"`
	CompletionWindow string             `json:"completion_window"`
	Status           string             `json:"status"`
	Errors           *faultList         `json:"errors"`
	OutputFileID     record.Opt[string] `json:"output_file_id"`
	ErrorFileID      record.Opt[string] `json:"error_file_id"`

	CreatedAt    int64             `json:"created_at"`
	InProgressAt record.Opt[int64] `json:"in_progress_at"`
	ExpiresAt    int64             `json:"expires_at"` // when it is due
	FinalizingAt record.Opt[int64] `json:"finalizing_at"`
	CompletedAt  record.Opt[int64] `json:"completed_at"`
	FailedAt     record.Opt[int64] `json:"failed_at"`
	ExpiredAt    record.Opt[int64] `json:"expired_at"` // never set: work that is late goes on
	CancellingAt record.Opt[int64] `json:"cancelling_at"`
	CancelledAt  record.Opt[int64] `json:"cancelled_at"`

	RequestCounts counts            `json:"request_counts"`
	Usage         json.RawMessage   `json:"usage,omitempty"`
	Metadata      map[string]string `json:"metadata"`
	Set           string            `json:"hourgate_set"`
}

func (b *Batch) id() string { return b.ID }

type counts struct {
	Total     int64 `json:"total"`
	Completed int64 `json:"completed"`
	Failed    int64 `json:"failed"`
}

type faultList struct {
	Object string          `json:"object"`
	Data   json.RawMessage `json:"data"`
}

func batchOf(b *store.ClientBatch) *Batch {
	r, set := requestOf(b), &b.Set
	v := &Batch{
		ID: b.ID, Object: "batch", Endpoint: r.Endpoint, InputFileID: b.InputFile, CompletionWindow: r.CompletionWindow,
		OutputFileID: jobs.Given(b.OutputFile), ErrorFileID: jobs.Given(b.ErrorFile), CreatedAt: set.CreatedAt.Unix(), ExpiresAt: set.Due.Unix(),
		RequestCounts: counts{set.Total, set.Done, set.Failed + set.Cancelled}, Usage: json.RawMessage(b.Usage), Metadata: r.Metadata, Set: set.ID,
	}
	if set.Total > 0 {
		v.InProgressAt = unix(set.SealedAt)
	}
	switch closed := !b.ClosedAt.IsZero(); {
	case b.Faults != "":
		v.Status, v.FailedAt, v.Errors = "failed", unix(set.CancelledAt), &faultList{"list", json.RawMessage(b.Faults)}
	case !set.CancelledAt.IsZero():
		if v.Status, v.CancellingAt = "cancelling", unix(set.CancelledAt); closed {
			v.Status, v.CancelledAt = "cancelled", unix(b.ClosedAt)
		}
	case !set.EndedAt.IsZero():
		if v.Status, v.FinalizingAt = "finalizing", unix(set.EndedAt); closed {
			v.Status, v.CompletedAt = "completed", unix(b.ClosedAt)
		}
	case !set.SealedAt.IsZero():
		v.Status = "in_progress"
	default:
		v.Status = "validating"
	}
	return v
}
