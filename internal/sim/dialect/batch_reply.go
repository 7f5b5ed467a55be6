package dialect

import (
	"encoding/json"
	"time"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

// An Outcome is what became of one request of a batch.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Errored   Outcome = "errored"
	Cancelled Outcome = "cancelled"
	Expired   Outcome = "expired"
)

// A BatchResult is the reply to one request of a batch, should it run.
type BatchResult struct {
	ID, RequestID string
	Status        int
	Body          json.RawMessage
}

// AppendOpenAI adds the result's line to a file.
func (r *BatchResult) AppendOpenAI(file []byte, o Outcome) []byte {
	type reply struct {
		Status    int             `json:"status_code"`
		RequestID string          `json:"request_id"`
		Body      json.RawMessage `json:"body"`
	}
	line := struct {
		ID       string         `json:"id"`
		CustomID string         `json:"custom_id"`
		Response *reply         `json:"response"`
		Error    *responseError `json:"error"`
	}{ID: "batch_req_" + r.RequestID, CustomID: r.ID}
	if o == Cancelled || o == Expired {
		line.Error = &responseError{"batch_" + string(o), "the batch ended before this request ran"}
	} else {
		line.Response = &reply{r.Status, "req_" + r.RequestID, r.Body}
	}
	return append(append(file, Marshal(line)...), '\n')
}

// AppendAnthropic adds the result's line to a file.
func (r *BatchResult) AppendAnthropic(file []byte, o Outcome) []byte {
	var line struct {
		CustomID string `json:"custom_id"`
		Result   struct {
			Type    Outcome         `json:"type"`
			Message json.RawMessage `json:"message,omitempty"`
			Error   json.RawMessage `json:"error,omitempty"`
		} `json:"result"`
	}
	line.CustomID, line.Result.Type = r.ID, o
	switch o {
	case Succeeded:
		line.Result.Message = r.Body
	case Errored:
		line.Result.Error = r.Body
	case Cancelled:
		line.Result.Type = "canceled"
	}
	return append(append(file, Marshal(line)...), '\n')
}

// A BatchState is a batch as it stands. What has not happened has the zero time.
type BatchState struct {
	BatchOrder
	ID                                        string
	Created, Begun, Cancelled, Ended, Expires time.Time

	Total                 int
	Counts                map[Outcome]int
	Failure               *llm.Error
	OutputFile, ErrorFile string
}

type openAIBatch struct {
	ID         string            `json:"id"`
	Object     string            `json:"object"`
	Endpoint   string            `json:"endpoint"`
	Model      *string           `json:"model"`
	Errors     *batchErrors      `json:"errors"`
	InputFile  string            `json:"input_file_id"`
	Window     string            `json:"completion_window"`
	Status     string            `json:"status"`
	OutputFile *string           `json:"output_file_id"`
	ErrorFile  *string           `json:"error_file_id"`
	Metadata   map[string]string `json:"metadata"`
	Counts     struct {
		Total     int `json:"total"`
		Completed int `json:"completed"`
		Failed    int `json:"failed"`
	} `json:"request_counts"`

	CreatedAt    *int64 `json:"created_at"`
	InProgressAt *int64 `json:"in_progress_at"`
	ExpiresAt    *int64 `json:"expires_at"`
	CancellingAt *int64 `json:"cancelling_at"`
	CompletedAt  *int64 `json:"completed_at"`
	FailedAt     *int64 `json:"failed_at"`
	ExpiredAt    *int64 `json:"expired_at"`
	CancelledAt  *int64 `json:"cancelled_at"`
}

type batchErrors struct {
	Object string       `json:"object"`
	Data   []batchError `json:"data"`
}

type batchError struct {
	responseError
	Param *string `json:"param"`
}

