package engine

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/keepalive"
)

// A keeper is a Sink that breaks its reply's silences. The attempts know nothing
// of that: if a keepalive has fixed the head, it fits what they send to it.
type keeper struct {
	every  time.Duration
	header http.Header // the call's own, since the timer may be writing the client's
	id     string
	target string // "" if the call may go to several

	mu      sync.Mutex // held through each write, so that none falls inside another
	client  Sink
	filler  keepalive.Filler
	timer   *time.Timer
	spoke   time.Time // when the client was last sent something
	headed  bool      // the client has its head
	early   bool      // that came with a keepalive
	status  int       // which the call gave
	hushed  bool
	aborted bool
}

// keepAlive starts the keepalives that the call's route asks for, if any.
func (c *call) keepAlive() {
	every := c.route.KeepaliveEvery(c.req.Stream)
	if every == 0 {
		return
	}
	k := &keeper{
		every: every, header: http.Header{}, id: c.rec.ID,
		client: c.sink, filler: keepalive.For(&c.req.Request, c.req.Header, c.req.Query), spoke: c.req.Arrived,
	}
	if all := c.route.Receivers(); len(all) == 1 {
		k.target = all[0].String()
	}
	c.sink, c.keeper = k, k
	k.mu.Lock()
	defer k.mu.Unlock()
	k.timer = time.AfterFunc(k.every-c.elapsed(), k.beat)
}

// beat runs on the timer, which it sets itself so that a token need not.
func (k *keeper) beat() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.hushed {
		return
	}
	if time.Since(k.spoke) >= k.every {
		if !k.headed {
			k.headEarly()
		}
		if k.write(k.filler.Beat()) != nil {
			return // the call finds out for itself that its client has gone
		}
	}
	k.timer.Reset(k.every - time.Since(k.spoke))
}

func (k *keeper) headEarly() {
	h := k.client.Header()
	h.Set("Content-Type", k.filler.ContentType())
	h.Set("Cache-Control", "no-cache")
	h.Set("X-Accel-Buffering", "no")
	h.Set("Hourgate-Request-Id", k.id)
	if k.target != "" {
		h.Set("Hourgate-Target", k.target)
	}
	k.client.Head(http.StatusOK)
	k.headed, k.early = true, true
}

func (k *keeper) write(p []byte) error {
	err := k.client.Send(p)
	k.spoke = time.Now()
	return err
}

func (k *keeper) Header() http.Header { return k.header }

func (k *keeper) Head(status int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.status = status
	if k.header["Content-Length"] != nil {
		k.hushed = true // all of the reply follows at once
	}
	if !k.headed {
		maps.Copy(k.client.Header(), k.header)
		k.client.Head(status)
		k.headed = true
	}
}

func (k *keeper) Send(p []byte) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case !k.early:
	case k.status/100 != 2:
		if p = k.filler.Fail(k.status, p); p == nil {
			k.aborted = true
			return nil
		}
		return k.write(p)
	case len(p) == 0:
		return nil // the head has gone already, so this would break no silence
	}
	return k.write(k.filler.Follow(p))
}

// hush ends the keepalives. None is being written when it returns.
func (k *keeper) hush() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.hushed = true
	k.timer.Stop()
}

// settle records the status that the client got, and reports whether its reply can end cleanly.
func (k *keeper) settle(rec *record.Record) bool {
	if k == nil {
		return true
	}
	k.hush()
	if k.early {
		rec.Status = record.Some[int64](http.StatusOK)
	}
	return !k.aborted
}
