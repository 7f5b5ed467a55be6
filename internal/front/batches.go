package front

import (
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/jobs/openaibatch"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// serveBatches answers all that is under /v1/files and /v1/batches.
func (f *front) serveBatches(x *exchange) *wire.Error {
	if x.dialect != record.Chat {
		return foreignFiles(x)
	}
	steps := strings.Split(x.path, "/")
	var id string
	if len(steps) > 2 {
		id, steps[2] = steps[2], "ID"
	}
	ctx, query, s := x.r.Context(), x.r.URL.Query(), f.batches
	show := func(v any, err error) *wire.Error {
		if err != nil {
			return x.withoutRetry(s.Refuse(err))
		}
		x.writeJSON(http.StatusOK, wire.JSON(v))
		return nil
	}
	x.w.Header().Set("Cache-Control", "no-store")
	switch x.r.Method + " " + strings.Join(steps, "/") {
	case "POST /files":
		return show(s.Upload(x.key, x.r))
	case "GET /files":
		return show(s.Files(ctx, x.key, query))
	case "GET /files/ID":
		return show(s.File(ctx, x.key, id))
	case "GET /files/ID/content":
		return f.fileContent(x, id)
	case "DELETE /files/ID":
		return show(s.Delete(ctx, x.key, id))
	case "POST /batches":
		return f.createBatch(x, show)
	case "GET /batches":
		return show(s.Batches(ctx, x.key, query))
	case "GET /batches/ID":
		return show(s.Batch(ctx, x.key, id))
	case "POST /batches/ID/cancel":
		return show(s.Cancel(ctx, x.key, id))
	}
	return notFound(x.r)
}

// foreignFiles answers Anthropic's and Gemini's SDKs, whose own APIs have the same paths.
func foreignFiles(x *exchange) *wire.Error {
	hint := "give this client the base URL /providers/NAME, which reaches that provider's own"
	if x.dialect == record.Gemini {
		hint = "upload to Gemini directly, and reach its files and batches at /providers/NAME/v1beta"
	}
	return wire.Errorf(http.StatusNotFound, "unsupported", "files and batches are served here only as OpenAI's SDKs call them; %s", hint)
}

func (f *front) createBatch(x *exchange, show func(any, error) *wire.Error) *wire.Error {
	terms, refusal := termsOf(x.r.Header)
	if refusal != nil {
		return refusal
	}
	labels := engine.Request{Header: x.r.Header}
	if refusal := readLabels(&labels); refusal != nil {
		return refusal
	}
	body, refusal := f.readBody(x)
	defer body.release()
	if refusal != nil {
		return refusal
	}
	return show(f.batches.Create(x.r.Context(), x.key, body.data, openaibatch.Extras{Terms: terms, Session: labels.Session, Tags: labels.Tags}))
}

func (f *front) fileContent(x *exchange, id string) *wire.Error {
	file, err := f.batches.File(x.r.Context(), x.key, id)
	if err != nil {
		return f.batches.Refuse(err)
	}
	h := x.w.Header()
	h.Set("Content-Type", "application/octet-stream")
	h.Set("X-Content-Type-Options", "nosniff") // it is a client's own bytes, on the dashboard's origin
	h.Set("Content-Length", strconv.FormatInt(file.Bytes, 10))
	if _, err := io.Copy(x.w, f.batches.Content(x.r.Context(), file)); err != nil {
		panic(http.ErrAbortHandler) // a part must not pass for the whole
	}
	return nil
}
