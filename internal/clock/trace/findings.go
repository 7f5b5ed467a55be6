package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/story"
)

// vdsoSources are the clocksources that user space can read, at least on a stable counter.
var vdsoSources = []string{"tsc", "kvm-clock", "xen", "hyperv_clocksource_tsc_page", "arch_sys_counter"}

// conclude completes a result from its rows' histograms.
func (r *Result) conclude() {
	for i := range r.Rows {
		row := &r.Rows[i]
		row.Clock, row.Calls = row.clock.String(), row.times.total()
		row.P50NS, row.P99NS = row.times.quantile(0.5), row.times.quantile(0.99)
		r.Calls += row.Calls
	}
	slices.SortFunc(r.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.PID, b.PID), cmp.Compare(a.clock, b.clock), cmp.Compare(a.Probe, b.Probe))
	})
	r.Findings, r.Limits = r.findings(), r.limits()
}

func (r *Result) has(p Probe) bool { return slices.Contains(r.Probes, p) }

func (r *Result) findings() []string {
	var avoidable, needed uint64
	var libc histogram
	for i := range r.Rows {
		switch row := &r.Rows[i]; {
		case row.Probe == Libc && clocks[row.clock].vdso:
			libc.add(&row.times)
		case row.Probe == Libc:
		case clocks[row.clock].vdso:
			avoidable += row.Calls
		default:
			needed += row.Calls
		}
	}
	found := []string{}
	if r.has(Syscall) {
		found = append(found, r.judgeSystemCalls(avoidable))
	}
	if needed > 0 {
		found = append(found, fmt.Sprintf("The kernel took %s for CPU-time, alarm or device clocks. Those always need one, and show no fault.",
			count(needed, "system call")))
	}
	if libc.total() > 0 {
		found = append(found, fmt.Sprintf("A call of libc took %s at the median with the probe on it, and a read with no probe takes %s here. "+
			"Trust libc's counts, and not its times.", Nanos(libc.quantile(0.5)), Nanos(r.ReadNS)))
	}
	if r.Lost > 0 {
		found = append(found, fmt.Sprintf("The counts are too low: the kernel's tables had no room %s. Trace fewer processes, or for less time.",
			count(r.Lost, "time")))
	}
	return found
}

// judgeSystemCalls explains those for clocks that the vDSO can serve.
func (r *Result) judgeSystemCalls(n uint64) string {
	const remedy = "`hourgate clock` says what to do about it."
	fellBack := r.Clocksource != "" && !slices.Contains(vdsoSources, r.Clocksource)
	switch {
	case n == 0 && fellBack:
		return fmt.Sprintf("No read of a wall or monotonic clock entered the kernel, but the clocksource is %s, with which every precise read does. %s", r.Clocksource, remedy)
	case n == 0:
		return "No read of a wall or monotonic clock entered the kernel. That is healthy: any that were made went through the vDSO."
	case fellBack:
		return fmt.Sprintf("The time was read with %s, because the vDSO cannot read the clocksource %s. %s", count(n, "system call"), r.Clocksource, remedy)
	}
	return fmt.Sprintf("The time was read with %s, where the vDSO needs none. If only some programs do so, they make the call themselves. "+
		"If all do, the vDSO is off or the clocksource's counter is not stable.", count(n, "system call"))
}

func (r *Result) limits() []string {
	var limits []string
	if r.has(Syscall) {
		limits = append(limits, "The syscall probe sees only reads that enter the kernel, and times their part in there, with some of its own cost. "+
			"With a clocksource such as tsc, nearly all reads go through the vDSO and make no system call.")
	} else {
		limits = append(limits, "System calls were not traced.")
	}
	if r.has(Libc) {
		unseen := "programs with another copy of libc, as in containers"
		if r.PID != nil {
			unseen = "child processes"
		}
		limits = append(limits, fmt.Sprintf("The libc probe sees callers of %s, through the vDSO or not. It does not see Go programs, "+
			"static binaries or %s. It slows each call by far more than a read costs.", r.Libc, unseen))
	} else {
		limits = append(limits, "Calls of libc were not traced"+r.noLibc+", so reads through the vDSO are not counted. No probe sees those of Go programs.")
	}
	if r.has(Syscall) && r.has(Libc) {
		limits = append(limits, "A call of libc that enters the kernel is in a row of each probe.")
	}
	if r.confined {
		limits = append(limits, "Hourgate ran in a PID namespace, as in a container, and saw only the processes of that one.")
	}
	return limits
}

func count(n uint64, noun string) string { return story.Plural(int64(n), noun) }
