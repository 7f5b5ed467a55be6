package app

import (
	"context"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/address"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
)

// A transcript is a log of which each line can be waited for.
type transcript chan string

func (lines transcript) Write(p []byte) (int, error) {
	lines <- string(p)
	return len(p), nil
}

// readerOf returns a generation that has only what it takes to read history.
func readerOf(t *testing.T, at address.Address) (*generation, transcript) {
	const text = "providers: {p: {base_url: 'http://127.0.0.1:9'}}\nroutes: {r: {targets: [p/a, p/b]}}"
	cfg, err := config.Parse([]byte(text), config.Options{File: "hourgate.yaml", Env: os.LookupEnv})
	if err != nil {
		t.Fatal(err)
	}
	db, err := store.Open(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	log := make(transcript, 100)
	g := &generation{instance: &instance{Options: Options{Log: slog.New(slog.NewTextHandler(log, nil))}, db: db}, cfg: cfg, turn: make(chan struct{})}
	close(g.turn)
	return g, log
}

func TestRouting_AsksAgainSoonForHistoryThatItCouldNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, log := readerOf(t, address.Address{Main: t.TempDir()})
		g.db.Close()
		g.teachRoutes(t.Context())
		if time.Sleep(150 * time.Second); len(log) != 3 {
			t.Errorf("%d warnings, want one a minute", len(log))
		}
	})
}

func TestStart_DoesNotWaitLongForHistory(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	g, log := readerOf(t, address.Address{Main: t.TempDir(), Records: "clickhouse://" + silent.Addr().String() + "?dial_timeout=1h"})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if g.teachPace(ctx); ctx.Err() != nil || !strings.Contains(<-log, "pace") {
		t.Error("it waited for as long as it was let")
	}
}
