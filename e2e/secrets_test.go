//go:build unix

package e2e

import (
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Each planted text starts with one of these words. None ends in a word that is stored, which any two bytes may precede.
const (
	aSecret  = "zqsecret"   // which only the server that it is for may see
	liveText = "zqspoken"   // a call's prompt or answer, which only its client and provider may
	jobText  = "zqdeferred" // a job's, which the store keeps too
	// The canary is a model's name, and so is shown everywhere. A search that misses it would miss a leak.
	canary = "zqcanary"
)

const plantedConfig = `
log: {level: debug}
reload: {watch: false}
admin_token: zqsecret-admin-token
metrics_token: zqsecret-metrics-token
keys:
  web: {secret: zqsecret-client-key, old_secret: zqsecret-old-client-key, rate: 1M/h}
providers:
  chat: {base_url: "http://MOCK/provider?sig=zqsecret-in-the-query", api_key: zqsecret-provider/key=, headers: {X-Token: zqsecret-custom-header}, speaks: [chat]}
  responses: {base_url: "http://MOCK/provider", api_key: zqsecret-responses-key, speaks: [responses]}
  messages: {base_url: "http://MOCK/provider", api_key: zqsecret-messages-key, speaks: [messages]}
  gemini: {base_url: "http://MOCK/provider", api_key: zqsecret-gemini-key, speaks: [gemini]}
  own: {base_url: "http://MOCK/provider", api_key: passthrough}
  down: {base_url: "http://MOCK/hangup?sig=zqsecret-in-the-query", api_key: zqsecret-key-of-down}
routes:
  to-chat: {targets: [chat/m], now: true}
  to-responses: {targets: [responses/m]}
  to-messages: {targets: [messages/m]}
  to-gemini: {targets: [gemini/m]}
  failover: {targets: [down/n, messages/n, chat/n], strategy: ordered, slo: {total: 1ms}}
  assembled: {targets: [chat/m], stream_upstream: true, keepalive: 1s}
webhooks:
  ops: {url: "http://me:zqsecret-user-info@MOCK/hook/zqsecret-path?t=zqsecret-hook-query", secret: whsec_zqsecretzqsecretzqsecretzqsecret}
  down: {url: "http://me:zqsecret-user-info@MOCK/hangup/zqsecret-path", secret: zqsecret-hook}
observe:
  traces: {endpoint: "http://MOCK/spans?t=zqsecret-trace-query", headers: {X-Token: zqsecret-trace-header}}
`

const asClient, asAdmin = "Hourgate-Key: zqsecret-client-key", "Authorization: Bearer zqsecret-admin-token"

// A hunt drives a gateway in which secrets are planted, and looks for them.
type hunt struct {
	*testing.T
	*server
	config string
}

func (h hunt) lacks(where, text string, words ...string) {
	h.Helper()
	for _, word := range words {
		if at := strings.Index(strings.ToLower(strings.ToValidUTF8(text, "?")), word); at >= 0 {
			text := strings.ToValidUTF8(text, "?")
			h.Errorf("%s holds %q", where, text[max(at-200, 0):min(at+60, len(text))])
		}
	}
}

// search fails if text holds one of the words, or does not hold the canary.
func (h hunt) search(where, text string, words ...string) {
	h.Helper()
	if h.lacks(where, text, words...); !strings.Contains(text, canary) {
		h.Errorf("the canary is not in %s, so a leak could hide there", where)
	}
}

// ask returns a reply's status, header and body as one text, in which there may be no secret.
func (h hunt) ask(method, path, body string, headers ...string) string {
	req, _ := http.NewRequestWithContext(h.Context(), method, h.url+path, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		h.Errorf("%s: %v", path, err)
		return ""
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body) // some are meant to be cut
	reply := fmt.Sprint(resp.StatusCode, resp.Header, string(data))
	h.lacks(fmt.Sprintf("the reply to %s %s", path, body), reply, aSecret)
	return reply
}

func TestSecrets_PlantedKeysAndPromptsShowOnlyWhereTheyBelong(t *testing.T) {
	t.Parallel()
	others := &gossip{heard: map[string]string{}}
	mock := httptest.NewServer(others)
	t.Cleanup(mock.Close)
	config := strings.ReplaceAll(plantedConfig, "MOCK", mock.Listener.Addr().String())
	h := hunt{t, startGateway(t, "%s", config), config}

	h.callEveryWay()
	h.sendWhatIsRefused()
	h.runJobs()
	h.reloadWellAndBadly()
	path, body := tongues[0].call("chat/"+canary, liveText+" asks for ok, quoting both", false)
	h.ask("POST", path, body, asClient)
	await(t, "the last record and span, and a webhook", func() bool {
		return strings.Contains(h.ask("GET", "/api/v1/requests?model="+canary, "", asAdmin), `"id"`) &&
			strings.Contains(others.heardAt("spans"), canary) && others.heardAt("hook") != ""
	})

	all := []string{aSecret, liveText, jobText}
	h.search("the metrics", h.ask("GET", "/metrics", "", "Authorization: Bearer zqsecret-metrics-token"), all...)
	pages, api := h.crawl()
	h.search("the pages", pages, all...)
	h.search("the dashboard's JSON", api, all...)
	h.search("the commands' output", h.runCommands(), all...)
	check(t, h.Stop())
	h.search("the log", h.server.Output(), all...)
	h.search("the spans", others.heardAt("spans"), all...)
	h.lacks("the webhooks' messages", others.heardAt("hook"), all...)
	h.search("the store", h.files(), aSecret, liveText)
	h.search("the providers' requests", others.heardAt("provider"), aSecret)
	h.lacks("the providers' credentials", others.heardAt("credentials"), "client-key", "admin-token", "metrics-token")
}

var acts = []string{"ok", "status400", "status401", "status500", "early", "late", "cut", "page"}

// callEveryWay puts each dialect to each route, plain and streamed, and has the provider fail in each way.
func (h hunt) callEveryWay() {
	var all sync.WaitGroup
	defer all.Wait()
	for _, d := range tongues {
		for _, route := range []string{"to-chat", "to-responses", "to-messages", "to-gemini", "failover", "assembled"} {
			for _, act := range acts {
				all.Go(func() {
					for i, quote := range []string{"keys", "keys", "prompt", "prompt"} {
						path, body := d.call(route, fmt.Sprintf("%s asks for %s, quoting %s", liveText, act, quote), i%2 == 1)
						reply := h.ask("POST", path, body, asClient)
						switch what := path + " " + body; {
						case route == "failover", act == "cut", act == "page":
						case act == "ok":
							contains(h.T, what, reply, liveText+" is answered")
						case quote == "keys":
							contains(h.T, what, reply, "[redacted]")
						}
					}
				})
			}
		}
	}
	for _, act := range acts[1:6] {
		for _, stream := range []bool{false, true} {
			_, body := tongues[0].call("m", liveText+" asks for "+act+", quoting both", stream)
			contains(h.T, "passed through", h.ask("POST", "/providers/messages/v1/anything", body, asClient), "[redacted]")
			if strings.HasPrefix(act, "status") {
				contains(h.T, "passed through", h.ask("POST", "/providers/chat/v1/images/generations", body, asClient), "[redacted]")
			}
			// A client may be told its own key for the provider, but nothing may keep that.
			h.ask("POST", "/providers/own/v1/chat/completions", body, asClient, "Authorization: Bearer "+liveText+"-own-key")
		}
	}
}

func (h hunt) sendWhatIsRefused() {
	const call, form = "/v1/chat/completions", "Content-Type: application/x-www-form-urlencoded"
	for _, r := range [][]string{
		{call, `{"model":"to-chat","messages":[zqspoken`, asClient},
		{call, `{"model":"to-messages","messages":"zqspoken is not a list"}`, asClient},
		{call, `{"model":"to-gemini","messages":[{"role":"user","content":[{"type":"text","text":["zqspoken"]}]}]}`, asClient},
		{call, `zqspoken`, asClient, "Content-Encoding: gzip"},
		{call, `{"model":"down/m","messages":[{"role":"user","content":"zqspoken"}]}`, "Authorization: Bearer zqsecret-old-client-key"},
		{call, `{}`, "Authorization: Bearer zqsecret-wrong"},
		{call, `{}`, asAdmin},
		{call, `{"model":"own/m"}`, asClient, asAdmin},
		{"/providers/down/v1/anything", "zqspoken", asClient},
		{"/v1/jobs", `{"model":"to-chat","messages":[zqspoken`, asClient},
		{"/v1beta/models/own/m:generateContent?key=zqsecret-client-key", "{}"},
		{"/v1beta/models/m:generateContent?key=zqsecret-wrong", "{}"},
		{"/v1/nothing?key=zqsecret-client-key", "{}"},
		{"/api/v1/usage", "", "Authorization: Bearer zqsecret-client-key"},
		{"/login", "token=zqsecret-wrong", form},
		{"/login", "token=zqsecret-admin-token", form},
	} {
		if reply := h.ask("POST", r[0], r[1], r[2:]...); strings.HasPrefix(reply, "200") {
			h.Errorf("%q was not refused: %s", r, reply)
		}
	}
}

var jobAddress = regexp.MustCompile(`/v1/jobs/[\w-]+`)

func (h hunt) runJobs() {
	for _, route := range []string{"to-chat", "to-messages"} {
		for script, want := range map[string]string{"ok, quoting both": " is answered", "status400, quoting both": "[redacted]"} {
			path, body := tongues[0].call(route, jobText+" asks for "+script, false)
			job := jobAddress.FindString(h.ask("POST", path, body, asClient, "Prefer: respond-async", "Hourgate-Lane: now"))
			contains(h.T, "a job", h.ask("GET", job+"?wait=20s", "", asClient), want)
		}
	}
	contains(h.T, "the jobs' results", h.ask("GET", "/v1/jobs/results", "", asClient), jobText)
}

func (h hunt) writeConfig(text string) {
	check(h.T, os.WriteFile(filepath.Join(string(h.home), "hourgate.yaml"), []byte(text), 0o600))
}

func (h hunt) reloadWellAndBadly() {
	for i, slip := range [][2]string{
		{"secret: zqsecret-client-key", "secret:zqsecret-client-key"},
		{"zqsecret-admin-token", "zqsecret-client-key"},
		{"zqsecret-admin-token", `"zqsecret-admin-token`},
		{"admin_token: ", "admin_token:"},
		{"zqsecret-gemini-key", "[zqsecret-gemini-key]"},
		{"zqsecret-gemini-key", "*zqsecret-gemini-key"},
		{"zqsecret-gemini-key", "!!int zqsecret-gemini-key, max_queue: 1"},
		{"zqsecret-gemini-key", `"zqsecret\ngemini"`},
		{"zqsecret-custom-header", `"zqsecret\nheader"`},
		{"{X-Token: zqsecret-custom-header}", `"X-Token: zqsecret-custom-header"`},
		{"{X-Token: zqsecret-custom-header}", `{Authorization:Bearer zqsecret-custom-header}`},
		{"{X-Token: zqsecret-trace-header}", "{X-Token:zqsecret-trace-header}"},
		{"{secret: zqsecret-client-key, old_secret: zqsecret-old-client-key, rate: 1M/h}", "zqsecret-client-key"},
		{"whsec_zq", "whsec_!zq"},
		{"http://me:", "http://m e:"},
		{`base_url: "http://`, `base_url: "http://me:zqsecret-user-info@`},
		{`endpoint: "http://`, `endpoint: "http://me:zqsecret-user-info@`},
		{"log:", "store: {url: 'postgres://me:zqsecret-password@127.0.0.1/db'}\nlog:"},
		{"log:", "store: 'postgres://me:zqsecret-password@127.0.0.1/db'\nlog:"},
		{"log:", "store: {url: 'mysql://me:zqsecret-password@127.0.0.1/db'}\nlog:"},
	} {
		h.writeConfig(strings.Replace(h.config, slip[0], slip[1], 1))
		check(h.T, h.Signal(syscall.SIGHUP))
		await(h.T, "the refusal of "+slip[1], func() bool { return strings.Count(h.server.Output(), "config refused") > i })
	}
	h.writeConfig(h.config + "allowed_hosts: [a.test]")
	check(h.T, h.Signal(syscall.SIGHUP))
	h.awaitOutput(h.T, "config reloaded")
}

var link = regexp.MustCompile(`href="(/[^"#]*)`)

// crawl returns each page that a link leads to, every call's among them, and the JSON of each that has some.
func (h hunt) crawl() (pages, api string) {
	var asHTML, asJSON strings.Builder
	queue, seen := []string{"/", "/requests?limit=1000"}, map[string]bool{"/": true}
	for ; len(queue) > 0; queue = queue[1:] {
		page := h.ask("GET", queue[0], "", asAdmin)
		equal(h.T, queue[0], page[:3], "200")
		asHTML.WriteString(page)
		if !strings.HasPrefix(queue[0], "/requests/") || len(queue)%10 == 0 { // the list has the same JSON
			asJSON.WriteString(h.ask("GET", "/api/v1"+queue[0], "", asAdmin))
		}
		for _, found := range link.FindAllStringSubmatch(page, -1) {
			if path, _, _ := strings.Cut(found[1], "?"); !seen[path] {
				seen[path], queue = true, append(queue, html.UnescapeString(found[1]))
			}
		}
	}
	for _, path := range []string{"/api/v1/heatmap", "/api/v1/alerts"} {
		asJSON.WriteString(h.ask("GET", path, "", asAdmin))
	}
	return asHTML.String(), asJSON.String()
}

func (h hunt) runCommands() string {
	var all strings.Builder
	for _, line := range []string{
		"check", "check --json", "requests --limit 1000", "requests --limit 1000 --json", "usage", "routes", "slo", "stability",
		"alerts", "alerts test", "jobs list", "jobs list --json",
	} {
		stdout, stderr, status := h.run(h.T, strings.Fields(line)...)
		equal(h.T, line+" failed: "+stderr, status != 0, line == "alerts test") // whose webhooks refuse it
		all.WriteString(stdout + stderr)
	}
	return all.String()
}

// files returns all that the gateway has written in its directory.
func (h hunt) files() string {
	var all []byte
	check(h.T, filepath.WalkDir(string(h.home), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || d.Name() == "hourgate.yaml" {
			return err
		}
		data, err := os.ReadFile(path)
		all = slices.Concat(all, data)
		return err
	}))
	return string(all)
}

