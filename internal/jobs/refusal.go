package jobs

import (
	"context"
	"errors"
	"net/http"

	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Refusal is an error that is the submitter's to mend.
type Refusal struct{ Why *wire.Error }

func (r *Refusal) Error() string { return r.Why.Message }

// Refuse returns any error of this package as a client is to hear it.
func Refuse(err error) *wire.Error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Why
	}
	switch {
	case errors.Is(err, store.ErrNoJob), errors.Is(err, store.ErrNoSet):
		return wire.Errorf(http.StatusNotFound, "job_not_found", "there is no such job for this key")
	case errors.Is(err, store.ErrConflict):
		return wire.Errorf(http.StatusConflict, "idempotency_conflict", "%v", store.ErrConflict)
	case errors.Is(err, store.ErrTooMany):
		return wire.Errorf(http.StatusTooManyRequests, "too_many_jobs", "%v (jobs.max_waiting)", store.ErrTooMany)
	case errors.Is(err, store.ErrInDoubt):
		return wire.Errorf(http.StatusServiceUnavailable, "store_failed", "%v; an Idempotency-Key makes a retry safe", store.ErrInDoubt)
	case errors.Is(err, store.ErrDiskFull):
		return wire.Errorf(http.StatusInsufficientStorage, "disk_full", "the disk is full or takes no more, so nothing was stored; the jobs that were accepted before are safe")
	}
	return wire.Errorf(http.StatusServiceUnavailable, "store_failed", "the store failed, so nothing was changed; the gateway's log has the cause")
}

// Refuse is [Refuse] for a server, whose log gets the cause of a failure.
func (k *Desk) Refuse(ctx context.Context, err error) *wire.Error {
	why := Refuse(err)
	if why.Status >= http.StatusInternalServerError && k.runner != nil {
		k.runner.warn(ctx, "answer a client", err)
	}
	return why
}
