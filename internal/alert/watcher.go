package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// The kinds of alert.
const (
	FastBurn    = "fast_burn"
	SlowBurn    = "slow_burn"
	SlowForHour = "slow_for_hour"
)

// The reasons for which an alert clears.
const (
	Recovered = "recovered"
	NoTraffic = "no_traffic"
	Unwatched = "unwatched" // the config no longer asks for it
)

// patience is how long each kind of alert goes on firing with no calls.
var patience = map[string]time.Duration{FastBurn: time.Hour, SlowBurn: slo.Slow.Long, SlowForHour: slowMemory}

// grace is how long after a start no alert clears for lack of traffic: the calls
// may have been missing only because the gateway was.
const grace = 15 * time.Minute

// A subject is what calls are counted by. A simulator's are never mixed with a provider's.
type subject struct {
	name      string
	simulated bool
}

// A topic has at most one alert at a time.
type topic struct {
	kind string
	subject
}

// A sensor reads the state of a topic off the calls in a window. What it does not find is nil.
type sensor interface {
	trouble(window) *finding
	recovery(window) *finding // asks for more than the absence of trouble
	calls(window) float64
}

type finding struct {
	text     string
	evidence *Evidence
}

// A change is an alert that is due to fire, or to clear for a reason.
type change struct {
	topic
	reason string
	finding
}

// A watcher decides when alerts fire and clear. It reads no clock and no store.
type watcher struct {
	cfg     *config.Config
	slos    map[string]*config.SLO // that are watched
	started time.Time

	// These belong to the goroutine that calls changes.
	firing  map[topic]store.Alert
	cleared map[topic]time.Time
	minute  int64 // of the last look

	mu      sync.Mutex
	budgets map[subject]*budget
	paces   map[pacedTarget]*pace // of the targets with a profile
}

// A pacedTarget keeps the parts of a name apart, so that a call need not join them.
type pacedTarget struct {
	config.Target
	simulated bool
}

func newWatcher(cfg *config.Config, now time.Time) *watcher {
	w := &watcher{cfg: cfg, started: now, budgets: map[subject]*budget{}, paces: map[pacedTarget]*pace{}}
	if cfg.Alerts.Burn {
		w.slos = cfg.SLOs()
	}
	return w
}

// observe counts a call as of its end, or one that hung for long would miss the short windows.
func (w *watcher) observe(r *record.Record, weight float64) {
	if r.Source != record.Live {
		return
	}
	ended := r.At.Add(record.FromMillis(r.TotalMS.V + r.ClockShiftMS.V))
	w.mu.Lock()
	defer w.mu.Unlock()
	if objective := w.slos[r.Route]; objective != nil {
		s := subject{r.Route, r.Simulated}
		if w.budgets[s] == nil {
			w.budgets[s] = &budget{r.Route, objective.Target, newRing(burnMemory)}
		}
		w.budgets[s].verdicts.add(ended, slo.Judge(objective, r).Tally(weight))
	}
	for i := range r.Attempts {
		a := &r.Attempts[i]
		if p := w.paces[pacedTarget{config.Target{Provider: a.Provider, Model: a.Model}, r.Simulated}]; p != nil && r.Operation == record.Generate {
			p.add(r.At.Add(record.FromMillis(a.StartMS)), ended, a, weight)
		}
	}
}

// learn replaces what is usual for each target.
func (w *watcher) learn(usuals map[pacedTarget]usual) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.paces, func(t pacedTarget, _ *pace) bool { return usuals[t] == usual{} })
	for t, u := range usuals {
		if w.paces[t] == nil {
			w.paces[t] = newPace(t.String(), float64(w.cfg.Alerts.SlowFactor))
		}
		w.paces[t].usual = u
	}
}

// know takes the state of every topic from its alerts.
func (w *watcher) know(alerts []store.ListedAlert) {
	w.firing, w.cleared = map[topic]store.Alert{}, map[topic]time.Time{}
	for _, a := range alerts {
		switch t := (topic{a.Kind, subject{a.Subject, a.Simulated}}); {
		case !a.ClearedAt.Valid:
			w.firing[t] = a.Alert
		case a.ClearedAt.V.After(w.cleared[t]):
			w.cleared[t] = a.ClearedAt.V
		}
	}
}

// changes returns what is due at now. It is due again until the watcher knows of it.
func (w *watcher) changes(now time.Time) (due []change) {
	w.followClock(now)
	sensors := w.sensors()
	for _, t := range slices.SortedFunc(maps.Keys(sensors), compareTopics) {
		if c, ok := w.change(t, sensors[t], now); ok {
			due = append(due, c)
		}
	}
	return due
}

// followClock drops what a wall clock that has gone back leaves in the future.
// It would keep new calls from being counted until the clock had caught up.
func (w *watcher) followClock(now time.Time) {
	for t, at := range w.cleared {
		if at.After(now) {
			w.cleared[t] = now
		}
	}
	was := w.minute
	if w.minute = minuteOf(now); w.minute >= was {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range w.budgets {
		b.verdicts.dropAfter(w.minute)
	}
	for _, p := range w.paces {
		p.slow.dropAfter(w.minute)
		p.raised.dropAfter(w.minute)
	}
}

func compareTopics(a, b topic) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind))
}

func (w *watcher) sensors() map[topic]sensor {
	sensors := map[topic]sensor{}
	for t := range w.firing { // its subject may have had no call since the start
		if !isOfClock(t.kind) {
			sensors[t] = silence{}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for s, b := range w.budgets {
		sensors[topic{FastBurn, s}], sensors[topic{SlowBurn, s}] = fastBurn{b}, slowBurn{b}
	}
	for t, p := range w.paces {
		sensors[topic{SlowForHour, subject{p.target, t.simulated}}] = p
	}
	return sensors
}

// silence is the sensor of a subject that has no calls.
type silence struct{}

func (silence) trouble(window) *finding  { return nil }
func (silence) recovery(window) *finding { return nil }
func (silence) calls(window) float64     { return 0 }

func (w *watcher) change(t topic, s sensor, now time.Time) (change, bool) {
	_, firing := w.firing[t]
	if !w.watches(t) {
		return change{t, Unwatched, finding{text: fmt.Sprintf("The config no longer has %s watched for this.", t.name)}}, firing
	}
	w.mu.Lock() // for one topic at a time, so that calls hardly wait
	defer w.mu.Unlock()
	// Calls that an earlier alert has told of are no evidence for the next.
	told := w.cleared[t]
	if fast := (topic{FastBurn, t.subject}); t.kind == SlowBurn && !firing {
		if _, known := w.firing[fast]; known {
			return change{}, false
		}
		told = slices.MaxFunc([]time.Time{told, w.cleared[fast]}, time.Time.Compare)
	}
	all := window{to: now}
	switch trouble := s.trouble(window{told, now}); {
	case trouble != nil:
		return change{t, "", *trouble}, !firing
	case !firing:
	case s.calls(all.last(patience[t.kind])) == 0:
		text := fmt.Sprintf("%s has had no calls to judge by for %s. Whether it has recovered is not known.", t.name, slo.Span(patience[t.kind]))
		return change{t, NoTraffic, finding{text: text}}, now.Sub(w.started) >= grace
	default:
		if recovery := s.recovery(all); recovery != nil {
			return change{t, Recovered, *recovery}, true
		}
	}
	return change{}, false
}

func (w *watcher) watches(t topic) bool {
	if t.kind != SlowForHour {
		return w.slos[t.name] != nil
	}
	var target config.Target
	return w.cfg.Alerts.Slow && target.UnmarshalText([]byte(t.name)) == nil && w.cfg.Providers[target.Provider] != nil
}
