package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const openAPIConfig = `
keys:
  web: {secret: client-key, rate: 100000/h, spend_usd: 100/d}
admin_token: admin-token
providers:
  sim: {base_url: %q, speaks: [chat, responses, messages, gemini]}
  stub: {base_url: %q, speaks: [chat, responses, gemini]}
models:
  stub/m: {price: {input: 0, output: 0}}
  sim/sim-chat: {price: {input: 1, output: 2}}
routes:
  assistant: {targets: [sim/sim-chat], slo: {first_answer: 5s}}
  rare: {targets: [stub/m]}
webhooks:
  ops: {url: %q, secret: hook-secret}
jobs: {poll: 100ms}
`

var (
	withKey        = []string{"Authorization", "Bearer client-key"}
	withAdminToken = []string{"Authorization", "Bearer admin-token"}
)

const (
	chatCall   = `{"model": "assistant", "max_tokens": 20, "messages": [{"role": "user", "content": "Hello"}]}`
	inputCall  = `{"model": "assistant", "input": "Hello"}`
	geminiCall = `{"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}`
)

func TestOpenAPI_DescribesARunningGateway(t *testing.T) {
	t.Parallel()
	messages := make(chan []byte, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- body
	}))
	t.Cleanup(hook.Close)
	// It answers the endpoints that the simulator lacks. It fails a chat, so that a job for one waits to be cancelled.
	stub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path == "/v1/chat/completions" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, `{"status": "completed", "choices": [{"text": "Hi", "finish_reason": "stop"}]}`)
	}))
	t.Cleanup(stub.Close)
	gateway := startGateway(t, openAPIConfig, startSim(t), stub.URL, hook.URL)
	c := newAPIClient(t, gateway.url)

	c.readAnalyses("", withAdminToken...) // of an empty store
	for _, list := range []string{"jobs", "jobs/results", "files", "batches"} {
		c.expect(200, "GET /v1/"+list, "", withKey...)
	}
	c.tryProbesAndModels()
	c.tryCalls()
	c.tryJobs()
	c.tryBatches()
	c.tryRefusals()
	c.tryEveryRoute()
	gateway.run(t, "alerts", "test", "ops")
	c.readAnalyses("", withAdminToken...)
	c.readListed("requests", "id", withAdminToken...)
	c.readListed("jobs", "id", withAdminToken...)

	for awaited := []string{"job.done", "job.cancelled", "set.ended", "alert.test"}; len(awaited) > 0; {
		select {
		case body := <-messages:
			c.fits("a message", []string{"webhooks", "message", "post", "requestBody"}, "application/json", body)
			awaited = slices.DeleteFunc(awaited, func(kind string) bool { return kind == gjson.GetBytes(body, "type").Str })
		case <-time.After(patience):
			t.Fatalf("no message came of %v", awaited)
		}
	}
	for path := range c.patterns {
		for method := range c.at("paths", path) {
			if method != "parameters" && !c.answered[method+" "+path] && path != "/api/v1/evals/{id}" { // which the demo has
				t.Errorf("%s %s was never tried", method, path)
			}
		}
	}
}

// demoFitsOpenAPI is for a store with weeks of every kind of history.
func demoFitsOpenAPI(t *testing.T, demo *server) {
	c := newAPIClient(t, demo.url)
	c.readAnalyses("")
	c.readAnalyses("?route=none")
	for _, path := range []string{"heatmap", "report", "forecast", "explain"} {
		c.expect(200, "GET /api/v1/"+path+"?metric=tokens_per_s&route=search", "")
	}
	c.expect(200, "GET /api/v1/advise?since=7d", "")
	c.expect(200, "GET /api/v1/capacity?workers=2&since=7d", "")
	c.readListed("evals", "eval.id")
	c.readListed("jobs", "id")
}

func (c *apiClient) tryProbesAndModels() {
	c.expect(200, "GET /healthz", "")
	c.expect(200, "GET /readyz", "")
	c.expect(200, "GET /metrics", "", withAdminToken...)
	for _, path := range []string{"/v1/models", "/v1/models/assistant", "/v1beta/models", "/v1beta/models/assistant"} {
		c.expect(200, "GET "+path, "", withKey...)
		c.expect(200, "GET "+path, "", "X-Api-Key", "client-key", "Anthropic-Version", "2023-06-01")
	}
}

