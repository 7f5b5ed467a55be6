//go:build !unix

package socket

import "net"

// CanTellQuiet is false, since here a socket cannot be tried without waiting.
const CanTellQuiet = false

// Quiet reports that c is not known to be open.
func Quiet(net.Conn) bool { return false }
