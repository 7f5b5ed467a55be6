package store

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
)

var errDiskFull = errors.New("disk full")

// A rig is a writer on virtual time, before a store that can be made to fail.
type rig struct {
	*Writer
	mu     sync.Mutex
	fault  func(context.Context) error
	tried  []string // batch ids
	stored int
	logs   bytes.Buffer
}

func withRig(t *testing.T, fault func(context.Context) error, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{fault: fault}
		r.Writer = newWriter(r.accept, "node", slog.New(slog.NewTextHandler(r, nil)))
		defer r.Close()
		test(t, r)
	})
}

func (r *rig) accept(ctx context.Context, b batch, _ func(*InvalidError) error) error {
	r.mu.Lock()
	fault := r.fault
	r.tried = append(r.tried, b.id)
	r.mu.Unlock()
	if fault != nil {
		if err := fault(ctx); err != nil {
			return err
		}
	}
	r.locked(func() { r.stored += len(b.records) })
	return nil
}

func (r *rig) Write(p []byte) (n int, err error) {
	r.locked(func() { n, err = r.logs.Write(p) })
	return n, err
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) add(n int) {
	for range n {
		r.Add(nil)
	}
}

// after waits for d, checks the counts, and returns the log.
func (r *rig) after(t *testing.T, d time.Duration, stored, dropped int) string {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stored != stored || r.Dropped() != int64(dropped) {
		t.Errorf("%d stored and %d dropped, want %d and %d", r.stored, r.Dropped(), stored, dropped)
	}
	return r.logs.String()
}

func fail(context.Context) error     { return errDiskFull }
func hang(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }

func TestWriter_StoresWithinHalfASecond(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.add(3)
		r.after(t, 100*time.Millisecond, 0, 0)
		r.add(2)
		r.after(t, 400*time.Millisecond, 5, 0)
		r.add(maxBatch) // a whole batch does not wait
		r.after(t, 0, 5+maxBatch, 0)
		if log := r.after(t, day, 5+maxBatch, 0); log != "" || len(r.tried) != 2 {
			t.Errorf("%d writes, want 2; logged %q", len(r.tried), log)
		}
	})
}

func TestWriter_TimeBehindAWriteCountsAsWaiting(t *testing.T) {
	const write = 300 * time.Millisecond
	withRig(t, func(ctx context.Context) error { return pause.For(ctx, write) }, func(t *testing.T, r *rig) {
		r.add(1)
		r.after(t, linger+time.Millisecond, 0, 0)
		r.add(1)
		r.after(t, linger+write, 2, 0)
	})
}

func TestWriter_TriesTheSameBatchAgain(t *testing.T) {
	withRig(t, fail, func(t *testing.T, r *rig) {
		r.add(5)
		r.after(t, 20*time.Second, 0, 0)
		r.locked(func() { r.fault = nil })
		log := r.after(t, day, 5, 0)
		if r.tried[0] != r.tried[len(r.tried)-1] || strings.Count(log, "\n") != 1 || !strings.Contains(log, "disk full") {
			t.Errorf("tried %v and logged %q", r.tried, log)
		}
	})
}

func TestWriter_GivesUpWithoutFloodingTheLog(t *testing.T) {
	withRig(t, fail, func(t *testing.T, r *rig) {
		for range 6000 {
			r.add(1)
			time.Sleep(100 * time.Millisecond)
		}
		log := r.after(t, time.Hour, 0, 6000)
		if lines := strings.Count(log, "\n"); lines > 26 || !strings.HasSuffix(log, "total=6000 error=\"disk full\"\n") {
			t.Errorf("twelve bad minutes logged %d lines:\n%s", lines, log)
		}
		r.locked(func() { r.fault = nil })
		r.add(1)
		r.after(t, time.Second, 1, 6000)
	})
}

func TestWriter_SlowStoreNeverBlocksAdd(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		release := make(chan struct{})
		r.locked(func() { r.fault = func(context.Context) error { <-release; return nil } })
		r.add(1)
		r.after(t, time.Second, 0, 0)
		r.add(maxQueued + 7)
		r.after(t, 0, 0, 7)
		close(release)
		if log := r.after(t, time.Second, 1+maxQueued, 7); !strings.Contains(log, "count=7") || !strings.Contains(log, errTooSlow.Error()) {
			t.Errorf("logged %q", log)
		}
	})
}

func TestWriter_CloseFlushesAtOnce(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		start := time.Now()
		r.add(5)
		check(t, r.Close())
		r.add(2)
		check(t, r.Close())
		if r.after(t, 0, 5, 2); time.Since(start) != 0 {
			t.Errorf("took %v", time.Since(start))
		}
	})
}

func TestWriter_CloseGivesUpOnABadStore(t *testing.T) {
	for want, fault := range map[error]func(context.Context) error{errDiskFull: fail, errTooSlow: hang} {
		withRig(t, fault, func(t *testing.T, r *rig) {
			start := time.Now()
			r.add(3 * maxBatch)
			if err := r.Close(); !errors.Is(err, want) || time.Since(start) != closeWithin {
				t.Errorf("got %v after %v, want %v after %v", err, time.Since(start), want, closeWithin)
			}
			if log := r.after(t, 0, 0, 3*maxBatch); !strings.Contains(log, "total=3072") {
				t.Errorf("logged %q", log)
			}
		})
	}
}

func TestWriter_EveryRecordIsStoredOrCounted(t *testing.T) {
	s := storeOf(t)
	w := NewWriter(s, "node", slog.New(slog.DiscardHandler))
	const adders, each = 4, 100
	var wg sync.WaitGroup
	for i := range uint64(adders) {
		wg.Go(func() {
			for j, r := range newMaker(i).calls(each, monday, time.Hour) {
				if w.Add(r); i == 0 && j == each/2 {
					_ = w.Close() // its result is checked below
				}
			}
		})
	}
	wg.Wait()
	check(t, w.Close())
	wantCalls(t, s, adders*each-w.Dropped())
}

func TestWriter_DropsOnlyTheInvalidRecord(t *testing.T) {
	var log bytes.Buffer
	s, m := storeOf(t), newMaker(1)
	w := NewWriter(s, "node", slog.New(slog.NewTextHandler(&log, nil)))
	for _, r := range []*record.Record{m.call(monday), nil, m.call(monday), {At: monday}} {
		w.Add(r)
	}
	check(t, w.Close())
	wantCalls(t, s, 2)
	if w.Dropped() != 2 || !strings.Contains(log.String(), "needs an id") {
		t.Errorf("dropped %d and logged %q", w.Dropped(), &log)
	}
}

func TestWriter_OutlastsAnotherProcessesLock(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	must(s.writes.ExecContext(t.Context(), `PRAGMA busy_timeout = 0`))(t)
	lock := must(openIn(t, dir).writes.BeginTx(t.Context(), nil))(t)

	failures := 0
	w := newWriter(func(ctx context.Context, b batch, invalid func(*InvalidError) error) error {
		err := s.append(ctx, b, invalid)
		if err != nil {
			failures++
			return errors.Join(err, lock.Rollback())
		}
		return nil
	}, "node", slog.New(slog.DiscardHandler))
	w.Add(newMaker(1).call(monday))
	check(t, w.Close())
	if wantCalls(t, s, 1); failures != 1 {
		t.Errorf("%d writes failed, want 1", failures)
	}
}
