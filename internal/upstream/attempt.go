package upstream

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream/direct"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

type attempt struct {
	Result
	provider *Provider
	call     Call
	out      Outlet
	dialect  wire.Dialect
	reader   wire.Reader
	body     direct.Loan
	response *http.Response
	hidden   secrets // nil until they are needed

	translation wire.Translation // nil if bytes pass
	translated  []byte           // room for its output
	holding     bool
	held        []byte

	askedForStream bool // though the client did not

	hideUsage bool
	array     bool // the stream is a JSON array, not server-sent events
	hidLast   bool // the last event was kept from the client
	sentEvent bool

	start   time.Time
	blocked time.Duration // spent waiting for the sink
	end     time.Duration // of the last of the reply, or of its failure
	watch   stopwatch
	timers  timers
}

// Attempt puts call to p, and relays the reply to out on this goroutine.
// Cancelling ctx cancels the provider's work.
func (p *Provider) Attempt(ctx context.Context, call Call, out Outlet) *Result {
	askedForStream := p.askForStream(&call)
	a := &attempt{provider: p, call: call, out: out, holding: call.Hold, dialect: dialects.For(call.Dialect), start: time.Now()}
	defer a.body.End()
	defer func() { a.response = nil }() // the Result outlasts it
	a.Reply.Transcript, a.askedForStream = call.Transcript, askedForStream
	a.reader = a.dialect.NewReader(&a.Reply)
	if call.Translate != nil {
		a.translation = call.Translate(&a.Reply)
	}
	ctx = a.timers.start(ctx, call.Timeouts, call.Stream)
	defer a.timers.stop()
	a.Provider, a.Model, a.Region, a.Dialect, a.Stream = p.Name, call.Model, p.Region, call.Dialect, call.Stream
	if err := a.exchange(ctx); err != nil {
		a.fail(ctx, err)
	} else {
		a.judge()
	}
	a.measure()
	return &a.Result
}

// now reads the provider's clock, which stops while the client is slow.
func (a *attempt) now() time.Duration { return time.Since(a.start) - a.blocked }

func (a *attempt) exchange(ctx context.Context) error {
	resp, err := a.roundTrip(ctx)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	a.response = resp
	a.FirstByteMS = record.Millis(a.now())
	a.Status = record.Some(int64(resp.StatusCode))
	a.ProviderRequestID = wire.Clip(requestID(resp.Header))
	if a.call.Answer == nil {
		a.provider.NoteReply(resp.Header)
	}
	if resp.StatusCode < http.StatusOK || resp.StatusCode/100 == 3 {
		return errRedirect // a client that followed it would take its key along
	}
	body, err := wire.Decompress(resp.Header.Get("Content-Encoding"), resp.Body)
	if err != nil {
		return err
	}
	defer body.Close()
	CleanReply(resp.Header)
	delete(resp.Header, "Content-Encoding")
	delete(resp.Header, "Content-Length")
	a.Header = resp.Header
	if resp.StatusCode/100 != 2 {
		return a.relayWhole(resp, body)
	}
	var rest io.Reader
	if a.Stream, rest = a.isStream(resp.Header, body); a.Stream {
		return a.relayStream(rest)
	}
	return a.relayWhole(resp, rest)
}

// isStream believes the reply over the request: some servers answer a request
// for a stream with one JSON object, and some call their events JSON.
func (a *attempt) isStream(h http.Header, body io.Reader) (bool, io.Reader) {
	switch {
	case hasType(h, eventStreamType):
		return true, body
	case a.call.Stream && hasType(h, jsonType):
		peeker := bufio.NewReaderSize(body, 16)
		first, _ := peeker.Peek(1) // the next read meets any error again
		a.array = string(first) == "["
		return len(first) > 0 && first[0] > ' ' && first[0] != '{', peeker
	}
	return a.call.Stream, body
}

// measure fills in the attempt's times and tokens.
func (a *attempt) measure() {
	r := &a.Reply
	a.TotalMS = record.Millis(a.end)
	if a.call.Operation == record.Embed && r.InputTokens.Valid {
		r.OutputTokens = record.Some[int64](0)
	}
	if guess := a.watch.estimate(); !r.OutputTokens.Valid && guess > 0 {
		r.OutputTokens, r.TokensEstimated = record.Some(guess), true
	}
	a.watch.read(&a.Timing, r)
	if a.askedForStream {
		a.Edits = append(a.Edits, record.StreamUpstream)
	}
	a.Edits = append(a.Edits, r.Losses...)
	a.Thinking, a.Usage, a.Cache = r.Thinking(), r.Usage, r.Cache()
	a.ServedModel, a.Fingerprint, a.ServiceTier, a.FinishReason = r.ServedModel, r.Fingerprint, r.ServiceTier, r.FinishReason
}
