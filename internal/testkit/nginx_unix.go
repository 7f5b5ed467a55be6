//go:build unix

package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// It is one process, and every path is under its prefix. All else is as by default.
const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	%s
}`

// Nginx returns a command that runs nginx with site in its http block.
func Nginx(t testing.TB, site string) *exec.Cmd {
	t.Helper()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		Missing(t, "nginx is not on PATH")
	}
	dir := t.TempDir()
	config := filepath.Join(dir, "nginx.conf")
	err = os.WriteFile(config, fmt.Appendf(nil, nginxConfig, site), 0o644)
	cmd := exec.Command(nginx, "-e", "stderr", "-p", dir, "-c", config)
	cmd.SysProcAttr = new(syscall.SysProcAttr)
	if os.Geteuid() == 0 {
		const nobody = 65534
		err = errors.Join(err, os.Chmod(filepath.Dir(dir), 0o755), os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd
}
