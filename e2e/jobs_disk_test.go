//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/testkit"
)

// startCramped runs `hourgate serve` with a limit on the size of its files, which it meets as it would a disk quota.
func (h home) startCramped(t *testing.T, blocks int) *server {
	return h.startUnder(t, fmt.Sprint("-f ", blocks))
}

// startUnder runs `hourgate serve` under one of ulimit's limits.
func (h home) startUnder(t *testing.T, limit string) *server {
	addr := "127.0.0.1:" + testkit.FreePort(t)
	cmd := under(h.command(context.WithoutCancel(t.Context()), "serve", "--listen", addr), limit)
	return &server{testkit.StartServer(t, cmd, "http://"+addr+"/readyz"), h, "http://" + addr}
}

// under has a command run with the arguments of ulimit.
func under(cmd *exec.Cmd, limit string) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func (s *server) send(t *testing.T, method, path, body string) (status int, reply string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(data)
}

func TestJobs_AFullDiskRefusesNewOnesAndLosesNone(t *testing.T) {
	t.Parallel()
	const call = `{"model":"p/m","messages":[{"role":"user","content":"Hello"}]}`
	s := startGateway(t, "providers: {p: {base_url: %q}}", startSim(t))
	check(t, s.Stop())

	s = s.startCramped(t, 4000)
	accepted := 0
	status, reply := s.send(t, "POST", "/v1/jobs", call)
	for ; status == http.StatusAccepted && accepted < 500; status, reply = s.send(t, "POST", "/v1/jobs", call) {
		accepted++
	}
	equal(t, "status", status, http.StatusInsufficientStorage)
	contains(t, "the refusal", reply, "disk_full")
	s.Kill()

	s = s.startCramped(t, 4000)
	status, _ = s.send(t, "POST", "/v1/chat/completions", call)
	equal(t, "a live call after a restart with no room", status, http.StatusOK)
	s.Kill()

	s = s.start(t, "/readyz", "serve")
	await(t, fmt.Sprint(accepted, " jobs to be done, and no other to be there"), func() bool {
		_, list := s.send(t, "GET", "/v1/jobs?limit=1000", "")
		return accepted > 0 && strings.Count(list, `"status":"done"`) == accepted && strings.Count(list, `"status":`) == accepted
	})
}
