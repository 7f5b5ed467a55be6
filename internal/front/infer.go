package front

import (
	"net/http"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// infer hands a call to the engine, or makes it a job. It returns only a job's refusal, which has no record.
func (f *front) infer(x *exchange, call wire.Request) *wire.Error {
	req := &engine.Request{
		Request: call, Arrived: x.arrived, Source: record.Live, Provider: x.pinned,
		Header: x.r.Header, Query: x.r.URL.RawQuery, Key: x.key,
	}
	req.Model = req.Model[:min(len(req.Model), wire.MaxName+1)]
	out := &sink{w: x.w, conn: connOf(x.r), clock: x.clock}
	body, refusal := f.readBody(x)
	defer body.release()
	if refusal == nil {
		refusal = req.Parse(body.data)
	}
	if refusal == nil {
		refusal = readLabels(req)
	}
	var isJob bool
	if refusal == nil {
		isJob, refusal = wantsJob(req)
	}
	switch {
	case refusal != nil:
		f.engine.Reject(req, out, refusal)
	case isJob:
		return f.accept(x, &jobs.Draft{Request: *req})
	case !f.engine.Do(x.r.Context(), req, out):
		panic(http.ErrAbortHandler) // how net/http is told not to end the reply cleanly
	}
	return nil
}

// A sink writes a reply to an HTTP client.
type sink struct {
	w     http.ResponseWriter
	conn  *conn // may be nil
	clock *causal.Clock
}

func (s *sink) Header() http.Header { return s.w.Header() }

func (s *sink) Head(status int) {
	stamp(s.clock, s.w.Header())
	s.w.WriteHeader(status)
}

func (s *sink) Send(p []byte) error {
	if s.conn != nil && len(p) >= minGathered && len(p) <= maxGathered {
		return s.conn.gather(func() error { return s.flush(p) })
	}
	return s.flush(p)
}

func (s *sink) flush(p []byte) error {
	if _, err := s.w.Write(p); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}
