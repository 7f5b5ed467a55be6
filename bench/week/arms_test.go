//go:build bench

package week

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"text/template"

	"github.com/hourgate/hourgate/internal/testkit/stage"
)

// An arm is one way for the application to reach the providers.
type arm struct {
	name    string
	connect func(*testing.T, stage.Network) *client
}

var (
	direct = arm{"direct client", func(_ *testing.T, n stage.Network) *client { return toEast(n.Client()) }}
	plain  = arm{"plain failover", func(_ *testing.T, n stage.Network) *client {
		return toEast(&http.Client{Transport: failover{n.Client().Transport}})
	}}
	hourgate = arm{"Hourgate", setup{}.connect}

	ablations = []arm{
		{"no adaptive routing", setup{Ordered: true}.connect},
		{"no failover", setup{NoFailover: true}.connect},
		{"no deadlines", setup{NoDeadlines: true}.connect},
		{"no batches", setup{NoBatches: true}.connect},
		{"no batches or off-peak", setup{NoBatches: true, NoWaiting: true}.connect},
		{"no warm-ups", setup{NoWarmUps: true}.connect},
	}
)

func toEast(c *http.Client) *client {
	return &client{http: c, url: "http://" + east, models: map[kind]string{chat: chatModel, reasoning: reasoner, job: chatModel}}
}

// failover is a plain gateway: it sends every call east, and at once west if that fails before its reply begins.
// It shares no code with Hourgate. A hop takes no virtual time, so it needs no server of its own.
type failover struct{ http.RoundTripper }

func (f failover) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := f.RoundTripper.RoundTrip(req)
	if err == nil {
		if !mayPass(resp.StatusCode) {
			return resp, nil
		}
		discard(resp)
	}
	req = req.Clone(req.Context())
	req.URL.Host, req.Host = west, west
	req.Body, _ = req.GetBody() // of bytes in memory
	return f.RoundTripper.RoundTrip(req)
}

// A setup is how Hourgate differs from the arm that has its name.
type setup struct {
	Ordered, NoFailover, NoDeadlines, NoBatches, NoWaiting, NoWarmUps bool
}

// Price is what the providers charge.
func (setup) Price() string {
	return fmt.Sprintf("{input: %v, cached: %v, output: %v}", inputPrice, cachedPrice, outputPrice)
}

// Alerts and metrics decide nothing, and are off to spare CPU. Of reasoning's two attempts, one is kept for degrade_to.
var gatewayConfig = template.Must(template.New("").Parse(`
timezone: UTC
log: {level: error}
alerts: {burn: false, slow: false}
observe: {metrics: false}
jobs: {poll: 1m}
providers:
  east: {base_url: "http://east", api_key: none, batch: {{not .NoBatches}}}
  west: {base_url: "http://west", api_key: none, batch: {{not .NoBatches}}}
models:
  east/sim-chat: {price: {{.Price}} }
  west/sim-chat: {price: {{.Price}} }
  east/sim-reasoner: {price: {{.Price}} }
  west/sim-reasoner: {price: {{.Price}} }
routes:
  chat:
    targets: [east/sim-chat, west/sim-chat]
    slo: {target: 95%, first_answer: 2s}
    {{if .Ordered}}strategy: ordered{{end}}
    {{if .NoFailover}}max_attempts: 1{{end}}
    {{if not .NoWarmUps}}cache: {prewarm: true}{{end}}
  reasoning:
    targets: [east/sim-reasoner, west/sim-reasoner]
    {{if .Ordered}}strategy: ordered{{end}}
    {{if .NoFailover}}max_attempts: 2{{end}}
    {{if not .NoDeadlines}}deadline: 30s{{end}}
    {{if not .NoDeadlines}}degrade_to: west/sim-chat{{end}}
  job:
    targets: [east/sim-chat, west/sim-chat]
    {{if .Ordered}}strategy: ordered{{end}}
    {{if .NoFailover}}max_attempts: 1{{end}}
`))

// connect starts a gateway with an empty store, so all that it knows it has learnt within the week.
func (s setup) connect(t *testing.T, n stage.Network) *client {
	var yaml strings.Builder
	if err := gatewayConfig.Execute(&yaml, s); err != nil {
		t.Fatal(err)
	}
	return &client{
		http: n.Start(t, yaml.String(), t.TempDir()).Client, url: stage.URL, queues: true, defers: !s.NoWaiting,
		models: map[kind]string{chat: string(chat), reasoning: string(reasoning), job: string(job)},
	}
}
