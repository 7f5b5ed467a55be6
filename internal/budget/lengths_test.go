package budget

import (
	"math"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

func TestLearner_IgnoresRecordsThatCannotBeTrue(t *testing.T) {
	for name, spoil := range map[string]func(*record.Attempt){
		"no number":       func(a *record.Attempt) { a.TotalMS.V = math.NaN() },
		"for ever":        func(a *record.Attempt) { a.TotalMS.V = math.Inf(1) },
		"backwards":       func(a *record.Attempt) { a.TotalMS.V = -5 },
		"endless output":  func(a *record.Attempt) { a.OutputTokens.V = math.MaxInt64 },
		"endless thought": func(a *record.Attempt) { a.ThinkingTokens.V = math.MaxInt64 },
		"negative":        func(a *record.Attempt) { a.ThinkingTokens.V = math.MinInt64 },
	} {
		l, r := NewLearner(&config.Config{}), served(monday, Pace{100, time.Second, 100}, 100, record.ShownThinking, true)
		spoil(&r.Attempts[0])
		l.Add(r)
		if o := l.Outlook(monday, aTarget, "", Prompt{}); o.At(Cautious) != Assumed || len(o.Thinking) > 0 {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestLearner_OfACutAnswerDoublesOnlyTheAnswer(t *testing.T) {
	l, r := NewLearner(&config.Config{}), served(monday, Pace{100, time.Second, 400}, 700, record.ShownThinking, true)
	r.Attempts[0].Outcome = record.Deadline
	l.Add(r)
	if o := l.Outlook(monday, aTarget, "", Prompt{}); math.Round(o.Thinking["low"].Median) != 700 || o.At(0).Answer != 800 {
		t.Errorf("%+v", o)
	}
}

func TestLearner_TakesADefaultEffortFromTheLatestConfig(t *testing.T) {
	l, r := NewLearner(&config.Config{}), served(monday, Pace{100, time.Second, 100}, 700, record.ShownThinking, true)
	r.Attempts[0].Effort = ""
	l.Add(r)
	l = l.With(&config.Config{Models: map[string]config.Model{aTarget.String(): {Thinking: &catalog.Thinking{DefaultEffort: "high"}}}})
	l.Add(r)
	if seen := l.Outlook(monday, aTarget, "", Prompt{}).Thinking; seen["high"].Samples != 1 {
		t.Errorf("the thinking is filed as %+v", seen)
	}
}

func TestLearner_FollowsASlowdownThatShowsOnlyAsCuts(t *testing.T) {
	l, now, cuts := NewLearner(&config.Config{}), monday, 0
	for i := range 300 {
		p := Pace{100, time.Second, 100}
		if i >= 100 {
			p.Rate = 25
		}
		o := l.Outlook(now, aTarget, "", Prompt{})
		budget := max(o.Buys(30*time.Second, Cautious), 0)
		r := served(now, p, budget, record.HiddenThinking, false)
		a := &r.Attempts[0]
		if a.ThinkingBudget = record.Some(budget); p.Total(budget) > 30*time.Second {
			a.Outcome, a.TotalMS = record.Deadline, record.Millis(30*time.Second)
			cuts++
		}
		l.Add(r)
		now = now.Add(time.Minute)
	}
	if cuts > 10 {
		t.Errorf("%d of 200 calls were cut", cuts)
	}
}

func TestDecide_GivesAnUnluckyLevelMoreTrialsEvenWithNoBackup(t *testing.T) {
	c := Call{Outlook: Certain(Assumed), Left: 30 * time.Second, Trial: true}
	c.Dial = catalog.Dial{Thinks: true, Effort: "high", Lower: []string{"minimal", "low"}}
	for low, want := range map[Spread]string{
		{600, 0.8, 0.8, 1}:       "low",
		{600, 0.8, 0.8, settled}: "minimal",
		{9000, 0.8, 0.8, 1}:      "minimal",
	} {
		c.Thinking = map[string]Spread{"minimal": {50, 0.3, 0.3, 50}, "low": low}
		if d := c.Decide(); d.Effort != want {
			t.Errorf("after %+v: %v, as %s", low, d.Setting, d.Why)
		}
	}
}

func TestHopeless_DoesNotGoByOneCallsThinking(t *testing.T) {
	c := Call{Outlook: Outlook{Rate: Spread{60, 0, 0, 50}, Answer: Spread{60, 0, 0, 50}}, Left: 30 * time.Second}
	c.Dial = catalog.Dial{Thinks: true, Effort: "low"}
	for samples, refused := range map[int]bool{1: false, enough: true} {
		if c.Thinking = map[string]Spread{"low": {9000, 0, 0, samples}}; (c.Hopeless() != "") != refused {
			t.Errorf("after %d: %q", samples, c.Hopeless())
		}
	}
}

func TestDegradeAt_LeavesTheBackupItsMarginWhenTheFirstModelIsUnlikelyToFinish(t *testing.T) {
	c := Call{Outlook: Outlook{Rate: Spread{10, 0.3, 0.3, 50}, Answer: Spread{280, 0, 0, 50}}, Left: 30 * time.Second}
	c.Backup = &Backup{4 * time.Second, 6 * time.Second, true}
	if got := c.Decide().DegradeAt; got != 24*time.Second {
		t.Errorf("it degrades after %v", got)
	}
}
