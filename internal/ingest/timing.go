package ingest

import (
	"errors"
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/record"
)

// maxMS is a day. A call that seems to take longer has the wrong unit.
const maxMS = 24 * 3600e3

var (
	errNoTime   = errors.New("it has no time")
	errLong     = errors.New("is over a day; check its unit")
	errBackward = errors.New("is before the call's start")
	errLate     = errors.New("is after the call's end")
)

func (b *builder) setDuration(f field, v value, target *record.Opt[float64]) error {
	ms, err := b.style.Millis(v.text, v.from.unit)
	switch {
	case err != nil && errors.Is(err, cell.ErrNoUnit) && b.layout.ignores(f):
		return nil
	case err != nil:
		return err
	case ms > maxMS && !b.own:
		return errLong
	}
	// Logs write 0 or -1 for what they did not measure. A call can wait for no time, though.
	if ms > 0 || ms == 0 && (b.own || f >= fMaxGap) || ms < 0 && f == fTotal {
		*target = record.Some(ms)
	}
	return nil
}

func (b *builder) instant(r *row, f field) (time.Time, error) {
	v := r.values[f]
	switch {
	case f != fDate && r.has(fDate):
		v.text = cell.Join(r.text(fDate), v.text)
	case f == fDate && r.has(fHour):
		v.text = cell.JoinHour(v.text, r.text(fHour))
	}
	t, err := b.timeIn(v)
	if err != nil {
		return t, &fault{v, err}
	}
	return t, nil
}

// timeIn reads v in the zone that its column's name gives, unless the user has named one.
func (b *builder) timeIn(v value) (time.Time, error) {
	s := &b.style
	if v.from.zone == nil || s.ZoneIsSet {
		return s.Time(v.text, v.from.unit)
	}
	zone, zoneless := s.Zone, s.Zoneless
	s.Zone, s.Zoneless = v.from.zone, false
	t, err := s.Time(v.text, v.from.unit)
	if s.Zoneless {
		b.zoned = v.from
	}
	s.Zone, s.Zoneless = zone, zoneless
	return t, err
}

// setTimes sets when the call came, and the durations that the row gives as instants.
func (b *builder) setTimes(r *row) (err error) {
	call := &b.call
	if call.TotalMS.V < 0 {
		if call.TotalMS = (record.Opt[float64]{}); call.Outcome == record.OK {
			return &fault{r.values[fTotal], errNegative}
		}
	}
	switch {
	case r.has(fAt):
		call.At, err = b.instant(r, fAt)
	case r.has(fEnd) && !b.layout.has[fAt]:
		if call.At, err = b.instant(r, fEnd); err == nil {
			call.At = call.At.Add(-record.FromMillis(call.TotalMS.V))
		}
		if err == nil && call.At.Unix() < 0 {
			return errNoTime
		}
		return err
	case r.has(fDate) && !b.layout.has[fAt]:
		call.At, err = b.instant(r, fDate)
	case b.layout.hasTimes():
		return errNoTime
	}
	if err == nil && r.has(fEnd) && !call.TotalMS.Valid {
		call.TotalMS, err = b.since(r, fEnd)
	}
	if err == nil && r.has(fFirstAt) && !call.FirstTokenMS.Valid {
		if call.FirstTokenMS, err = b.since(r, fFirstAt); errors.Is(err, errBackward) {
			b.doubt(r, fFirstAt, errBackward, "are read as unknown")
			return nil
		}
	}
	return err
}

// since returns how long after the call's start the instant in f is.
func (b *builder) since(r *row, f field) (ms record.Opt[float64], err error) {
	t, err := b.instant(r, f)
	if err != nil {
		return ms, err
	}
	switch d := record.Millis(t.Sub(b.call.At)); {
	case d.V < 0:
		return ms, &fault{r.values[f], errBackward}
	case d.V > maxMS:
		return ms, &fault{r.values[f], errLong}
	case d.V > 0:
		ms = d
	}
	return ms, nil
}

// dropAtEnd removes a first token or answer that is no measurement: tools give
// the end's time to a reply that was not streamed.
func (b *builder) dropAtEnd(r *row, f field, first *record.Opt[float64]) {
	total := &b.call.TotalMS
	switch {
	case !first.Valid || !total.Valid || first.V < total.V:
	case b.resolution > 0 && first.V < total.V+b.resolution:
		total.V = first.V // which is nearer the truth than the rounded total
	default:
		if first.V > total.V && r.has(f) {
			b.doubt(r, f, errLate, "are read as unknown")
		}
		*first = record.Opt[float64]{}
	}
}

// derive fills in what follows from the rest.
func (b *builder) derive(r *row) {
	call := &b.call
	b.dropAtEnd(r, fFirstToken, &call.FirstTokenMS)
	b.dropAtEnd(r, fFirstAnswer, &call.FirstAnswerMS)
	if streamed, known := cell.Bool(r.text(fStream)); !known {
		call.Stream = call.FirstTokenMS.Valid || call.FirstAnswerMS.Valid
	} else if !streamed { // so its first token came with its last, whatever two stopwatches say
		call.FirstTokenMS, call.FirstAnswerMS = record.Opt[float64]{}, record.Opt[float64]{}
	}
	if call.Cache == "" {
		call.Cache = call.CacheState()
	}
	if call.TokensPerS.V == 0 {
		call.TokensPerS = b.rate()
	}
}

// rate counts the tokens after the first. It cannot be told where the model
// thought, unless the row says whether those tokens were streamed.
func (b *builder) rate() (perSecond record.Opt[float64]) {
	call := &b.call
	tokens, streaming := call.OutputTokens.V-1, call.TotalMS.V-call.FirstTokenMS.V
	switch {
	case call.Thinking == record.HiddenThinking && call.ThinkingTokens.Valid:
		tokens -= call.ThinkingTokens.V
	case call.Thinking == record.HiddenThinking, call.Thinking != record.ShownThinking && call.ThinkingTokens.V > 0:
		return perSecond
	}
	if tokens < 1 || !call.FirstTokenMS.Valid || streaming < max(1, 3*b.resolution) {
		return perSecond
	}
	return record.Some(math.Round(1e6*float64(tokens)/streaming) / 1000)
}
