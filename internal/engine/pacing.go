package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire"
)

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
		p.Decision = budget.Decision{Setting: p.Least()}
		if p.Dial.Turns() {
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
	l.deadline.givesWay = 0
	if p.DegradeAt > 0 {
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
