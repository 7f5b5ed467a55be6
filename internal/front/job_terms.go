package front

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/wire"
)

// prefers returns the value of one of a request's preferences (RFC 7240), and whether it has that.
func prefers(h http.Header, name string) (value string, stated bool) {
	for _, line := range h["Prefer"] {
		for preference := range strings.SplitSeq(line, ",") {
			preference, _, _ = strings.Cut(preference, ";")
			if key, value, _ := strings.Cut(preference, "="); strings.EqualFold(strings.TrimSpace(key), name) {
				return strings.Trim(value, `" `), true
			}
		}
	}
	return "", false
}

// wantsJob reports whether a call to a model is to be a job.
func wantsJob(req *engine.Request) (bool, *wire.Error) {
	if req.Operation == "" {
		return false, nil // a client that sends the header on every request still gets its count of tokens
	}
	_, async := prefers(req.Header, "respond-async")
	if !async && req.Header["Hourgate-Due"] != nil {
		return false, badHeader("Hourgate-Due is for a job; send Prefer: respond-async with it, or Hourgate-Deadline to limit a call that you wait for")
	}
	return async, nil
}

// termsOf reads a job's terms from its request's headers.
func termsOf(h http.Header) (terms jobs.Terms, refusal *wire.Error) {
	for name, into := range map[string]*string{
		"Hourgate-Due": &terms.Due, "Hourgate-Lane": &terms.Lane, "Hourgate-Webhook": &terms.Webhook,
		"Hourgate-Order-Key": &terms.OrderKey, "Idempotency-Key": &terms.IdempotencyKey,
	} {
		if *into = h.Get(name); len(h[name]) > 1 || len(h[name]) == 1 && *into == "" {
			return terms, badHeader("write one %s, with a value", name)
		}
	}
	terms.Timezone, terms.EventTime = h.Get("Hourgate-Timezone"), h.Get("Hourgate-Event-Time") // which readLabels checks
	return terms, nil
}

// maxWait is the longest poll.
const maxWait = 10 * time.Minute

// waitOf reads how long to hold a poll: ?wait=30s, or a number of seconds there or in Prefer.
func waitOf(r *http.Request) (time.Duration, *wire.Error) {
	text := r.URL.Query().Get("wait")
	if text == "" {
		if text, _ = prefers(r.Header, "wait"); text == "" {
			return 0, nil
		}
	}
	if _, err := strconv.ParseUint(text, 10, 31); err == nil {
		text += "s"
	}
	wait, err := config.ParseDuration(text)
	if err != nil {
		return 0, wire.BadRequest("invalid_query", "wait: %v", err)
	}
	return min(wait, maxWait), nil
}
