package sim

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// forever is how long a silence lasts that only the caller ends.
const forever = 365 * 24 * time.Hour

// seconds converts without overflow.
func seconds(s float64) time.Duration {
	return time.Duration(math.Round(min(max(s, 0), forever.Seconds()) * float64(time.Second)))
}

// A plan is all that will happen to one call, decided when it arrives. The server
// acts it out, and [History] writes it down.
type plan struct {
	draw   llm.Draw
	usage  llm.Usage // of the input
	backup bool
	quotas [2]dialect.Quota

	queue, prefill time.Duration
	perToken       float64 // seconds
	pause          time.Duration
	pauseAt        float64 // as a share of the answer
	stall          time.Duration
	stallAfter     int

	failure Fault // has no Kind if the call succeeds
	shed    bool  // the failure is the flex tier's lack of room, and not the quota's
}

// refused reports whether the call fails before a reply begins.
func (p *plan) refused() bool { return p.failure.is(FaultStatus, FaultOutage) }

// A schedule says when each token of a reply is ready, counted from when the call
// got its slot. Tokens are numbered from 1.
type schedule struct {
	*plan
	made        int // tokens before the reply ends or fails
	beforePause int // tokens
	beforeStall int // likewise; at most made
}

// schedule lays out a reply of so many tokens, the first of which are thinking.
func (p *plan) schedule(thinking, output int) schedule {
	s := schedule{plan: p, made: output}
	if p.failure.Kind != "" {
		s.made = min(output, p.failure.After)
	}
	s.beforePause = thinking + 1 + int(p.pauseAt*float64(max(0, output-thinking-1)))
	s.beforeStall = min(p.stallAfter, s.made)
	return s
}

// compose writes the reply to a prompt, and lays it out.
func (p *plan) compose(prompt *llm.Prompt, now time.Time) (*llm.Reply, schedule) {
	reply := prompt.Compose(p.draw)
	reply.Created, reply.Served = now, llm.ServedBy(prompt.Dialect, prompt.Model, p.backup)
	reply.Usage.Cached, reply.Usage.Written, reply.Usage.WrittenLong = p.usage.Cached, p.usage.Written, p.usage.WrittenLong
	return reply, p.schedule(min(p.draw.Thinking, reply.Usage.Output), reply.Usage.Output)
}

func (s *schedule) due(token int) time.Duration {
	d := s.queue + s.prefill + seconds(float64(token)*s.perToken)
	if token > s.beforePause {
		d += s.pause
	}
	if token > s.beforeStall {
		d += s.stall
	}
	return d
}

// end returns when the reply finishes or fails.
func (s *schedule) end() time.Duration {
	if s.beforeStall == s.made {
		return s.due(s.made) + s.stall
	}
	return s.due(s.made)
}

// reach returns the last token of an event that follows token sent and could hold
// so many, so that a fault finds exactly its number of tokens sent.
func (s *schedule) reach(sent, tokens int) int {
	last := min(sent+tokens, s.made)
	if sent < s.beforeStall {
		last = min(last, s.beforeStall)
	}
	return last
}

// maxGap returns the longest wait between events after token first, to within
// the time of one chunk.
func (s *schedule) maxGap(first, chunk int) time.Duration {
	var silence time.Duration
	if s.beforePause < s.made {
		silence = s.pause
	}
	if first <= s.beforeStall && s.beforeStall < s.made {
		silence = max(silence, s.stall)
	}
	return silence + seconds(float64(min(chunk, s.made-first))*s.perToken)
}
