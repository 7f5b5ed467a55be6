package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// PostgresPassword is in every URL of a [Postgres], so that tests can look for it in what is printed.
const PostgresPassword = "planted-db-password"

// A Postgres is a real server with one database. It does not sync, so it outlasts its own
// crash but not the machine's. It sorts text as English, as most do, and not by bytes.
type Postgres struct {
	Addr string // on loopback

	t        testing.TB
	bin, dir string
	server   *Server
	schemas  atomic.Int64
}

// StartPostgres starts the server whose initdb is on PATH or where Debian puts it. It ends with the test.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		Missing(t, "PostgreSQL's initdb is not on PATH")
	}
	p := &Postgres{Addr: "127.0.0.1:" + FreePort(t), t: t, bin: filepath.Dir(found[len(found)-1])}
	t.Cleanup(func() { _ = os.RemoveAll(p.dir) })
	if err := p.create(); err != nil {
		t.Fatal(err)
	}
	p.Start()
	return p
}

func (p *Postgres) create() (err error) {
	// Only its owner may enter a test's own directory, and the server refuses to run as root.
	if p.dir, err = os.MkdirTemp("", "hourgate-postgres"); err != nil {
		return err
	}
	if err := giveAway(p.dir); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(PostgresPassword), 0o644); err != nil {
		return err
	}
	initdb := p.command("initdb", "-U", "hourgate", "-A", "md5", "--pwfile=password", "--no-sync",
		"-E", "UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), append([]string{"-D", "data"}, args...)...)
	cmd.Dir = p.dir
	dropRoot(cmd)
	return cmd
}

// NewURL returns the URL of a schema that does not exist yet.
func (p *Postgres) NewURL() string {
	return fmt.Sprintf("postgres://hourgate:%s@%s/postgres?sslmode=disable&search_path=test%d", PostgresPassword, p.Addr, p.schemas.Add(1))
}

// Start starts the server again after [Postgres.Crash], and waits until it takes connections.
func (p *Postgres) Start() {
	p.t.Helper()
	host, port, _ := strings.Cut(p.Addr, ":")
	p.server = Start(p.t, p.command("postgres", "-h", host, "-p", port, "-k", "", "-F", "-c", "full_page_writes=off"))
	p.t.Cleanup(p.Crash) // asked politely, it would wait for its clients
	p.server.await(p.t, func() bool { return strings.Contains(p.server.Output(), "ready to accept connections") })
}

// Restart shuts the server down as pg_ctl does by default, which ends every session with an error, and starts it again.
func (p *Postgres) Restart() {
	p.t.Helper()
	if p.server.Signal(os.Interrupt) != nil {
		p.server.Kill()
	}
	<-p.server.exited
	p.Start()
}

// Crash ends the server and its sessions at once, with no checkpoint.
func (p *Postgres) Crash() {
	if p.server.Signal(syscall.SIGQUIT) != nil {
		p.server.Kill()
	}
	<-p.server.exited
}
