package clock

import (
	"fmt"
	"math"
	"slices"

	"github.com/hourgate/hourgate/internal/clock/daemon"
	"github.com/hourgate/hourgate/internal/clock/finding"
	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/insight/story"
)

const (
	slowReadNS = 400 // through the vDSO a read takes tens of nanoseconds
	// slewPPM is more than the correction of any sound crystal.
	slewPPM = 250
)

func (r *Report) judgeKernel(maxOffsetMS float64, allDaemons bool) {
	steered := slices.ContainsFunc(r.Daemons, (*daemon.Daemon).Steers)
	followed := slices.ContainsFunc(r.Daemons, func(d *daemon.Daemon) bool { return d.Steers() && d.State != nil && d.State.Synchronized })
	const unsynchronized = "The kernel says that the clock is not synchronised"
	switch {
	case !r.Synchronized.Valid:
	case r.Synchronized.V && r.MaxErrorMS.V > max(maxOffsetMS, 1000): // it grows by 0.5 s between two slow polls
		r.Findings.Add(finding.Warning, "wide_error_bound", "", "The kernel vouches for the clock only to within "+story.Duration(r.MaxErrorMS.V)+".",
			"That bound grows while no server answers. See that the daemon runs, and reaches its servers.")
	case r.Synchronized.V:
	case followed:
		r.Findings.Add(finding.Note, "unsynchronized", "", unsynchronized+", though the daemon says that it is.", "With chrony, add `rtcsync` to its file.")
	case steered || !allDaemons:
		r.Findings.Add(finding.Warning, "unsynchronized", "", unsynchronized+".", "See that the daemon runs, and reaches its servers.")
	default:
		r.Findings.Add(finding.Warning, "unsynchronized", "", unsynchronized+", and no daemon is seen to steer it. A clock left alone drifts by up to a few seconds a day.",
			"Run chrony here or, if this is a container, on its host. If a hypervisor keeps the clock, --ntp shows how well.")
	}
	if r.LeapPending {
		r.Findings.Add(finding.Warning, "leap_pending", "", "The kernel will step the clock for a leap second at midnight UTC.",
			"Expect wall times around then to repeat, or to be out of order. Durations are not touched.")
	}
}

func (r *Report) judgeDaemons(maxOffsetMS float64) {
	for _, d := range r.Daemons {
		if d.State == nil || !d.State.Synchronized || math.Abs(d.State.OffsetMS) <= maxOffsetMS {
			continue
		}
		severity := finding.Warning
		if math.Abs(d.State.OffsetMS)-d.State.DistanceMS > maxOffsetMS {
			severity = finding.Problem
		}
		r.Findings.Add(severity, "daemon_offset", "", fmt.Sprintf("By %s's own account, the clock is %s its sources.", d.Kind, relative(d.State.OffsetMS)),
			"If it steers the clock, it is correcting that now. To be done at once, step the clock while nothing runs that a jump would hurt.")
	}
}

func (r *Report) judgeClocks() {
	r.judgeReads()
	if rate := r.RatePPM.V; math.Abs(rate)-r.RateWithinPPM.V > slewPPM {
		way := "long"
		if rate < 0 {
			way = "short"
		}
		r.Findings.Add(finding.Warning, "slewing", "", fmt.Sprintf("The clock is being slewed by %+.0f ppm, so durations measured now come out %.2g%% too %s.", rate, math.Abs(rate)/1e4, way),
			"It ends once the daemon has corrected the clock. If it recurs, `hourgate clock watch` shows when.")
	}
	if step := r.SteppedMS.V; step != 0 {
		r.Findings.Add(finding.Problem, "stepped", "", "The wall clock jumped by "+story.Duration(step)+" during this check.",
			"Find what set it: the daemon, a hypervisor's guest tools, or ntpdate in a crontab.")
	}
	if ns := r.Namespace; ns != nil {
		r.Findings.Add(finding.Note, "time_namespace", "",
			fmt.Sprintf("This process is in a time namespace, which adds %s to the monotonic clock and %s to the boot clock. The wall clock, rates and durations are not touched.",
				story.Duration(ns.MonotonicMS), story.Duration(ns.BootMS)),
			"Do not compare its monotonic readings or uptime with those from outside, such as the kernel's log or eBPF's.")
	}
	if len(r.Unseen) > 0 {
		var things []string
		for _, u := range r.Unseen {
			things = append(things, u.What)
		}
		r.Findings.Add(finding.Note, "unseen", "", fmt.Sprintf("This check could not see %s (%s).", story.List(things, "or"), r.Unseen[0].Why),
			"They are read on Linux, with /proc and /sys mounted. --ntp works everywhere.")
	}
}

