package telemetry

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

const testConfig = `
providers:
  p: {base_url: "http://provider:8080"}
  google: {kind: gemini}
models:
  p/priced: {price: {input: 1}}
routes:
  assistant: {targets: [p/m], slo: {target: 99%, first_answer: 2s}}
  lenient: {targets: [p/m], slo: {target: 80%}}
  plain: {targets: [p/m]}
observe:
  traces:
    endpoint: http://collector/v1/traces?token=query-secret
    headers: {Authorization: Bearer header-secret}
`

func parseConfig(t testing.TB, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(text), config.Options{File: "h.yaml", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

var (
	noon  = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	ms    = record.Some[float64]
	count = record.Some[int64]
)

// call returns a streamed success of which everything was observed. It waited
// 250 ms for its attempt.
func call() *record.Record {
	served := record.Result{
		Provider: "p", Model: "m", Dialect: record.Chat, Stream: true, Status: count(200), Outcome: record.OK,
		Timing: record.Timing{FirstTokenMS: ms(500), FirstAnswerMS: ms(1500), TotalMS: ms(4000), MaxGapMS: ms(125), TokensPerS: ms(60)},
		Usage: record.Usage{
			InputTokens: count(1000), CachedTokens: count(900), CacheWriteTokens: count(90), OutputTokens: count(200), ThinkingTokens: count(50),
		},
		ServedModel: "m-0301", FinishReason: "stop", Effort: "low", CostUSD: ms(0.25),
	}
	r := &record.Record{
		ID: "019cae6b-0a00-7000-8000-0123456789ab", At: noon, Source: record.Live, Operation: record.Generate,
		Route: "assistant", RequestedModel: "assistant", Key: "web", Session: "chat-7", Tags: map[string]string{"team": "search"},
		Result: served, QueueMS: ms(250), Good: record.Some(true),
		Attempts: []record.Attempt{{Kind: record.First, StartMS: 250, Result: served}},
	}
	r.FirstTokenMS, r.FirstAnswerMS, r.TotalMS = ms(750), ms(1750), ms(4250)
	return r
}

// failure returns an attempt that was refused after 10 ms.
func failure(model string, outcome record.Outcome) record.Attempt {
	return record.Attempt{Kind: record.First, Result: record.Result{
		Provider: "p", Model: model, Dialect: record.Chat, Stream: true, Outcome: outcome,
		Error: "it quotes the prompt", Timing: record.Timing{TotalMS: ms(10)},
	}}
}

func newMetrics(t testing.TB) *Metrics {
	cfg := parseConfig(t, testConfig)
	m, err := NewMetrics(MetricsOptions{
		Config: cfg, Version: "v1.2.3", DroppedRecords: func() int64 { return 3 }, Tracer: NewTracer(TracerOptions{Config: cfg}),
		Pressure: func() Pressure {
			return Pressure{
				OpenBreakers: map[config.Target]bool{{Provider: "p", Model: "m"}: true}, Queues: map[string]Queue{"p": {4, 3, 2}},
				Refusals: map[string]map[string]int64{"batch": {"key_spend_limit": 5}},
			}
		},
		Jobs:  func(context.Context) (*JobCounts, error) { return someJobs, nil },
		Clock: func() *watch.State { return someClock }, Reloads: func() Reloads { return Reloads{} }, RefusedStamps: func() int64 { return 2 },
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// A page is the text of /metrics.
type page string

func scrape(m *Metrics) page {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page(w.Body.String())
}

// sum adds up the series of a metric that have all the labels, and counts them.
func (p page) sum(name string, labels ...string) (sum float64, series int) {
lines:
	for line := range strings.Lines(string(p)) {
		if !strings.HasPrefix(line, name+"{") && !strings.HasPrefix(line, name+" ") {
			continue
		}
		for _, label := range labels {
			if !strings.Contains(line, label) {
				continue lines
			}
		}
		value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		sum, series = sum+value, series+1
	}
	return sum, series
}

func (p page) has(t *testing.T, want float64, name string, labels ...string) {
	t.Helper()
	if got, series := p.sum("hourgate_"+name, labels...); got != want || series == 0 {
		t.Errorf("%s%v is %v in %d series, want %v", name, labels, got, series, want)
	}
}

func (p page) lacks(t *testing.T, name string, labels ...string) {
	t.Helper()
	if _, series := p.sum("hourgate_"+name, labels...); series > 0 {
		t.Errorf("%s%v has %d series, want none", name, labels, series)
	}
}
