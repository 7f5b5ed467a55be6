package web

import (
	"bytes"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/report"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

var analysisPaths = []string{"/advise", "/report", "/explain", "/routes", "/thinking", "/slo", "/stability", "/forecast", "/capacity"}

// fortnight has one model, whose first token is three times as late at 15:00 as at
// 03:00. In the last week its answers are twice as long, under a new fingerprint.
func fortnight(model string) (records []*record.Record) {
	rng := rand.New(rand.NewPCG(1, 2))
	for at := now.AddDate(0, 0, -14); at.Before(now); at = at.Add(10 * time.Minute) {
		hour := float64(at.Hour()) + float64(at.Minute())/60
		wait := 600 * math.Pow(3, math.Cos((hour-15.5)*math.Pi/12)/2) * math.Exp(0.1*rng.NormFloat64())
		tokens, fingerprint := 200+rng.Int64N(20), "fp_old"
		if now.Sub(at) <= 7*24*time.Hour {
			tokens, fingerprint = 2*tokens, "fp_new"+model
		}
		records = append(records, calls(1, at, func(r *record.Record) {
			r.Model, r.Fingerprint, r.Thinking, r.Effort = model, fingerprint, record.NoThinking, "low"
			r.InputTokens, r.OutputTokens = record.Some[int64](1000), record.Some(tokens)
			r.FirstTokenMS, r.FirstAnswerMS = record.Some(wait), record.Some(wait)
			r.TotalMS, r.TokensPerS = record.Some(wait+20*float64(tokens)), record.Some(50.0)
		})...)
	}
	return records
}

func withObjectives(t *testing.T) Options {
	t.Helper()
	cfg, err := config.Parse([]byte(`
providers: {acme: {base_url: "http://127.0.0.1:1"}}
routes: {assistant: {targets: [acme/large], slo: {target: 95%, first_answer: 800ms}}}
promises: {acme: {fingerprint: stable}}
`), config.Options{File: "test", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Config: cfg}
}

func TestAnalyses_FindWhatWasPlanted(t *testing.T) {
	s := newSite(t, withObjectives(t), fortnight("large"))
	s.gives("/api/v1/report", "series.0.verdict", `"daily_rhythm"`, "series.0.peak_hour", "15", "series.0.week.#", "168")
	s.says("/report", "Daily rhythm", "The shape of a day")
	s.gives("/api/v1/report?tz=Asia/Tokyo", "series.0.peak_hour", "0")
	s.gives("/api/v1/explain?before=14d..7d&after=7d..", "causes.0.cause", `"answer_length"`)
	s.says("/explain", "Slower", "What made the difference")
	s.gives("/api/v1/routes", "routes.0.targets.0.served", "288", "now", "[]")
	s.says("/routes?since=1d", "Of 144 calls, acme/large served 100%.")
	s.gives("/api/v1/slo", "routes.0.met", "false")
	s.says("/slo", "Missed", "Which limit failed")
	s.gives("/api/v1/stability", "promises.0.verdict", `"broken"`)
	s.says("/stability", "Broken", "fp_newlarge")
	s.gives("/api/v1/forecast?metric=first_token&horizon=2d", "targets.0.hours.#", "48")
	if page := s.get("/forecast?metric=first_token"); !regexp.MustCompile(`Best at Thu 0[234]:00.*worst at Wed 1[456]:00`).MatchString(page) {
		t.Errorf("the forecast misses the hours: %s", textOf(page))
	}
	s.gives("/api/v1/capacity", "overall.workers.by_replay", "1")
	s.says("/capacity?workers=7", "needs 1 worker", "7 Enough")
	s.gives("/api/v1/alerts", "alerts", "[]")
	for _, path := range analysisPaths[1:] { // advice is all words
		if !strings.Contains(s.get(path), "<svg") {
			t.Errorf("%s has no chart", path)
		}
		s.get(s.follow(path, "These figures as JSON"))
	}
}

func TestAnalyses_HaveAnAnswerForLittleOrNothing(t *testing.T) {
	empty, little := newSite(t, Options{}), newSite(t, withObjectives(t), calls(1, monday), calls(1, monday, ending(record.Timeout)))
	for _, path := range analysisPaths {
		empty.says(path, "curl -N")
		empty.get("/api/v1" + path)
		for _, query := range []string{"", "?model=none", "?source=probe"} {
			little.says(path+query, "!NaN", "!Inf", "!%!")
			little.get("/api/v1" + path + query)
		}
	}
}

func TestAnalyses_NameTheParameterAtFault(t *testing.T) {
	s := newSite(t, Options{}, calls(1, monday))
	for target, param := range map[string]string{
		"/report?metric=total,max_gap": "metric", "/explain?before=yesterday": "before", "/slo?metric=total": "metric",
		"/forecast?horizon=15d": "horizon", "/capacity?growth=NaN": "growth", "/capacity?workers=0": "workers",
		"/capacity?wait=-1s": "wait", "/capacity?by=key": "by", "/capacity?wait_percentile=5": "wait_percentile",
	} {
		if w := s.do(http.MethodGet, "/api/v1"+target); w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), `"param":"`+param+`"`) {
			t.Errorf("%s: %d %s", target, w.Code, w.Body)
		}
	}
}

func TestAnalyses_KeepMarkupAsText(t *testing.T) {
	s := newSite(t, withObjectives(t), fortnight(markup), calls(1, monday))
	for _, path := range analysisPaths {
		if page := s.get(path); strings.Contains(page, "<img id=planted") || !strings.Contains(textOf(page), markup) {
			t.Errorf("%s does not show the markup as text", path)
		}
	}
}

func TestWriteReport_NeedsNoOtherFile(t *testing.T) {
	s := newSite(t, Options{}, fortnight(markup))
	calls, err := source.FromStore(t.Context(), s.store, store.Filter{}, sampleBudget)
	if err != nil {
		t.Fatal(err)
	}
	result, err := report.Run(t.Context(), calls, report.Options{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := WriteReport(&file, result, "v1", now); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Daily rhythm", markup, "18 November 2026"} {
		if !strings.Contains(textOf(file.String()), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	if outside := regexp.MustCompile(`<script|<img|url\([^#]|@import|(href|src|action)="[^#d]`).FindString(file.String()); outside != "" {
		t.Errorf("the report reaches outside itself, with %s", outside)
	}
}