func (r *Report) judgeReads() {
	remedy := "`dmesg | grep -i clocksource` says why the kernel gave up the TSC. Look for `clocksource=` or `notsc` on its command line, and update the firmware or the hypervisor."
	if slices.Contains(r.Clocksources, "tsc") && r.Clocksource.V != "tsc" {
		remedy = "The kernel also offers tsc. If that is stable on this machine, boot with `clocksource=tsc`."
	}
	switch {
	case host.IsSlow(r.Clocksource.V):
		r.Findings.Add(finding.Warning, "slow_clocksource", "",
			fmt.Sprintf("The kernel has fallen back to the clocksource %s, which is slow or coarse. With tsc, a read takes a few tens of nanoseconds.", r.Clocksource.V), remedy)
	case r.ReadNS.V > slowReadNS:
		r.Findings.Add(finding.Warning, "slow_read", "", fmt.Sprintf("A read of the clock takes %.0f ns, so it is probably a system call, or emulated.", r.ReadNS.V),
			"`hourgate clock trace` shows who pays for it. In a virtual machine or a sandbox, ask for a stable TSC.")
	}
}

// judgePTP never assumes the distance of TAI from UTC: it is the kernel's, or it is not known.
func (r *Report) judgePTP() {
	const closeMS, firstLeapsS, manyLeapsS = 100, 10, 60 // TAI was 10 s ahead when leap seconds began
	for _, c := range r.PTP {
		ms, ok := c.OffsetMS.Get()
		seconds := math.Round(ms / 1000)
		whole := math.Abs(ms-1000*seconds) < closeMS
		switch {
		case !ok:
			r.Findings.Add(finding.Note, "ptp_unread", c.Device, "This PTP clock could not be read: "+c.Error+".", "Run this as root, or as a user who may read the device.")
		case whole && (seconds == 0 || seconds == r.TAIOffsetS.V):
		case whole && seconds >= firstLeapsS && seconds <= manyLeapsS && r.TAIOffsetS.Valid:
			r.Findings.Add(finding.Warning, "ptp_tai", c.Device,
				fmt.Sprintf("This PTP clock is %.0f s ahead of the wall clock, but the kernel has TAI %.0f s ahead. One of them has the wrong number of leap seconds.", seconds, r.TAIOffsetS.V),
				"Take the offset from the grandmaster, as `phc2sys -w` does, and not from a fixed -O.")
		case whole && seconds >= firstLeapsS && seconds <= manyLeapsS:
			r.Findings.Add(finding.Note, "ptp_tai", c.Device,
				fmt.Sprintf("This PTP clock is %.0f s ahead of the wall clock, so it probably keeps TAI. The kernel has not been told TAI's offset.", seconds),
				"Whatever reads it must take that off. chrony's `leapsectz` tells the kernel the offset.")
		default:
			r.Findings.Add(finding.Note, "ptp_free", c.Device, "The wall clock is "+relative(ms)+" this PTP clock, so neither follows the other.",
				"That is harmless unless you use it. If you do, run ptp4l and phc2sys, or give it to chrony as a `refclock PHC`.")
		}
	}
	if i := slices.IndexFunc(r.Interfaces, func(i Interface) bool { return i.Hardware }); i >= 0 {
		name := r.Interfaces[i].Name
		r.Findings.Add(finding.Note, "hardware_timestamping", name, "This interface can stamp packets in hardware, which keeps the host's own delays out of NTP and PTP.",
			"If nothing uses that yet, add `hwtimestamp "+name+"` to chrony's file.")
	}
}
