package engine

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire"
)

// A deadline is what a call keeps of one.
type deadline struct {
	given time.Duration
	due   time.Duration // from the arrival

	backup     *leg // at the model to degrade to, while that is still to be tried
	backupPace *budget.Backup
	noBackup   string // why that model cannot take the call
	// givesWay is when the latest attempt gives way to the backup, from the arrival; 0 is never.
	givesWay time.Duration
	// failedLate is the setting of an attempt that failed after much thinking.
	failedLate *catalog.Setting
	tooSlow    bool // a target was put aside for lack of time
}

// startClock gives the call its deadline, if it has one.
func (c *call) startClock() {
	given := cmp.Or(c.req.Deadline, time.Duration(c.route.Deadline))
	if given == 0 || c.req.Operation == "" || c.req.Source == record.Warmup || c.req.Deferral != nil {
		return
	}
	c.rec.DeadlineMS = record.Millis(given)
	c.deadline = &deadline{given: given, due: given - record.FromMillis(c.req.BeforeMS.V)}
}

// left returns the time until the deadline.
func (c *call) left() time.Duration { return c.deadline.due - c.elapsed() }

// A pacing is how one leg's thinking was fitted to the deadline.
type pacing struct {
	budget.Call
	budget.Decision
	dial *translate.Dial
}

// trialEvery is how many new conversations there are to each that may try a higher effort.
const trialEvery = 20

// pace decides how l is to think if it starts now.
func (l *leg) pace() *pacing {
	now, turn := time.Now(), &l.ask.Turn
	if l.pacing == nil {
		l.pacing = &pacing{dial: l.translator.Dial(&l.source, l.Target, &l.plan)}
		l.pacing.Trial = !turn.Continues && l.kind != record.Degrade && l.paced.Add(1)%trialEvery == 0
	}
	p, prompt := l.pacing, budget.Prompt{Tokens: l.ask.Tokens}
	if turn.At == l.Target {
		prompt.Cached = turn.WarmTokens
	}
	p.Dial, p.Left = p.dial.Dial, l.left()-budget.Overhead
	if l.req.Operation == record.Generate {
		p.Outlook = l.learner.Outlook(now, l.Target, l.rec.Route, prompt).Capped(p.Dial.Cap)
	} else {
		p.Outlook = budget.Certain(budget.Pace{Rate: budget.Assumed.Rate, Prefill: budget.Assumed.Prefill})
	}
	p.Streams = l.req.Stream || l.route.StreamUpstream && l.provider.CanStream(l.plan.Request, l.plan.Header, l.plan.Query)
	// Providers refuse thinking that is turned on or off inside a tool loop.
	p.Dial.CanStop = p.Dial.CanStop && !turn.InLoop
	if l.unpaced {
		p.Dial = catalog.Dial{Thinks: p.Dial.Thinks, Effort: p.Dial.Effort, Cap: p.Dial.Cap}
	}
	if l.kind == record.Degrade {
		if p.Decision = (budget.Decision{Setting: p.Least()}); p.Dial.Turns() {
			p.Why = "a degraded call gets the least"
		}
		return p
	}
	if turn.Continues {
		p.Held = l.holdings.Held(now, l.seat(), turn.Results)
	}
	p.MinEffort, p.After, p.Backup = string(l.route.MinEffort), l.deadline.failedLate, nil
	if l.deadline.backup != nil && l.Target != l.route.DegradeTo {
		p.Backup = l.deadline.backupPace
	}
	if l.kind == record.Hedge && l.deadline.givesWay > 0 { // or the backup would wait for it, and be late
		p.GivesWayIn = max(l.deadline.givesWay-l.elapsed(), 1)
	}
	p.Decision = p.Decide()
	return p
}

func (l *leg) seat() budget.Seat {
	return budget.Seat{Conversation: l.ask.Conversation, Target: l.Target}
}

// steer returns the request as it is to be sent, and lists what that changed.
func (l *leg) steer() (*wire.Request, []string) {
	if l.deadline == nil {
		return l.plan.Request, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.pace()
	if l.deadline.givesWay = 0; p.DegradeAt > 0 {
		l.deadline.givesWay = l.elapsed() + p.DegradeAt
	}
	if p.Why != "" {
		l.reason += fmt.Sprintf("; thinking is %s: %s", p.Setting, p.Why)
	}
	if why := l.deadline.noBackup; why != "" {
		l.reason += "; it cannot degrade to " + l.route.DegradeTo.String() + ": " + why
	}
	l.reason = strings.TrimPrefix(l.reason, "; ")
	// It can give way to the backup, or be tried again with less thinking.
	l.hold = l.hold || p.Backup != nil || l.mayRepeat() && p.Setting != p.Least()
	return p.dial.Set(p.Setting)
}

// aside says how a failed attempt was set, since the record's reason is the next one's.
func (p *pacing) aside() string {
	if p == nil || p.Setting == (catalog.Setting{}) {
		return ""
	}
	return fmt.Sprintf(" (its thinking was %s: %s)", p.Setting, p.Why)
}

// disclose tells the client what the deadline did to its call.
func (l *leg) disclose() {
	if l.pacing != nil && l.pacing.Setting != (catalog.Setting{}) {
		l.Header().Set("Hourgate-Thinking", fmt.Sprint(l.pacing.Setting))
	}
	if l.kind == record.Degrade {
		l.Header().Set("Hourgate-Degraded", "true")
	}
}

// noteSetting puts a hard limit in the attempt's record. An effort is there already.
func (l *leg) noteSetting(a *record.Attempt) {
	if p := l.pacing; p != nil && (p.Off || p.Budget > 0) {
		a.ThinkingBudget = record.Some(p.Budget)
	}
}

// keepSetting remembers a served leg's setting for the conversation's next turn.
func (l *leg) keepSetting() {
	if p := l.pacing; p != nil && p.Dial.Turns() && l.kind != record.Degrade {
		lifetime := promptcache.TermsOf(l.opts.Config, l.Target, l.plan.Dialect).Lifetime
		l.holdings.Keep(time.Now(), l.seat(), &p.Dial, p.Decision, max(lifetime, l.ask.Lifetime()))
	}
}

// inTime reports whether l is worth the time that is left, and else notes why not.
func (c *call) inTime(l *leg) bool {
	if c.deadline == nil {
		return true
	}
	p := l.pace()
	why := cmp.Or(p.Hopeless(), p.Outpaced())
	// A failover is always worth trying, unless it would only repeat lost thinking or use up the backup's time.
	repeats, delays := p.After != nil && !p.Dial.Silent, p.Backup != nil && (p.Known() || p.DegradeAt == 0)
	if len(c.legs) > 0 && (repeats || delays) && !p.Fits(p.Setting) {
		why = cmp.Or(why, "is not likely to finish in the "+story.Span(c.left())+" that is left")
	} else if why == "" || !c.learner.TurnsAway(time.Now(), l.Target) {
		return true
	}
	c.choice.note(l.Target, "%s", why)
	c.deadline.tooSlow = true
	return false
}

// refuseLate ends a call whose deadline cannot be met.
func (c *call) refuseLate(why string) {
	c.Header().Set("X-Should-Retry", "false")
	c.refuse(record.Rejected, wire.Errorf(http.StatusUnprocessableEntity, "deadline_unreachable",
		"the deadline of %s cannot be met: %s. Allow more time, or make it a job with Prefer: respond-async", story.Span(c.deadline.given), why))
}
