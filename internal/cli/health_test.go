package cli

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestHealth(t *testing.T) {
	enter(t, "a config that is: [not read")
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		var draining atomic.Bool
		gateway := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/readyz" || draining.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		equal(t, "when ready", succeeds(t, "health "+gateway.URL), "ready\n")
		equal(t, "given a client's base URL", succeeds(t, "health --json "+gateway.URL+"/v1"), `{"ready":true}`+"\n")

		draining.Store(true)
		fails(t, "health "+gateway.URL, 1, "not ready", "answered 503")
		stdout, _, status := run("health --json " + gateway.URL)
		equal(t, "JSON when not ready", stdout, `{"ready":false}`+"\n")
		equal(t, "its status", status, 1)

		gateway.Close()
		fails(t, "health "+gateway.URL, 1, "not ready")
	}
	for _, bad := range []string{"8484", "127.0.0.1:8484", "localhost:8484", "ftp://localhost", "http://"} {
		fails(t, "health "+bad, 2, "want the gateway's URL")
	}
}
