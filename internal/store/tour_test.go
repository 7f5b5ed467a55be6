package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

// odd is text that PostgreSQL cannot hold as it is.
const odd = "a\x00\x01\x0100\xff'?é"

// tour writes to every table, with every statement, and so leaves things in each of their states.
func tour(t *testing.T, s *Store) {
	ctx, m, lease := t.Context(), newMaker(1), leaseOf("me", 0)
	check(t, s.Append(ctx, append(m.calls(3, monday, time.Minute), m.call(monday.Add(-day), imported))))
	a, _ := fire(t, s, "a", odd, monday, "ops")
	settle(t, s, a, monday.Add(time.Hour), "ops")
	fire(t, s, "b", "chat", monday, "ops")
	check(t, s.SaveClock(ctx, []watch.Event{clockEvent("w", 1, watch.Step, monday)}, &watch.State{At: monday, OffsetMS: record.Some(-0.1)}))
	check(t, s.AddKeyUse([]KeyUse{{"web", monday.Unix(), monday.Unix() + 60, 1, 2, 0.1}}, monday))
	for _, run := range []ScheduleRun{{"n", "2026-03-02", RunSubmitted, "set", ""}, {"n", "2026-03-02", RunEnded, "", odd}, {"n", "2026-03-02", RunPending, "", ""}} {
		check(t, s.SaveScheduleRun(run))
	}
	must(s.TakeLease("planner", "me", lease.Now, lease.Until))(t)
	for _, id := range []string{"kept", "kept", "over the cap"} {
		check(t, s.KeepCall(&KeptCall{Conditions: trial.Conditions{RequestID: id, At: monday}, Prompt: odd, Answer: "yes"}, 1))
	}
	for _, id := range []string{"run", "removed"} {
		run := &trial.Run{ID: id, Kind: trial.Planned}
		check(t, s.SaveEval(run, nil))
		check(t, s.AddResults(&trial.Result{Run: id, Number: 1, Output: odd}, &trial.Result{Run: id, Number: 1}, &trial.Result{Run: id, Number: 2}))
		check(t, s.EndEval(run, monday, "enough"))
	}
	check(t, s.RemoveEval("removed"))

	for _, f := range [][2]string{{"file-B", odd}, {"file-a", ""}, {"file-c", "deleted"}} { // English sorts these otherwise
		w := s.NewFile(f[0], "web")
		w.Purpose, w.Name, w.CreatedAt, w.ExpiresAt = "batch", odd, monday, monday.Add(day)
		must(io.WriteString(w, f[1]))(t)
		check(t, s.AddFile(w))
	}
	check(t, s.DeleteFile(ctx, "file-c"))
	for _, id := range []string{"failed", "stalled"} {
		must(s.AddClientBatch(&ClientBatch{ID: id, InputFile: "file-a", Set: JobSet{ID: id, Owner: "web", Kind: ClientBatchKind, IdempotencyKey: id, CreatedAt: monday}}))(t)
	}
	failed := must(s.ClientTwin(ctx, "web", "failed"))(t)
	failed.ClosedAt = monday
	check(t, s.FailClientBatch(failed, "[]", monday))
	check(t, s.CloseClientBatch(failed, nil))

	var jobs []*Job
	for i := range 8 {
		j := &Job{ID: fmt.Sprint("j", i), Owner: "web", CustomID: odd, Notify: Names{"ops", "gone"}, CreatedAt: monday, Request: []byte(odd)}
		if j.FinishBy, j.Shape = monday.Add(time.Duration(9-i)*time.Hour), "{}"; i == 0 || i == 7 {
			j.OrderKey, j.IdempotencyKey = odd, j.ID
		}
		jobs = append(jobs, j)
	}
	must(s.OpenSet(&JobSet{ID: "set", Owner: "web", Kind: "file", IdempotencyKey: odd, CreatedAt: monday}))(t)
	check(t, s.AddToSet("set", 0, jobs, 100, func(*Job) {}))
	check(t, s.SealSet("set", monday))
	for _, lot := range must(s.UnplannedLots(ctx))(t) {
		check(t, s.Place(must(s.Members(ctx, []Lot{lot}))(t), []Placement{{Lane: record.Now, Queue: testQueue, PlannedAt: monday}}, monday))
	}
	claimed := must(s.Claim(testQueue, 3, lease))(t)
	claimed[0].State, claimed[0].Response, claimed[0].CostUSD = JobDone, []byte("{}"), record.Some(0.1)
	claimed[1].State, claimed[1].Setback = JobWaiting, odd
	check(t, s.Conclude("me", &Verdict{Job: claimed[0], Record: m.call(monday)}, monday))
	check(t, s.Conclude("me", &Verdict{Job: claimed[1], RetryAt: monday.Add(time.Minute), Untried: true}, monday))
	check(t, s.Place([]int64{2}, []Placement{{Lane: record.Now, Queue: testQueue, PlannedAt: monday}}, monday))
	for i, token := range []string{"open", "released"} {
		b := &JobBatch{Token: token, Target: "p/m", CreatedAt: monday}
		must(s.OpenBatch(b, []int64{1, int64(4 + i)}, lease))(t)
		b.ProviderID, b.NextAt, b.BarredUntil = token, monday.Add(time.Hour), monday.Add(time.Duration(i)*time.Hour)
		if i == 0 {
			check(t, s.SaveBatch("me", b, nil))
		} else {
			b.EndedAt = monday
			check(t, s.SaveBatch("me", b, &Release{Shape: "[]", Repeat: true}))
		}
	}
	check(t, s.HurryBatches(monday))
	must(s.ClaimBatches(ctx, 5, leaseOf("me", time.Second)))(t)
	must(s.Renew(leaseOf("me", 2*time.Second)))(t)
	check(t, s.Reshape([]int64{6}, "{ }", "reshaped"))
	must(s.CancelJob("j6", monday))(t)
	must(s.OpenSet(&JobSet{ID: "cancelled", CreatedAt: monday}))(t)
	check(t, s.AddToSet("cancelled", 0, []*Job{{ID: "j8", Request: []byte("{}")}}, 100, nil))
	check(t, s.CancelSet("cancelled", monday))
	must(s.DropJobMessages(ctx, Names{"ops"}, monday.Add(time.Hour)))(t)
	message := &must(s.JobMessages(ctx, "ops", monday, 1))(t)[0].Message
	message.State = Delivered
	check(t, s.UpdateJobMessages([]*Message{message}))
	check(t, s.write(func(tx *txn) error { // as a job's record leaves it on the way to ClickHouse
		_, err := post(tx, entry{Record: &record.Record{ID: "sent"}}, monday.Add(knownFor))
		return err
	}))
	awaitOutbox(t, s)
}

