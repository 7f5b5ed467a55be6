//go:build bench && linux

package soak

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hourgate/hourgate/internal/testkit"
)

var prebuilt = flag.String("binary", "", "a hourgate to run, in place of one built from this tree")

func build(t *testing.T) string {
	path := cmp.Or(*prebuilt, filepath.Join(t.TempDir(), "hourgate"))
	if *prebuilt == "" {
		if out, err := exec.Command("go", "build", "-o", path, "../../cmd/hourgate").CombinedOutput(); err != nil {
			t.Fatalf("build: %v\n%s", err, out)
		}
	}
	return path
}

// A process is a running `hourgate serve`.
type process struct {
	*testkit.Server
	pid             int
	address, config string
}

// serve runs the binary with no environment but env, so that no setting of the collector comes in unasked.
func serve(t *testing.T, binary, config, data string, env ...string) *process {
	p := &process{address: "127.0.0.1:" + testkit.FreePort(t), config: filepath.Join(t.TempDir(), "hourgate.yaml")}
	must(t, os.WriteFile(p.config, []byte(config), 0o600))
	cmd := exec.Command(binary, "serve", "-c", p.config, "--data", data, "--listen", p.address)
	cmd.Env = append([]string{"TZ=UTC"}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that times out cleans nothing up
	p.Server = testkit.StartServer(t, cmd, "http://"+p.address+"/readyz")
	p.pid = cmd.Process.Pid
	return p
}

func (p *process) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, p.address)
}

// memory returns a size in the process's status, in bytes.
func (p *process) memory(t *testing.T, field string) (size float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	must(t, err)
	_, rest, _ := bytes.Cut(status, []byte("\n"+field+":"))
	_, err = fmt.Sscan(string(rest), &size)
	must(t, err)
	return size * 1024
}

// onLoopback returns a world whose providers listen until the test ends.
func onLoopback(t *testing.T, w world) world {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	w.url = "http://" + l.Addr().String()
	go w.provide(l)
	return w
}
