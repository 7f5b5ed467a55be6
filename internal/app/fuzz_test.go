package app

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/net/http/httpguts"

	"github.com/hourgate/hourgate/internal/record"
)

// everyDialect has a route to each dialect, and one that reads every prompt.
const everyDialect = `
providers:
  chat: {base_url: "http://chat", speaks: [chat], api_key: provider-secret}
  responses: {base_url: "http://responses", speaks: [responses], api_key: provider-secret}
  messages: {base_url: "http://messages", speaks: [messages], api_key: provider-secret}
  gemini: {base_url: "http://gemini", speaks: [gemini], api_key: provider-secret}
routes:
  chat: {targets: [chat/m]}
  responses: {targets: [responses/m]}
  messages: {targets: [messages/m]}
  gemini: {targets: [gemini/m]}
  assistant: {targets: [chat/m, messages/m], now: true, cache: {mark: true}}
`

// FuzzRequest sends a gateway any path, header and body. A panic shows in the server's log, which must stay empty.
func FuzzRequest(f *testing.F) {
	for _, s := range scripts {
		f.Add(strings.TrimPrefix(s.streamed, "POST "), "Hourgate-Tags: a=b, c=d", s.streamBody)
	}
	const hello = `{"model":"assistant","max_tokens":9,"messages":[{"role":"user","content":"hi"}]}`
	for _, header := range []string{
		"Hourgate-Deadline: 30s", "Hourgate-Elapsed: 350ms", "Hourgate-Timezone: Asia/Kolkata", "Hourgate-Event-Time: 2000-01-01T00:00:00Z",
		"Hourgate-Clock: 1", "Hourgate-Session: s", "Content-Encoding: gzip", "Content-Encoding: zstd", "Authorization: Bearer k", "Prefer: wait=5",
	} {
		f.Add("/v1/messages", header, hello)
	}
	f.Add("/providers/chat/v1/images/../x?key=k", "Origin: http://localhost", "")
	f.Fuzz(func(t *testing.T, path, header, body string) {
		if _, err := url.ParseRequestURI(path); err != nil || path[0] != '/' || strings.ContainsAny(path, " #") || !isHeader(header) {
			t.Skip("no client could send it")
		}
		with(t, everyDialect, func(g *gateway) {
			r := g.do("POST "+path, body, header)
			if r.err == nil && r.status == http.StatusInternalServerError {
				t.Errorf("got %d %s", r.status, r.body)
			}
			g.checkRecords(0)
		})
	})
}

// FuzzReply has a provider answer anything, to a client of any dialect.
func FuzzReply(f *testing.F) {
	for i, s := range scripts {
		f.Add(uint8(i*5), uint16(200), "Content-Type: application/json", fmt.Sprintf(s.whole, 5))
		f.Add(uint8(i+16), uint16(200), "Content-Type: text/event-stream", s.opening+fmt.Sprintf(s.text+s.finish, "hi", 5)+s.closing)
		f.Add(uint8(i*5+16), uint16(200), "Content-Type: text/event-stream", s.opening+s.failure)
	}
	f.Add(uint8(1), uint16(429), "Retry-After: 2", `{"error":{"message":"slow down"}}`)
	f.Add(uint8(2), uint16(400), "X-Ratelimit-Remaining-Tokens: 0", `{"error":{"message":"9 tokens > 8 maximum"}}`)
	f.Add(uint8(3), uint16(502), "Content-Type: text/html", "<title>Bad gateway</title>")
	f.Fuzz(func(t *testing.T, choice uint8, status uint16, header, body string) {
		if status < 200 || status > 599 || !isHeader(header) {
			t.Skip("no server could send it")
		}
		client, to := scripts[choice%4], string(scripts[choice/4%4].dialect)
		line, request := client.plain, client.body
		if choice&16 != 0 {
			line, request = client.streamed, client.streamBody
		}
		request = `{"max_tokens":9,"input":"hi","messages":[{"role":"user","content":"hi"}],"contents":[{"parts":[{"text":"hi"}]}],` + request[1:]
		request = strings.NewReplacer("assistant", to, ",}", "}").Replace(request)
		with(t, everyDialect, func(g *gateway) {
			g.answer(func(w http.ResponseWriter, _ *http.Request) {
				name, value, _ := strings.Cut(header, ": ")
				w.Header().Set(name, value)
				w.WriteHeader(int(status))
				fmt.Fprint(w, body)
			})
			g.do(strings.Replace(line, "assistant", to, 1), request)
			if g.checkRecords(1); len(g.received) == 0 {
				t.Error("the call reached no provider")
			}
		})
	})
}

func isHeader(line string) bool {
	name, value, _ := strings.Cut(line, ": ")
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

// checkRecords wants from least to one record, which can be stored and printed.
func (g *gateway) checkRecords(least int) {
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.records) < least || len(g.records) > 1 {
		g.Fatalf("got %d records", len(g.records))
	}
	for _, r := range g.records {
		back, err := record.ParseStored(string(r.AppendStored(nil)))
		if err == nil {
			_, err = json.Marshal(back)
		}
		if err != nil || r.Outcome == "" || min(r.InputTokens.V, r.OutputTokens.V, r.CachedTokens.V) < 0 || r.CostUSD.V < 0 {
			g.Errorf("%v: %s", err, r.AppendStored(nil))
		}
	}
}