// OpenAI returns the body of the batch. Its counts move as it runs.
func (s *BatchState) OpenAI() any {
	out := openAIBatch{
		ID: s.ID, Object: "batch", Endpoint: s.Endpoint, Model: nullable(s.Model), InputFile: s.InputFile, Window: "24h",
		OutputFile: nullable(s.OutputFile), ErrorFile: nullable(s.ErrorFile), Metadata: s.Metadata,
		CreatedAt: unix(s.Created), InProgressAt: unix(s.Begun), ExpiresAt: unix(s.Expires), CancellingAt: unix(s.Cancelled),
	}
	if !s.Begun.IsZero() {
		out.Counts.Total, out.Counts.Completed = s.Total, s.Counts[Succeeded]
		out.Counts.Failed = s.Counts[Errored] + s.Counts[Expired] + s.Counts[Cancelled]
	}
	switch ended, cancelled := unix(s.Ended), !s.Cancelled.IsZero(); {
	case s.Failure != nil:
		out.Status, out.FailedAt = "failed", ended
		out.Errors = &batchErrors{"list", []batchError{{responseError{s.Failure.Code, s.Failure.Message}, nullable(s.Failure.Param)}}}
	case cancelled && ended != nil:
		out.Status, out.CancelledAt = "cancelled", ended
	case cancelled:
		out.Status = "cancelling"
	case s.Counts[Expired] > 0:
		out.Status, out.ExpiredAt = "expired", ended
	case ended != nil:
		out.Status, out.CompletedAt = "completed", ended
	case s.Begun.IsZero():
		out.Status = "validating"
	default:
		out.Status = "in_progress"
	}
	return out
}

// Anthropic returns the body of the batch. Its counts move only at its end.
func (s *BatchState) Anthropic(resultsURL string) any {
	type counts struct {
		Processing int `json:"processing"`
		Succeeded  int `json:"succeeded"`
		Errored    int `json:"errored"`
		Canceled   int `json:"canceled"`
		Expired    int `json:"expired"`
	}
	out := struct {
		ID          string     `json:"id"`
		Type        string     `json:"type"`
		Status      string     `json:"processing_status"`
		Counts      counts     `json:"request_counts"`
		CreatedAt   *time.Time `json:"created_at"`
		ExpiresAt   *time.Time `json:"expires_at"`
		CancelingAt *time.Time `json:"cancel_initiated_at"`
		EndedAt     *time.Time `json:"ended_at"`
		ArchivedAt  *time.Time `json:"archived_at"`
		ResultsURL  *string    `json:"results_url"`
	}{s.ID, "message_batch", "in_progress", counts{Processing: s.Total}, utc(s.Created), utc(s.Expires), utc(s.Cancelled), utc(s.Ended), nil, nil}
	if out.EndedAt != nil {
		out.Status, out.ResultsURL = "ended", &resultsURL
		out.Counts = counts{0, s.Counts[Succeeded], s.Counts[Errored], s.Counts[Cancelled], s.Counts[Expired]}
	} else if out.CancelingAt != nil {
		out.Status = "canceling"
	}
	return out
}

func unix(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.Unix())
}

func utc(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Truncate(time.Microsecond))
}

// File returns the body that describes one of OpenAI's files.
func File(id, name, purpose string, size int, created time.Time) any {
	return struct {
		ID        string `json:"id"`
		Object    string `json:"object"`
		Filename  string `json:"filename"`
		Purpose   string `json:"purpose"`
		Bytes     int    `json:"bytes"`
		CreatedAt int64  `json:"created_at"`
		Status    string `json:"status"`
	}{id, "file", name, purpose, size, created.Unix(), "processed"}
}

// A Page is the body of a part of a list.
type Page struct {
	Object  string  `json:"object,omitempty"`
	Data    []any   `json:"data"`
	HasMore bool    `json:"has_more"`
	FirstID *string `json:"first_id"`
	LastID  *string `json:"last_id"`
}

// A Deletion is the body that says that something is gone: with a BatchID and a Type at Anthropic, and else with the rest.
type Deletion struct {
	ID      string `json:"id"`
	BatchID string `json:"message_batch_id,omitempty"`
	Type    string `json:"type,omitempty"`
	Object  string `json:"object,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}
