package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// ClickHousePassword is in every URL of a [ClickHouse], so that tests can look for it in what is printed.
const ClickHousePassword = "planted-records-password"

// A ClickHouse is a real server that speaks the native protocol.
type ClickHouse struct {
	Addr string // on loopback

	t         testing.TB
	bin, dir  string
	server    *Server
	databases atomic.Int64
}

const clickHouseConfig = `<yandex>
	<logger><level>warning</level><console>1</console></logger>
	<listen_host>127.0.0.1</listen_host><tcp_port>%s</tcp_port>
	<path>%s/</path><mark_cache_size>67108864</mark_cache_size><timezone>UTC</timezone>
	<users_config>config.xml</users_config>
	<users><hourgate>
		<password>%s</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
	</hourgate></users>
	<profiles><default/></profiles><quotas><default/></quotas>
</yandex>`

// StartClickHouse starts the clickhouse-server that is on PATH. It ends with the test.
func StartClickHouse(t testing.TB) *ClickHouse {
	t.Helper()
	bin, err := exec.LookPath("clickhouse-server")
	if err != nil {
		Missing(t, "clickhouse-server is not on PATH")
	}
	port := FreePort(t)
	c := &ClickHouse{Addr: "127.0.0.1:" + port, t: t, bin: bin, dir: t.TempDir()}
	config := fmt.Sprintf(clickHouseConfig, port, filepath.Join(c.dir, "data"), ClickHousePassword)
	if err := os.WriteFile(filepath.Join(c.dir, "config.xml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	c.Start()
	return c
}

// NewURL returns the URL of a database that does not exist yet.
func (c *ClickHouse) NewURL() string {
	return fmt.Sprintf("clickhouse://hourgate:%s@%s/test%d", ClickHousePassword, c.Addr, c.databases.Add(1))
}

// Start starts the server again after [ClickHouse.Crash], and waits until it takes connections.
func (c *ClickHouse) Start() {
	c.t.Helper()
	cmd := exec.Command(c.bin, "--config-file="+filepath.Join(c.dir, "config.xml"))
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "CLICKHOUSE_WATCHDOG_ENABLE=0") // or a kill would reach only the watchdog
	// A package that is only unpacked has its libraries beside it.
	root := filepath.Join(filepath.Dir(c.bin), "..", "..")
	usr, _ := filepath.Glob(filepath.Join(root, "usr", "lib", "*-linux-gnu"))
	lib, _ := filepath.Glob(filepath.Join(root, "lib", "*-linux-gnu"))
	cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+strings.Join(append(usr, lib...), ":"))
	c.server = Start(c.t, cmd)
	c.t.Cleanup(c.Crash) // asked politely, it would wait for its clients
	c.server.await(c.t, func() bool {
		conn, err := net.Dial("tcp", c.Addr)
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	})
}

// Crash kills the server. What it has confirmed is there when it starts again.
func (c *ClickHouse) Crash() { c.server.Kill() }
