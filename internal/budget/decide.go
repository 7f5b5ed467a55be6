package budget

import (
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// A Call is all that deciding about one attempt depends on.
type Call struct {
	Outlook
	Dial catalog.Dial
	// Left is the time until the deadline, less [Overhead].
	Left time.Duration
	// Streams is set if the start of the answer can be seen.
	Streams   bool
	MinEffort string
	// Backup is what is expected of the model to degrade to, if there is one.
	Backup *Backup
	// GivesWayIn, if set, is when an attempt that this one races will give way to the backup.
	GivesWayIn time.Duration

	// Held is the conversation's setting so far, if it has one.
	Held *catalog.Setting
	// After is the setting with which an earlier attempt failed late, if one did.
	After *catalog.Setting
	// Trial lets a level that is little known be tried.
	Trial bool
}

// A Decision is how an attempt is to think, and why.
type Decision struct {
	catalog.Setting
	Why string
	// Fresh is what a new conversation would have been given.
	Fresh catalog.Setting
	// DegradeAt is when it gives way to the backup if no answer has begun, or 0 for never.
	DegradeAt time.Duration
}

// Decide returns the most thinking that fits, and else the least that is allowed.
func (c *Call) Decide() Decision {
	d := Decision{DegradeAt: c.degradeAt()}
	if !c.Dial.Turns() {
		if c.Dial.Thinks {
			d.Why = "no lower setting is known that this request can take"
		}
		return d
	}
	room := c.room(d.DegradeAt)
	if c.Dial.MaxBudget > 0 {
		d.Setting, d.Why = c.budget(room)
	} else {
		d.Setting, d.Why = c.effort(room)
	}
	d.Fresh = d.Setting
	if c.Held != nil && c.After == nil {
		c.steady(&d)
	}
	return d
}

// A room is the time that thinking has to fit in.
type room struct {
	*Outlook
	end      time.Duration // of the answer
	answerBy time.Duration // by when it must begin, or 0 for any time
	z        float64       // how unlucky a call may be and still fit, in standard deviations
}

func (c *Call) room(degradeAt time.Duration) room {
	switch {
	case degradeAt == 0:
		return room{&c.Outlook, c.Left, 0, Cautious}
	case c.Streams:
		return room{&c.Outlook, c.Left, degradeAt, guarded}
	}
	return room{&c.Outlook, degradeAt, 0, guarded}
}

func (r room) fits(thinking Spread) bool {
	// Thinking that runs long is degraded, so only that of a usual length has to leave room for the answer.
	if r.answerBy > 0 {
		return r.FirstAnswer(thinking, r.z) <= r.answerBy && r.Total(Spread{Median: thinking.Median}, r.z) <= r.end
	}
	return r.Total(thinking, r.z) <= r.end
}

func (c *Call) budget(r room) (catalog.Setting, string) {
	dial, buys := &c.Dial, mostThatFits(r.fits)
	why := r.explain(buys)
	if c.After != nil {
		buys = min(buys, c.After.Tokens()/2)
		why += ", and a retry gets at most half of what failed"
	}
	ceiling := dial.MaxBudget
	if dial.Cap > 0 { // which has to hold the answer too
		ceiling = min(ceiling, max(dial.Cap-c.At(0).Answer, dial.Cap/2, dial.MinBudget))
	}
	switch {
	case buys >= ceiling && !dial.Loose:
		return catalog.Setting{}, why + ", which is all that the request allows"
	case buys >= max(dial.MinBudget, 1) && ceiling >= dial.MinBudget:
		return catalog.Setting{Budget: min(buys, ceiling)}, why
	case dial.MinBudget > 0:
		why += fmt.Sprintf(", and the model takes no fewer than %s", tokens(dial.MinBudget))
	}
	return c.Least(), why
}

// Least returns the setting with the least thinking that is allowed.
func (c *Call) Least() catalog.Setting {
	switch dial := &c.Dial; {
	case !dial.Turns():
		return catalog.Setting{}
	case dial.MaxBudget == 0:
		levels := c.levels()
		return levels[len(levels)-1]
	case dial.CanStop:
		return catalog.Setting{Off: true}
	case dial.MinBudget >= dial.MaxBudget:
		return catalog.Setting{}
	}
	return catalog.Setting{Budget: max(c.Dial.MinBudget, 1)}
}

// Length returns how long the model is expected to think with a setting.
func (c *Call) Length(s catalog.Setting) Spread {
	var length Spread
	s = c.Dial.Meaning(s)
	switch {
	case s.Off:
		return length
	case s.Budget > 0:
		length = Tokens(s.Budget)
	case c.Dial.Thinks:
		length = c.ThinkingAt(s.Effort)
	default: // only history can say that it thinks
		length = c.Thinking[s.Effort]
	}
	return length.atMost(c.Dial.Cap)
}

// headroom is the share of its budget that a conversation keeps when that has to
// be lowered, so that the next turn need not lower it again.
const headroom = 0.85

// steady keeps the conversation's setting for as long as that is likely to be on
// time, since a change makes its cache cold.
func (c *Call) steady(d *Decision) {
	held := *c.Held
	if held == d.Setting || !c.Dial.Takes(held) || c.Dial.MaxBudget == 0 && !slices.Contains(c.levels(), held) {
		return
	}
	r := c.room(d.DegradeAt)
	r.z, r.end = likely, r.end+c.Cold
	if c.Rate.Samples == 0 {
		// A guess is no reason to lose a cache over a few seconds.
		r.end, r.answerBy = r.end+r.end/5, 0
	}
	if c.Dial.Meaning(held).Tokens() <= c.Dial.Meaning(d.Setting).Tokens() || r.fits(c.Length(held)) {
		d.Setting, d.Why = held, "the conversation keeps its setting, so that its cache stays warm"
		return
	}
	if d.Budget > 0 {
		d.Budget = max(int64(headroom*float64(d.Budget)), c.Dial.MinBudget, 1)
	}
	d.Why += "; the conversation's earlier setting no longer fits"
}

// Lowers reports whether s thinks less than the attempt that failed.
func (c *Call) Lowers(s catalog.Setting) bool {
	return c.After != nil && c.Dial.Meaning(s).Tokens() < c.After.Tokens()
}

// Fits reports whether the call is likely to be on time with s.
func (c *Call) Fits(s catalog.Setting) bool { return c.Total(c.Length(s), likely) <= c.Left }

// Needs returns the time in which the call is likely to end, with its least thinking.
func (c *Call) Needs() time.Duration { return c.Total(c.Length(c.Least()), likely) }

// unavoidable returns the thinking that history shows at the least setting. A guess
// does not count, nor a budget, which need not be spent.
func (c *Call) unavoidable() Spread {
	if thinking := c.Length(c.Least()); thinking.Samples >= enough {
		return thinking
	}
	return Spread{}
}

// Hopeless says why even a lucky call would be late, or returns "".
func (c *Call) Hopeless() string {
	p, thinking := c.At(lucky), int64(c.unavoidable().At(lucky))
	if !c.Known() || p.Total(thinking) <= c.Left {
		return ""
	}
	return fmt.Sprintf("needs %s at best, and %s is left (%s of prefill + (%s thinking + %s answer tokens) / %s a second)",
		story.Span(p.Total(thinking)), story.Span(max(c.Left, 0)), story.Span(p.Prefill), story.Count(thinking), story.Count(p.Answer), story.Count(int64(p.Rate)))
}
