package sim

import (
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// The APIs that answer later.
const (
	openAIAPI     = "openai"
	anthropicAPI  = "anthropic"
	backgroundAPI = "background"
)

const (
	batchWindow   = 24 * time.Hour
	batchSpread   = 1.0 // the log-SD of a batch's time
	longestCancel = 10 * time.Minute
)

// A batch is work that is answered later; a background response is a batch of one.
// Its answers are made when it arrives, and time only reveals them.
type batch struct {
	id, api string
	order   dialect.BatchOrder // without its requests
	items   []item             // in the order of their results
	bills   []Bill             // one for each item, if the provider is metered
	tokens  int                // of input
	failure *llm.Error         // why it is dropped whole

	created, begun, end, expires time.Time
	cancelled                    time.Time // when that was asked, if it was
	ended, deleted               bool
	outputFile, errorFile        string

	response *backgroundResponse
}

type item struct {
	dialect.BatchResult
	ready time.Time // zero if it never runs
}

func (b *batch) size() int {
	size := overhead + b.response.size()
	for key, value := range b.order.Metadata {
		size += len(key) + len(value)
	}
	for i := range b.items {
		size += overhead + len(b.items[i].ID) + len(b.items[i].Body)
	}
	return size
}

// outcome returns what has become of an item by now, or "" if nothing has yet.
func (b *batch) outcome(it *item, now time.Time) dialect.Outcome {
	cancelled := !b.cancelled.IsZero()
	switch ran := !it.ready.IsZero() && !it.ready.After(now) && (!cancelled || !it.ready.After(b.cancelled)); {
	case b.failure != nil:
		return ""
	case ran && it.Status == http.StatusOK:
		return dialect.Succeeded
	case ran:
		return dialect.Errored
	case !b.ended:
		return ""
	case cancelled:
		return dialect.Cancelled
	}
	return dialect.Expired
}

// finish ends a batch, and moves its answers into the files that it returns.
func (b *batch) finish() (files []*file) {
	b.ended = true
	var good, bad []byte
	for i := range b.items {
		it := &b.items[i]
		switch outcome := b.outcome(it, b.end); {
		case outcome == "", b.api == backgroundAPI:
		case b.api == anthropicAPI:
			good = it.AppendAnthropic(good, outcome)
		case outcome == dialect.Succeeded:
			good = it.AppendOpenAI(good, outcome)
		default:
			bad = it.AppendOpenAI(bad, outcome)
		}
		it.Body = nil
	}
	keep := func(name string, content []byte) string {
		if content == nil {
			return ""
		}
		f := &file{id: "file-" + b.id + "-" + name, name: b.id + "_" + name + ".jsonl", created: b.end, content: content}
		if b.api == openAIAPI {
			f.purpose = "batch_output"
		}
		files = append(files, f)
		return f.id
	}
	b.outputFile, b.errorFile = keep("output", good), keep("error", bad)
	return files
}

func (b *batch) state(now time.Time) *dialect.BatchState {
	s := &dialect.BatchState{
		BatchOrder: b.order, ID: b.id, Total: len(b.items), Counts: map[dialect.Outcome]int{},
		Created: b.created, Expires: b.expires, Cancelled: b.cancelled, OutputFile: b.outputFile, ErrorFile: b.errorFile,
	}
	if b.ended {
		s.Ended, s.Failure = b.end, b.failure
	}
	if b.failure == nil && (b.ended || now.After(b.begun)) {
		s.Begun = b.begun
	}
	if !s.Begun.IsZero() {
		for i := range b.items {
			s.Counts[b.outcome(&b.items[i], now)]++
		}
	}
	return s
}

// scaled returns a wait at the simulator's speed.
func (c *Config) scaled(d time.Duration) time.Duration { return seconds(d.Seconds() / c.Speed) }

// cancelTime is how long a batch takes to stop.
func (c *Config) cancelTime() time.Duration { return c.scaled(min(c.BatchTime/4, longestCancel)) }

// drawBatch decides all that will happen to an order. A twentieth of its time goes
// on validation, and its items finish evenly, in a random order, over the rest.
func (v *visit) drawBatch(api, idPrefix string, order dialect.BatchOrder) *batch {
	now, seed := time.Now(), xxhash.Sum64String(v.id)
	seed = mix(seed, uint64(now.UnixNano())) // so that a simulator that is restarted repeats no ID
	rng := stream(seed, batchStream)
	takes := seconds(v.cfg.scaled(v.cfg.BatchTime).Seconds() * v.cfg.Slowdown(now) * math.Exp(batchSpread*rng.NormFloat64()))
	b := &batch{id: fmt.Sprintf("%ssim%016x", idPrefix, seed), api: api, order: order, created: now, end: now.Add(takes)}
	window := v.cfg.scaled(batchWindow)
	b.order.Requests, b.begun, b.expires = nil, now.Add(min(takes, window)/20), now.Add(window)

	running := b.end.Sub(b.begun)
	for place, i := range rng.Perm(len(order.Requests)) {
		request, id := order.Requests[i], mix(seed, uint64(i))
		it := item{dialect.BatchResult{ID: request.ID, RequestID: fmt.Sprintf("sim%016x", id)}, time.Time{}}
		it.ready = b.begun.Add(time.Duration(float64(running) * float64(place+1) / float64(len(order.Requests))))
		body, bill, err := v.answer(order.Endpoint, request.Body, id, it.ready)
		if expired, failed := rng.Float64() < v.cfg.BatchExpiry, rng.Float64() < v.cfg.Errors; expired || it.ready.After(b.expires) {
			it.ready, b.end = time.Time{}, b.expires
		} else if failed && err == nil {
			err = statusError(http.StatusInternalServerError)
		}
		it.Status = http.StatusOK
		if err != nil {
			it.Status, body = err.Status, v.vendor.Error(err, it.RequestID, 0)
		}
		it.Body = dialect.Marshal(body)
		b.items, b.tokens = append(b.items, it), b.tokens+bill.Input
		if v.cfg.Metered {
			b.bills = append(b.bills, bill)
		}
	}
	return b
}

// batchReaders are for the endpoints that a batch may call, but for embeddings.
var batchReaders = map[string]reader{
	"/v1/chat/completions": dialect.Chat, "/v1/responses": dialect.Responses, dialect.MessagesPath: dialect.Messages,
}

// answer returns the reply to one item and its bill. The main pool serves it, without the cache.
func (v *visit) answer(endpoint string, body []byte, id uint64, at time.Time) (any, Bill, *llm.Error) {
	read, generates := batchReaders[endpoint]
	if !generates {
		e, err := dialect.ReadEmbeddings(body)
		if err != nil {
			return nil, Bill{}, err
		}
		return e.Whole(), Bill{Usage: llm.Usage{Input: e.Tokens}, At: at}, nil
	}
	x, prompt, err := v.accept(read, body, v.cfg.ContextTokens)
	switch {
	case err != nil:
		return nil, Bill{}, err
	case prompt.Stream || prompt.Background || prompt.Prewarm:
		return nil, Bill{}, llm.Invalid("", "a request in a batch cannot stream, run in the background or only warm the cache")
	}
	prompt.Tier = ""
	if endpoint == dialect.MessagesPath {
		prompt.Tier = llm.Batch // OpenAI's replies name the ordinary tier
	}
	p := plan{draw: v.cfg.drawReply(id, callOf(prompt), false)}
	reply, _ := p.compose(prompt, at)
	return x.Whole(reply), newBill(prompt, reply), nil
}
