package offset

import (
	"math"
	"slices"
)

const (
	noiseWindow = 128     // samples
	bulk        = 2.0 / 3 // the share of samples that is taken to be ordinary
	leastNoise  = 1e-6    // seconds; no exchange in user space is stamped better
)

// A noise is how much samples scatter, in seconds.
type noise struct {
	sd        float64
	roundTrip float64 // the longest that is usual
}

// variance is that of one sample. A round trip that took longer than usual may
// have spent all of the excess in one direction, and half of that is in its offset.
func (n noise) variance(s Sample) float64 {
	queued := max(0, s.RoundTrip.Seconds()-n.roundTrip) / 2
	return max(n.sd*n.sd, queued*queued) // not the sum, as sd has ordinary queueing in it
}

// noiseOf learns from the offsets themselves, since a server may be noisy at
// the end of a steady path. It takes differences of neighbours, of which a step
// spoils only one and an outlier two, so it needs nothing from the filter.
func noiseOf(samples []Sample) noise {
	var trips, changes, gaps, slopes []float64
	for i, s := range samples {
		trips = append(trips, s.RoundTrip.Seconds())
		if i == 0 {
			continue
		}
		change, gap := s.Offset.Seconds()-samples[i-1].Offset.Seconds(), s.At.Sub(samples[i-1].At).Seconds()
		changes, gaps = append(changes, change), append(gaps, gap)
		if gap > 0 {
			slopes = append(slopes, change/gap)
		}
	}
	n := noise{roundTrip: quantile(trips, bulk)}
	if len(changes) == 0 {
		n.sd = max(leastNoise, n.roundTrip/2)
		return n
	}
	sd := trimmedRMS(changes) / math.Sqrt2
	if len(slopes) >= 7 {
		// Drift and frequent outliers add to the changes. Each way round them is taken only if it clearly
		// helps, and among few samples one of them often helps somewhat by luck.
		enough := min(0.6, float64(len(samples))/32) * sd
		for _, rest := range [][]float64{lessDrift(changes, gaps, quantile(slopes, 0.5)), lessLatestDrift(changes, gaps), lessLine(samples)} {
			if less := trimmedRMS(rest); less < min(enough, 0.6*sd) {
				sd = less
			}
		}
	}
	// Few samples can agree by luck, and the next would then pass for a step.
	caution := 1 + 2/float64(len(samples))
	n.sd = max(leastNoise, sd*caution)
	return n
}

// lessDrift takes a steady drift off the changes, and scales them to the noise of one sample.
func lessDrift(changes, gaps []float64, drift float64) []float64 {
	rest := make([]float64, len(changes))
	for i := range changes {
		rest[i] = (changes[i] - drift*gaps[i]) / math.Sqrt2
	}
	return rest
}

// lessLatestDrift is lessDrift for a slew that comes and goes. An outlier spoils three of its values.
func lessLatestDrift(changes, gaps []float64) (rest []float64) {
	for i := 1; i < len(changes); i++ {
		if before, after := gaps[i-1], gaps[i]; before > 0 || after > 0 {
			rest = append(rest, (changes[i]*before-changes[i-1]*after)/math.Sqrt(2*(before*before+before*after+after*after)))
		}
	}
	return rest
}

// lessLine takes a line through the medians of the two halves off the offsets. An outlier spoils only one of its values.
func lessLine(samples []Sample) []float64 {
	times, offsets := inSeconds(samples)
	half := len(samples) / 2
	early, late := quantile(offsets[:half], 0.5), quantile(offsets[half:], 0.5)
	from, to := quantile(times[:half], 0.5), quantile(times[half:], 0.5)
	for i := range offsets {
		offsets[i] -= early + (late-early)*(times[i]-from)/max(to-from, leastNoise)
	}
	return offsets
}

func inSeconds(samples []Sample) (times, offsets []float64) {
	times, offsets = make([]float64, len(samples)), make([]float64, len(samples))
	for i, s := range samples {
		times[i], offsets[i] = s.At.Sub(samples[0].At).Seconds(), s.Offset.Seconds()
	}
	return times, offsets
}

// trimmedRMS leaves out values far beyond the bulk, which may be up to a third of them.
func trimmedRMS(values []float64) float64 {
	squares := make([]float64, len(values))
	for i, v := range values {
		squares[i] = v * v
	}
	limit := gate * gate * quantile(squares, bulk) // of a normal, that quantile is about the variance
	if len(values) < 4 {                           // too few to have a bulk
		limit = math.Inf(1)
	}
	var sum, n float64
	for _, square := range squares {
		if square <= limit {
			sum, n = sum+square, n+1
		}
	}
	return math.Sqrt(sum / n)
}

func quantile(values []float64, q float64) float64 {
	values = slices.Clone(values)
	slices.Sort(values)
	return values[int(q*float64(len(values)-1)+0.25)]
}
