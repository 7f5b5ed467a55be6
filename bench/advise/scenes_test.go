//go:build bench

package advise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/advise"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
)

// chat is a conversation of some turns, half a minute apart.
func chat(model string, turns int) func(user) {
	return func(u user) {
		r := u.ask(model, 200+u.IntN(400))
		for range turns {
			next := time.Now().Add(30 * time.Second)
			u.send(r)
			r.Messages = append(r.Messages, message{"assistant", words(u.name, 50)}, message{"user", words("Go on", 30)})
			time.Sleep(time.Until(next))
		}
	}
}

func plain(model string) func(user) {
	return func(u user) {
		r := u.ask(model, 300+u.IntN(600))
		r.Stream = false
		r.Messages[0].Content += fmt.Sprintf(" Write %d tokens", 50+u.IntN(200)) // or each run would bill other answers
		u.send(r)
	}
}

// behindPrefix asks a question after a long system prompt, which may open with the time until that is advised against.
func behindPrefix(tellsTime bool) func(user) {
	return func(u user) {
		opening, r := "You are a support agent", u.ask("chat", 50+u.IntN(900))
		if tellsTime && u.applied == nil {
			opening = "It is " + time.Now().UTC().Format(time.TimeOnly)
		}
		r.Messages = slices.Insert(r.Messages, 0, message{"system", words(opening, 4000)})
		u.send(r)
	}
}

func contextLimit(a *advise.Advice) (limit int) {
	_, _ = fmt.Sscanf(a.Change, "Hourgate-Tags: context_limit=%d", &limit)
	return limit
}

// agent is usually short. One in eight goes on, with a long result each turn, and once advised drops the oldest half when it must.
func agent(u user) {
	const resultTokens = 1500
	r, turns := u.ask("chat", 1000+u.IntN(1000)), 3
	if u.IntN(8) == 0 {
		turns = 10 + u.IntN(15)
	}
	for turn := range turns {
		next := time.Now().Add(20 * time.Second)
		u.send(r)
		r.Messages = append(r.Messages, message{"assistant", fmt.Sprint("Step ", turn)}, message{"user", words(u.name, resultTokens)})
		if size := 2000 + len(r.Messages)/2*resultTokens; u.applied != nil && size > contextLimit(u.applied) {
			r.Messages = slices.Delete(r.Messages, 1, 1+2*max(len(r.Messages)/8, 1))
		}
		time.Sleep(time.Until(next))
	}
}

// classifyThenAnswer has a first hop. Once advised, that asks for the new route.
func classifyThenAnswer(u user) {
	first := u.ask("chat", 300)
	if first.Messages[0].Content += " Write 20 tokens"; u.applied != nil {
		first.Model = "first-hop"
	}
	first.Stream = false
	u.send(first)
	second := u.ask("chat", 500)
	second.Messages[0].Content += " Write 200 tokens"
	u.send(second)
}

func reason(idle time.Duration) func(user) {
	return func(u user) {
		r := u.ask("solver", 300)
		r.Effort, r.idle = "high", idle
		u.send(r)
	}
}

func onRoute(name string) func(*record.Record, *advise.Advice) bool {
	return func(r *record.Record, _ *advise.Advice) bool { return r.Route == name }
}

