package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var jobPaths = []string{"/jobs", "/jobs/all", "/jobs/j0", "/jobs/j5"}

const jobsConfig = `
providers: {acme: {base_url: "http://127.0.0.1:1"}}
models:
  acme/large:
    price:
      input: 1
      output: 4
      bands: [{name: night, hours: "22:30-6:00", factor: 0.5}, {name: rush, hours: "13:00-14:00", factor: 2}, {from: 2026-11-19, input: 3, output: 12}]
`

const chatShape = `{"path":"/chat/completions","model":"assistant"}`

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// jobsSite has one set. Of its jobs, j0 to j2 wait for 02:00, j3 is in a batch, j4 has no plan,
// and the rest have ended. Text stands wherever a stranger's can. Calls take 2 s by night and 8 s by day.
func jobsSite(t testing.TB, text string) *site {
	cfg, err := config.Parse([]byte(jobsConfig), config.Options{File: "h.yaml", Env: func(string) (string, bool) { return "", false }})
	noError(t, err)
	history := calls(1, now, func(r *record.Record) {
		plain(r)
		r.Source, r.Job, r.Lane, r.Timing, r.ServiceTier = record.Job, "j5", record.Batch, record.Timing{}, "batch"
	})
	for hour := range 14 * 24 {
		at, ms := now.Add(-time.Duration(hour+1)*time.Hour), 8000.0
		if at.Hour() < 8 {
			ms = 2000
		}
		history = append(history, calls(3, at, total(ms))...)
	}
	s := newSite(t, Options{Config: cfg}, history)
	_, err = s.store.OpenSet(&store.JobSet{ID: "s1", Kind: "file", Name: text, Owner: text, CreatedAt: now})
	noError(t, err)
	var all []*store.Job
	for i := range 10 {
		night, due := now.Add(14*time.Hour), now.Add(30*time.Hour)
		all = append(all, &store.Job{
			Seq: int64(i + 1), ID: fmt.Sprint("j", i), Owner: text, CustomID: text, CreatedAt: now, Due: due, Request: []byte("secret prompt"),
			Cohort:    store.Cohort{Shape: chatShape, FinishBy: due},
			Placement: store.Placement{Lane: record.OffPeak, Queue: store.Queue{Kind: store.DirectQueue, Target: "acme/large"}, Slot: night, PlannedAt: night, Reason: text},
		})
	}
	all[4].Placement = store.Placement{}
	noError(t, s.store.AddToSet("s1", 0, all, 100, nil))

	lease := store.Lease{Holder: "test", Now: now, Until: now.Add(time.Minute)}
	open := &store.JobBatch{Token: "b1", Target: "acme/large", Tier: "batch", Shape: chatShape, CreatedAt: now, RecallAt: now.Add(20 * time.Hour)}
	_, err = s.store.OpenBatch(open, []int64{4}, lease)
	noError(t, err)
	open.ProviderID, open.Error, open.BarredUntil = text, "acme refused "+text, now.Add(time.Hour)
	noError(t, s.store.SaveBatch("test", open, nil))

	some := record.Some[float64]
	all[5].Lane, all[5].Ending = record.Batch, store.Ending{RequestID: "r0", CostUSD: some(1), AtOnceUSD: some(2)}
	all[6].Ending = store.Ending{CostUSD: some(2), AtOnceUSD: some(6), CallMS: some(3000), AtOnceMS: some(4000)}
	all[7].Ending = store.Ending{CostUSD: some(50), CallMS: some(9000)}
	all[8].Ending = store.Ending{Simulated: true, CostUSD: some(30), AtOnceUSD: some(20)}
	for _, j := range all[5:] {
		if j.State, j.Response = store.JobDone, []byte(`"secret answer"`); j == all[9] {
			j.State, j.Error = store.JobFailed, text
		}
		noError(t, s.store.ConcludeBatched("", []*store.Verdict{{Job: j}}, now.Add(-time.Hour)))
	}
	return s
}

func TestJobs_DrawThePlanOverTheForecast(t *testing.T) {
	s := jobsSite(t, "nightly")
	s.gives("/api/v1/jobs/plan", "waiting", "4", "running", "1", "unplanned", "1", "targets.#", "1", "targets.0.jobs", "4", "targets.0.hours.#", "32",
		"targets.0.hours.0.batch", "1", "targets.0.hours.14.off_peak", "3", "targets.0.hours.14.at", `"2026-11-19T02:00:00Z"`,
		"targets.0.hours.20.recall", "1", "targets.0.hours.30.due", "3",
		"targets.0.hours.#(p50_ms<3000)#.at|0", `"2026-11-19T00:00:00Z"`, "targets.0.hours.#(p50_ms<3000)#|#", "8",
		// The change of price at midnight is no band, and does not split one.
		"targets.0.bands.#.factor", "[2,0.5,2]", "targets.0.bands.1.from", `"2026-11-18T22:30:00Z"`, "targets.0.bands.1.until", `"2026-11-19T06:00:00Z"`)
	s.gives("/api/v1/jobs/plan?tz=Asia/Kolkata", "targets.0.hours.0.at", `"2026-11-18T11:30:00Z"`, "targets.0.hours.14.off_peak", "3")
	s.says("/jobs", "Price ×0.5 (night)", "Thu 19 Nov 02:00 Lane off-peak: 3", "No time is set yet for 1 job",
		"acme/large gets no batch until Wed 18 Nov 13:00, since acme refused nightly.", "acme/large batch open 1 Wed 18 Nov 12:00 Thu 19 Nov 08:00", "4 of 10 done, 1 failed")
}

