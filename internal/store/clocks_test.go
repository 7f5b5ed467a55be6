package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/record"
)

func clockEvent(watcher string, seq int64, kind watch.Kind, at time.Time) watch.Event {
	return watch.Event{Watcher: watcher, Seq: seq, Kind: kind, Node: "n1", At: at, Until: at}
}

func clockEvents(t *testing.T, s *Store, since, until time.Time) (names []string) {
	for _, e := range must(s.ClockEvents(t.Context(), since, until, 10))(t) {
		names = append(names, fmt.Sprint(e.Watcher, e.Seq, e.Summary))
	}
	return names
}

func TestClockEvents_AreKeptOnceAndExpire(t *testing.T) {
	s, state := storeOf(t), &watch.State{At: monday, Node: "n1"}
	slew, elsewhere := clockEvent("a", 3, watch.Slew, monday.Add(time.Hour)), clockEvent("c", 1, watch.Step, monday.Add(-time.Second))
	elsewhere.Node = "n2"
	check(t, s.SaveClock(t.Context(), []watch.Event{
		clockEvent("a", 1, watch.Step, monday), clockEvent("a", 2, watch.Step, monday.Add(time.Second)), slew,
		clockEvent("b", 1, watch.Step, monday.Add(time.Millisecond)), elsewhere,
	}, state))
	slew.Until, slew.Summary = monday.Add(3*time.Hour), "ended"
	check(t, s.SaveClock(t.Context(), []watch.Event{slew}, state))

	got := [][]string{clockEvents(t, s, time.Time{}, time.Time{}), clockEvents(t, s, monday.Add(2*time.Hour), time.Time{}), clockEvents(t, s, time.Time{}, monday)}
	check(t, s.Maintain(t.Context(), monday.Add(usualRetention.Records+time.Hour), usualRetention))
	got = append(got, clockEvents(t, s, time.Time{}, time.Time{}))
	if want := "[[a3ended a2 a1 c1] [a3ended] [c1] [a3ended]]"; fmt.Sprint(got) != want || number(t, s, `SELECT count(*) FROM clock_states`) != 0 {
		t.Errorf("got %v, want %s and no state", got, want)
	}
}

func TestLastWritten_IsNotTheLatestTime(t *testing.T) {
	wrong := monday.AddDate(5, 0, 0)
	s := storeOf(t, newMaker(1).call(wrong))
	got := []time.Time{must(s.LastWritten(t.Context()))(t)}
	for _, at := range []time.Time{monday, wrong, monday.Add(time.Minute)} {
		check(t, s.SaveClock(t.Context(), nil, &watch.State{At: at, OffsetMS: record.Some(-3.0)}))
		got = append(got, must(s.LastWritten(t.Context()))(t))
	}
	if diff := cmp.Diff([]time.Time{wrong, monday, wrong, monday.Add(time.Minute)}, got); diff != "" {
		t.Error(diff)
	}
	if quarters := must(s.ClockQuarters(t.Context(), time.Time{}, time.Time{}))(t); len(quarters) != 2 || quarters[0].OffsetMS.V != 3 {
		t.Errorf("got %v", quarters)
	}
}

// olderStore returns the directory of a store in some format, which has had more run on it.
func olderStore(t *testing.T, format int, more string) string {
	dir := t.TempDir()
	db := must(connect(filepath.Join(dir, fileName), 1, "_pragma=journal_mode(WAL)"))(t)
	script := must(os.ReadFile("testdata/format1.sql"))(t)
	for i, name := range must(filepath.Glob("migrations/*.sql"))(t)[1:format] {
		script = fmt.Appendf(script, "%s\nINSERT INTO migrations (version_id, is_applied) VALUES (%d, 1);\n", must(os.ReadFile(name))(t), i+2)
	}
	must(db.ExecContext(t.Context(), string(script)+more))(t)
	check(t, db.Close())
	return dir
}

func TestOlderFormats_OpenWholeAndThenTakeClockEvents(t *testing.T) {
	for format := 1; format < clocksVersion; format++ {
		alerts, rows := min(format-1, 1), ""
		if alerts > 0 {
			rows = `INSERT INTO alerts (id, kind, subject, simulated, fired_at, summary) VALUES ('a', 'fast_burn', 'chat', 0, 1, 'hot');`
		}
		dir := olderStore(t, format, rows)

		holds := func(s *Store, events int) []*record.Record {
			records := collect(t, s.Records(t.Context(), RecordQuery{}))
			got := []int{
				len(records), len(must(s.Alerts(t.Context(), monday))(t)), len(clockEvents(t, s, time.Time{}, time.Time{})),
				len(must(s.ClockQuarters(t.Context(), time.Time{}, time.Time{}))(t)),
			}
			if want := []int{2, alerts, events, events}; !cmp.Equal(got, want) || (must(s.LastClockState(t.Context()))(t) == nil) != (events == 0) {
				t.Errorf("format %d: got %v records, alerts, events and quarters, want %v", format, got, want)
			}
			return records
		}
		reader := must(OpenReadOnly(t.Context(), dir))(t)
		before, sums := holds(reader, 0), figures(t, reader)
		check(t, reader.Close())
		s := openIn(t, dir)
		check(t, s.SaveClock(t.Context(), []watch.Event{clockEvent("a", 1, watch.Step, monday)}, &watch.State{At: monday}))
		if diff := cmp.Diff(before, holds(s, 1)); diff != "" {
			t.Error(diff)
		}
		wantSameFigures(t, figures(t, s), sums)
	}
}
