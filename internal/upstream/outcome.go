package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// ErrStopping is the cause with which a context is cancelled when Hourgate
// stops, and not because its client has left.
var ErrStopping = errors.New("the gateway stopped before the reply was finished")

// ErrTimeLimit is the cause with which a context ends when its call has had all
// the time that it was allowed.
var ErrTimeLimit = errors.New("the reply was not finished within the time limit")

// ErrCancelled is the cause with which a job's call ends when the job is cancelled.
var ErrCancelled = errors.New("the job was cancelled")

// Overdue is the cause with which a context ends when its call's deadline leaves it no more time.
type Overdue string

func (o Overdue) Error() string { return string(o) }

var (
	errClientGone = errors.New("the client left")
	errCut        = errors.New("the reply ended before it was finished")
	errNotJSON    = errors.New("the reply is not JSON; check the provider's base_url")
	errRedirect   = errors.New("the reply is a redirect, which is not followed; check the provider's base_url")
)

// Interrupted returns the outcome of a call whose context is done, and what to
// tell its client, if it is still there.
func Interrupted(ctx context.Context) (record.Outcome, *wire.Error) {
	cause := context.Cause(ctx)
	switch _, overdue := errors.AsType[Overdue](cause); {
	case overdue:
		return record.Deadline, wire.Errorf(http.StatusGatewayTimeout, "deadline_exceeded", "%v", cause)
	case errors.Is(cause, ErrStopping):
		return record.Cancelled, wire.Errorf(http.StatusServiceUnavailable, "stopping", "%v", ErrStopping)
	case errors.Is(cause, ErrLost), errors.Is(cause, ErrCancelled):
		return record.Cancelled, nil
	case errors.Is(cause, ErrTimeLimit):
		return record.Timeout, wire.Errorf(http.StatusGatewayTimeout, "time_limit", "%v", ErrTimeLimit)
	}
	return record.ClientGone, nil
}

// fail settles an attempt whose reply did not reach the client whole.
func (a *attempt) fail(ctx context.Context, err error) {
	a.end = a.now()
	var netErr net.Error
	expired, hasExpired := errors.AsType[*expiry](context.Cause(ctx))
	_, overdue := errors.AsType[Overdue](context.Cause(ctx))
	switch {
	case errors.Is(err, errClientGone):
		a.Outcome = record.ClientGone
	case errors.Is(err, ErrLost) && !overdue:
		a.Outcome = record.Cancelled
	case hasExpired:
		a.Outcome, a.Failure = record.Timeout, a.failure(http.StatusGatewayTimeout, expired.key+"_timeout", expired.Error())
	case ctx.Err() != nil:
		a.Outcome, a.Failure = Interrupted(ctx)
		a.callsOwnLimit = true
	case errors.As(err, &a.unsent):
		a.Outcome, a.Failure = a.unsent.Outcome(), a.failure(a.unsent.Status, a.unsent.Code, a.unsent.Message)
	case errors.Is(err, errCut) && a.Status.V/100 == 2:
		a.Outcome, a.Failure = record.Truncated, a.failure(http.StatusBadGateway, "truncated", errCut.Error())
	case a.Status.Valid:
		a.Outcome, a.Failure = record.UpstreamError, a.failure(http.StatusBadGateway, "bad_reply", err.Error())
	case errors.As(err, &netErr) && netErr.Timeout():
		a.Outcome, a.Failure = record.Timeout, a.failure(http.StatusGatewayTimeout, "connect_timeout", "the connection timed out")
	default:
		a.Outcome, a.Failure = record.UpstreamError, a.failure(http.StatusBadGateway, "unreachable", "no reply came: "+rootCause(err))
	}
	a.GivenUp = overdue || hasExpired && expired.key != "connect" || errors.Is(err, ErrLost) || errors.Is(context.Cause(ctx), ErrLost)
	if a.Failure == nil {
		return
	}
	// The operator reads the addresses that the client is not told.
	a.Error = wire.Clip(strings.TrimSuffix(err.Error(), ": "+io.EOF.Error()))
	if ctx.Err() != nil || a.Error == io.EOF.Error() {
		a.Error = a.Failure.Message
	}
	if a.Started && a.Stream && a.Status.V/100 == 2 {
		a.ErrorEvent = a.errorEvent(a.Failure)
	}
}

func (a *attempt) failure(status int, code, what string) *wire.Error {
	return wire.Errorf(status, code, "provider %q: %s", a.Provider, what)
}

// rootCause returns the last part of an error, which names no address.
func rootCause(err error) string {
	if errors.Is(err, io.EOF) {
		return "it closed the connection"
	}
	text := err.Error()
	return strings.TrimSpace(text[strings.LastIndex(text, ": ")+1:])
}

// judge settles an attempt from what the provider said.
func (a *attempt) judge() {
	r := &a.Reply
	switch status := int(a.Status.V); {
	case status/100 != 2:
		a.Outcome = wire.StatusOutcome(status)
		a.Error = a.describe(fmt.Sprintf("HTTP %d", status))
	case r.Fault != nil:
		a.Outcome = r.Fault.Outcome()
		a.Error = a.describe("an error inside a 200")
		switch {
		case a.Started:
		case a.translation != nil:
			a.Failure = a.translation.Fault()
		default:
			a.Failure = a.failure(r.Fault.HTTPStatus(), "provider_error", strings.Trim(r.Fault.Kind+": "+r.Fault.Message, ": "))
		}
	case r.Capped && !r.Seen.Has(wire.Answer) && r.Thinking() != record.NoThinking:
		a.Outcome = record.NoAnswer
	default:
		a.Outcome = record.OK
	}
}
