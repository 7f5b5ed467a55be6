// Package socket makes the reads and writes of a TCP connection cheaper.
//
// Go's sockets never block, yet each system call on one tells the scheduler that it might. That wakes
// the runtime's monitor thread, which then polls every 20 µs, and may hand the processor to another
// thread. For a stream that wakes for each token, this is a sixth of the gateway's CPU. On Linux, [Lean]
// makes the same calls without telling the scheduler. Waits and deadlines are still package net's.
package socket

import "net"

// WriteAll writes pieces as [net.Buffers.WriteTo] does, and consumes them likewise.
func WriteAll(c net.Conn, pieces *net.Buffers) (int64, error) {
	if lean, ok := c.(interface {
		writeAll(*net.Buffers) (int64, error)
	}); ok {
		return lean.writeAll(pieces)
	}
	return pieces.WriteTo(c)
}
