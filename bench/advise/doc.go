// Package advise checks that advice keeps its word. It plays some traffic through the real gateway and the simulator,
// takes the advice, applies it as a user would, plays the same traffic again, and compares what was saved with the
// range that was stated.
//
//	go test -tags bench ./bench/advise -v
package advise
