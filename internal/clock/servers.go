package clock

import (
	"cmp"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/clock/offset"
	"github.com/hourgate/hourgate/internal/record"
)

// What is smaller than these is not worth a word.
const (
	leastStep     = time.Millisecond
	leastDriftPPM = 50
	leastNoiseMS  = 5
)

// A Server is what the polls of one NTP server came to.
type Server struct {
	Address  string `json:"address"`
	Polls    int    `json:"polls"`
	Samples  int    `json:"samples"`
	Outliers int    `json:"outliers"`
	Error    string `json:"error,omitempty"` // of the last poll that failed

	Stratum  record.Opt[int]     `json:"stratum"`
	OffsetMS record.Opt[float64] `json:"offset_ms"`
	// BoundMS is three SDs of the filter, and the server's distance on the quickest poll.
	BoundMS       record.Opt[float64] `json:"bound_ms"`
	RawSDMS       record.Opt[float64] `json:"raw_sd_ms"`
	SmoothedSDMS  record.Opt[float64] `json:"smoothed_sd_ms"`
	NoiseMS       record.Opt[float64] `json:"noise_ms"`
	RoundTripMS   record.Opt[float64] `json:"round_trip_ms"`
	RoundTripSDMS record.Opt[float64] `json:"round_trip_sd_ms"`
	DriftPPM      record.Opt[float64] `json:"drift_ppm"`
	DriftSDPPM    record.Opt[float64] `json:"drift_sd_ppm"`
	Steps         []Step              `json:"steps"`
	Oscillation   *Oscillation        `json:"oscillation"`
	LeapPending   bool                `json:"leap_pending"`

	err  error
	span time.Duration
}

// A Step is a lasting jump of a server's offset.
type Step struct {
	At     time.Time `json:"at"`
	SizeMS float64   `json:"size_ms"`
}

// An Oscillation is an offset that goes to and fro.
type Oscillation struct {
	SizeMS   float64 `json:"size_ms"` // to either side
	PeriodMS float64 `json:"period_ms"`
}

func serverOf(series *offset.Series) Server {
	s := Server{Address: series.Server.String(), Polls: series.Polls, Samples: len(series.Replies), Steps: []Step{}, err: series.Err}
	if s.err != nil {
		s.Error = s.err.Error()
	}
	if s.Samples == 0 {
		return s
	}
	last, e := series.Replies[s.Samples-1], series.Filtered[s.Samples-1]
	nearest := slices.MinFunc(series.Replies, func(a, b offset.Reply) int { return cmp.Compare(a.Distance, b.Distance) })
	byTrip := slices.SortedFunc(slices.Values(series.Replies), func(a, b offset.Reply) int { return cmp.Compare(a.RoundTrip, b.RoundTrip) })
	s.Stratum, s.LeapPending = record.Some(last.Stratum), last.Leap != 0
	s.Outliers, s.span = e.Outliers, last.At.Sub(series.Replies[0].At)
	s.OffsetMS, s.BoundMS = record.Millis(e.Offset), record.Millis(3*e.SD+nearest.Distance)
	s.RoundTripMS = record.Millis(byTrip[s.Samples/2].RoundTrip)
	s.RawSDMS, s.SmoothedSDMS, s.RoundTripSDMS = millisIf(series.RawSD()), millisIf(series.SmoothedSD()), millisIf(series.RoundTripSD())
	if s.Samples > 1 {
		s.NoiseMS, s.DriftPPM, s.DriftSDPPM = record.Millis(e.Noise), record.Some(rounded(e.DriftPPM)), record.Some(rounded(e.DriftSDPPM))
	}
	for _, step := range series.Steps {
		if step.Size.Abs() >= leastStep {
			s.Steps = append(s.Steps, Step{step.At.UTC(), record.Millis(step.Size).V})
		}
	}
	if swing, ok := offset.Oscillation(series.Samples()); ok {
		s.Oscillation = &Oscillation{record.Millis(swing.Size).V, record.Millis(swing.Period).V}
	}
	return s
}

func millisIf(d time.Duration, ok bool) record.Opt[float64] {
	if !ok {
		return record.Opt[float64]{}
	}
	return record.Millis(d)
}

func answered(servers []Server) []Server {
	return slices.DeleteFunc(slices.Clone(servers), func(s Server) bool { return s.Samples == 0 })
}

// middle returns the server with the median offset, which a wrong minority cannot
// choose. Of two in the middle, it is the surer. It is nil if none answered.
func middle(servers []Server) *Server {
	servers = answered(servers)
	if len(servers) == 0 {
		return nil
	}
	slices.SortStableFunc(servers, func(a, b Server) int { return cmp.Compare(a.OffsetMS.V, b.OffsetMS.V) })
	low, high := &servers[(len(servers)-1)/2], &servers[len(servers)/2]
	if high.BoundMS.V < low.BoundMS.V {
		return high
	}
	return low
}
