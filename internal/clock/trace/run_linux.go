//go:build amd64 || arm64

package trace

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hourgate/hourgate/internal/clock/host"
)

// Run traces until the process ends, o.Duration has passed or ctx is done, and returns what it saw
// by then. A command that still runs is then stopped; any other process is left as it was.
func Run(ctx context.Context, o Options) (*Result, error) {
	// A trace is of use without either of these.
	source, _ := host.Clocksource()
	cost, _ := host.ReadCost()
	t := tracer{Options: o, process: -1, result: &Result{Clocksource: source.Current, ReadNS: math.Round(cost.Median)}}
	defer t.close()
	if len(o.Command) == 0 {
		if err := t.attach(o.PID); err != nil {
			return nil, err
		}
		return t.result, t.watch(ctx)
	}

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	cmd := exec.CommandContext(running, o.Command[0], o.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = o.Stdin, o.Output, o.Output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, grace
	if err := startHeld(cmd, t.attach); err != nil {
		return nil, err
	}
	err := t.watch(ctx)
	if !t.ended {
		stop()
	}
	_ = cmd.Wait()
	if t.ended && cmd.ProcessState != nil { // its failure is a result, and not ours
		t.result.ExitStatus = new(exitStatus(cmd.ProcessState))
	}
	return t.result, err
}

type tracer struct {
	Options
	result  *Result
	session *session
	process int  // a descriptor, or -1, which poll ignores
	ended   bool // the process has
}

func (t *tracer) attach(pid int) (err error) {
	r := t.result
	if pid != 0 {
		if t.process, err = openProcess(pid); err != nil {
			return err
		}
		r.PID = &pid
	}
	if err := t.chooseProbes(pid); err != nil {
		return err
	}
	if t.session, err = attach(pid, r.Probes, r.Libc); err != nil {
		return err
	}
	r.confined = t.session.namespace != nil
	if t.Attached != nil {
		t.Attached()
	}
	return nil
}

// chooseProbes leaves out that of libc where there is no library, or where it could do harm.
func (t *tracer) chooseProbes(pid int) (err error) {
	r, libc := t.result, t.Libc
	if slices.Contains(t.Probes, Syscall) {
		r.Probes = append(r.Probes, Syscall)
	}
	if !slices.Contains(t.Probes, Libc) {
		return nil
	}
	if libc == "" {
		if libc, err = findLibc(t.PID); err != nil { // a command has not yet loaded its own
			return err
		}
	}
	switch {
	case libc == "":
		r.noLibc = " (no C library was found, as in a Go program or a static binary; --libc names one)"
	case riskyKernel.MatchString(kernelRelease()) && mayBeFiltered(pid):
		r.noLibc = " (on this kernel the probe can crash a process that has a seccomp filter; Linux 6.14 mends that)"
	default:
		r.Probes, r.Libc = append(r.Probes, Libc), libc
	}
	if len(r.Probes) == 0 {
		return badTarget("libc cannot be probed%s", r.noLibc)
	}
	return nil
}

// maxWait bounds how late the end of ctx is noticed.
const maxWait = 100 * time.Millisecond

// watch samples the counts at the end of each of the timeline's columns, and completes the result.
func (t *tracer) watch(ctx context.Context) error {
	r, start := t.result, time.Now()
	for over := false; !over; {
		at, width := time.Since(start), r.timeline.width()
		wait := min(width-at%width, maxWait)
		if t.Duration > 0 {
			wait = max(min(wait, t.Duration-at), 0)
		}
		timeout := unix.NsecToTimespec(wait.Nanoseconds())
		ready, err := unix.Ppoll([]unix.PollFd{{Fd: int32(t.process), Events: unix.POLLIN}}, &timeout, nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		elapsed := time.Since(start)
		t.ended, r.DurationMS = ready > 0, float64(elapsed.Microseconds())/1000
		if over = t.ended || ctx.Err() != nil || t.Duration > 0 && elapsed >= t.Duration; over {
			t.session.detach()
		}
		total, err := t.session.total()
		if err != nil {
			return err
		}
		r.timeline.record(at, &total.Times)
		r.Lost = total.Lost
	}
	var err error
	r.Rows, err = t.session.readRows()
	r.conclude()
	return err
}

func (t *tracer) close() {
	if t.session != nil {
		t.session.close()
	}
	if t.process >= 0 {
		unix.Close(t.process)
	}
}