func (c *apiClient) tryCalls() {
	const gemini, rare, part = "/v1beta/models/assistant:", `{"model": "rare", "input": "Hello"}`, `{"content": {"parts": [{"text": "Hello"}]}}`
	for path, body := range map[string]string{
		"/v1/chat/completions": strings.Replace(chatCall, "{", `{"stream": true, `, 1), "/v1/completions": `{"model": "rare", "prompt": "Hello"}`,
		"/v1/embeddings": inputCall, "/v1/responses": inputCall, "/v1/responses/compact": rare, "/v1/responses/input_tokens": rare,
		"/v1/messages": chatCall, "/v1/messages/count_tokens": strings.Replace(chatCall, `"max_tokens": 20, `, "", 1),
		gemini + "generateContent": geminiCall, gemini + "streamGenerateContent?alt=sse": geminiCall, gemini + "countTokens": geminiCall,
		"/v1beta/models/rare:embedContent": part, "/v1beta/models/rare:batchEmbedContents": `{"requests": [` + part + `]}`,
	} {
		c.expect(200, "POST "+path, body, "Hourgate-Key", "client-key", "Hourgate-Tags", "team=search", "Anthropic-Version", "2023-06-01")
	}
}

func (c *apiClient) tryJobs() {
	id := c.expect(202, "POST /v1/chat/completions", chatCall, append(withKey, "Prefer", "respond-async")...).Get("id").Str
	equal(c.t, "status", c.expect(200, "GET /v1/jobs/"+id+"?wait=30s", "", withKey...).Get("status").Str, "done")
	for _, cancel := range []string{"POST /v1/jobs/%s/cancel", "DELETE /v1/jobs/%s"} {
		job := `{"url": "/v1/chat/completions", "due": "20d", "lane": "off_peak", "custom_id": "a", "tags": {"k": "v"}, "body": ` + chatCall + `}`
		id = c.expect(202, "POST /v1/jobs", strings.Replace(job, "assistant", "rare", 1), withKey...).Get("id").Str
		c.expect(200, fmt.Sprintf(cancel, id), "", withKey...)
	}
	c.expect(200, "GET /v1/jobs", "", withKey...)
	c.expect(200, "GET /v1/jobs/results", "", withKey...)
}

func (c *apiClient) tryBatches() {
	good := `{"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": ` + chatCall + `}`
	for line, end := range map[string]string{good: "completed", "not JSON": "failed"} {
		form := "--b\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nbatch\r\n" +
			"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"in.jsonl\"\r\n\r\n" + line + "\r\n--b--\r\n"
		file := c.expect(200, "POST /v1/files", form, append(withKey, "Content-Type", "multipart/form-data; boundary=b")...).Get("id").Str
		create := fmt.Sprintf(`{"input_file_id": %q, "endpoint": "/v1/chat/completions", "completion_window": "1m"}`, file)
		batch := c.expect(200, "POST /v1/batches", create, withKey...).Get("id").Str
		await(c.t, "a batch's end", func() bool { return c.expect(200, "GET /v1/batches/"+batch, "", withKey...).Get("status").Str == end })
		if end == "completed" {
			batch = c.expect(200, "POST /v1/batches", strings.Replace(create, "1m", "20d", 1), withKey...).Get("id").Str
			c.expect(200, "POST /v1/batches/"+batch+"/cancel", "", withKey...)
			continue
		}
		for _, request := range []string{"GET /v1/batches", "GET /v1/files", "GET /v1/files/ID", "GET /v1/files/ID/content", "DELETE /v1/files/ID"} {
			c.expect(200, strings.Replace(request, "ID", file, 1), "", withKey...)
		}
	}
}

func (c *apiClient) tryRefusals() {
	for _, request := range []string{"POST /v1/chat/completions", "POST /v1/messages", "POST /v1beta/models/m:generateContent", "GET /metrics", "GET /api/v1/slo"} {
		c.expect(401, request, "")
	}
	c.expect(400, "POST /v1/responses", "{", withKey...)
	c.expect(404, "GET /v1/jobs/none", "", withKey...)
	c.expect(400, "GET /api/v1/report?metric=none", "", withAdminToken...)
	c.expect(404, "GET /api/v1/evals/none", "", withAdminToken...)
}

// tryEveryRoute finds routes that are served and not described. These have no table, so their paths
// are put together from the words that their source quotes.
func (c *apiClient) tryEveryRoute() {
	steps := []string{"", "/id"}
	for _, file := range []string{"jobs.go", "batches.go"} {
		source, err := os.ReadFile("../internal/front/" + file)
		check(c.t, err)
		for _, m := range regexp.MustCompile(`(?:== "|/)([a-z_]+)"`).FindAllSubmatch(source, -1) {
			steps = append(steps, "/"+string(m[1]))
		}
	}
	steps = slices.Compact(slices.Sorted(slices.Values(steps)))
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		for _, root := range []string{"/v1/jobs", "/v1/files", "/v1/batches", "/v1/jobs/id", "/v1/files/id", "/v1/batches/id"} {
			for _, step := range steps {
				_, _, _, reply := c.send(method+" "+root+step, "", withKey...)
				served := gjson.GetBytes(reply, "error.code").Str != "not_found"
				equal(c.t, method+" "+root+step+" is described", c.operation(method, root+step) != "", served)
			}
		}
	}
}
