package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store/ch"
)

const (
	maxQueued = 32768 // some seconds of the heaviest traffic
	maxBatch  = 1024

	linger      = 400 * time.Millisecond // the longest that a record waits for company
	retryFor    = time.Minute            // before a batch is given up
	maxBackoff  = 2 * time.Second
	closeWithin = 5 * time.Second
	reportEvery = 30 * time.Second
)

var errTooSlow = errors.New("the store is not keeping up")

// A Writer stores records in batches, so that no call waits for the store. What
// it cannot store, it drops and counts.
type Writer struct {
	node  string
	log   *slog.Logger
	batch int // the most records in one write
	write func(context.Context, batch, func(*InvalidError) error) error

	mu     sync.Mutex
	queue  []*record.Record
	since  time.Time // when the first of them was added
	closed bool

	dropped atomic.Int64
	first   chan struct{} // the queue is no longer empty
	full    chan struct{} // it holds a whole batch
	closing chan struct{}
	abort   context.CancelFunc
	done    chan struct{}
	close   func() error

	// These belong to the goroutine until done is closed.
	cause      error // of the latest failure, while it matters
	reported   int64 // drops
	reportedAt time.Time
	lost       error // why records were dropped while closing
}

// NewWriter starts a writer, which the caller must close. Node names this
// gateway in the rollups that it appends.
func NewWriter(s *Store, node string, log *slog.Logger) *Writer {
	if s.clickHouse != nil {
		return startWriter(s.append, clickHouseBatch, node, log)
	}
	return newWriter(s.append, node, log)
}

func newWriter(write func(context.Context, batch, func(*InvalidError) error) error, node string, log *slog.Logger) *Writer {
	return startWriter(write, maxBatch, node, log)
}

func startWriter(write func(context.Context, batch, func(*InvalidError) error) error, size int, node string, log *slog.Logger) *Writer {
	ctx, abort := context.WithCancel(context.Background())
	w := &Writer{
		node: node, log: log, batch: size, write: write, abort: abort,
		first: make(chan struct{}, 1), full: make(chan struct{}, 1),
		closing: make(chan struct{}), done: make(chan struct{}),
	}
	w.close = sync.OnceValue(w.stop)
	go w.run(ctx)
	return w
}

// Add queues r, which the caller must not change afterwards. It never blocks:
// if the queue is full or the writer closed, r is dropped.
func (w *Writer) Add(r *record.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || len(w.queue) >= maxQueued {
		w.dropped.Add(1)
		return
	}
	// Waking the goroutine for every record would cost more than storing it.
	switch w.queue = append(w.queue, r); len(w.queue) {
	case 1:
		w.since = time.Now()
		signal(w.first)
	case w.batch:
		signal(w.full)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Dropped returns the number of records that were added and will not be stored.
func (w *Writer) Dropped() int64 { return w.dropped.Load() }

// Close stores what is queued and stops the writer. If the store has not taken
// it all in five seconds, Close drops the rest and returns the reason.
func (w *Writer) Close() error { return w.close() }

func (w *Writer) stop() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	close(w.closing)

	defer w.abort()
	defer time.AfterFunc(closeWithin, w.abort).Stop()
	<-w.done
	return w.lost
}

func (w *Writer) run(ctx context.Context) {
	defer close(w.done)
	for closed := false; !closed; {
		w.wait()

		w.mu.Lock()
		queue := w.queue
		w.queue, closed = nil, w.closed
		w.mu.Unlock()

		for records := range slices.Chunk(queue, w.batch) {
			w.store(ctx, newBatch(w.node, records))
			clear(records) // or they would live until the whole queue is written
		}
	}
	if w.Dropped() > w.reported {
		w.report()
	}
}

// wait returns when there is a batch to write. An idle writer has no timer.
func (w *Writer) wait() {
	for waiting := true; waiting; {
		var reportDue <-chan time.Time
		if w.Dropped() > w.reported {
			reportDue = time.After(time.Until(w.reportedAt.Add(reportEvery)))
		}
		select {
		case <-reportDue:
			w.report()
		case <-w.first:
			waiting = false
		case <-w.closing:
			return
		}
	}
	w.mu.Lock()
	left := linger - time.Since(w.since) // it may have waited for the last write already
	w.mu.Unlock()
	select {
	case <-time.After(left):
	case <-w.full:
	case <-w.closing:
	}
}

// store tries b until it is written or must be given up.
func (w *Writer) store(ctx context.Context, b batch) {
	defer w.reportIfDue()
	giveUp := time.Now().Add(retryFor)
	for backoff := 50 * time.Millisecond; ; backoff = min(2*backoff, maxBackoff) {
		var invalid int64
		err := w.write(ctx, b, func(e *InvalidError) error {
			invalid, w.cause = invalid+1, e
			return nil
		})
		if err == nil {
			if w.dropped.Add(invalid) == w.reported {
				w.cause = nil // it did no harm
			}
			return
		}
		if ctx.Err() == nil {
			w.cause = err // otherwise it says only that Close has run out of time
		}
		// A batch that may be half stored is seen through, or it would count as both stored and dropped.
		overdue := time.Now().After(giveUp) && !errors.Is(err, ch.ErrInDoubt)
		if errors.Is(err, ErrReadOnly) || overdue || pause.For(ctx, backoff) != nil {
			w.drop(b)
			return
		}
		w.reportIfDue()
	}
}

func (w *Writer) drop(b batch) {
	w.dropped.Add(int64(len(b.records)))
	select {
	case <-w.closing:
		w.lost = fmt.Errorf("some records were not stored: %w", cmp.Or(w.cause, errTooSlow))
	default:
	}
}

func (w *Writer) reportIfDue() {
	if time.Since(w.reportedAt) >= reportEvery {
		w.report()
	}
}

// report logs what has gone wrong since the last report, if anything has.
func (w *Writer) report() {
	switch total := w.Dropped(); {
	case total > w.reported:
		w.log.Warn("records dropped", "count", total-w.reported, "total", total, "error", cmp.Or(w.cause, errTooSlow))
		w.reported = total
	case w.cause != nil:
		w.log.Warn("cannot store records; trying again", "error", w.cause)
	default:
		return
	}
	w.reportedAt = time.Now()
}
