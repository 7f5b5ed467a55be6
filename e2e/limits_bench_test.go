//go:build bench && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// Touching these gigabytes takes a minute. The packages that hold the limits test their refusals.
func TestLimits_OfAReshapedStream_JustUnderAndFarOver(t *testing.T) {
	t.Parallel()
	const assembled, translated = "POST /v1/chat/completions", "POST /v1/responses"
	for _, c := range []struct {
		line string
		limitCase
	}{
		{translated, limitCase{"translated", nil, fmt.Sprint("X-Send: text ", 63<<20), 200, `"usage"`}},
		{translated, limitCase{"translated without end", nil, fmt.Sprint("X-Send: text ", endless), 200, "limit of 64 MiB"}},
		{assembled, limitCase{"assembled", nil, fmt.Sprint("X-Send: text ", 255<<20), 200, "stop"}},
		{assembled, limitCase{"assembled without end", nil, fmt.Sprint("X-Send: text ", endless), 502, "limit of 256 MiB"}},
	} {
		s := startCapped(t, 2048, "routes: {m: {targets: [p/m], stream_upstream: true}}")
		if c.body = strings.NewReader(`{"model":"m"}`); c.line == translated {
			c.body = strings.NewReader(`{"model":"m","stream":true,"store":false,"input":"hi"}`)
		}
		c.tryAt(t, s, c.line)
		check(t, s.Stop())
	}
}
