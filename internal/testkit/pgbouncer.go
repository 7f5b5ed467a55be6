package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const pgBouncerConfig = `[databases]
postgres = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
%s
`

// StartPgBouncer pools p's transactions for one role, with more settings, and returns its address. It ends with the test.
func (p *Postgres) StartPgBouncer(t testing.TB, role, settings string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		Missing(t, "pgbouncer is not on PATH")
	}
	host, serverPort, _ := strings.Cut(p.Addr, ":")
	port := FreePort(t)
	for name, text := range map[string]string{
		"pgbouncer.ini": fmt.Sprintf(pgBouncerConfig, host, serverPort, port, settings),
		"users":         fmt.Sprintf("%q %q\n", role, PostgresPassword),
	} {
		if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(program, "pgbouncer.ini")
	cmd.Dir = p.dir
	dropRoot(cmd)
	server := Start(t, cmd)
	t.Cleanup(server.Kill) // asked politely, a later version would wait for its clients
	server.await(t, func() bool { return strings.Contains(server.Output(), "process up") })
	return "127.0.0.1:" + port
}
