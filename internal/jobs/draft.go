package jobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Draft is a call that is to become a job. Of its request's headers and times, only what a provider needs is kept.
type Draft struct {
	engine.Request
	Terms
	NotBefore time.Time // may be zero
}

// Check says what is wrong with d that needs no config to tell, but for its due time.
func (d *Draft) Check() *wire.Error {
	if d.Operation == "" {
		return wire.BadRequest("invalid_job", "only a call that runs a model can be a job")
	}
	for _, name := range []string{"Anthropic-Version", "Anthropic-Beta", "Openai-Beta"} {
		if len(d.header(name)) > maxHeader {
			return wire.BadRequest("invalid_job", "a job's %s is up to %d bytes", name, maxHeader)
		}
	}
	return d.Terms.Check()
}

// maxHeader bounds the headers that go in a shape, of which the planner holds one for each cohort.
const maxHeader = 1024

func (d *Draft) header(name string) string { return strings.Join(d.Header[name], ",") }

// labels are what only a job's call and record need.
type labels struct {
	Session     string            `json:"session,omitempty"`
	Tags        map[string]string `json:"tags,omitempty"`
	Traceparent string            `json:"traceparent,omitempty"`
	Timezone    string            `json:"timezone,omitempty"`
}

// job returns d as it is stored, with no plan and no webhooks.
func (d *Draft) job(now time.Time) (*store.Job, *wire.Error) {
	due, refusal := ParseDue(d.Due, now)
	if refusal = cmp.Or(d.Check(), refusal); refusal != nil {
		return nil, refusal
	}
	s := d.shape()
	j := &store.Job{
		ID: uuid.Must(uuid.NewV7()).String(), Owner: d.Key, CustomID: d.CustomID, IdempotencyKey: d.IdempotencyKey, OrderKey: d.OrderKey,
		Tokens: promptcache.EstimateTokens(&d.Request.Request), CreatedAt: now, Due: due, Request: d.plainBody(),
		Labels: string(wire.JSON(labels{d.Session, d.Tags, wire.Clip(d.Header.Get("Traceparent")), strings.TrimSpace(d.Timezone)})),
	}
	j.EventTime, _ = timenote.ParseEvent(d.EventTime) // which has been checked
	// Rounding down puts the jobs of a quarter-hour in one cohort.
	j.Cohort = store.Cohort{Shape: s.String(), FinishBy: cmp.Or(due, d.NotBefore, now).Truncate(plan.Slot), NotBefore: d.NotBefore}
	if j.Reason = "it has not been planned yet"; s.Undated {
		j.Lane, j.Reason = record.Now, s.hold()
	}
	j.Digest = d.digest()
	return j, nil
}

// digest stands for the request, if it has an idempotency key. A retry may give another due time, as a duration would.
func (d *Draft) digest() string {
	if d.IdempotencyKey == "" {
		return ""
	}
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q\n", d.Provider, d.Path, d.Model)
	h.Write(d.Body)
	return hex.EncodeToString(h.Sum(nil))
}

func (d *Draft) shape() shape {
	lane, _ := ParseLane(d.Lane)
	s := shape{
		Path: strings.Replace(d.Path, ":streamGenerate", ":generate", 1), Model: d.Model, Provider: d.Provider,
		Version: d.header("Anthropic-Version"), Betas: d.header("Anthropic-Beta"), Preview: d.header("Openai-Beta"),
		Undated: strings.TrimSpace(d.Due) == "", Ordered: d.OrderKey != "",
		Standard: d.Raw("service_tier") != nil || d.Raw("serviceTier") != nil || d.Raw("background") != nil,
	}
	if lane != record.Batch {
		s.Slowest = lane
	}
	if d.Source != record.Live && d.Source != record.Job {
		s.Source = d.Source
	}
	return s
}

// plainBody returns a copy of the body that asks for no stream, since nobody is there to read one.
func (d *Draft) plainBody() []byte {
	body := slices.Clone(d.Body)
	if d.Stream && d.Dialect != record.Gemini {
		for _, member := range []string{"stream", "stream_options"} {
			body, _ = sjson.DeleteBytes(body, member) // it fails only on a path that is not a name
		}
	}
	return body
}
