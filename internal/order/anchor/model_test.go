package anchor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/order"
)

// answering is a model that has one reply for the event x, and finds nothing in any other.
func answering(reply string) Model {
	return func(_ context.Context, _, message string) (string, string, error) {
		if gjson.Get(message, "event.id").Str != "x" {
			return `{"order": [], "times": []}`, "local/m", nil
		}
		return reply, "local/m", nil
	}
}

const idiom = "x me with draft-83k in the bag, a fortnight back, I left"

func TestAsk_KeepsOnlyWhatTheTextBearsOut(t *testing.T) {
	relation := func(relation, other, words string) string {
		return fmt.Sprintf(`{"relation": %q, "other": %q, "words": %q}`, relation, other, words)
	}
	ordered := func(list ...string) string { return `{"order": [` + strings.Join(list, ",") + `]}` }
	timed := func(words, earliest, latest string) string {
		return fmt.Sprintf(`{"times": [{"words": %q, "earliest": %q, "latest": %q}]}`, words, earliest, latest)
	}
	good := relation("after", "e2", "in the bag")
	for name, c := range map[string]struct {
		reply, want      string
		rejected, failed int
	}{
		"an order":             {reply: ordered(good), want: "e2<x .."},
		"in a fence":           {reply: "Sure:\n```json\n" + ordered(relation("before", "e2", "I left")) + "\n```", want: "x<e2 .."},
		"an interval":          {reply: timed("a fortnight back", "2026-03-04T00:00:00Z", "2026-03-09T00:00:00Z"), want: "03-04 00:00..03-09 00:00"},
		"twice":                {reply: ordered(good, good), want: "e2<x ..", rejected: 1},
		"both ways":            {reply: ordered(good, relation("before", "e2", "I left")), rejected: 2},
		"an event not offered": {reply: ordered(relation("after", "e3", "in the bag"), relation("after", "x", "in the bag")), rejected: 2},
		"words not there":      {reply: ordered(relation("after", "e2", "after e2"), relation("after", "e1", " ")), rejected: 2},
		"another relation":     {reply: ordered(relation("during", "e2", "in the bag")), rejected: 1},
		"an instant":           {reply: timed("a fortnight back", "2026-03-06T12:00:00.001Z", "2026-03-06T12:00:00.002Z"), rejected: 1},
		"backwards":            {reply: timed("a fortnight back", "2026-03-09T00:00:00Z", "2026-03-04T00:00:00Z"), rejected: 1},
		"no zone":              {reply: timed("a fortnight back", "2026-03-04", "2026-03-09"), rejected: 1},
		"the year 1":           {reply: timed("a fortnight back", "0001-03-04T00:00:00Z", "2026-03-09T00:00:00Z"), rejected: 1},
		"prose":                {reply: "It came after e2.", failed: 1},
		"cut short":            {reply: `{"order": [` + good, failed: 1},
		"another object":       {reply: `{"after": "e2"}`, failed: 1},
	} {
		r := ByRules(logOf(append(office, idiom)...), utc)
		asked, err := r.Ask(t.Context(), answering(c.reply), 100)
		got := strings.TrimSpace(orders(r) + " " + intervals(r))
		if got != c.want || asked.Rejected != c.rejected || asked.Failed != c.failed || (err != nil) != (c.failed > 0) {
			t.Errorf("%s: got %q, %+v and the error %v, want %+v", name, got, asked, err, c)
		}
		for _, h := range r.Hints {
			if h.Source != order.ByModel || h.Model != "local/m" {
				t.Errorf("%s: %+v is not labelled as the model's", name, h)
			}
		}
	}
}

func TestAsk_NeverOverridesACauseOrARule(t *testing.T) {
	for name, edge := range map[string]func(*order.Event){
		"a cause": func(e *order.Event) { e.Causes = []string{"x"} },
		"a rule":  func(e *order.Event) { e.Text += ", after x" },
	} {
		events := logOf("e2 planner finished draft-83k", idiom)
		edge(&events[0])
		r := ByRules(events, utc)
		if _, err := r.Ask(t.Context(), answering(`{"order": [{"relation": "after", "other": "e2", "words": "in the bag"}]}`), 100); err != nil {
			t.Fatal(err)
		}
		hints := r.Report().Hints
		if last := hints[len(hints)-1]; last.Source != order.ByModel || last.Overruled == "" || !last.At.Equal(now) {
			t.Errorf("%s: got %+v, want the model's hint overruled, beside the logged time", name, last)
		}
		for _, h := range hints[:len(hints)-1] {
			if h.Overruled != "" {
				t.Errorf("%s: %+v gave way", name, h)
			}
		}
	}
}

func TestAsk_SpendsItsCallsOnTheLikeliest(t *testing.T) {
	r := ByRules(logOf(append(office, "y me left after e2", "z me will leave after e2", "x me riding on e3")...), utc)
	var message string
	asked, err := r.Ask(t.Context(), func(_ context.Context, _, m string) (string, string, error) {
		message = m
		return `{"order": []}`, "m", nil
	}, 1)
	if err != nil || asked.Calls != 1 || asked.Texts != len(office)+1 {
		t.Errorf("got %+v and the error %v, want 1 call for the %d texts that the rules left", asked, err, len(office)+1)
	}
	if got := gjson.Get(message, `[event.id,others.#.id,others.#.at]`).Raw; got != `["x",["e3","z"],[]]` {
		t.Errorf("got %s of %s, want x, with what it names and what it follows, and none of their times", got, message)
	}
}

func TestAsk_StopsEarly(t *testing.T) {
	var lines []string
	for i := range 100 {
		lines = append(lines, fmt.Sprintf("e%d n idle", i))
	}
	for _, failure := range []error{caller.ErrCapReached, errors.New("down"), nil} {
		var calls atomic.Int64
		_, err := ByRules(logOf(lines...), utc).Ask(t.Context(), func(context.Context, string, string) (string, string, error) {
			calls.Add(1)
			return "prose", "m", failure
		}, 100)
		if err == nil || failure != nil && !errors.Is(err, failure) || calls.Load() >= mostFailing+atOnce {
			t.Errorf("%v: got %d calls and the error %v", failure, calls.Load(), err)
		}
	}
}
