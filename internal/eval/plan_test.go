package eval_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/eval/grade"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
	"github.com/hourgate/hourgate/internal/trial"
)

// A lab is a simulated provider and a store, in memory and on virtual time. It opens on a Friday at 2 a.m.
type lab struct {
	*testing.T
	eval.Options
	provider *memnet.Listener
	sim      *sim.Server
}

// Jobs run one at a time, since the simulator's chance follows the order in which calls reach it.
const labConfig = `
timezone: UTC
jobs: {poll: 1m, concurrency: 1}
providers: {p: {base_url: "http://p", batch: true}}
models: {p/sim-chat: {price: {input: 1, output: 1, tiers: {flex: 0.5}}}}
routes: {assistant: {targets: [p/sim-chat]}}
`

func noEnv(string) (string, bool) { return "", false }

func inLab(t *testing.T, model sim.Config, test func(*lab)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2000, time.January, 28, 2, 0, 0, 0, time.UTC)))
		l := &lab{T: t, provider: memnet.Listen(), sim: sim.New(model)}
		server := &http.Server{Handler: l.sim}
		go func() { _ = server.Serve(l.provider) }()
		defer server.Close()
		l.Config = must(config.Parse([]byte(labConfig), config.Options{File: "hourgate.yaml", Data: t.TempDir(), Env: noEnv}))
		core := must(app.OpenCore(t.Context(), l.Config, l.provider.Dial, slog.New(slog.DiscardHandler)))
		defer core.Close()
		l.Store, l.Caller, l.Production = core.Store, caller.New(l.Config, core.Engine, record.Eval), quality.Assumed(time.UTC)
		test(l)
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (l *lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// serve runs some gateways on the lab's store until a time.
func (l *lab) serve(gateways int, until time.Time) {
	ctx, cancel := context.WithDeadline(l.Context(), until)
	defer cancel()
	ended := make(chan error)
	for range gateways {
		go func() {
			ended <- app.Run(ctx, l.Config, app.Options{Listener: memnet.Listen(), Dial: l.provider.Dial, Log: slog.New(slog.DiscardHandler)})
		}()
	}
	for range gateways {
		l.check(<-ended)
	}
}

func (l *lab) design(text string) *eval.Design {
	path := filepath.Join(l.TempDir(), "suite.yaml")
	l.check(os.WriteFile(path, []byte(text), 0o600))
	return &eval.Design{Suite: must(suite.Load(path, noEnv, grade.Traits))}
}

// eval fixes the run's id, since that seeds the cold prompts.
func (l *lab) eval(id string, d *eval.Design) *eval.Eval {
	o := l.Options
	o.RunID = id
	return eval.New(o, d, "suite.yaml")
}

func (l *lab) plan(d *eval.Design, sittings []trial.Sitting) *trial.Run {
	e := l.eval("plan", d)
	l.check(e.Plan(l.Context(), jobs.NewDesk(l.Config, l.Store), sittings))
	return e.Run
}

func (l *lab) stored(run *trial.Run) quality.Eval {
	return quality.Eval{Run: must(l.Store.Eval(l.Context(), run.ID)), Results: must(l.Store.Results(l.Context(), run.ID, false))}
}

// The simulator is told to make the second prompt better warm, and worse cold at the peak.
func TestPlan_FindsWhatARunAtNightPasses(t *testing.T) {
	model := sim.DefaultConfig()
	model.Brittle = 20
	inLab(t, model, func(l *lab) {
		traffic := sim.Traffic{Route: "assistant", Provider: "p", Model: "sim-chat", PerHour: 10}
		l.check(l.Store.Append(l.Context(), slices.Collect(sim.History(model, traffic, time.Now().AddDate(0, 0, -21), time.Now()))))
		l.Production = must(eval.Survey(l.Context(), l.Store, store.Filter{}, time.UTC))
		rules := strings.Repeat("Work it out with care. ", 200) // long enough to be cached
		text := fmt.Sprintf(`
prompts: [{label: old, raw: "%[1]s What is {{n}} + 1?"}, {label: new, raw: "Answer tersely. %[1]s What is {{n}} + 1?"}]
providers: [{id: assistant, config: {temperature: 1}}]
hourgate: {cache: [cold, warm]}
tests:`, rules)
		var cases strings.Builder
		for n := range 40 {
			fmt.Fprintf(&cases, "\n  - {vars: {n: %d}, assert: [{type: equals, value: '%d'}]}", n, n+1)
		}
		text += cases.String()

		night := l.eval("night", l.design(text))
		must(night.Now(l.Context(), eval.Pace{Concurrency: 4, Progress: func(int) {}}))
		c := must(quality.Compare([]quality.Eval{l.stored(night.Run)}, l.Production, quality.Options{}))
		if l.Log("simulated, at night: ", c.Contrasts[0].Text); c.Verdict != quality.NoRegression {
			l.Errorf("at night the verdict is %s", c.Verdict)
		}

		sittings := must(l.Production.Allocate(8, time.Now(), time.Now().Add(36*time.Hour), rand.New(rand.NewPCG(1, 1))))
		run := l.plan(l.design(text), sittings)
		l.serve(1, sittings[len(sittings)-1].At.Add(20*time.Minute))
		planned := l.stored(run)
		c = must(quality.Compare([]quality.Eval{planned}, l.Production, quality.Options{}))
		if l.Log("simulated, planned: ", c.Contrasts[0].Text); c.Verdict != quality.Regression || len(planned.Results) != run.Trials || planned.Run.Status() != "done" {
			l.Errorf("the verdict is %s, on %d of %d results", c.Verdict, len(planned.Results), run.Trials)
		}
		// A call that was meant to be warm may regress at the peak too, as the simulator then evicts caches.
		found := false
		for _, cell := range c.Contrasts[0].Cells {
			if cell.Verdict != quality.Regression {
				continue
			}
			found = found || cell.Cache == record.Cold && strings.Contains(cell.Stratum, "peak")
			if strings.Contains(cell.Stratum, "night") {
				l.Errorf("a regression is claimed in %+v", cell)
			}
		}
		if !found {
			l.Errorf("no regression is found cold at the peak: %+v", c.Contrasts[0].Cells)
		}
	})
}

const judged = `{prompts: ["What is 1 + 1?"], providers: [assistant], tests: [{assert: [{type: llm-rubric, value: 'says "2"'}, {type: first-token, threshold: 1000}]}]}`

func hoursAhead(hours ...time.Duration) (sittings []trial.Sitting) {
	for _, h := range hours {
		sittings = append(sittings, trial.Sitting{At: time.Now().Add(h * time.Hour)})
	}
	return sittings
}

func TestPlan_RunsOnceAtItsTimesAndInNoBatch(t *testing.T) {
	inLab(t, sim.Instant(), func(l *lab) {
		began := time.Now()
		run := l.plan(l.design(judged), hoursAhead(1, 3, 9))
		var listed []string // before any server has seen them
		for j, err := range l.Store.Jobs(l.Context(), store.JobQuery{}) {
			v := jobs.ViewOf(must(j, err))
			listed = append(listed, fmt.Sprint(v.PlannedAt.V.Sub(began), " ", v.Reason))
		}
		if len(listed) != 3 || listed[1] != "3h0m0s its eval chose its time" {
			l.Errorf("the jobs are %q", listed)
		}
		l.serve(2, began.Add(2*time.Hour))
		time.Sleep(2 * time.Hour) // no server is up for the second
		l.serve(2, began.Add(10*time.Hour))
		var got []string
		for _, r := range l.stored(run).Results {
			got = append(got, fmt.Sprint(r.Conditions.At.Sub(began), " ", r.Verdict, " ", r.Conditions.Route, " ", r.Checks[0].Judge))
		}
		if want := []string{"1h0m0s pass assistant p/sim-chat", "4h0m0s pass assistant p/sim-chat", "9h0m0s pass assistant p/sim-chat"}; !slices.Equal(got, want) {
			l.Errorf("got %q, want %q", got, want)
		}
		calls := 0
		for r, err := range l.Store.Records(l.Context(), store.RecordQuery{}) {
			if calls++; must(r, err).Source != record.Eval || r.ServiceTier == "flex" {
				l.Errorf("a record is %+v", r)
			}
		}
		if calls != 6 || len(l.sim.Batches()) > 0 {
			l.Errorf("there were %d calls and %d batches, want three answers and three verdicts", calls, len(l.sim.Batches()))
		}
	})
}

func TestPlan_StopsBeforeItsCap(t *testing.T) {
	inLab(t, sim.Instant(), func(l *lab) {
		d := l.design(`{prompts: [Write 1000 tokens], providers: [assistant]}`)
		d.CapUSD = record.Some(0.0025) // each costs $0.001
		run := l.plan(d, hoursAhead(1, 2, 3, 4))
		l.serve(1, time.Now().Add(5*time.Hour))
		if e := l.stored(run); len(e.Results) != 2 || e.Run.Stopped != caller.ErrCapReached.Error() {
			l.Errorf("it has %d results, and is %+v", len(e.Results), e.Run)
		}
	})
}

func TestPlan_KeepsTheSittingsThatRanTogetherUnderItsCap(t *testing.T) {
	inLab(t, sim.Instant(), func(l *lab) {
		d := l.design(`{prompts: [Write 1000 tokens], providers: [assistant]}`)
		d.CapUSD = record.Some(0.0055) // each costs $0.001
		run := l.plan(d, hoursAhead(1, 2, 3, 4, 6))
		time.Sleep(5 * time.Hour) // no server is up for the first four
		l.serve(1, time.Now().Add(2*time.Hour))
		if e := l.stored(run); len(e.Results) != 5 || e.Run.Status() != "done" {
			l.Errorf("it has %d results, and is %+v", len(e.Results), e.Run)
		}
	})
}

func TestPlan_ItsJudgesHaveOnlyWhatItsAnswersLeave(t *testing.T) {
	inLab(t, sim.Instant(), func(l *lab) {
		d := l.design(`{prompts: [Write 3000 tokens], providers: [assistant], tests: [{assert: [{type: llm-rubric, value: fine}]}]}`)
		d.CapUSD = record.Some(0.007) // the answer costs $0.003, and $0.005 is set aside for the judge
		run := l.plan(d, hoursAhead(1))
		l.serve(1, time.Now().Add(2*time.Hour))
		if e := l.stored(run); len(e.Results) != 0 || e.Run.Stopped != caller.ErrCapReached.Error() {
			l.Errorf("it has %d results, and is %+v", len(e.Results), e.Run)
		}
	})
}

func TestPlan_IsNotDoneIfItsJobsWereCancelled(t *testing.T) {
	inLab(t, sim.Instant(), func(l *lab) {
		run := l.plan(l.design(judged), hoursAhead(1, 2))
		l.check(l.Store.CancelSet(run.Sittings[0].Set, time.Now()))
		l.serve(1, time.Now().Add(3*time.Hour))
		if e := l.stored(run); len(e.Results) != 1 || !strings.Contains(e.Run.Stopped, "cancelled") {
			l.Errorf("it has %d results, and is %+v", len(e.Results), e.Run)
		}
	})
}

func TestNow_StaysRemoved(t *testing.T) {
	inLab(t, sim.Instant(), func(l *lab) {
		d := l.design(judged)
		d.Repeat = 10
		e := eval.New(l.Options, d, "suite.yaml")
		made := must(e.Now(l.Context(), eval.Pace{Concurrency: 1, Progress: func(done int) {
			if done == 1 {
				must(0, l.Store.RemoveEval(e.Run.ID))
			}
		}}))
		runs, kept := must(l.Store.Evals(l.Context(), 1)), must(l.Store.Results(l.Context(), e.Run.ID, true))
		if len(made) != 2 || len(runs)+len(kept) > 0 || e.Run.Stopped != "it was removed" {
			l.Errorf("of %d results the store has %d, and %d runs: %+v", len(made), len(kept), len(runs), e.Run)
		}
	})
}