// readout returns what every read says of a store that has had the tour, but for the ids of messages, which are random.
func readout(t *testing.T, s *Store) map[string]string {
	ctx, all, never := t.Context(), figures(t, s), time.Time{}
	note := func(name string) func(any, error) {
		return func(v any, err error) {
			check(t, err)
			all[name] = messageID.ReplaceAllString(string(must(json.Marshal(v))(t)), "")
		}
	}
	note("records")(collect(t, s.Records(ctx, RecordQuery{})), nil)
	note("alerts")(s.Alerts(ctx, never))
	note("next message")(s.NextMessage(ctx, "ops"))
	note("clock events")(s.ClockEvents(ctx, never, never, 9))
	note("clock quarters")(s.ClockQuarters(ctx, never, never))
	note("expiry time")(must(s.ExpiryTime(ctx, monday.Add(30*day)))(t).Unix(), nil)
	note("key uses")(s.KeyUses(ctx, monday))
	note("schedule")(s.ScheduleRuns(ctx, "n", 9))
	note("kept calls")(s.KeptCalls(ctx, Filter{}))
	prompt, answer, err := s.KeptText(ctx, "kept")
	note("kept text")([]byte(prompt+answer), err)
	note("eval")(s.Eval(ctx, "ru"))
	note("evals")(s.Evals(ctx, 9))
	note("plans")(s.OpenPlans(ctx))
	note("design")(s.EvalDesign(ctx, "run"))
	note("results")(s.Results(ctx, "run", true))
	note("bare results")(s.Results(ctx, "run", false))
	note("numbered")(s.NumberedResults(ctx, "run", []int{2, 9, 1}))
	note("numbers")(s.ResultNumbers(ctx, "run"))
	note("extent")(s.ResultExtent(ctx, "run"))
	note("files")(s.Files(ctx, "web", "", Page{Limit: 9}, monday))
	note("later files")(s.Files(ctx, "web", "batch", Page{After: "file-B", Limit: 9, OldestFirst: true}, monday))
	note("file")(s.File(ctx, "web", "file-a", monday))
	note("content")(io.ReadAll(io.MultiReader(s.ReadFile(ctx, "file-a"), s.ReadFile(ctx, "file-B"))))
	note("client batch")(s.ClientBatch(ctx, "web", "failed"))
	note("client batches")(s.ClientBatches(ctx, "web", Page{Limit: 9}))
	note("stalled")(s.StalledClientBatches(ctx))
	note("jobs")(collect(t, s.Jobs(ctx, JobQuery{Responses: true})), nil)
	note("some jobs")(s.LatestJobs(ctx, JobQuery{Set: "set", Owner: record.Some("web"), States: []JobState{JobWaiting}, Limit: 2}))
	note("request")(s.JobWithRequest(ctx, "j1"))
	note("no bodies")(s.JobWithoutBodies(ctx, "j0"))
	note("twin")(s.Twin(ctx, "web", "j0", ""))
	note("last commit")(s.LastCommit(ctx))
	note("unended")(s.UnendedJobs(ctx))
	note("heads")(s.Heads(ctx))
	note("lots")(s.Lots(ctx))
	note("sets")(s.Sets(ctx, 9))
	note("set")(s.Set(ctx, "set"))
	note("set by key")(s.SetWithKey(ctx, "web", "file", odd))
	note("parts")(s.SetParts(ctx, "set"))
	note("totals")(s.JobTotals(ctx))
	note("job messages")(s.JobMessages(ctx, "ops", monday, 9))
	note("batches")(s.OpenBatches(ctx))
	note("open batches")(s.CountOpenBatches(ctx))
	note("barring")(s.Barring(ctx, monday))
	note("wanted")(s.BatchIsWanted(ctx, "open"))
	note("known")(s.KnowsBatch(ctx, "open"))
	batches, items, err := s.BatchLoad(ctx, "p/m")
	note("load")([]int64{batches, items}, err)
	return all
}

