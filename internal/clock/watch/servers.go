package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/clock/offset"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// leastSamples is how many answers a server must have given, so that one alone decides nothing.
	leastSamples = 3
	// freshPolls is for how many polls an answer is believed.
	freshPolls = 4
)

// A Server is what one NTP server says of the wall clock.
type Server struct {
	Address  string              `json:"address"`
	OffsetMS record.Opt[float64] `json:"offset_ms"` // filtered; null without enough recent answers
	Error    record.Opt[string]  `json:"error"`     // of the last poll
}

// A witness is what is known from one server.
type witness struct {
	filter   offset.Filter
	estimate offset.Estimate
	slack    time.Duration // by how much the estimate may be wrong
	heardAt  time.Duration
	err      error
}

// unsettle forgets the answers about a clock that has since jumped.
func (h *health) unsettle() {
	h.epoch++
	for i := range h.witnesses {
		h.witnesses[i] = witness{err: h.witnesses[i].err}
	}
}

// follow polls a server until ctx is done. The first few polls come quickly, as with ntpd's iburst.
func (w *Watcher) follow(ctx context.Context, i int) {
	server := w.Settings.NTP[i]
	poll := w.Host.Poller(server)
	for n := 1; ; n++ {
		w.mu.Lock()
		epoch := w.health.epoch
		w.mu.Unlock()
		reply, err := poll(ctx)
		if ctx.Err() != nil {
			return
		}
		if w.hear(i, epoch, reply, err) {
			w.Log.Warn("an NTP server gives no time", "server", server.String(), "error", err)
		}
		wait := time.Duration(w.Settings.Poll)
		if n < leastSamples && err == nil {
			wait = server.MinInterval()
		}
		if pause.For(ctx, wait) != nil {
			return
		}
	}
}

// hear takes what came of a poll that was sent in an epoch, and reports whether the server has begun to fail.
func (w *Watcher) hear(i, epoch int, reply offset.Reply, err error) (failing bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, now := w.catchUp()
	s := &w.health.witnesses[i]
	failing, s.err = err != nil && s.err == nil, err
	if err == nil && epoch == w.health.epoch {
		s.estimate, s.heardAt = s.filter.Add(reply.Sample), now
		s.slack = reply.RoundTrip/2 + 2*s.estimate.SD
		w.judge()
	}
	return failing
}

func (h *health) believes(s *witness, now time.Duration) bool {
	return s.estimate.Samples >= leastSamples && now-s.heardAt <= max(freshPolls*time.Duration(h.settings.Poll), 10*time.Second)
}

// vote is what most of the servers that are heard say of a limit, so one that is wrong is outvoted by two.
// Between surely outside and well inside a server abstains, or an offset near the limit would flap.
func (h *health) vote(now, limit time.Duration) Verdict {
	var heard, outside, inside int
	for i := range h.witnesses {
		s := &h.witnesses[i]
		if !h.believes(s, now) {
			continue
		}
		heard++
		if size := s.estimate.Offset.Abs(); size > limit+s.slack {
			outside++
		} else if size <= limit*4/5 {
			inside++
		}
	}
	switch {
	case 2*outside > heard:
		return Troubled
	case 2*inside > heard:
		return Sound
	}
	return Unproven
}

// servers returns what each says, and the median of that.
func (h *health) servers(now time.Duration) (all []Server, median record.Opt[float64]) {
	all = []Server{}
	var offsets []time.Duration
	for i := range h.witnesses {
		s, server := &h.witnesses[i], Server{Address: h.settings.NTP[i].String()}
		if s.err != nil {
			server.Error = record.Some(s.err.Error())
		}
		if h.believes(s, now) {
			server.OffsetMS, offsets = record.Millis(s.estimate.Offset), append(offsets, s.estimate.Offset)
		}
		all = append(all, server)
	}
	if n := len(offsets); n > 0 {
		slices.Sort(offsets)
		median = record.Millis(offsets[(n-1)/2]/2 + offsets[n/2]/2)
	}
	return all, median
}

func (h *health) checkOffset(now time.Duration, medianMS record.Opt[float64]) (Verdict, string) {
	switch {
	case len(h.witnesses) == 0:
		return Unwatched, "No NTP server is named to compare the clock with."
	case !medianMS.Valid:
		return Unproven, "No NTP server has lately given enough answers."
	}
	limit := time.Duration(h.settings.MaxOffset)
	verdict := h.vote(now, limit)
	text := fmt.Sprintf("The wall clock is %s %s its NTP servers, against a limit of %s.",
		brief(record.FromMillis(medianMS.V)), bySign(medianMS.V, "behind", "ahead of"), brief(limit))
	if verdict == Unproven {
		text += " They disagree, or that is too near the limit to call."
	}
	return verdict, text
}
