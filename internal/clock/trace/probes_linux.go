//go:build amd64 || arm64

package trace

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// The sizes of the kernel's tables.
const (
	maxRows  = 8192
	maxTasks = 32768 // in a call at once, or descended from the target
)

// A session is the probes of one trace. The kernel removes them when Hourgate ends, however it does.
type session struct {
	assembler
	links, held []io.Closer
}

// attach puts the probes in place. Target is zero for the machine.
func attach(target int, probes []Probe, libc string) (_ *session, err error) {
	s := &session{assembler: assembler{target: target, self: os.Getpid()}}
	defer func() {
		if err != nil {
			s.close()
			err = explain(err)
		}
	}()
	if s.namespace, err = ownNamespace(); err != nil {
		return nil, err
	}
	if err := s.createTables(); err != nil {
		return nil, err
	}
	if slices.Contains(probes, Syscall) {
		if err := s.attachSyscall(); err != nil {
			return nil, err
		}
	}
	if slices.Contains(probes, Libc) {
		if err := s.attachLibc(libc); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// explain adds to the kernel's refusal what would lift it.
func explain(err error) error {
	switch {
	case errors.As(err, new(BadTarget)):
		return err
	case errors.Is(err, os.ErrPermission) && os.Geteuid() != 0:
		return errors.New("tracing needs root: run it with sudo, or with CAP_BPF and CAP_PERFMON (for the libc probe, CAP_SYS_ADMIN too)")
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("tracing needs CAP_BPF and CAP_PERFMON (for the libc probe, CAP_SYS_ADMIN too), which root lacks in most containers, "+
			"and no seccomp filter or kernel lockdown may forbid bpf(2): %w", err)
	}
	return fmt.Errorf("tracing needs Linux 5.8 or later, built with CONFIG_BPF_EVENTS and, for the libc probe, CONFIG_UPROBE_EVENTS: %w", err)
}

func (s *session) createTables() error {
	// Kernels before 5.11 count maps against this process's limit. Whoever may trace there can raise it.
	// Package rlimit would call bpf(2) at the start of every command, for which a seccomp filter may kill it.
	_ = unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY})
	for _, t := range []struct {
		m          **ebpf.Map
		kind       ebpf.MapType
		key, value uintptr
		entries    uint32
	}{
		{&s.calls, ebpf.Hash, unsafe.Sizeof(callKey{}), unsafe.Sizeof(callValue{}), maxTasks},
		{&s.rows, ebpf.Hash, unsafe.Sizeof(rowKey{}), unsafe.Sizeof(rowValue{}), maxRows},
		{&s.blank, ebpf.Array, 4, unsafe.Sizeof(rowValue{}), 1},
		{&s.tallies, ebpf.PerCPUArray, 4, unsafe.Sizeof(tally{}), 1},
		{&s.children, ebpf.Hash, 8, 8, maxTasks},
	} {
		m, err := ebpf.NewMap(&ebpf.MapSpec{Type: t.kind, KeySize: uint32(t.key), ValueSize: uint32(t.value), MaxEntries: t.entries})
		if errors.Is(err, unix.EPERM) {
			return unix.EPERM // the library's words blame the limit on locked memory
		} else if err != nil {
			return err
		}
		*t.m, s.held = m, append(s.held, m)
	}
	return nil
}

func (s *session) attachSyscall() error {
	type hook struct {
		name string
		code code
	}
	// What ends a thing is attached before what begins it, so that no entry is left behind.
	hooks := []hook{{"sys_exit", s.leave(Syscall)}, {"sys_enter", s.enterSyscall()}}
	if s.target != 0 {
		hooks = append(hooks, hook{"sched_process_exit", s.forget()}, hook{"sched_process_fork", s.fork()})
	}
	for _, h := range hooks {
		err := s.run(ebpf.RawTracepoint, h.code, func(p *ebpf.Program) (link.Link, error) {
			return link.AttachRawTracepoint(link.RawTracepointOptions{Name: h.name, Program: p})
		})
		if err != nil {
			return fmt.Errorf("%s: %w", h.name, err)
		}
	}
	return nil
}

func (s *session) attachLibc(path string) error {
	const symbol = "clock_gettime"
	library, err := link.OpenExecutable(path)
	if err != nil {
		return BadTarget{err}
	}
	// With a PID, the kernel sets its breakpoint in that process alone.
	only := &link.UprobeOptions{PID: s.target}
	err = s.run(ebpf.Kprobe, s.leave(Libc), func(p *ebpf.Program) (link.Link, error) { return library.Uretprobe(symbol, p, only) })
	if err == nil {
		err = s.run(ebpf.Kprobe, s.enterLibc(), func(p *ebpf.Program) (link.Link, error) { return library.Uprobe(symbol, p, only) })
	}
	if errors.Is(err, link.ErrNoSymbol) || errors.As(err, new(*elf.FormatError)) {
		return badTarget("%s has no function %s", path, symbol)
	}
	return err
}

// run loads a program, and attaches it.
func (s *session) run(kind ebpf.ProgramType, c code, attach func(*ebpf.Program) (link.Link, error)) error {
	// The kernel keeps the helpers that read registers and tasks for programs whose licence is compatible with its own.
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{Name: "hourgate_clock", Type: kind, Instructions: c, License: "Dual MIT/GPL"})
	if err != nil {
		return err
	}
	s.held = append(s.held, program)
	l, err := attach(program)
	if err == nil {
		s.links = append(s.links, l)
	}
	return err
}

// detach stops the counting, and keeps the counts.
func (s *session) detach() {
	for _, l := range slices.Backward(s.links) {
		l.Close()
	}
	s.links = nil
}

func (s *session) close() {
	s.detach()
	for _, c := range s.held {
		c.Close()
	}
}

// total adds up what the CPUs have seen so far.
func (s *session) total() (sum tally, err error) {
	var each []tally
	if err := s.tallies.Lookup(uint32(0), &each); err != nil {
		return sum, fmt.Errorf("reading the counts: %w", err)
	}
	for i := range each {
		sum.Times.add(&each[i].Times)
		sum.Lost += each[i].Lost
	}
	return sum, nil
}

func (s *session) readRows() ([]Row, error) {
	rows := []Row{}
	var key rowKey
	var value rowValue
	entries := s.rows.Iterate()
	for entries.Next(&key, &value) {
		calls := value.Times.total()
		if calls == 0 { // its first was under way as the trace ended
			continue
		}
		rows = append(rows, Row{
			PID: int(key.PID), Process: processName(int(key.PID), unix.ByteSliceToString(value.Name[:])), Probe: Probes[key.Probe],
			MeanNS: math.Round(float64(value.Nanos) / float64(calls)), clock: key.Clock, times: value.Times,
		})
	}
	return rows, entries.Err()
}
