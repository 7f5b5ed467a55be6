package engine

import (
	"net/http"
	"strconv"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// Header returns the header of the client's reply.
func (c *call) Header() http.Header { return c.sink.Header() }

// Head adds Hourgate's own headers to a reply.
func (c *call) Head(status int) {
	h := c.Header()
	c.rec.Status = record.Some(int64(status))
	h["Hourgate-Request-Id"] = []string{c.rec.ID}
	if target := c.rec.Target(); target != "" {
		h["Hourgate-Target"] = []string{target}
	}
	h["Server-Timing"] = append(h["Server-Timing"], c.serverTiming())
	c.sink.Head(status)
}

// Send passes on a part of the reply.
func (c *call) Send(p []byte) error { return c.sink.Send(p) }

// serverTiming splits the wait for the head into Hourgate's or earlier attempts',
// the queue's and the provider's.
func (c *call) serverTiming() string {
	own, provider := c.elapsed(), time.Duration(0)
	l := c.winner
	if l == nil {
		l = new(leg)
	}
	if l.attempted {
		own, provider = l.start, own-l.start
	}
	before := "gateway;dur="
	if l.kind != record.First && l.kind != "" {
		before = "earlier;dur="
	}
	b := appendTiming(make([]byte, 0, 80), before, max(0, own-l.queued.V))
	if l.queued.Valid {
		b = appendTiming(b, ", queue;dur=", l.queued.V)
	}
	if l.attempted {
		b = appendTiming(b, ", provider;dur=", provider)
	}
	return string(b)
}

func appendTiming(b []byte, label string, d time.Duration) []byte {
	return strconv.AppendFloat(append(b, label...), record.Millis(d).V, 'f', 3, 64)
}

// refuse ends a call that was not attempted. Why is nil if the client has gone.
func (c *call) refuse(outcome record.Outcome, why *wire.Error) {
	c.rec.Outcome = outcome
	if why != nil {
		c.rec.Error = wire.Clip(why.Message)
		c.reply(why)
	}
}

// reply answers with Hourgate's own error.
func (c *call) reply(why *wire.Error) {
	c.replyJSON(why.Status, dialects.For(c.req.Dialect).ErrorBody(why))
}

func (c *call) replyJSON(status int, body []byte) {
	c.Header().Set("Content-Type", "application/json")
	c.replyWith(status, body)
}

func (c *call) replyWith(status int, body []byte) {
	c.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.Head(status)
	_ = c.Send(body) // the outcome is the same, whether or not the client hears it
}

// askToWait sets both headers, as the SDKs believe the finer one first.
func (c *call) askToWait(d time.Duration) {
	c.Header().Set("Retry-After", itoa(int64(roundUp(d)/time.Second)))
	c.Header().Set("Retry-After-Ms", itoa(d.Milliseconds()+1))
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
