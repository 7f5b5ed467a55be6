package testkit

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	startLimit = time.Minute // allows for loading libraries from a cold disk
	stopLimit  = 30 * time.Second
	logTail    = 4 << 10
)

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

// A Server is a program that a test runs as a process of its own.
type Server struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // of cmd.Wait; read only after exited
	log    Output
}

// An Output may be read while another goroutine writes to it.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Output returns what the server has written so far, to either stream.
func (s *Server) Output() string { return s.log.String() }

// StartServer is Start, and waits until a GET of healthURL answers 200.
func StartServer(t testing.TB, cmd *exec.Cmd, healthURL string) *Server {
	t.Helper()
	s := Start(t, cmd)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: startLimit}
	s.await(t, func() bool {
		resp, err := client.Get(healthURL)
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		return resp.StatusCode == http.StatusOK
	})
	return s
}

// Start starts cmd. It stops the server when the test ends, and shows the end
// of its output if the test failed.
func Start(t testing.TB, cmd *exec.Cmd) *Server {
	t.Helper()
	name := filepath.Base(cmd.Path)
	s := &Server{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &s.log, &s.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		s.err = cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(func() {
		_ = s.Stop() // a test that cares how it ended calls Stop itself
		if log := s.Output(); t.Failed() && len(log) > 0 {
			t.Logf("%s wrote:\n%s", name, log[max(0, len(log)-logTail):])
		}
	})
	return s
}

// Stop asks the server to end, kills it if it does not, and returns an error
// unless it exited with status 0. It may be called more than once.
func (s *Server) Stop() error {
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		_ = s.cmd.Process.Kill() // it has gone, or the system has no SIGTERM
	}
	kill := time.AfterFunc(stopLimit, func() { _ = s.cmd.Process.Kill() })
	defer kill.Stop()
	<-s.exited
	return s.err
}

// Signal sends sig to the server's process.
func (s *Server) Signal(sig os.Signal) error { return s.cmd.Process.Signal(sig) }

// Kill ends the server as a crash would, and waits until it has gone.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // it may have gone already
	<-s.exited
}

// await fails the test if the server ends before it is ready, or is not ready in time.
func (s *Server) await(t testing.TB, ready func() bool) {
	t.Helper()
	name, limit := filepath.Base(s.cmd.Path), time.After(startLimit)
	for !ready() {
		select {
		case <-s.exited:
			t.Fatalf("%s ended early: %v", name, s.cmd.ProcessState)
		case <-limit:
			t.Fatalf("%s did not start in %v", name, startLimit)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
