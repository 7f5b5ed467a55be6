package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

var testQueue = Queue{DirectQueue, "p/m"}

func addWaiting(t *testing.T, s *Store, id string, q Queue, at time.Time) {
	t.Helper()
	j := &Job{ID: id, CreatedAt: monday, Request: []byte("{}"), Placement: Placement{Lane: record.Now, Queue: q, PlannedAt: at}}
	must(s.AddJob(j, 100, nil))(t)
}

func leaseOf(holder string, at time.Duration) Lease {
	return Lease{holder, monday.Add(at), monday.Add(at + 10*time.Second)}
}

func TestJob_EndsOnceThoughTwoProcessesRanIt(t *testing.T) {
	s, calls := storeOf(t), newMaker(1)
	addWaiting(t, s, "j", testQueue, monday)
	stalled := must(s.Claim(testQueue, 5, leaseOf("a", 0)))(t)[0]
	must(s.Renew(leaseOf("a", 5*time.Second)))(t)
	for _, c := range []struct {
		lease Lease
		want  int64
	}{{leaseOf("b", 14*time.Second), 0}, {leaseOf("a", time.Hour), 0}, {leaseOf("b", 15*time.Second), 1}} {
		if got := must(s.Rescue(t.Context(), c.lease, "cut off"))(t); got != c.want {
			t.Fatalf("%+v rescued %d", c.lease, got)
		}
	}
	taken := must(s.Claim(testQueue, 5, leaseOf("b", 15*time.Second)))(t)[0]
	before := countRecords(t, s)
	for _, c := range []struct {
		holder string
		job    *Job
	}{{"a", stalled}, {"b", taken}, {"a", stalled}} {
		c.job.State, c.job.Response = JobDone, []byte(c.holder)
		check(t, s.Conclude(c.holder, &Verdict{Job: c.job, Record: calls.call(monday)}, monday))
	}
	j := must(s.Job(t.Context(), "j"))(t)
	got := fmt.Sprint(string(j.Response), " ", j.Tries, j.Repeats, must(s.UnendedJobs(t.Context()))(t), countRecords(t, s)-before)
	if want := "b 2 1 0 3"; got != want {
		t.Errorf("its answer, tries and repeats, the unended and the records are %s, want %s", got, want)
	}
}

func TestLeases_FromBeforeTheClockWentBackAreOver(t *testing.T) {
	s := storeOf(t)
	addWaiting(t, s, "j", testQueue, monday)
	must(s.Claim(testQueue, 1, leaseOf("a", time.Hour)))(t)
	if n := must(s.Rescue(t.Context(), leaseOf("b", 0), ""))(t); n != 1 {
		t.Error("a job is held for an hour")
	}
	for _, c := range []struct {
		Lease
		want bool
	}{{leaseOf("a", time.Hour), true}, {leaseOf("b", time.Hour+9*time.Second), false}, {leaseOf("b", time.Hour+10*time.Second), true}, {leaseOf("a", 0), true}} {
		if got := must(s.TakeLease("planner", c.Holder, c.Now, c.Until))(t); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestHeads_AreTheFirstOfEachQueue(t *testing.T) {
	s := storeOf(t)
	for i, q := range []Queue{{BatchQueue, "p/m"}, testQueue, testQueue, {}, {UrgentQueue, "q/m"}} {
		addWaiting(t, s, fmt.Sprint(i), q, monday.Add(-time.Duration(i)*time.Minute))
	}
	var got strings.Builder
	for _, h := range must(s.Heads(t.Context()))(t) {
		fmt.Fprint(&got, h.Queue, monday.Sub(h.PlannedAt))
	}
	if want := "{ } 3m0s{a q/m} 4m0s{d p/m} 2m0s{h p/m} 0s"; got.String() != want {
		t.Errorf("got %s, want %s", &got, want)
	}
}

func TestCommit_ARefusalFailsOnlyItsChange_AndOnlyIfItWasTheLastWord(t *testing.T) {
	s := must(Open(t.Context(), t.TempDir()))(t)
	defer s.Close()
	runs := 0
	all := []*change{
		{do: func(*txn) error { return refusal{ErrNoJob} }},
		{do: func(*txn) error {
			if runs++; runs == 1 {
				return refusal{ErrNoEval}
			}
			return nil
		}},
		{do: executing(`not SQL`)}, // so that each is run again, alone
	}
	for _, c := range all {
		c.done = make(chan error, 1)
	}
	s.commit(all)
	for i, want := range []error{ErrNoJob, nil} {
		if err := <-all[i].done; err != nil || !errors.Is(all[i].refused, want) {
			t.Errorf("change %d failed with %v, and refused with %v; want only %v", i, err, all[i].refused, want)
		}
	}
	if <-all[2].done == nil {
		t.Error("a statement that failed was committed")
	}
}
