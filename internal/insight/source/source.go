// Package source gives an analysis its calls, from the store or from files, so
// that the same arithmetic serves both.
package source

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/hourgate/hourgate/internal/ingest"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
)

// A Visitor is shown a record that stands for weight calls. It must not keep the
// record. Records come in no set order, and one from a file may have a zero At.
type Visitor = store.Visitor

// A Set is the calls of one analysis. It is not safe for concurrent use.
type Set struct {
	// Scope is complete once the calls have been read.
	Scope  *Scope
	Filter store.Filter

	// Store is nil if the calls are not in one.
	Store *store.Store
	// Budget is about the most records that are read from the store.
	Budget int

	scan scanner
	kept func(Visitor)
}

// A scanner shows visit every record that there is.
type scanner func(ctx context.Context, visit func(*record.Record)) error

// FromStore returns the calls in db that f selects. See [Settle].
func FromStore(ctx context.Context, db *store.Store, f store.Filter, budget int) (*Set, error) {
	series, err := db.Series(ctx, f.Since.Truncate(rollup.Width), f.Until)
	if err != nil {
		return nil, err
	}
	f, scope := Settle(f, series)
	return &Set{Scope: &scope, Filter: f, Store: db, Budget: budget}, nil
}

// FromFiles returns the calls in files that f selects. Done is told of each file
// as it is finished. A file may be a pipe, so an analysis reads them only once.
func FromFiles(reader *ingest.Reader, files []string, f store.Filter, done func(*ingest.Summary)) *Set {
	return scanned(f, func(ctx context.Context, visit func(*record.Record)) error {
		for _, file := range files {
			summary, err := reader.Read(ctx, file, func(r *record.Record) error { visit(r); return nil })
			if err != nil {
				return err
			}
			done(summary)
		}
		return nil
	})
}

// Of returns the calls among records that f selects.
func Of(records iter.Seq[*record.Record], f store.Filter) *Set {
	return scanned(f, func(_ context.Context, visit func(*record.Record)) error {
		for r := range records {
			visit(r)
		}
		return nil
	})
}

// Weighted returns calls that have been chosen and weighted already, and that each shows.
func Weighted(each func(Visitor)) *Set { return &Set{Scope: new(newScope("")), kept: each} }

// scanned cannot look ahead, so it takes generation unless f says otherwise, and
// real and simulated calls alike.
func scanned(f store.Filter, scan scanner) *Set {
	f.Traffic, f.Operation = f.Source == "", cmp.Or(f.Operation, record.Generate)
	return &Set{Scope: new(newScope(f.Operation)), Filter: f, scan: scan}
}

// Widen takes in every source and operation, but for those that asked rules out. Real and simulated calls stay apart.
func (s *Set) Widen(asked store.Filter) {
	s.Filter.Traffic, s.Filter.Operation, s.Scope.Operation = false, asked.Operation, asked.Operation
	apart := s.Scope.LeftOut
	s.Scope.LeftOut = []Population{}
	for _, p := range apart {
		s.Scope.note(p, p.within(&s.Filter))
	}
}

// Between returns the part of s in a range, whose zero bounds are open. It has
// a budget of its own, and shares the Scope.
func (s *Set) Between(since, until time.Time) *Set {
	part := *s
	if since.After(s.Filter.Since) {
		part.Filter.Since = since
	}
	if !until.IsZero() && (s.Filter.Until.IsZero() || until.Before(s.Filter.Until)) {
		part.Filter.Until = until
	}
	return &part
}

// Each shows visit the calls. Only a store is ever sampled.
func (s *Set) Each(ctx context.Context, visit Visitor) error {
	if s.kept != nil {
		s.kept(visit)
		return ctx.Err()
	}
	if s.Store != nil {
		sampled, err := s.Store.Sample(ctx, s.Filter, s.Budget, visit)
		s.Scope.Sampled = s.Scope.Sampled || sampled
		return err
	}
	var last Population
	var taken, known bool
	return s.scan(ctx, func(r *record.Record) {
		if !s.Filter.Covers(r) {
			return
		}
		if p := (Population{r.Source, r.Simulated, r.Operation}); p != last || !known {
			last, taken, known = p, p.within(&s.Filter), true
			s.Scope.note(p, taken)
		}
		if taken {
			visit(r, 1)
		}
	})
}

// Newest returns when the last of a store's calls arrived, or the zero time if there is none.
func (s *Set) Newest(ctx context.Context) (time.Time, error) { return s.end(ctx, true) }

// Extent returns when the first and the last of a store's calls arrived.
func (s *Set) Extent(ctx context.Context) (e figure.Extent, err error) {
	if e.First, err = s.end(ctx, false); err == nil {
		e.Last, err = s.Newest(ctx)
	}
	return e, err
}

func (s *Set) end(ctx context.Context, newest bool) (time.Time, error) {
	for r, err := range s.Store.Records(ctx, store.RecordQuery{Filter: s.Filter, NewestFirst: newest, Limit: 1}) {
		if err != nil {
			return time.Time{}, err
		}
		return r.At, nil
	}
	return time.Time{}, nil
}
