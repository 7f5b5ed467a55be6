package host

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const clocksourceDir = "/sys/devices/system/clocksource/clocksource0/"

// Clocksource returns the counter in use, and those that the kernel could use.
func Clocksource() (Source, error) {
	current, err := os.ReadFile(clocksourceDir + "current_clocksource")
	if err != nil {
		return Source{}, err
	}
	available, err := os.ReadFile(clocksourceDir + "available_clocksource")
	if err != nil {
		return Source{}, err
	}
	return Source{strings.TrimSpace(string(current)), strings.Fields(string(available))}, nil
}

// ReadKernel returns the kernel's view of the wall clock. It needs no privilege.
func ReadKernel() (Kernel, error) {
	if inFilteredUnit() {
		return Kernel{}, errors.New("adjtimex is not called in a systemd unit that filters system calls")
	}
	var tx unix.Timex // with no modes, adjtimex only reads
	state, err := unix.Adjtimex(&tx)
	if err != nil {
		return Kernel{}, fmt.Errorf("adjtimex: %w", err)
	}
	return kernelOf(state, &tx), nil
}

// inFilteredUnit reports whether systemd may kill this process for calling adjtimex, which the usual
// SystemCallFilter=@system-service leaves out. A filter cannot be read, so any is suspected. Those of
// container runtimes allow the call, or make it fail.
var inFilteredUnit = sync.OnceValue(func() bool {
	status, _ := os.ReadFile("/proc/self/status") // without it, no filter is seen
	return os.Getenv("INVOCATION_ID") != "" && strings.Contains(string(status), "\nSeccomp:\t2")
})

func kernelOf(state int, tx *unix.Timex) Kernel {
	const userHz = 100 // on every architecture that Go supports
	k := Kernel{
		Synchronized: state != unix.TIME_ERROR,
		MaxError:     time.Duration(tx.Maxerror) * time.Microsecond,
		FrequencyPPM: float64(tx.Tick)*userHz - 1e6 + float64(tx.Freq)/(1<<16),
		Pending:      time.Duration(tx.Offset),
		TAIOffset:    time.Duration(tx.Tai) * time.Second,
	}
	if tx.Status&unix.STA_NANO == 0 {
		k.Pending *= time.Microsecond
	}
	switch {
	case tx.Status&unix.STA_INS != 0:
		k.Leap = 1
	case tx.Status&unix.STA_DEL != 0:
		k.Leap = -1
	}
	return k
}

func readOnce() Reading {
	before := read(unix.CLOCK_MONOTONIC)
	boot, raw, wall := read(unix.CLOCK_BOOTTIME), read(unix.CLOCK_MONOTONIC_RAW), read(unix.CLOCK_REALTIME)
	spread := read(unix.CLOCK_MONOTONIC) - before
	return Reading{Wall: time.Unix(0, int64(wall)), Monotonic: before + spread/2, Raw: raw, Boot: boot, Spread: spread}
}

func read(clock int32) time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(clock, &ts) // every kernel that Go runs on has these clocks
	return time.Duration(ts.Nano())
}
