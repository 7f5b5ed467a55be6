package caller

import (
	"net/http"
	"testing"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/testkit/timedchat"
)

// gateway answers as a Hourgate does.
type gateway struct{ timedchat.Provider }

func (g gateway) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := g.Provider.RoundTrip(req)
	if err == nil {
		resp.Header.Set("Hourgate-Request-Id", "theirs")
		resp.Header.Set("Hourgate-Target", "local/priced")
	}
	return resp, err
}

// callerOf returns a Caller each of whose calls costs a cent.
func callerOf(t *testing.T, reply timedchat.Reply) *Caller {
	t.Helper()
	text := `{providers: {local: {base_url: "http://127.0.0.1:1"}}, models: {local/priced: {price: {input: 0, output: 10000}}}}`
	cfg, err := config.Parse([]byte(text), config.Options{File: "-", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	c, err := ToURL(cfg, gateway{func(*http.Request) timedchat.Reply { return reply }}, "http://127.0.0.1:1", "", record.Load)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAHourgateNamesItsCallAndTarget(t *testing.T) {
	r := callerOf(t, timedchat.Reply{}).Do(t.Context(), &engine.Request{Request: timedchat.Turn("route", true, 0, 0)})
	if r.ID != "theirs" || r.Target() != "local/priced" || r.CostUSD != record.Some(0.01) {
		t.Errorf("got %s at %s for %v", r.ID, r.Target(), r.CostUSD)
	}
}
