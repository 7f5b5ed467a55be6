//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/hourgate/hourgate/internal/testkit"
)

// Buffering is left on, as it is by default.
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
	testkit.StartServer(t, testkit.Nginx(t, site), "http://"+addr+"/readyz")
	return "http://" + addr
}
