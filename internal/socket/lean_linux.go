//go:build !race

package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mostUnannounced is the largest transfer that the scheduler is not told of. It is too short to hold up a
// collection. A larger one may be followed by long work, which only a waking monitor would preempt.
const mostUnannounced = 256 << 10

// Lean returns a connection that behaves as c does, but that only one goroutine at a time may write to.
func Lean(c net.Conn) net.Conn {
	if tcp, ok := c.(*net.TCPConn); ok {
		return lean{tcp}
	}
	return c
}

type lean struct{ *net.TCPConn }

func (c lean) Read(p []byte) (int, error) {
	raw, err := c.SyscallConn()
	if err != nil || len(p) == 0 || len(p) > mostUnannounced {
		return c.TCPConn.Read(p)
	}
	var n int
	var errno unix.Errno
	err = raw.Read(func(fd uintptr) bool {
		n, errno = receive(fd, p)
		return errno != unix.EAGAIN
	})
	switch {
	case err != nil:
		return 0, c.failure("read", errors.Unwrap(err))
	case errno == unix.EINTR:
		return c.TCPConn.Read(p)
	case errno != 0:
		return 0, c.failure("read", os.NewSyscallError("read", errno))
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

// receive reads into p, which must not be empty, and does not wait.
func receive(fd uintptr, p []byte) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	return int(n), errno
}

func (c lean) Write(p []byte) (int, error) {
	n, err := c.send([][]byte{p})
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := c.TCPConn.Write(p[n:])
	return n + rest, err
}

func offer(c net.Conn, pieces [][]byte) (n int) {
	if c, ok := c.(lean); ok {
		n, _ = c.send(pieces)
	}
	return n
}

// send writes as much of pieces as the socket takes at once, which may be nothing.
func (c lean) send(pieces [][]byte) (int, error) {
	var vector [8]unix.Iovec
	count, size := min(len(pieces), len(vector)), 0
	for i, p := range pieces[:count] {
		vector[i].Base = unsafe.SliceData(p)
		vector[i].SetLen(len(p))
		size += len(p)
	}
	raw, err := c.SyscallConn()
	if err != nil || size > mostUnannounced {
		return 0, nil //nolint:nilerr // package net's write follows, and says why
	}
	message := unix.Msghdr{Iov: &vector[0]}
	message.SetIovlen(count)
	var n uintptr
	var errno unix.Errno
	err = raw.Write(func(fd uintptr) bool {
		n, _, errno = unix.RawSyscall(unix.SYS_SENDMSG, fd, uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
		return true
	})
	switch {
	case err != nil:
		return 0, c.failure("write", errors.Unwrap(err))
	case errno == unix.EAGAIN, errno == unix.EINTR:
		return 0, nil
	case errno != 0:
		return 0, c.failure("write", os.NewSyscallError("write", errno))
	}
	return int(n), nil
}

// failure words an error as package net would, since net/http looks into it.
func (c lean) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

func (c lean) quiet() (ok bool) {
	raw, err := c.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			_, errno := receive(fd, make([]byte, 1))
			ok = errno == unix.EAGAIN
		})
	}
	return ok && err == nil
}