func TestSecrets_ADatabasesPasswordShowsNowhere(t *testing.T) {
	t.Parallel()
	broken := httptest.NewUnstartedServer(nil)
	broken.Config.ReadTimeout = 1 // so it hangs up on everyone
	broken.Start()
	t.Cleanup(broken.Close)
	at := broken.Listener.Addr().String()
	for setting, urls := range map[string][]string{
		"url": {
			"postgres://me:zqsecret@AT/db?sslmode=disable", "postgres://me@AT/db?password=zqsecret&sslpassword=zqsecret",
			"postgres://me:zqsecret@AT/db?sslmode=never", "postgres://me:zqsecret%zz@AT/db", "postgres://me:zqsecret zqsecret@AT/db",
		},
		"records": {
			"clickhouse://me:zqsecret@AT/db", "clickhouse://AT/db?username=me&password=zqsecret",
			"clickhouse://me:zqsecret@AT/db?dial_timeout=soon", "clickhouse://me:zqsecret%zz@AT/db",
		},
	} {
		for i, url := range urls {
			h := hunt{T: t, server: &server{home: newHome(t)}}
			h.writeConfig(strings.ReplaceAll(fmt.Sprintf("{log: {level: debug}, providers: {p: {base_url: 'http://AT'}}, store: {%s: %q}}", setting, url), "AT", at))
			for _, args := range [][]string{{"store", "prune"}, {"store", "copy", "--to", "elsewhere"}} {
				stdout, stderr, status := h.run(t, args...)
				equal(t, args[1]+" fails with "+url, status != 0, true)
				h.lacks(args[1], stdout+stderr, aSecret)
			}
			if i == 0 {
				h.serveWithoutTheStore()
			}
		}
	}
}

func (h hunt) serveWithoutTheStore() {
	h.server = h.start(h.T, "/readyz", "serve")
	for _, path := range []string{"/", "/requests", "/api/v1/usage", "/metrics", "/v1/jobs"} {
		h.ask("GET", path, "")
	}
	_ = h.Stop() // which may fail for want of the store
	contains(h.T, "the log", h.server.Output(), "is down")
	h.lacks("the log", h.server.Output(), aSecret)
}
