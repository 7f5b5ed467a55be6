package cloud_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/front"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
)

const (
	awsID, awsSecret, awsSession = "AKIDEXAMPLE", "aws-secret-key", "aws-session-token"

	hello  = `{"model":"%s","max_tokens":9,"messages":[{"role":"user","content":"Hello"}]}`
	stream = `{"model":"%s","max_tokens":9,"stream":true,"messages":[{"role":"user","content":"Hello"}]}`
	answer = `{"id":"msg_1","type":"message","role":"assistant","content":[{"type":"text","text":"Hi"}],` +
		`"stop_reason":"end_turn","usage":{"input_tokens":1000,"output_tokens":100}}`
)

// isolate hides this machine's credentials, and keeps every library from its
// metadata service. It leaves static AWS keys, and nothing for Azure or Google.
func isolate(t *testing.T) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		family, _, _ := strings.Cut(strings.ToUpper(name), "_")
		switch family {
		case "AWS", "AZURE", "GOOGLE", "GEMINI", "CLOUDSDK", "IDENTITY", "MSI", "IMDS", "ANTHROPIC", "OPENAI":
			unset(t, name)
		}
	}
	home := t.TempDir()
	metadata := newMock(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("metadata was looked up: %s", r.URL) })
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": awsID, "AWS_SECRET_ACCESS_KEY": awsSecret, "AWS_SESSION_TOKEN": awsSession,
		"GOOGLE_APPLICATION_CREDENTIALS": home + "/absent.json", "GCE_METADATA_HOST": metadata.Listener.Addr().String(),
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
	} {
		t.Setenv(name, value)
	}
}

func unset(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "") // so that it is put back
		os.Unsetenv(name)
	}
}

// A mock is a server on loopback that keeps what it is sent.
type mock struct {
	*httptest.Server
	t   *testing.T
	got chan sent
}

type sent struct {
	*http.Request
	body string
}

func newMock(t *testing.T, h http.HandlerFunc) *mock {
	m := &mock{t: t, got: make(chan sent, 64)}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.got <- sent{r.Clone(context.Background()), string(body)}
		w.Header().Set("Content-Type", "application/json")
		h(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mock) take() sent {
	m.t.Helper()
	if len(m.got) != 1 {
		m.t.Fatalf("the mock got %d requests, want one", len(m.got))
	}
	return <-m.got
}

func saying(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		setAll(w.Header(), headers)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func setAll(h http.Header, lines []string) {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Set(name, value)
	}
}

// A gateway is the real front and engine.
type gateway struct {
	*httptest.Server
	t       *testing.T
	records chan *record.Record
}

func newGateway(t *testing.T, format string, args ...any) *gateway {
	t.Helper()
	cfg, err := config.Parse(fmt.Appendf(nil, format, args...), config.Options{File: "hourgate.yaml", Env: os.LookupEnv})
	if err != nil {
		t.Fatal(err)
	}
	transport := upstream.NewTransport(func(ctx context.Context, network, addr string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(addr); !config.IsLoopback(host) {
			t.Errorf("%s is not on loopback", addr)
			return nil, net.ErrClosed
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	})
	g := &gateway{t: t, records: make(chan *record.Record, 64)}
	calls := engine.New(engine.Options{Config: cfg, Transport: transport, Record: func(r *record.Record) { g.records <- r }})
	g.Server = httptest.NewServer(front.New(cfg, front.NewCommons(), calls, nil, nil, http.NotFoundHandler()))
	t.Cleanup(g.Close)
	return g
}

func (g *gateway) record() *record.Record {
	g.t.Helper()
	select {
	case r := <-g.records:
		return r
	case <-time.After(time.Minute):
		g.t.Fatal("no record came")
		return nil
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path", with headers written as "Name: value".
func (g *gateway) do(line, body string, headers ...string) reply {
	g.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, strings.NewReader(body))
	must(g.t, err)
	setAll(req.Header, headers)
	resp, err := g.Client().Do(req)
	must(g.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(g.t, err)
	return reply{resp.StatusCode, resp.Header, string(text)}
}

func (g *gateway) ask(form, model string, headers ...string) reply {
	g.t.Helper()
	return g.do("POST /v1/messages", fmt.Sprintf(form, model), headers...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %q", part, text)
	}
}

// same compares what Hourgate sent with what an official SDK sent.
func same(t *testing.T, got, want sent, headers ...string) {
	t.Helper()
	equal(t, "path", got.URL.EscapedPath(), want.URL.EscapedPath())
	equal(t, "query", got.URL.RawQuery, want.URL.RawQuery)
	equal(t, "body", got.body, want.body)
	for _, name := range headers {
		equal(t, name, strings.Join(got.Header.Values(name), ","), strings.Join(want.Header.Values(name), ","))
	}
}
