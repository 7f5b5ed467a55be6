package offset

import (
	"context"
	"errors"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/hourgate/hourgate/internal/pause"
)

// A Series is a run of polls of one server.
type Series struct {
	Server   Server
	Polls    int
	Replies  []Reply
	Filtered []Estimate // one for each reply
	Steps    []Step
	Err      error // of the last poll that failed
}

// Measure polls a server n times, and calls polled after each. It stops early
// if the server refuses or stays silent, or ctx ends.
func (c *Client) Measure(ctx context.Context, n int, interval time.Duration, polled func()) *Series {
	s := &Series{Server: c.Server}
	interval = max(interval, c.Server.MinInterval())
	var filter Filter
	for s.Polls < n {
		next := time.Now().Add(interval)
		r, err := c.Poll(ctx)
		if ctx.Err() != nil {
			break
		}
		s.Polls++
		polled()
		if err == nil {
			s.Replies, s.Filtered = append(s.Replies, r), append(s.Filtered, filter.Add(r.Sample))
		} else {
			s.Err = err
			if c.hopeless(err) {
				break
			}
		}
		if s.Polls < n && pause.For(ctx, time.Until(next)) != nil {
			break
		}
	}
	s.Steps = filter.Steps()
	return s
}

func (c *Client) hopeless(err error) bool {
	const triesOfAStranger = 5
	return errors.Is(err, ErrDenied) || errors.Is(err, ErrTooOften) ||
		c.failures >= forgetAfter || c.address == "" && c.failures >= triesOfAStranger
}

// Samples returns what was measured.
func (s *Series) Samples() []Sample {
	samples := make([]Sample, len(s.Replies))
	for i, r := range s.Replies {
		samples[i] = r.Sample
	}
	return samples
}

// RawSD is the SD of all the measured offsets. It takes two.
func (s *Series) RawSD() (sd time.Duration, ok bool) {
	return spread(s.Replies, func(r Reply) time.Duration { return r.Offset })
}

// SmoothedSD is the SD of the filtered offsets over the last half of the samples. It takes three.
func (s *Series) SmoothedSD() (sd time.Duration, ok bool) {
	return spread(s.Filtered[len(s.Filtered)/2:], func(e Estimate) time.Duration { return e.Offset })
}

// RoundTripSD is the SD of the round trips. It takes two.
func (s *Series) RoundTripSD() (sd time.Duration, ok bool) {
	return spread(s.Replies, func(r Reply) time.Duration { return r.RoundTrip })
}

func spread[T any](items []T, value func(T) time.Duration) (time.Duration, bool) {
	if len(items) < 2 {
		return 0, false
	}
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item).Seconds()
	}
	return seconds(stat.StdDev(values, nil)), true
}
