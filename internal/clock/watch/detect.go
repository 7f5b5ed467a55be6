package watch

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// tick is the longest wait between two readings.
	tick = 250 * time.Millisecond
	// rateSpan is the least time over which a rate is measured.
	rateSpan = time.Second
	// slewRest is how long the rate must be calm for a slew to be over. A daemon corrects in bursts.
	slewRest = 5 * time.Second
)

// A detector finds events in successive readings. Each kind moves one pair of clocks apart, and no other:
//
//	step     wall against boot
//	suspend  boot against monotonic
//	slew     monotonic against raw
//	pause    raw against the wait between readings
type detector struct {
	settings *config.Clock
	last     host.Reading

	spanFrom host.Reading // the start of the span whose rate is being measured
	ratePPM  record.Opt[float64]

	slew             *happening // that is under way
	slewFrom, slewTo host.Reading
}

// next returns what has begun or ended since the last reading.
func (d *detector) next(now host.Reading) (found []*happening) {
	was := d.last
	d.last = now
	passed, booted := now.Monotonic-was.Monotonic, now.Boot-was.Boot
	// A reading that was interrupted proves nothing smaller than the interruption.
	least := time.Duration(d.settings.MinStep) + was.Spread + now.Spread
	if slept := booted - passed; slept >= least {
		h := between(Suspend, was, now)
		h.LengthMS, h.jump = record.Millis(slept), slept
		found = append(found, h)
	}
	if shift := now.Wall.Sub(was.Wall.Add(booted)); shift.Abs() >= least {
		h := between(Step, was, now)
		h.ShiftMS, h.jump, h.maySleep = record.Millis(shift), shift, now.Partial && shift > 0
		found = append(found, h)
	}
	if late := min(passed, now.Raw-was.Raw) - tick; late >= time.Duration(d.settings.MinPause) {
		h := between(Pause, was, now)
		h.LengthMS = record.Millis(late)
		found = append(found, h)
	}
	if !now.Partial && now.Raw-d.spanFrom.Raw >= rateSpan {
		found = append(found, d.measure(now)...)
	}
	return found
}

func between(kind Kind, was, now host.Reading) *happening {
	return &happening{Event: Event{Kind: kind, At: stamp(was.Wall), Until: stamp(now.Wall)}, from: was.Monotonic, to: now.Monotonic}
}

// stamp returns t as it is stored.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// measure ends a span, and returns the slew that has ended or begun with it, or both.
func (d *detector) measure(now host.Reading) (found []*happening) {
	from := d.spanFrom
	ppm, within := host.RatePPM(from, now)
	if within > d.settings.MinSlewPPM/2 {
		if from.Spread > now.Spread {
			d.spanFrom = now
		}
		return nil // too blurred to say either way
	}
	d.spanFrom, d.ratePPM = now, record.Some(math.Round(10*ppm)/10+0) // adding 0 turns -0 into 0
	slewing := math.Abs(ppm)-within >= d.settings.MinSlewPPM
	if d.slew != nil && (slewing && ppm*d.slew.RatePPM.V < 0 || !slewing && now.Raw-d.slewTo.Raw >= slewRest) {
		d.slew.Ongoing = false
		found, d.slew = append(found, d.slew), nil
	}
	if !slewing {
		return found
	}
	if d.slew == nil {
		d.slew, d.slewFrom = between(Slew, from, now), from
		d.slew.Ongoing = true
		found = append(found, d.slew)
	}
	h, length := d.slew, now.Raw-d.slewFrom.Raw
	d.slewTo, h.to, h.Until = now, now.Monotonic, stamp(now.Wall)
	h.LengthMS, h.ShiftMS = record.Millis(length), record.Millis(now.Monotonic-d.slewFrom.Monotonic-length)
	if math.Abs(ppm) > math.Abs(h.RatePPM.V) {
		h.RatePPM = d.ratePPM
	}
	return found
}