var scenes = []scene{
	{
		name: "backup, replayed", kind: advise.Backup, span: 7 * day, routes: "{chat: {targets: [a/m]}, other: {targets: [b/m]}}", concerns: onRoute("chat"),
		traffic: func(p *player) { p.steadily(5, chat("chat", 3)); p.steadily(6, chat("other", 1)) },
	}, {
		name: "backup, not yet seen", kind: advise.Backup, span: 12 * day, routes: "chat: {targets: [a/m]}",
		traffic: func(p *player) { p.steadily(3, chat("chat", 3)) },
	}, {
		name: "dead target", kind: advise.DeadTarget, span: 3 * day, routes: "chat: {targets: [a/m]}",
		faults:  []sim.Fault{{Kind: sim.FaultStatus, Status: 404, From: day}},
		traffic: func(p *player) { p.steadily(8, chat("chat", 1)) },
	}, {
		name: "batch", kind: advise.Defer, span: 3 * day, routes: "work: {targets: [openai/m]}",
		traffic: func(p *player) { p.daily(100, plain("work")) },
	}, {
		name: "cheap hours", kind: advise.Defer, span: 3 * day, routes: "work: {targets: [a/banded]}",
		traffic: func(p *player) { p.daily(100, plain("work")) },
	}, {
		name: "quiet hours", kind: advise.Defer, span: 12 * day, routes: "{work: {targets: [a/m]}, chat: {targets: [a/m]}}", concerns: onRoute("work"),
		traffic: func(p *player) { p.daily(50, plain("work")); p.steadily(6, chat("chat", 1)) },
	}, {
		name: "cache marks", kind: advise.CachePrefix, span: day, routes: "chat: {targets: [anthropic/claude-sonnet-4-5]}",
		traffic: func(p *player) { p.steadily(30, behindPrefix(false)) },
	}, {
		name: "a time in the prefix", kind: advise.StablePrefix, span: day, routes: "chat: {targets: [a/m]}",
		traffic: func(p *player) { p.steadily(30, behindPrefix(true)) },
	}, {
		name: "long context", kind: advise.TrimContext, span: day, routes: "chat: {targets: [anthropic/claude-sonnet-4-5]}",
		traffic:  func(p *player) { p.steadily(8, agent) },
		concerns: func(r *record.Record, a *advise.Advice) bool { return r.InputTokens.V > int64(contextLimit(a)) },
	}, {
		name: "first hop", kind: advise.FirstHop, span: day, routes: "{chat: {targets: [a/m]}, other: {targets: [fast/small]}}",
		traffic:  func(p *player) { p.steadily(15, classifyThenAnswer); p.steadily(10, chat("other", 1)) },
		concerns: func(r *record.Record, _ *advise.Advice) bool { return !r.Stream },
	}, {
		name: "deadline, by budget", kind: advise.Deadline, span: day, routes: "solver: {targets: [anthropic/claude-sonnet-4-5]}",
		traffic: func(p *player) { p.steadily(25, reason(0)) },
	}, {
		name: "deadline, by effort", kind: advise.Deadline, span: day, routes: "solver: {targets: [openai/gpt-5]}",
		traffic: func(p *player) { p.steadily(25, reason(0)) },
	}, {
		name: "SLO", kind: advise.SLOLimits, span: day, routes: "chat: {targets: [a/m], slo: {target: 95%, first_answer: 600ms, total: {base: 1s, per_token: 15ms}}}",
		traffic: func(p *player) { p.steadily(40, chat("chat", 1)) },
	}, {
		name: "a proxy's idle limit", kind: advise.HopCuts, span: day, routes: "solver: {targets: [openai/gpt-5]}",
		traffic: func(p *player) { p.steadily(25, reason(30*time.Second)) },
	},
}

// measure returns what a saving is of, from the records of a run.
func (s scene) measure(saving advise.Saving, a *advise.Advice, records []*record.Record) (figure float64) {
	var values []float64
	for _, r := range records {
		concerned := s.concerns == nil || s.concerns(r, a)
		switch m := saving.Measure; {
		case m == "cost":
			figure += r.CostUSD.V
		case m == "mean first token": // a sum, of which the caller takes the mean
			figure += r.FirstTokenMS.V
		case !concerned:
		case m == "failed calls" && r.Outcome != record.OK, m == "calls that miss the SLO" && r.Good.Valid && !r.Good.V,
			m == "calls that are cut" && r.Outcome == record.ClientGone:
			figure++
		case m == "p95 first token" && r.Outcome == record.OK:
			values = append(values, r.FirstTokenMS.V)
		case saving.Unit == advise.MS && (r.Outcome == record.OK || r.Outcome == record.Deadline): // one that is cancelled took its whole deadline
			values = append(values, r.TotalMS.V)
		}
	}
	if slices.Sort(values); strings.HasPrefix(saving.Measure, "p95") {
		return values[len(values)*95/100]
	} else if values != nil {
		return values[len(values)/2]
	}
	return figure
}
