package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/clock"
	"github.com/hourgate/hourgate/internal/clock/daemon"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func clockText(r *clock.Report) string {
	var text strings.Builder
	text.WriteString(lead(r.Headline) + "\n" + columns(slices.Concat(hostRows(&r.Host), daemonRows(r.Daemons), witnessRows(r.Providers))))
	if len(r.Servers) > 0 {
		text.WriteString("\n" + table(serverRows(r.Servers)))
	}
	for _, f := range r.Findings {
		title := strings.ToUpper(string(f.Severity[:1])) + string(f.Severity[1:])
		text.WriteString("\n" + bold.Render(title) + printable(strings.TrimSuffix(", "+f.Where, ", ")) + "\n")
		text.WriteString(folded(f.Summary, "  ") + folded("Remedy: "+f.Remedy, "  "))
	}
	return text.String()
}

func hostRows(h *clock.Host) [][]string {
	// row shows why a thing was not seen, in place of its text.
	row := func(name, what, text string) []string {
		if i := slices.IndexFunc(h.Unseen, func(u clock.Unseen) bool { return u.What == what }); i >= 0 {
			text = h.Unseen[i].Why
		}
		return []string{name, text}
	}
	kernel := "not synchronised"
	if h.Synchronized.V {
		kernel = "synchronised"
	}
	if bound, ok := h.MaxErrorMS.Get(); ok {
		kernel += ", error at most " + story.Duration(bound)
	} else {
		kernel += ", no bound on the error"
	}
	namespace := "none"
	if ns := h.Namespace; ns != nil {
		namespace = "monotonic " + signedMS(ns.MonotonicMS) + ", boot " + signedMS(ns.BootMS)
	}
	var stamping []string
	for _, i := range h.Interfaces {
		if i.Hardware {
			stamping = append(stamping, i.Name)
		}
	}
	rows := [][]string{
		row("Clocksource", clock.UnseenClocksource, h.Clocksource.V+" (of "+strings.Join(h.Clocksources, ", ")+")"),
		row("One read", clock.UnseenCost, fmt.Sprintf("%.0f ns, p99 %.0f ns", h.ReadNS.V, h.ReadP99NS.V)),
		row("Kernel", clock.UnseenKernel, kernel),
		row("Monotonic rate", clock.UnseenRate, fmt.Sprintf("%+.1f ± %.1f ppm against the raw clock", h.RatePPM.V, h.RateWithinPPM.V)),
		row("Time namespace", clock.UnseenNamespace, namespace),
		row("Hardware stamps", clock.UnseenStamping, cmp.Or(strings.Join(stamping, ", "), "on no interface")),
	}
	if len(h.PTP) == 0 {
		return append(rows, row("PTP clock", clock.UnseenPTP, "none"))
	}
	for _, c := range h.PTP {
		rows = append(rows, []string{"PTP clock", fmt.Sprintf("%s (%s), %s", c.Device, c.Name, cmp.Or(c.Error, fmt.Sprintf("%+.6f s from the wall clock", c.OffsetMS.V/1000)))})
	}
	return rows
}

func daemonRows(daemons []*daemon.Daemon) (rows [][]string) {
	if len(daemons) == 0 {
		return [][]string{{"Daemon", "none seen"}}
	}
	for _, d := range daemons {
		state := "not seen to run"
		switch s := d.State; {
		case s != nil && s.Synchronized:
			state = fmt.Sprintf("follows %s, at stratum %d, offset %s ± %s", s.Source, s.Stratum, signedMS(s.OffsetMS), story.Duration(s.DistanceMS))
		case s != nil:
			state = "follows no source"
		case d.PID.Valid:
			state = "running"
		}
		rows = append(rows, []string{"Daemon", string(d.Kind) + ", " + state})
		if d.Setup != nil {
			rows = append(rows, setupRows(d.Setup)...)
		}
	}
	return rows
}

func setupRows(s *daemon.Setup) [][]string {
	files := "none"
	if len(s.Files) > 0 {
		files = strings.TrimSuffix(fmt.Sprintf("%s and %d more", s.Files[0], len(s.Files)-1), " and 0 more")
	}
	steps := map[daemon.Stepping]string{
		daemon.Never: "never", daemon.AtStart: "only at the start", daemon.AnyTime: "at any time",
		daemon.EveryTime: "at every correction", daemon.NoSteering: "never, as it leaves the clock alone",
	}[s.Steps]
	if s.StepThresholdMS.V > 0 {
		steps += ", above " + story.Duration(s.StepThresholdMS.V)
	}
	if s.StepoutMS.Valid {
		steps += ", after a stepout of " + story.Duration(s.StepoutMS.V)
	}
	distance := "at most " + story.Duration(s.MaxDistanceMS)
	if s.MinDistanceMS.Valid {
		distance += ", and taken as at least " + story.Duration(s.MinDistanceMS.V)
	}
	return [][]string{{"  Files", files}, {"  Steps", steps}, {"  Leap second", s.LeapSecond}, {"  Distance", distance}}
}

func witnessRows(providers []clock.Provider) (rows [][]string) {
	for _, p := range providers {
		text := "no time given"
		if p.Error == "" {
			text = "offset from " + signedMS(p.LeastMS.V) + " to " + signedMS(p.MostMS.V)
		}
		rows = append(rows, []string{"Date header", p.Name + ", " + text})
	}
	return rows
}

func serverRows(servers []clock.Server) [][]string {
	rows := [][]string{{"SERVER", "SAMPLES", "OUTLIERS", "OFFSET", "WITHIN", "RAW SD", "SMOOTHED SD", "ROUND TRIP", "DRIFT"}}
	for _, s := range servers {
		drift := func(ppm float64) string { return fmt.Sprintf("%+.1f ± %.1f ppm", ppm, s.DriftSDPPM.V) }
		rows = append(rows, []string{
			s.Address, fmt.Sprintf("%d of %d", s.Samples, s.Polls), strconv.Itoa(s.Outliers), orAbsent(s.OffsetMS, signedMS), orAbsent(s.BoundMS, story.Duration),
			orAbsent(s.RawSDMS, story.Duration), orAbsent(s.SmoothedSDMS, story.Duration), orAbsent(s.RoundTripMS, story.Duration), orAbsent(s.DriftPPM, drift),
		})
	}
	return rows
}

func signedMS(ms float64) string {
	if ms > 0 {
		return "+" + story.Duration(ms)
	}
	return story.Duration(ms)
}
