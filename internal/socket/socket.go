// Package socket makes the reads and writes of a TCP connection cheaper.
//
// Go's sockets never block, yet each system call on one tells the scheduler that it might. That wakes
// the runtime's monitor thread, which then polls every 20 µs, and may hand the processor to another
// thread. For a stream that wakes for each token, this is a sixth of the gateway's CPU. On Linux, [Lean]
// makes the same calls without telling the scheduler. Waits and deadlines are still package net's.
package socket

import "net"

// Offer writes as much of pieces as c takes without waiting, and returns the rest. Unless c
// is [Lean] that is all of them. After a failure it is too, and the next write fails.
func Offer(c net.Conn, pieces [][]byte) (rest [][]byte) {
	n := offer(c, pieces)
	for len(pieces) > 0 && len(pieces[0]) <= n {
		n, pieces = n-len(pieces[0]), pieces[1:]
	}
	if n > 0 {
		pieces[0] = pieces[0][n:]
	}
	return pieces
}
