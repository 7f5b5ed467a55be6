// Package openaibatch is OpenAI's Files and Batch APIs, served by jobs. A batch is a set whose
// jobs come from one stored file and whose answers go into two more. docs/batch-api.md has the promises.
package openaibatch

import (
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// OpenAI's limits on a file.
const maxBytes, maxLines = 200 << 20, 50_000

// A Service is safe for concurrent use, and several processes may each have one on a store.
// An owner is the name of a client's key. [Refuse] puts its errors as a client is to hear them.
type Service struct {
	cfg   *config.Config
	desk  *jobs.Desk
	db    *store.Store
	log   *slog.Logger
	watch jobs.Watch
}

// New returns a Service whose batches wait until it is run. Wake the watch when a set may have ended.
func New(cfg *config.Config, desk *jobs.Desk, watch jobs.Watch, log *slog.Logger) *Service {
	return &Service{cfg, desk, desk.Store(), log, watch}
}

// Refuse is [jobs.Refuse] for the errors of this package. It logs those that are the store's.
func (s *Service) Refuse(err error) *wire.Error {
	switch {
	case errors.Is(err, store.ErrNoFile):
		return wire.Errorf(http.StatusNotFound, "file_not_found", "there is no such file for this key; it may have expired")
	case errors.Is(err, store.ErrNoSet):
		return wire.Errorf(http.StatusNotFound, "batch_not_found", "there is no such batch for this key")
	}
	why := jobs.Refuse(err)
	if why.Status >= http.StatusInternalServerError {
		s.log.Warn("a request for a file or a batch failed", "error", err)
	}
	return why
}

func invalid(code, format string, args ...any) error {
	return &jobs.Refusal{Why: wire.BadRequest(code, format, args...)}
}

// newID returns an id that sorts after those before it.
func newID(prefix string) string {
	id := uuid.Must(uuid.NewV7())
	return prefix + hex.EncodeToString(id[:])
}

// unix is null for the zero time.
func unix(t time.Time) record.Opt[int64] {
	if t.IsZero() {
		return record.Opt[int64]{}
	}
	return record.Some(t.Unix())
}

// A List is a page of files or of batches.
type List[T any] struct {
	Object  string             `json:"object"`
	Data    []T                `json:"data"`
	FirstID record.Opt[string] `json:"first_id"`
	LastID  record.Opt[string] `json:"last_id"`
	HasMore bool               `json:"has_more"`
}

// pageOf asks for one item more than the client has, to tell whether there are more.
func pageOf(query url.Values, usual, most int) (store.Page, error) {
	limit := usual
	if text := query.Get("limit"); text != "" {
		if limit, _ = strconv.Atoi(text); limit < 1 || limit > most {
			return store.Page{}, invalid("invalid_query", "limit is from 1 to %d", most)
		}
	}
	return store.Page{After: query.Get("after"), Limit: limit + 1}, nil
}

func listOf[S any, T interface{ id() string }](stored []S, p store.Page, view func(S) T) *List[T] {
	l := &List[T]{Object: "list", Data: []T{}, HasMore: len(stored) == p.Limit}
	for _, item := range stored[:min(len(stored), p.Limit-1)] {
		l.Data = append(l.Data, view(item))
	}
	if n := len(l.Data); n > 0 {
		l.FirstID, l.LastID = record.Some(l.Data[0].id()), record.Some(l.Data[n-1].id())
	}
	return l
}

// An expiry shortens the life of a file. The zero value does not.
type expiry struct {
	Anchor  string `json:"anchor"`
	Seconds int64  `json:"seconds"`
}

func (e expiry) check(name string) error {
	const least, most = 3600, 30 * 24 * 3600
	if e != (expiry{}) && (e.Anchor != "" && e.Anchor != "created_at" || e.Seconds < least || e.Seconds > most) {
		return invalid("invalid_expiry", "%s has the anchor created_at, and from %d to %d seconds", name, least, most)
	}
	return nil
}

// describe gives a file all that it needs to be finished.
func (s *Service) describe(w *store.FileWriter, purpose, name string, e expiry) {
	life := time.Duration(s.cfg.Jobs.KeepBodies)
	if e.Seconds > 0 {
		life = min(life, time.Duration(e.Seconds)*time.Second)
	}
	w.Purpose, w.Name, w.CreatedAt = purpose, name, time.Now()
	w.ExpiresAt = w.CreatedAt.Add(life)
}
