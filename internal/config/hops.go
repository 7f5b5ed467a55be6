package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// A Hop is a proxy between clients and Hourgate, or a client's own HTTP library.
type Hop struct {
	Name string  `yaml:"name"`
	Kind HopKind `yaml:"kind"`

	FirstByte HopLimit `yaml:"first_byte"` // if it is not given, Idle covers the first wait too
	Idle      HopLimit `yaml:"idle"`
	Total     HopLimit `yaml:"total"`
	// Buffers is set if it passes nothing on until the reply is whole.
	Buffers bool `yaml:"buffers"`
}

// A HopLimit is a timeout of a hop. If it is given as zero, there is none.
type HopLimit record.Opt[time.Duration]

// UnmarshalText reads a duration, or "none".
func (l *HopLimit) UnmarshalText(text []byte) (err error) {
	if l.Valid = true; strings.EqualFold(string(text), "none") {
		l.V = 0
	} else if l.V, err = ParseDuration(string(text)); err != nil {
		return errors.New("want a duration with a unit, such as 60s, or none")
	}
	return nil
}

// A HopKind names a well-known hop.
type HopKind string

// A HopSettings says what a kind of hop calls its limits. One that cannot be changed has no name.
type HopSettings struct{ Idle, Total string }

func after(d time.Duration) HopLimit { return HopLimit{V: d, Valid: true} }

// wellKnownHops has the limits that each has unless its operator changes them.
var wellKnownHops = map[HopKind]struct {
	Hop
	HopSettings
}{
	// nginx would buffer, but heeds the X-Accel-Buffering header of streams and padded replies.
	"nginx":       {Hop{Idle: after(time.Minute)}, HopSettings{Idle: "proxy_read_timeout"}},
	"alb":         {Hop{Idle: after(time.Minute)}, HopSettings{Idle: "idle_timeout.timeout_seconds"}},
	"api_gateway": {Hop{Total: after(29 * time.Second), Buffers: true}, HopSettings{Total: "the integration timeout"}},
	"cloudflare":  {Hop{Idle: after(125 * time.Second)}, HopSettings{Idle: "the Proxy Read Timeout"}},
	"gcp_lb":      {Hop{Total: after(30 * time.Second)}, HopSettings{Total: "the backend service's timeoutSec"}},
	"heroku":      {Hop{FirstByte: after(30 * time.Second), Idle: after(55 * time.Second)}, HopSettings{}},
	"envoy":       {Hop{Idle: after(5 * time.Minute), Total: after(15 * time.Second)}, HopSettings{"stream_idle_timeout", "the route's timeout"}},
	"undici":      {Hop{Idle: after(5 * time.Minute)}, HopSettings{Idle: "headersTimeout and bodyTimeout"}},

	"api_gateway_streaming":      {Hop{Idle: after(5 * time.Minute), Total: after(15 * time.Minute)}, HopSettings{}},
	"api_gateway_streaming_edge": {Hop{Idle: after(30 * time.Second), Total: after(15 * time.Minute)}, HopSettings{}},
}

// UnmarshalText reads a well-known name.
func (k *HopKind) UnmarshalText(text []byte) error {
	name := HopKind(keyword(string(text)))
	if _, known := wellKnownHops[name]; !known {
		return fmt.Errorf("unknown hop %q%s (write one of your own as {name: proxy, idle: 60s})", text, Suggest(string(name), hopKinds))
	}
	*k = name
	return nil
}

func hopKinds(yield func(string) bool) {
	for kind := range wellKnownHops {
		if !yield(string(kind)) {
			return
		}
	}
}

func (*Hop) alsoKeys() {}

// UnmarshalText reads a well-known hop that has its usual limits.
func (h *Hop) UnmarshalText(text []byte) error { return h.Kind.UnmarshalText(text) }

// Settings returns the names of h's limits at its maker.
func (h *Hop) Settings() HopSettings {
	if h.Kind == "" {
		return HopSettings{"its idle limit", "its total limit"}
	}
	return wellKnownHops[h.Kind].HopSettings
}

const maxHops = 16

func (c *Config) completeHops(src *source) {
	if len(c.Hops) > maxHops {
		src.fail("hops", "want at most %d", maxHops)
	}
	for i := range c.Hops {
		h := &c.Hops[i]
		var kind HopKind
		unknown := kind.UnmarshalText([]byte(h.Name))
		h.Kind = cmp.Or(h.Kind, kind)
		usual := wellKnownHops[h.Kind].Hop
		h.Name, h.Buffers = cmp.Or(h.Name, string(h.Kind)), h.Buffers || usual.Buffers
		h.FirstByte, h.Idle, h.Total = cmp.Or(h.FirstByte, usual.FirstByte), cmp.Or(h.Idle, usual.Idle), cmp.Or(h.Total, usual.Total)
		switch {
		case h.Name == "":
			src.fail("hops", "hop %d needs a name or a kind, as in {kind: nginx, idle: 2m}", i+1)
		case *h == Hop{Name: h.Name}:
			src.fail("hops", "%v", unknown)
		}
	}
}
