//go:build !linux || race

package socket

import "net"

// Lean returns c. The race detector learns the order of events from package syscall's own reads and writes.
func Lean(c net.Conn) net.Conn { return c }

func offer(net.Conn, [][]byte) int { return 0 }
