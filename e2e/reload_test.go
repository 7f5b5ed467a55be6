//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestServe_ReloadsOnSIGHUPAndLogsJSON(t *testing.T) {
	t.Parallel()
	const (
		text = "{log: {format: json}, reload: {watch: false}, providers: {p: {base_url: %q}}, routes: {%s: {targets: [p/m]}}}"
		call = `{"model":"second","messages":[{"role":"user","content":"Hello"}]}`
	)
	provider := startSim(t)
	s := startGateway(t, text, provider, "first")
	reload := func(text, logged string) {
		check(t, os.WriteFile(filepath.Join(string(s.home), "hourgate.yaml"), []byte(text), 0o600))
		check(t, s.Signal(syscall.SIGHUP))
		s.awaitOutput(t, logged)
	}
	reload(fmt.Sprintf(text, provider, "second"), `"msg":"config reloaded"`)
	reload("routes: [", `"level":"ERROR"`)
	status, _ := s.send(t, "POST", "/v1/chat/completions", call)
	equal(t, "status", status, http.StatusOK)
	check(t, s.Stop())
	check(t, os.Remove(filepath.Join(string(s.home), "hourgate.yaml")))
	equal(t, "route", s.records(t)[0].Route, "second")
	for line := range strings.Lines(s.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestServe_ReadsAPipedConfigOnce(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	pipe := filepath.Join(string(h), "hourgate.yaml")
	check(t, syscall.Mkfifo(pipe, 0o600))
	text := fmt.Appendf(nil, "providers: {p: {base_url: %q}}", startSim(t))
	go func() { _ = os.WriteFile(pipe, text, 0o600) }() // if it fails, so does the start
	s := h.start(t, "/readyz", "serve")
	check(t, s.Signal(syscall.SIGHUP))
	s.awaitOutput(t, "no config file that can be read again")
	check(t, s.Stop())
}

func TestServe_LogsItsLastErrorAsJSON(t *testing.T) {
	t.Parallel()
	s := startGateway(t, "{log: {format: json}, providers: {p: {base_url: %q}}}", startSim(t))
	_, stderr, status := s.run(t, "serve", "--listen", strings.TrimPrefix(s.url, "http://"))
	var line struct{ Level, Msg string }
	check(t, json.Unmarshal([]byte(stderr), &line))
	equal(t, "level and status", fmt.Sprint(line.Level, status), "ERROR3")
	contains(t, "message", line.Msg, "address already in use")
}
