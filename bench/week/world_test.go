//go:build bench

package week

import (
	"time"

	"github.com/hourgate/hourgate/internal/sim"
)

const day, week = 24 * time.Hour, 7 * 24 * time.Hour

// monday is the first after virtual time begins.
var monday = time.Date(2000, time.January, 3, 0, 0, 0, 0, time.UTC)

// The providers serve the same models at the same prices. East is preferred.
const (
	east, west           = "east", "west"
	chatModel, reasoner  = "sim-chat", "sim-reasoner"
	eastPeak, aroundPeak = 15 * time.Hour, 2 * time.Hour

	// East is down on Wednesday morning. That is away from its peak, or the direct client's failures would set its p95.
	outageFrom, outageUntil = 2*day + 9*time.Hour, 2*day + 11*time.Hour
)

// What the callers need.
const (
	chatSLO  = 2 * time.Second // to the first answer
	deadline = 30 * time.Second
	jobDue   = 36 * time.Hour
)

// Dollars for a million tokens, and the factor of a batch.
const inputPrice, cachedPrice, outputPrice, batchPrice = 1, 0.1, 4, 0.5

// A world says how the providers' load follows the hour.
type world struct {
	name     string
	swing    float64
	westPeak time.Duration
}

var (
	mainWeek    = world{"main", 2.4, eastPeak - 8*time.Hour}
	unkindWeeks = []world{{"no rhythm", 1, eastPeak}, {"same peak", 2.4, eastPeak}}
)

// providers starts both. All that is not set here is the simulator's default.
//
// They share a seed, so a call has the same luck and the same need to think wherever it goes. Arms then
// differ by their choices and not by chance, and in the unkind weeks there is nothing to gain by moving.
func (w world) providers(seed uint64) map[string]*sim.Server {
	start := func(peak time.Duration, faults ...sim.Fault) *sim.Server {
		model := sim.DefaultConfig()
		model.Seed, model.Swing, model.PeakHour, model.Faults, model.Metered = seed, w.swing, peak.Hours(), faults, true
		model.ChunkTokens = 128 // which spares CPU, and moves neither a first token nor a last
		return sim.New(model)
	}
	return map[string]*sim.Server{
		east: start(eastPeak, sim.Fault{Kind: sim.FaultOutage, From: outageFrom, Until: outageUntil}),
		west: start(w.westPeak),
	}
}

// nearPeak reports whether a time since Monday began is near east's peak, on any of the seven days.
func nearPeak(at time.Duration) bool { return (at%day - eastPeak).Abs() <= aroundPeak }

func inOutage(at time.Duration) bool { return at >= outageFrom && at < outageUntil }

func dollars(b sim.Bill) float64 {
	usd := (float64(b.Input-b.Cached)*inputPrice + float64(b.Cached)*cachedPrice + float64(b.Output)*outputPrice) / 1e6
	if b.Later {
		return usd * batchPrice
	}
	return usd
}
