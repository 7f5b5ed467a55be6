package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hourgate/hourgate/internal/store/pg"
)

// A change is a write that may share its commit with others. Its func may be run
// twice, and returns only the database's error or a [refusal].
type change struct {
	do      func(*txn) error
	durable bool
	refused error // by its last run
	done    chan error
}

// A refusal is how a change says no, before it has written anything. It fails that
// change alone, whose caller gets the error inside, and not the commit that it shares.
type refusal struct{ error }

type changes struct {
	mu      sync.Mutex
	pending []*change
}

func (cs *changes) add(c *change) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.pending = append(cs.pending, c)
}

func (cs *changes) take() (all []*change) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	all, cs.pending = cs.pending, nil
	return all
}

// write commits do, with whatever else is waiting. It takes no context, so that
// its caller always knows whether the write happened.
func (s *Store) write(do func(*txn) error) error { return s.share(do, false) }

// writeDurably is write for what must outlast a loss of power.
func (s *Store) writeDurably(do func(*txn) error) error { return s.share(do, true) }

func (s *Store) share(do func(*txn) error, durable bool) (err error) {
	if s.writes == nil {
		return ErrReadOnly
	}
	c := &change{do: do, durable: durable, done: make(chan error, 1)}
	s.changes.add(c)
	select {
	case err = <-c.done:
	case s.turn <- struct{}{}:
		s.commit(s.changes.take())
		<-s.turn
		err = <-c.done
	}
	if err != nil {
		return fmt.Errorf("write to %s: %w", s.path, noRoom(err))
	}
	return c.refused
}

// commit tries each change alone if they fail together: a small one may fit where a large one does not.
func (s *Store) commit(all []*change) {
	if len(all) == 0 {
		return
	}
	err := s.commitAll(context.Background(), all)
	hopeless := errors.Is(err, ErrInDoubt) || pg.IsDown(err) || pg.IsLocked(err) // each would only wait as long again
	for i, c := range all {
		if err != nil && len(all) > 1 && !hopeless {
			c.done <- s.commitAll(context.Background(), all[i:i+1])
		} else {
			c.done <- err
		}
	}
}

func (s *Store) commitAll(ctx context.Context, all []*change) error {
	// PostgreSQL syncs every commit.
	if s.remote == nil && slices.ContainsFunc(all, func(c *change) bool { return c.durable }) {
		if _, err := s.writes.ExecContext(ctx, `PRAGMA synchronous = FULL`); err != nil {
			return err
		}
		// If this fails, later writes are only slower.
		defer func() { _, _ = s.writes.ExecContext(ctx, `PRAGMA synchronous = NORMAL`) }()
	}
	err := s.transact(ctx, stateLock, func(tx *txn) error {
		for _, amend := range s.amends {
			if err := amend(tx); err != nil {
				return err
			}
		}
		for _, c := range all {
			err := c.do(tx)
			no, refused := errors.AsType[refusal](err)
			if c.refused = no.error; err != nil && !refused {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.appender.rosters.forget()
	} else {
		s.amends = nil
	}
	return err
}
