package e2e

import (
	"fmt"
	"image"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/testkit"
)

func grafanaDashboard(t *testing.T) gjson.Result {
	t.Helper()
	text, err := os.ReadFile("../deploy/grafana/hourgate.json")
	check(t, err)
	equal(t, "it is JSON", gjson.ValidBytes(text), true)
	return gjson.ParseBytes(text)
}

func TestGrafana_PanelsFitTheGrid(t *testing.T) {
	t.Parallel()
	placed := map[int64]image.Rectangle{}
	for _, p := range grafanaDashboard(t).Get("panels").Array() {
		at := func(key string) int { return int(p.Get("gridPos." + key).Int()) }
		id, title, box := p.Get("id").Int(), p.Get("title").Str, image.Rect(at("x"), at("y"), at("x")+at("w"), at("y")+at("h"))
		equal(t, title+" is on the grid", !box.Empty() && box.Max.X <= 24, true)
		for otherID, other := range placed {
			equal(t, title+" has its own ID and place", id != otherID && !box.Overlaps(other), true)
		}
		if placed[id] = box; p.Get("type").Str != "row" {
			equal(t, "data source of "+title, p.Get("datasource.uid").Str, "${datasource}")
			equal(t, title+" has a unit and a description", p.Get("fieldConfig.defaults.unit").Exists() && p.Get("description").Exists(), true)
		}
	}
}

const grafanaConfig = `
data: %q
keys:
  web: {secret: client-key}
  scarce: {secret: scarce-key, rate: 1/d}
providers:
  sim: {base_url: %q, max_concurrent: 4}
  broken: {base_url: %q}
models:
  sim/sim-chat: {price: {input: 1, output: 2}}
routes:
  assistant: {targets: [broken/m, sim/sim-chat], strategy: ordered, deadline: 1m, slo: {first_answer: 1m}}
jobs: {max_tries: 100}
`

// askPrometheus returns the series of an instant query.
func askPrometheus(t *testing.T, prometheus, query string) []gjson.Result {
	t.Helper()
	resp, err := http.PostForm(prometheus+"/api/v1/query", url.Values{"query": {query}})
	check(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %v", query, reply, err)
	}
	return gjson.GetBytes(reply, "data.result").Array()
}

func startPrometheus(t *testing.T, gateways ...*server) string {
	t.Helper()
	program, err := exec.LookPath("prometheus")
	if err != nil {
		testkit.Missing(t, "prometheus is not on PATH")
	}
	dir, addr := t.TempDir(), "127.0.0.1:"+testkit.FreePort(t)
	text := []byte("scrape_configs:\n- job_name: hourgate\n  scrape_interval: 1s\n  static_configs:\n")
	for _, g := range gateways {
		text = fmt.Appendf(text, "  - targets: [%q]\n", strings.TrimPrefix(g.url, "http://"))
	}
	check(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), text, 0o600))
	cmd := exec.Command(program, "--config.file="+filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path="+dir, "--web.listen-address="+addr)
	testkit.StartServer(t, cmd, "http://"+addr+"/-/ready")
	return "http://" + addr
}

// A query with a wrong name for a metric, a label or a label's value has no series, or none with its legend's labels.
func TestGrafana_EveryQueryHasDataFromTwoReplicas(t *testing.T) {
	t.Parallel()
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(broken.Close)
	args := []any{t.TempDir(), startSim(t), broken.URL}
	replicas := []*server{startGateway(t, grafanaConfig, args...), startGateway(t, grafanaConfig, args...)}
	prometheus := startPrometheus(t, replicas...)

	clients := []*apiClient{newAPIClient(t, replicas[0].url), newAPIClient(t, replicas[1].url)}
	const call, stream = "POST /v1/chat/completions", `{"stream": true, "model": "assistant", "max_tokens": 20, "messages": [{"role": "user", "content": "Hi"}]}`
	for _, model := range []string{"sim/sim-chat", "broken/m"} { // one ends, and one does not
		clients[0].expect(202, call, strings.Replace(chatCall, "assistant", model, 1), append(withKey, "Prefer", "respond-async")...)
	}
	check(t, os.WriteFile(filepath.Join(string(replicas[1].home), "hourgate.yaml"), []byte("lisen: x"), 0o600))
	check(t, replicas[1].Signal(syscall.SIGHUP))

	variables := strings.NewReplacer("$job", "hourgate", "$instance", ".*", "$route", ".*", "$simulated", "true", "$__rate_interval", "1m", "$__range", "1h")
	exact := map[string]float64{"Replicas up": 2, "Configs refused": 1, "Open breakers": 1, "Jobs that have not ended": 1}
	legend, dashboard := regexp.MustCompile(`\{\{(\w+)\}\}`), grafanaDashboard(t)
	faults := func() (faults []string) {
		for _, p := range dashboard.Get("panels").Array() {
			title, sum := p.Get("title").Str, 0.0
			for _, target := range p.Get("targets").Array() {
				series, numbers := askPrometheus(t, prometheus, variables.Replace(target.Get("expr").Str)), 0
				for _, s := range series {
					labelled := true
					for _, label := range legend.FindAllStringSubmatch(target.Get("legendFormat").Str, -1) {
						labelled = labelled && s.Get("metric."+label[1]).Exists()
					}
					if v := s.Get("value.1").Float(); labelled && !math.IsNaN(v) {
						sum, numbers = sum+v, numbers+1
					}
				}
				if numbers == 0 {
					faults = append(faults, fmt.Sprintf("%s, %s: %v", title, target.Get("refId"), series))
				}
			}
			if want, known := exact[title]; known && sum != want {
				faults = append(faults, fmt.Sprintf("%s: got %v, want %v", title, sum, want))
			}
		}
		return faults
	}
	left := []string{"nothing was scraped"}
	for start := time.Now(); len(left) > 0 && time.Since(start) < 2*patience; time.Sleep(500 * time.Millisecond) {
		for _, c := range clients {
			c.expect(200, call, stream, withKey...)
			c.send(call, strings.Replace(stream, "assistant", "sim/sim-chat", 1), "Hourgate-Key", "scarce-key")
		}
		if len(askPrometheus(t, prometheus, "up")) == len(replicas) {
			left = faults()
		}
	}
	for _, fault := range left {
		t.Error(fault)
	}
	for _, v := range dashboard.Get(`templating.list.#(type="query")#`).Array() {
		selector, _, _ := strings.Cut(strings.TrimPrefix(v.Get("query").Str, "label_values("), ", ")
		query := fmt.Sprintf("count by (%s) (%s)", v.Get("name"), variables.Replace(selector))
		contains(t, "values of a variable", fmt.Sprint(askPrometheus(t, prometheus, query)), `"`+v.Get("name").Str+`":`)
	}
}
