//go:build unix

package e2e

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/hourgate/hourgate/internal/record"
)

// A stopping is a gateway that has had SIGTERM in the middle of a stream.
type stopping struct {
	*server
	stream *ssestream.Stream[openai.ChatCompletionChunk] // its first chunk has been read
	finish chan struct{}                                 // close it to let the provider go on
	exited chan error
}

func stopMidStream(t *testing.T) *stopping {
	s := &stopping{finish: make(chan struct{}), exited: make(chan error, 1)}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"index":0,"delta":{"content":"Good"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		select {
		case <-s.finish:
			_, _ = io.WriteString(w, `data: {"choices":[{"index":0,"delta":{"content":" night"},"finish_reason":"stop"}],`+
				`"usage":{"prompt_tokens":5,"completion_tokens":2}}`+"\n\ndata: [DONE]\n\n")
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(provider.Close)
	s.server = startGateway(t, "providers: {held: {base_url: %q}}", provider.URL)

	s.stream = (&caller{url: s.url}).openAI().Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model: "held/any", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")},
	})
	t.Cleanup(func() { _ = s.stream.Close() })
	if !s.stream.Next() {
		t.Fatalf("no first chunk: %v", s.stream.Err())
	}
	go func() { s.exited <- s.Stop() }()
	await(t, "new calls to be refused", func() bool {
		resp, err := http.Get(s.url + "/readyz")
		if err != nil {
			return true
		}
		defer resp.Body.Close()
		return resp.StatusCode != http.StatusOK
	})
	return s
}

// rest reads the stream to its end.
func (s *stopping) rest() (text string, err error) {
	for s.stream.Next() {
		text += s.stream.Current().Choices[0].Delta.Content
	}
	return text, s.stream.Err()
}

// lastRecord waits for a clean exit, and returns the one record that it left.
func (s *stopping) lastRecord(t *testing.T) record.Record {
	t.Helper()
	check(t, <-s.exited)
	all := s.records(t)
	if len(all) != 1 {
		t.Fatalf("got %d records, want 1", len(all))
	}
	return all[0]
}

func TestServe_SIGTERMLetsAStreamFinish(t *testing.T) {
	s := stopMidStream(t)
	close(s.finish)
	text, err := s.rest()
	check(t, err)
	equal(t, "the rest", text, " night")
	r := s.lastRecord(t)
	equal(t, "outcome", r.Outcome, record.OK)
	equal(t, "output tokens", r.OutputTokens.V, 2)
}

func TestServe_SecondSIGTERMCutsAStream(t *testing.T) {
	s := stopMidStream(t)
	check(t, s.Stop())
	if _, err := s.rest(); err == nil {
		t.Error("the SDK saw a clean end")
	}
	equal(t, "outcome", s.lastRecord(t).Outcome, record.Cancelled)
}

func TestServe_OutlivesTheReaderOfItsLog(t *testing.T) {
	t.Parallel()
	s := startGateway(t, "providers: {p: {base_url: %q}}", startSim(t))
	check(t, s.Stop())
	reader, writer, err := os.Pipe()
	check(t, err)
	defer writer.Close()
	cmd := s.command(t.Context(), "serve", "--listen", strings.TrimPrefix(s.url, "http://"))
	cmd.Stderr = writer
	check(t, cmd.Start())
	_, err = reader.Read(make([]byte, 1)) // it is listening
	check(t, errors.Join(err, reader.Close()))
	status, _ := s.send(t, "POST", "/v1/chat/completions", `{"model":"p/m","messages":[{"role":"user","content":"Hello"}]}`)
	equal(t, "status", status, http.StatusOK)
	check(t, cmd.Process.Signal(os.Interrupt))
	check(t, cmd.Wait())
	equal(t, "records", len(s.records(t)), 1)
}
