package upstream

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream/cloud"
	"github.com/hourgate/hourgate/internal/upstream/direct"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A Call is a request and the model that it is to be put to.
type Call struct {
	*wire.Request
	Header http.Header // the client's
	Query  string
	Model  string
	// Transcript, if set, gets the reply's text.
	Transcript *strings.Builder

	Timeouts config.Timeouts
	// Hold keeps a stream's opening events until its first token or sign of
	// thinking, so that another attempt can take its place.
	Hold bool
	// StreamUpstream asks for a stream even if the client is to have a plain reply.
	StreamUpstream bool
	// KeptAlive is set if the Outlet fills the reply's silences itself.
	KeptAlive bool
	// HoldThinking keeps its thinking too, until the answer begins.
	HoldThinking bool
	// Translate is set if the client speaks another dialect.
	Translate func(*wire.Reply) wire.Translation
	// Answer, if set, is read in place of making the call.
	Answer *Answer
}

// An Answer is a reply that came by another way, as in a batch's results.
type Answer struct {
	Status int
	Body   []byte
}

// A Refusal is a provider's reply with an error's status, in the client's dialect.
type Refusal struct {
	Status int
	Body   []byte
}

// A Result is how an attempt went.
type Result struct {
	record.Attempt
	Reply  wire.Reply
	Edits  []string
	Header http.Header // the provider's, as a client may have it

	// Refusal has not been passed on, since another attempt may follow.
	Refusal *Refusal
	// Failure is what went wrong, if the sink has not heard it from the provider.
	Failure *wire.Error
	// Started is set once the sink has had a head.
	Started bool
	// ErrorEvent is Failure as an event, if a stream was started.
	ErrorEvent []byte

	// GivenUp is set if Hourgate ended it while the provider may have been at work.
	GivenUp bool

	unsent        *cloud.Refusal // why it never left
	callsOwnLimit bool           // it ran out of the time that its caller allowed
}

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
	if a.Header = resp.Header; resp.StatusCode/100 != 2 {
		return a.relayWhole(resp, body)
	}
	var rest io.Reader
	if a.Stream, rest = a.isStream(resp.Header, body); a.Stream {
		return a.relayStream(rest)
	}
	return a.relayWhole(resp, rest)
}

var (
	acceptGzip     = []string{"gzip"}
	acceptIdentity = []string{"identity"}
)

func (a *attempt) roundTrip(ctx context.Context) (*http.Response, error) {
	p, call := a.provider, a.call
	out := a.dialect.Address(call.Request, wire.Target{Model: call.Model, AskUsage: *p.StreamUsage})
	a.Edits, a.hideUsage = out.Edits, out.HideUsage
	if given := call.Answer; given != nil {
		return &http.Response{
			StatusCode: given.Status, Header: http.Header{"Content-Type": {jsonType}},
			ContentLength: int64(len(given.Body)), Body: io.NopCloser(bytes.NewReader(given.Body)),
		}, nil
	}
	req := http.Request{Method: http.MethodPost, URL: p.URL(call.Dialect, out.Path, call.Query), Header: p.Header(call.Dialect, call.Header)}
	req.Host = req.Header.Get("Host")
	// A compressor may hold events back, which would spoil their times.
	if req.Header["Accept-Encoding"] = acceptGzip; call.Stream {
		req.Header["Accept-Encoding"] = acceptIdentity
	}
	if !hasType(req.Header, jsonType) {
		req.Header.Set("Content-Type", jsonType)
	}
	if p.cloud == nil {
		a.body.Lend(&req, out.Body)
		return p.Transport.RoundTrip(req.WithContext(ctx))
	}
	return a.viaCloud(req.WithContext(ctx), out)
}

func (a *attempt) viaCloud(req *http.Request, out wire.Outgoing) (*http.Response, error) {
	service := a.provider.cloud
	if err := service.Address(req, a.call.Request, a.call.Model, &out); err != nil {
		return nil, err
	}
	a.Edits = out.Edits
	a.body.Lend(req, out.Body)
	return service.Send(req)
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
