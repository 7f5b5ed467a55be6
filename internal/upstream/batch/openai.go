package batch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"mime/multipart"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
)

// tokenKey is the member of a batch's metadata that holds its order's token.
const tokenKey = "hourgate_order"

// longestPath is allowed for in the size of an item, which is asked before its path is known.
const longestPath = "/v1/images/generations"

type openAI struct{ client }

// OpenAI returns the API of /files and /batches at p.
func OpenAI(p *upstream.Provider) API {
	if p.URLs[record.Chat] == nil {
		return &openAI{client{provider: p, dialect: record.Responses}}
	}
	return &openAI{client{provider: p, dialect: record.Chat}}
}

type openAIBatch struct {
	ID         string          `json:"id"`
	Status     string          `json:"status"`
	CreatedAt  float64         `json:"created_at"`
	InputFile  string          `json:"input_file_id"`
	OutputFile string          `json:"output_file_id"`
	ErrorFile  string          `json:"error_file_id"`
	Errors     json.RawMessage `json:"errors"`
	Metadata   json.RawMessage `json:"metadata"` // raw, since other programs' batches are listed too
}

func (b openAIBatch) id() string         { return b.ID }
func (b openAIBatch) created() time.Time { return time.Unix(int64(b.CreatedAt), 0) }

func (b openAIBatch) progress() Progress {
	if b.Status == "failed" {
		return Progress{Ended: true, Failure: cmp.Or(word(gjson.GetBytes(b.Errors, "data.0.code").Str), "failed")}
	}
	return Progress{Ended: slices.Contains([]string{"completed", "expired", "cancelled"}, b.Status)}
}

func (*openAI) Limits() Limits { return Limits{Items: 50_000, Bytes: 200_000_000} }

func (*openAI) Size(it Item) int {
	return len(lineHead(it.ID, longestPath)) + len(it.Body) + len(lineTail)
}

func lineHead(id, endpoint string) []byte {
	return fmt.Appendf(nil, `{"custom_id":%s,"method":"POST","url":%s,"body":`, quote(id), quote(endpoint))
}

var lineTail = []byte("}\n")

// oneLine turns line breaks into spaces. In valid JSON they stand only between tokens.
func oneLine(body []byte) []byte {
	for _, c := range []byte("\r\n") {
		if bytes.IndexByte(body, c) >= 0 {
			body = bytes.ReplaceAll(body, []byte{c}, []byte{' '})
		}
	}
	return body
}

func (a *openAI) Submit(ctx context.Context, o *Order) (string, error) {
	endpoint := "/v1" + o.Path
	file, err := a.upload(ctx, o, endpoint)
	if err != nil {
		return "", asRefusal(err)
	}
	in := post("batches")
	in.header = o.Header
	in.body = net.Buffers{fmt.Appendf(nil, `{"input_file_id":%s,"endpoint":%s,"completion_window":"24h","metadata":{%q:%s}}`,
		quote(file), quote(endpoint), tokenKey, quote(o.Token))}
	id, err := a.create(ctx, in)
	if _, none := errors.AsType[*Refusal](err); none {
		_ = a.remove(ctx, "files", file) // if this fails, the file expires by itself
	}
	return id, err
}

func (a *openAI) upload(ctx context.Context, o *Order, endpoint string) (file string, err error) {
	var frame bytes.Buffer // writes to it cannot fail
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("purpose", "batch")
	_, _ = form.CreateFormFile("file", "hourgate-"+o.Token+".jsonl")
	head := frame.Len()
	_ = form.Close()

	in := post("files")
	in.bulk, in.kind, in.body = true, form.FormDataContentType(), net.Buffers{frame.Bytes()[:head]}
	for _, it := range o.Items {
		in.body = append(in.body, lineHead(it.ID, endpoint), oneLine(it.Body), lineTail)
	}
	in.body = append(in.body, frame.Bytes()[head:])
	return a.create(ctx, in)
}