var messageID = regexp.MustCompile(`msg_[-0-9a-f]+`)

func toured(t *testing.T, where string) *Store {
	s := openIn(t, where)
	tour(t, s)
	return s
}

func wantSameReadout(t *testing.T, got, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStore_KeepsAnyBytesAndSortsByThem(t *testing.T) {
	s := toured(t, place(t))
	prompt, _, err := s.KeptText(t.Context(), "kept")
	check(t, err)
	files := must(s.Files(t.Context(), "web", "", Page{Limit: 9, OldestFirst: true}, monday))(t)
	got := []string{prompt, must(s.Job(t.Context(), "j0"))(t).CustomID, must(s.Results(t.Context(), "run", true))(t)[0].Output, files[0].Name, files[0].ID}
	if diff := cmp.Diff([]string{odd, odd, odd, odd, "file-B"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestVisitQueue_ShowsEachJobOnceInOrder(t *testing.T) {
	s := storeOf(t)
	var jobs []*Job
	var want, got strings.Builder
	for i := range 300 {
		jobs = append(jobs, &Job{ID: fmt.Sprint(i), Request: []byte("{}"), Placement: Placement{Queue: testQueue, PlannedAt: monday}})
		fmt.Fprint(&want, i)
	}
	must(s.OpenSet(&JobSet{ID: "set"}))(t)
	check(t, s.AddToSet("set", 0, jobs, 1000, nil))
	check(t, s.VisitQueue(t.Context(), testQueue, "", time.Time{}, time.Time{}, func(j *Job) bool {
		got.WriteString(j.ID)
		check(t, s.Place([]int64{1}, []Placement{{Queue: testQueue, PlannedAt: monday.Add(time.Hour)}}, monday)) // the first moves to the end
		return true
	}))
	if got.String() != want.String() {
		t.Errorf("got %s", &got)
	}
}

func TestJobs_ReplicasNeitherShareNorSkipOne(t *testing.T) {
	const replicas, each = 3, 20
	where := place(t)
	var running sync.WaitGroup
	for i := range replicas {
		s, holder := openIn(t, where), fmt.Sprint(i)
		running.Go(func() {
			for n := range each {
				key := fmt.Sprint(n) // all submit the same
				_, err := s.AddJob(&Job{ID: holder + "-" + key, IdempotencyKey: key, Request: []byte("{}"), Placement: Placement{Queue: testQueue}}, 100, nil)
				claimed, claimErr := s.Claim(testQueue, 2, leaseOf(holder, 0))
				for _, j := range claimed {
					j.State = JobDone
					err = errors.Join(err, s.Conclude(holder, &Verdict{Job: j}, monday))
				}
				if err != nil || claimErr != nil {
					t.Error(err, claimErr)
				}
			}
		})
	}
	running.Wait()
	s := openIn(t, where)
	jobs := collect(t, s.Jobs(t.Context(), JobQuery{}))
	for i, j := range jobs {
		if j.State != JobDone || j.Tries != 1 || int(j.Commit) != i+1 {
			t.Errorf("job %d is %s after %d tries, with the stamp %d", i, j.State, j.Tries, j.Commit)
		}
	}
	if done := must(s.JobTotals(t.Context()))(t)[0].Done; len(jobs) != each || done != each {
		t.Errorf("%d jobs and %d ends, want %d", len(jobs), done, each)
	}
}