func TestJobs_SavingsKeepSimulatedAndUnpricedJobsApart(t *testing.T) {
	s := jobsSite(t, "nightly")
	s.gives("/api/v1/jobs/plan", "savings.#.simulated", "[false,true]", "savings.0.all.cost_usd", "3", "savings.0.all.cost_saved", "0.625",
		"savings.0.all.unpriced", "1", "savings.0.all.time_saved", "0.25", "savings.0.all.on_time_share", "0.75",
		"savings.0.lanes.#.lane", `["off_peak","batch"]`, "savings.0.lanes.1.time_saved", "null", "savings.1.all.cost_saved", "-0.5")
	s.says("/jobs", "Saved $5.00", "62.5% less", "leaves out 1 job with no known price", "at once Simulated", "Lost $10.00", "50% more")
	s.gives("/api/v1/jobs/plan?since=30m", "savings", "[]")
}

func TestJobs_AreListedAndLinked(t *testing.T) {
	s := jobsSite(t, "nightly")
	s.gives("/api/v1/jobs?status=waiting&lane=off_peak&limit=2", "jobs.#.id", `["j2","j1"]`, "next", `"j1"`)
	s.gives("/api/v1/jobs?status=waiting&lane=off_peak&limit=2&before=j1", "jobs.#.id", `["j0"]`, "next", "null")
	s.gives("/api/v1/jobs?key=other", "jobs", "[]")
	s.gives("/api/v1/jobs?set=s1&status=failed", "jobs.#.id", `["j9"]`)
	s.says(s.follow("/jobs/all?limit=5", "Older →"), "Waiting", "!Done")
	s.says(s.follow(s.follow("/jobs/j5", "Its call&#39;s record"), "Its job"), "A job in the lane “batch”", "Cost at once $2.00")
	s.says(s.follow("/requests?model=large&since=1h", "Jobs"), "What is waiting")
	for target, want := range map[string]int{
		"/jobs/none": http.StatusNotFound, "/api/v1/jobs/none": http.StatusNotFound, "/jobs/all?lane=slow": http.StatusBadRequest,
		"/api/v1/jobs?status=blocked": http.StatusBadRequest, "/jobs/all?before=none": http.StatusBadRequest, "/jobs?since=2027-01-01": http.StatusBadRequest,
	} {
		if got := s.do(http.MethodGet, target).Code; got != want {
			t.Errorf("GET %s: %d, want %d", target, got, want)
		}
	}
}

func TestJobs_ShowNoPromptAndNoAnswer(t *testing.T) {
	s := jobsSite(t, markup)
	for _, path := range slices.Concat(jobPaths, []string{"/api/v1/jobs", "/api/v1/jobs/j5", "/api/v1/jobs/plan"}) {
		if body := s.get(path); strings.Contains(body, "secret") || strings.Contains(body, "<img id=planted") {
			t.Errorf("GET %s shows a body, or raw markup", path)
		}
	}
}

func TestJobs_AnEmptyStoreTeachesTheHeaders(t *testing.T) {
	s := newSite(t, Options{})
	s.says("/jobs", "-H 'Prefer: respond-async'", "-H 'Hourgate-Due: 24h'", "!stream")
	s.gives("/api/v1/jobs/plan", "targets", "[]", "sets", "[]")
}

func TestJobs_BatchedCallsHaveNoTimesOnAnyPage(t *testing.T) {
	s := jobsSite(t, "nightly")
	s.gives("/api/v1/heatmap?metric=total", "series.0.requests", "1008")
	s.gives("/api/v1/heatmap?metric=total&source=job", "series.0.requests", "1", "series.0.samples", "0", "series.0.p50_ms", "null")
	for _, page := range navigation {
		if page.path != "/jobs" && page.path != "/evals" {
			s.says(page.path+"?source=job", "!NaN", "!Inf")
		}
	}
	s.says("/requests/r0", "Answered in a batch", "! 0 ms", "!NaN")
	s.says("/requests?source=job", "! 0 ms")
	if got := sharedLength([]float64{0, 0, 0, 0, 0, 900, 800}); got != 900 {
		t.Errorf("among calls with no times, timelines are drawn to %v ms", got)
	}
}

func TestJobList_BlamesFiltersOnlyIfSomeAreSet(t *testing.T) {
	s := newSite(t, Options{})
	s.says("/jobs/all", "There are no jobs to list", "!these filters")
	s.says("/jobs/all?status=failed", "No jobs match these filters")
}
