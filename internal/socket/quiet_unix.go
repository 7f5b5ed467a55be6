//go:build unix

package socket

import (
	"errors"
	"net"
	"syscall"
)

// CanTellQuiet is set where [Quiet] works.
const CanTellQuiet = true

// Quiet reports whether an idle connection is known to be open, with nothing to
// read. Nobody watches it while it is idle, so its server may have closed it.
func Quiet(c net.Conn) (ok bool) {
	if lean, isLean := c.(interface{ quiet() bool }); isLean {
		return lean.quiet()
	}
	socket, isSocket := c.(syscall.Conn)
	if !isSocket {
		return false
	}
	raw, err := socket.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			var b [1]byte
			_, readErr := syscall.Read(int(fd), b[:]) // Go's sockets do not block
			ok = errors.Is(readErr, syscall.EAGAIN)
		})
	}
	return ok && err == nil
}