// asRefusal is for a failure of the upload, after which there is certainly no batch.
func asRefusal(err error) *Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	if e, ok := errors.AsType[*statusError](err); ok && e.reply.Status >= http.StatusInternalServerError {
		return &e.reply
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &Refusal{Status: http.StatusGatewayTimeout, Code: "upload_failed"}
	}
	return &Refusal{Status: http.StatusBadGateway, Code: "upload_failed"}
}

func (a *openAI) Find(ctx context.Context, t Trace) (Finding, error) {
	batches, _, err := recent[openAIBatch](ctx, &a.client, get("batches"), "after", t.Age)
	for _, b := range batches {
		if token := gjson.GetBytes(b.Metadata, tokenKey); token.Exists() && token.Str == t.Token {
			return Finding{ID: b.ID}, nil
		}
	}
	return Finding{}, err
}

func (a *openAI) batch(ctx context.Context, id string) (openAIBatch, error) {
	b, err := fetch[openAIBatch](ctx, &a.client, get("batches", id))
	if err == nil && b.Status == "" {
		err = errUnreadable
	}
	return b, err
}

func (a *openAI) Poll(ctx context.Context, id string) (Progress, error) {
	b, err := a.batch(ctx, id)
	return b.progress(), err
}

func (a *openAI) Results(ctx context.Context, id string) iter.Seq2[Result, error] {
	return sequence(func(emit func(Result) bool) error {
		b, err := a.batch(ctx, id)
		if err != nil || !b.progress().Ended {
			return cmp.Or(err, errNotEnded)
		}
		for _, file := range []string{b.OutputFile, b.ErrorFile} {
			if file != "" && err == nil {
				err = a.download(ctx, get("files", file, "content"), parseOpenAI, emit)
			}
		}
		return err
	})
}

func parseOpenAI(line []byte) (Result, bool) {
	var in struct {
		CustomID string `json:"custom_id"`
		Response struct {
			Status int             `json:"status_code"`
			Body   json.RawMessage `json:"body"`
		} `json:"response"`
		Error json.RawMessage `json:"error"`
	}
	if json.Unmarshal(line, &in) != nil || in.CustomID == "" {
		return Result{}, false
	}
	r := Result{ID: in.CustomID, Status: in.Response.Status, Body: in.Response.Body}
	failed := r.Status >= 400 && r.Status <= 599
	switch code := gjson.GetBytes(in.Error, "code").Str; {
	case r.Status/100 == 2 && isObject(r.Body):
	case code == "batch_expired", code == "batch_cancelled":
		return Result{ID: r.ID}, true
	case failed && isObject(r.Body):
	case isObject(in.Error):
		r.Body = fmt.Appendf(nil, `{"error":%s}`, in.Error)
		if !failed {
			r.Status = openAIStatus(code)
		}
	case failed:
		r.Body = []byte(`{"error":{"message":"the provider gave no reason"}}`)
	default:
		return Result{}, false
	}
	return r, true
}

// openAIStatus returns the status of an error that came with only a code.
func openAIStatus(code string) int {
	switch code {
	case "rate_limit_exceeded", "insufficient_quota":
		return http.StatusTooManyRequests
	case "request_timeout", "vector_store_timeout":
		return http.StatusGatewayTimeout
	case "invalid_prompt", "invalid_request", "invalid_request_error", "context_length_exceeded", "content_filter",
		"invalid_image", "invalid_image_url", "invalid_image_format", "invalid_base64_image", "image_too_large",
		"image_content_policy_violation":
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (a *openAI) Cancel(ctx context.Context, id string) error {
	return a.cancel(ctx, post("batches", id, "cancel"), func() bool {
		b, _ := a.batch(ctx, id)
		return b.progress().Ended || b.Status == "cancelling" || b.Status == "finalizing"
	})
}

func (a *openAI) Discard(ctx context.Context, id string) error {
	b, err := a.batch(ctx, id)
	if err != nil {
		return unlessGone(err)
	}
	for _, file := range []string{b.InputFile, b.OutputFile, b.ErrorFile} {
		if file != "" {
			err = cmp.Or(err, a.remove(ctx, "files", file))
		}
	}
	return err
}
