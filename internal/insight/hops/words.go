package hops

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// Time writes milliseconds as the config and the hops' own settings do.
func Time(ms float64) string {
	if ms < 1000 {
		return fmt.Sprintf("%.0fms", ms)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", ms/1000), ".0") + "s"
}

func (l Limit) String() string { return fmt.Sprintf("%s, %s at %s", l.Hop, l.Kind, Time(l.LimitMS)) }

// Form names the calls that v is about.
func (v *Verdict) Form() string {
	if v.Stream {
		return "streamed"
	}
	return "plain"
}

// Evidence says what v's times are.
func (v *Verdict) Evidence() string {
	calls := "call"
	if v.Simulated {
		calls = "simulated call"
	}
	switch {
	case v.Basis == FromConfig:
		return "the config, with no history"
	case v.Calls < 100:
		return "the longest of " + story.Plural(v.Calls, calls)
	}
	return "p99 of " + story.Plural(v.Calls, calls)
}

// Warnings names the first cut of each verdict that has one.
func (r *Result) Warnings() (warnings []string) {
	for _, v := range r.Routes {
		if len(v.Cuts) == 0 {
			continue
		}
		subject, c := fmt.Sprintf("route %q", v.Route), v.Cuts[0]
		if v.Route == "" {
			subject = "outside routes"
		}
		text := fmt.Sprintf("%s: %s would cut %s calls first, at its %s limit of %s: %s is %s (%s); %s",
			subject, c.Hop, v.Form(), c.Kind, Time(c.LimitMS), c.Cause, Time(c.ReachedMS), v.Evidence(), c.Remedy)
		warnings = append(warnings, text)
	}
	return warnings
}

// remedy says how to stay within a hop's limit, and returns the keys of the route that would, if any.
func (j *judge) remedy(h *config.Hop, limit Limit) (text string, keys []string) {
	var ways []string
	setting, why := h.Settings().Idle, ""
	if limit.Kind == Total {
		setting, why = h.Settings().Total, "no keepalive helps, so "
	} else if j.buffer != nil {
		why, ways = "no keepalive gets through, so ", []string{"have " + j.buffer.Name + " stream its replies"}
	}
	within := safeDeadline(limit)
	if why == "" {
		keys = j.keepalive(limit)
	} else if keys = j.deadline(within); keys == nil {
		ways = append(ways, "have clients ask for deadlines of at most "+within.String())
	}
	if keys != nil {
		ways = append(ways, j.set(keys))
	}
	if h.Kind == "api_gateway" {
		ways = append(ways, "use its streaming mode")
	}
	if setting != "" || len(ways) == 0 {
		ways = append(ways, "raise "+cmp.Or(setting, "the limit")+" at "+h.Name)
	}
	return why + strings.Join(ways, ", or "), keys
}

// keepalive returns the keys that keep silences under a limit, if any can.
func (j *judge) keepalive(limit Limit) []string {
	usual := config.Route{Pad: true}.KeepaliveEvery(false)
	every := min(usual, time.Duration(limit.LimitMS/2)*time.Millisecond)
	if every > time.Second {
		every = every.Truncate(time.Second)
	}
	padded, keepalive := j.route, fmt.Sprint("keepalive: ", every)
	padded.Pad = true
	switch {
	case every < config.MinKeepalive:
		return nil
	case j.Stream || j.route.Pad:
		return []string{keepalive}
	case config.Limit(padded.KeepaliveEvery(false)).MS() < reach*limit.LimitMS:
		return []string{"pad: true"}
	}
	return []string{"pad: true", keepalive}
}

// safeDeadline ends calls before a limit does.
func safeDeadline(limit Limit) time.Duration {
	within := time.Duration(0.9*limit.LimitMS) * time.Millisecond
	if within > 10*time.Second {
		return within.Truncate(time.Second)
	}
	return within
}

// deadline returns the key that ends calls within a time, unless the route has it already.
func (j *judge) deadline(within time.Duration) []string {
	if given := time.Duration(j.route.Deadline); given == 0 || given > within {
		return []string{fmt.Sprint("deadline: ", within)}
	}
	if !j.route.DeadlineCuts {
		return []string{"deadline_cuts: true"}
	}
	return nil
}

func (j *judge) set(keys []string) string {
	quoted := "`" + strings.Join(keys, "` and `") + "`"
	if j.Route == "" {
		return "give them a route with " + quoted
	}
	return "set " + quoted
}
