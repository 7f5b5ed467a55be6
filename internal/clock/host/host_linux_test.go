package host

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestKernelOf(t *testing.T) {
	for name, c := range map[string]struct {
		state int
		tx    unix.Timex
		want  Kernel
	}{
		"never synchronised": {unix.TIME_ERROR, unix.Timex{Tick: 10_000, Maxerror: 16e6, Status: unix.STA_UNSYNC}, Kernel{MaxError: NoBound}},
		"ntpd, in microseconds": {unix.TIME_OK, unix.Timex{Tick: 10_000, Freq: -25 << 15, Offset: 300, Maxerror: 9000, Tai: 37},
			Kernel{Synchronized: true, FrequencyPPM: -12.5, Pending: 300 * time.Microsecond, MaxError: 9 * time.Millisecond, TAIOffset: 37 * time.Second}},
		"in nanoseconds, before a leap": {unix.TIME_INS, unix.Timex{Tick: 10_000, Offset: -300, Status: unix.STA_NANO | unix.STA_INS}, Kernel{Synchronized: true, Pending: -300, Leap: 1}},
		"chrony at its fastest":         {unix.TIME_OK, unix.Timex{Tick: 10_833, Freq: 33 << 16}, Kernel{Synchronized: true, FrequencyPPM: 83_333}},
	} {
		if got := kernelOf(c.state, &c.tx); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestRead_TakesEachClock(t *testing.T) {
	clocks := []int32{unix.CLOCK_REALTIME, unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_BOOTTIME}
	var before []time.Duration
	for _, clock := range clocks {
		before = append(before, read(clock))
	}
	r := Read()
	for i, got := range []time.Duration{time.Duration(r.Wall.UnixNano()), r.Monotonic, r.Raw, r.Boot} {
		if after := read(clocks[i]); got < before[i] || got > after {
			t.Errorf("clock %d: got %v, want from %v to %v", clocks[i], got, before[i], after)
		}
	}
}

func TestRatePPM(t *testing.T) {
	from := Reading{Monotonic: time.Hour, Raw: time.Minute, Spread: 100}
	to := Reading{Monotonic: time.Hour + 2001*time.Millisecond, Raw: time.Minute + 2*time.Second, Spread: 300}
	if ppm, within := RatePPM(from, to); math.Abs(ppm-500) > 1e-6 || math.Abs(within-0.1) > 1e-6 {
		t.Errorf("got %v ± %v ppm, want 500 ± 0.1", ppm, within)
	}
}

func TestParseNamespace(t *testing.T) {
	for text, want := range map[string]Namespace{
		"monotonic           0         0\nboottime            0         0\n": {},
		"monotonic      86400         0\nboottime           -3 500000000\n":  {24 * time.Hour, -2500 * time.Millisecond},
		"1 5 0\n7 6 0\n": {5 * time.Second, 6 * time.Second},
	} {
		if got, err := parseNamespace(text); got != want || err != nil {
			t.Errorf("%q: got %+v and %v, want %+v", text, got, err, want)
		}
	}
	if _, err := parseNamespace("monotonic soon\n"); err == nil {
		t.Error("a line with no offset passed")
	}
}

// The monotonic clock stands in for a PTP device: it is read by the same call, and is far from UTC.
func TestClockAhead_IsReadNotAssumed(t *testing.T) {
	r := Read()
	want := r.Monotonic - time.Duration(r.Wall.UnixNano())
	if got, err := clockAhead(unix.CLOCK_MONOTONIC); err != nil || (got-want).Abs() > 100*time.Millisecond {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestPTPClocks_ListsOneThatCannotBeRead(t *testing.T) {
	class, devices := t.TempDir(), t.TempDir()
	if err := os.Mkdir(filepath.Join(class, "ptp3"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(class, "ptp3", "clock_name"), []byte("KVM virtual PTP\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want := PTPClock{Device: filepath.Join(devices, "ptp3"), Name: "KVM virtual PTP", Err: unix.ENOENT}
	if got, err := ptpClocks(class, devices); err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestInterfaceOf(t *testing.T) {
	for want, info := range map[Interface]unix.EthtoolTsInfo{
		{"software", false, ""}:           {So_timestamping: 0x1a, Phc_index: -1},
		{"receives", false, "/dev/ptp0"}:  {So_timestamping: 0x5e},
		{"both ways", true, "/dev/ptp12"}: {So_timestamping: 0x5f, Phc_index: 12},
	} {
		if got := interfaceOf(want.Name, &info); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// The child stands for a unit with SystemCallFilter=@system-service, which leaves adjtimex out.
func TestReadKernel_SurvivesAHardenedUnit(t *testing.T) {
	const unit = "of-this-test"
	if os.Getenv("INVOCATION_ID") != unit {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "INVOCATION_ID="+unit)
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_ADJTIMEX, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_KILL_PROCESS},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
	if k, err := ReadKernel(); err == nil {
		t.Errorf("got %+v, want an error", k)
	}
}
