package clock

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/clock/finding"
	"github.com/hourgate/hourgate/internal/clock/offset"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func (r *Report) judgeServers(maxOffsetMS float64) {
	for _, s := range r.Servers {
		s.judgeAnswers(&r.Findings)
		s.judgeCourse(&r.Findings)
	}
	m := middle(r.Servers)
	if m == nil {
		return
	}
	r.OffsetMS, r.RawSDMS, r.SmoothedSDMS = m.OffsetMS, m.RawSDMS, m.SmoothedSDMS
	majority := 0
	for _, s := range answered(r.Servers) {
		if apart := math.Abs(s.OffsetMS.V - m.OffsetMS.V); apart > s.BoundMS.V+m.BoundMS.V+1 {
			majority--
			r.Findings.Add(finding.Warning, "servers_disagree", s.Address, fmt.Sprintf("This server and %s are %s apart, which their paths cannot explain. One of them is wrong.", m.Address, story.Duration(apart)),
				"With three servers or more, stop using the one that stands alone.")
		} else {
			majority++
		}
	}
	const remedy = "Have a daemon such as chrony follow good servers. Until then, do not order events from this host and others by their wall times."
	summary := "The clock is " + relative(m.OffsetMS.V) + " this server, and the limit is " + story.Duration(maxOffsetMS) + "."
	switch off := math.Abs(m.OffsetMS.V); {
	case off <= maxOffsetMS:
	case off-m.BoundMS.V > maxOffsetMS && majority > 0:
		r.Findings.Add(finding.Problem, "offset", m.Address, summary, remedy)
	default:
		r.Findings.Add(finding.Warning, "offset", m.Address, summary+" The measurement leaves room for doubt.", "Measure again, with more samples, and against more servers or nearer ones.")
	}
}

func (s *Server) judgeAnswers(found *finding.List) {
	summary := fmt.Sprintf("Of %s, %d gave the time: %s.", story.Plural(int64(s.Polls), "poll"), s.Samples, s.Error)
	switch {
	case errors.Is(s.err, offset.ErrDenied):
		found.Add(finding.Warning, "server_refuses", s.Address, summary+" It was not asked again.", "Use another server, or ask its operator to admit this host.")
	case errors.Is(s.err, offset.ErrTooOften):
		found.Add(finding.Warning, "server_refuses", s.Address, summary+" It was not asked again.", "Give a longer --interval, such as 16s.")
	case errors.Is(s.err, offset.ErrUnsynchronized):
		found.Add(finding.Warning, "server_unsynchronized", s.Address, summary, "Mend that server's own sources, or use another.")
	case s.err != nil && (s.Polls-s.Samples)*5 > s.Polls:
		found.Add(finding.Warning, "server_silent", s.Address, summary,
			"See that the name and port are right, and that UDP is open to them. A server that limits its clients may need a longer --interval.")
	}
	if s.LeapPending {
		found.Add(finding.Note, "leap_announced", s.Address, "This server announces a leap second.", "See that every host handles it in the same way.")
	}
}

func (s *Server) judgeCourse(found *finding.List) {
	if o := s.Oscillation; o != nil { // which makes for false steps, drift and noise
		found.Add(finding.Warning, "oscillation", s.Address,
			fmt.Sprintf("The offset oscillates and never settles: it swings %s to either side, every %s. Round trips vary by %s.",
				story.Duration(o.SizeMS), story.Duration(o.PeriodMS), story.Duration(s.RoundTripSDMS.V)),
			"If other servers show it too, this host's daemon overshoots: run only one, give it nearer servers, and raise its `minpoll`. If not, the name may stand for two servers that disagree.")
		return
	}
	if len(s.Steps) > 0 {
		largest := slices.MaxFunc(s.Steps, func(a, b Step) int { return cmp.Compare(math.Abs(a.SizeMS), math.Abs(b.SizeMS)) })
		summary := "The offset stepped by " + story.Duration(largest.SizeMS) + " at " + largest.At.Format("15:04:05 MST") + ", and stayed there."
		if len(s.Steps) > 1 {
			summary += fmt.Sprintf(" That was the largest of %d steps.", len(s.Steps))
		}
		found.Add(finding.Warning, "offset_step", s.Address, summary, "If other servers show it too, something set this host's clock. If not, this server's clock or the route to it changed.")
	}
	drift := math.Abs(s.DriftPPM.V)
	if drift-4*s.DriftSDPPM.V > leastDriftPPM && drift/1e6*s.span.Seconds() > leastStep.Seconds() {
		found.Add(finding.Warning, "drift", s.Address, fmt.Sprintf("The offset moves by %+.0f ppm, or %s an hour.", s.DriftPPM.V, story.Duration(drift*3.6)),
			"Either a daemon is correcting one of the two clocks, and it will stop, or none is, and one should.")
	}
	if s.NoiseMS.V > leastNoiseMS {
		found.Add(finding.Note, "noisy", s.Address, "Single samples scatter by "+story.Duration(s.NoiseMS.V)+", so no one reading of this server is to be trusted.",
			"More --samples narrow the result. A nearer server narrows it more.")
	}
}
