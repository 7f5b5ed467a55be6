package upstream

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A stopwatch turns the times at which a reply's pieces came into its Timing.
// Its times are offsets from the start of the attempt.
type stopwatch struct {
	firstToken, firstAnswer record.Opt[time.Duration]

	last     time.Duration // of the latest token
	previous wire.Signal   // what came then; 0 before the first, and after hidden thinking
	maxGap   record.Opt[time.Duration]

	// The rate is measured on streamed tokens. The first piece of each run of
	// them was generated before it was seen, so it is left out.
	streaming      time.Duration
	streamed, lead tally
}

type tally struct{ pieces, bytes int }

func (t *tally) add(p wire.Piece) { t.pieces, t.bytes = t.pieces+1, t.bytes+p.Size }

// minStreaming is the least time from which a rate can be told. Pieces closer
// than that were sent together.
const minStreaming = time.Millisecond

// visible are the tokens whose pauses a user would see.
const visible = wire.Streamed | wire.Summary

func (w *stopwatch) observe(at time.Duration, p wire.Piece) {
	if p.Has(wire.Retract) {
		w.firstAnswer = record.Opt[time.Duration]{}
	}
	if p.Has(wire.Token) && !w.firstToken.Valid {
		w.firstToken = record.Some(at)
	}
	if p.Has(wire.Answer) && !w.firstAnswer.Valid {
		w.firstAnswer = record.Some(at)
	}
	if p.Has(wire.Hiding | wire.Sealed) {
		w.previous = 0
	}
	if !p.Has(visible) {
		return
	}
	if w.previous != 0 {
		w.maxGap = record.Some(max(w.maxGap.V, at-w.last))
	}
	if p.Has(wire.Streamed) {
		w.streamed.add(p)
		if w.previous.Has(wire.Streamed) {
			w.streaming += at - w.last
		} else {
			w.lead.add(p)
		}
	}
	w.last, w.previous = at, p.Signal
}

// estimate guesses how many tokens were streamed, at four bytes to a token.
func (w *stopwatch) estimate() int64 {
	return int64(max(w.streamed.pieces, w.streamed.bytes/4))
}

// read fills in the times of a streamed reply.
func (w *stopwatch) read(t *record.Timing, reply *wire.Reply) {
	t.FirstTokenMS, t.FirstAnswerMS, t.MaxGapMS = millis(w.firstToken), millis(w.firstAnswer), millis(w.maxGap)
	tokens := float64(streamedTokens(reply))
	if tokens <= 0 || w.streaming < minStreaming {
		return
	}
	// Pieces carry no count of tokens, so the lead has its share by size, and
	// where pieces hold several, at least one each.
	lead := tokens * float64(w.lead.pieces) / float64(w.streamed.pieces)
	if tokens > float64(w.streamed.pieces) && w.streamed.bytes > 0 {
		lead = max(float64(w.lead.pieces), tokens*float64(w.lead.bytes)/float64(w.streamed.bytes))
	}
	if tokens > lead {
		t.TokensPerS = record.Some(math.Round(1000*(tokens-lead)/w.streaming.Seconds()) / 1000)
	}
}

// streamedTokens returns how much of the output came token by token, or 0 if
// that cannot be told.
func streamedTokens(r *wire.Reply) int64 {
	switch {
	case r.TokensEstimated, r.Seen.Has(wire.Thought), r.Thinking() == record.NoThinking:
		return r.OutputTokens.V
	case r.ThinkingTokens.Valid:
		return r.OutputTokens.V - r.ThinkingTokens.V
	}
	return 0
}

func millis(d record.Opt[time.Duration]) record.Opt[float64] {
	if !d.Valid {
		return record.Opt[float64]{}
	}
	return record.Millis(d.V)
}
