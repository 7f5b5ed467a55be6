//go:build bench && linux

package overhead

import (
	"bytes"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"testing"

	"github.com/tidwall/gjson"
)

// checkRecords runs list, and wants from it a full record of every call, with its key, its route's choice and its SLO's verdict.
func (p *proxy) checkRecords(t *testing.T, list *exec.Cmd) {
	list.Stderr = t.Output()
	out, err := list.Output()
	must(t, err)
	ids := map[string]bool{}
	for line := range bytes.Lines(out) {
		field := gjson.ParseBytes(line).Get
		if ids[field("id").Str] || field("outcome").Str != "ok" || field("model").Str != model || field("cost_usd").Num <= 0 ||
			field("input_tokens").Int() != inputTokens || field("output_tokens").Int() != int64(p.provider.tokens) ||
			(field("first_token_ms").Type == gjson.Number) != p.provider.stream ||
			field("key").Str != keyName || field("choice").Str == "only" || !field("good").IsBool() {
			t.Fatalf("wrong or repeated record: %s", line)
		}
		ids[field("id").Str] = true
	}
	if calls := p.calls.Load(); int64(len(ids)) != calls {
		t.Errorf("%d calls left %d records", calls, len(ids))
	}
}

// checkMetrics wants every call counted.
func (p *proxy) checkMetrics(t *testing.T) {
	var counted float64
	for line := range bytes.Lines(p.scrape()) {
		if bytes.HasPrefix(line, []byte("hourgate_requests_total{")) {
			n, err := strconv.ParseFloat(string(bytes.TrimSpace(line[bytes.LastIndexByte(line, ' '):])), 64)
			must(t, err)
			counted += n
		}
	}
	if calls := p.calls.Load(); int64(counted) != calls {
		t.Errorf("the metrics count %.0f of %d calls", counted, calls)
	}
}

func (p *proxy) get(t *testing.T, path string) []byte {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.base+path, nil)
	must(t, err)
	resp, err := p.http.Do(req)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if must(t, err); resp.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s", path, resp.Status)
	}
	return body
}
