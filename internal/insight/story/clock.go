package story

import (
	"math"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/record"
)

// clockSentences say what each kind of event means for a call's figures.
var clockSentences = map[watch.Kind]string{
	watch.Step:    "The host's wall clock was set while it ran. Its durations come from the monotonic clock, and are not affected.",
	watch.Slew:    "The host's clocks were being slewed while it ran, so its durations are off by the rate of that slew.",
	watch.Switch:  "The kernel changed its clocksource while it ran.",
	watch.Suspend: "The machine was suspended while it ran. Its durations leave that time out.",
	watch.Pause:   "Hourgate's process was paused while it ran. Its durations include that time, which is not the provider's.",
}

func (p *telling) clock(r *record.Record) {
	for _, kind := range r.ClockEvents {
		sentence, known := clockSentences[watch.Kind(kind)]
		p.SayIf(known, "%s", sentence)
	}
	size := Duration(math.Abs(r.ClockShiftMS.V))
	p.SayIf(r.ClockShiftMS.V > 0, "By the wall clock it would seem %s longer.", size)
	p.SayIf(r.ClockShiftMS.V < 0, "By the wall clock it would seem %s shorter.", size)
}
