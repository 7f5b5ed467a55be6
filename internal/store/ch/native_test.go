package ch

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"
)

func TestDial_ACallersDeadlineDoesNotShutOthersOut(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	at, _ := Parse("clickhouse://" + server.Addr().String() + "?dial_timeout=1m")
	engine, err := at.Dial()
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := engine.Exec(brief, "SELECT 1"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the caller's deadline", err)
	}
	server.Close()
	if err := engine.Exec(t.Context(), "SELECT 1"); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the refusal of a new connection", err)
	}
}
