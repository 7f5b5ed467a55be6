package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/clock/offset"
	"github.com/hourgate/hourgate/internal/pause"
)

// A Bound is the most by which a clock may be wrong.
type Bound struct {
	Error time.Duration
	Known bool
	Basis string // where Error comes from, or why it is not known
}

// A Gauge bounds this node's clock: by NTP servers if any answers, and else by what the kernel says.
type Gauge struct {
	Kernel  func() (host.Kernel, error)
	Servers []func(context.Context) (offset.Reply, error)
}

// Measure takes as long as span. The kernel's bound grows until the time daemon next renews it,
// so one reading would flatter it, and the span's worst is taken.
func (g Gauge) Measure(ctx context.Context, span time.Duration) Bound {
	worst := g.byKernel()
	for left := span; left > 0; left -= time.Second {
		if pause.For(ctx, min(left, time.Second)) != nil {
			return worst
		}
		if b := g.byKernel(); worst.Known && (!b.Known || b.Error > worst.Error) {
			worst = b
		}
	}
	var bounds []time.Duration
	var failure error
	for _, poll := range g.Servers {
		if r, err := poll(ctx); err != nil {
			failure = err
		} else {
			bounds = append(bounds, r.Offset.Abs()+r.Distance)
		}
	}
	if len(bounds) > 0 {
		// Most servers must bear it out, so one that shares the node's fault does not clear it.
		slices.Sort(bounds)
		return Bound{bounds[len(bounds)/2], true, fmt.Sprintf("NTP, with %d of %d servers answering", len(bounds), len(g.Servers))}
	}
	if failure != nil {
		worst.Basis += "; NTP: " + failure.Error()
	}
	return worst
}

func (g Gauge) byKernel() Bound {
	k, err := g.Kernel()
	switch {
	case err != nil:
		return Bound{Basis: "the kernel's state cannot be read: " + err.Error()}
	case !k.Synchronized || k.MaxError >= host.NoBound:
		return Bound{Basis: "the kernel says that it is not synchronised"}
	}
	return Bound{k.MaxError, true, "the kernel's bound"}
}
