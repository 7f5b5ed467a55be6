//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hourgate/hourgate/internal/testkit"
)

// Buffering is left on, as it is by default. Every path is under the prefix.
const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	%s
}`

const impatientSite = `server {
	listen %s;
	location / {
		proxy_pass %s;
		proxy_http_version 1.1;
		proxy_read_timeout 2s;
	}
}`

// behindNginx puts a gateway behind an nginx with an idle limit of 2 s, and returns that one's URL.
func behindNginx(t *testing.T, gateway *server) string {
	t.Helper()
	addr := "127.0.0.1:" + testkit.FreePort(t)
	return startNginx(t, addr, fmt.Sprintf(impatientSite, addr, gateway.url))
}

// startNginx runs a site that listens at addr, and returns its URL.
func startNginx(t *testing.T, addr, site string) string {
	t.Helper()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		testkit.Missing(t, "nginx is not on PATH")
	}
	dir := t.TempDir()
	config := filepath.Join(dir, "nginx.conf")
	check(t, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, site), 0o644))
	cmd := exec.Command(nginx, "-e", "stderr", "-p", dir, "-c", config)
	if os.Geteuid() == 0 {
		const nobody = 65534
		check(t, os.Chmod(filepath.Dir(dir), 0o755))
		check(t, os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	testkit.StartServer(t, cmd, "http://"+addr+"/readyz")
	return "http://" + addr
}
