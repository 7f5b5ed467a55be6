package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
)

// An Outlook is what is known of one target. It does not change once a Board has seen it.
type Outlook struct {
	Target  string
	Price   *catalog.Price   // nil if it is unknown
	Profile *profile.Profile // of the total time; nil if there is no history
	Sag     Sag

	// Live has the live calls that a slot usually brings, by the hour of the week in Zone.
	Live [week.Slots]float64
	Zone *time.Location

	CallTime     time.Duration // of a usual job; 0 if it is unknown
	OutputTokens int64         // likewise

	Concurrency                     int64   // the jobs that may run at once, as things are
	Slots                           int64   // which they share with live calls; 0 if there is no limit
	CallsPerMinute, TokensPerMinute float64 // its quota; 0 if it is unknown
}

// A Sag is how much worse than usual a target has just been. The zero value is well.
type Sag struct {
	Slower  float64 // times
	Failing bool
}

func providerOf(target string) string {
	provider, _, _ := strings.Cut(target, "/")
	return provider
}

// What is taken for a target that no call has told of.
const (
	unknownCall   = 20 * time.Second
	unknownOutput = 500
)

func (o *Outlook) callTime() time.Duration { return cmp.Or(o.CallTime, unknownCall) }

// margin is the time kept back before work must finish, for a slow call and a retry or two.
func (o *Outlook) margin() time.Duration { return 10*time.Minute + 4*o.callTime() }

// capacity returns the calls that can be counted on in a slot: half of what the workers could make, and most of the quota.
func (o *Outlook) capacity() float64 {
	calls := 0.5 * float64(o.Concurrency) * float64(Slot) / float64(o.callTime())
	if o.CallsPerMinute > 0 {
		calls = min(calls, quotaShare*o.CallsPerMinute*Slot.Minutes())
	}
	return max(calls, 1)
}

const quotaShare = 0.8

// room returns how many calls of a size can be counted on beside some live ones.
func (o *Outlook) room(live float64, tokens int64) float64 {
	calls := o.capacity()
	if o.Slots > 0 {
		// Live calls are left the most that they have at once, which is about three deviations over their mean, and one more.
		turns := float64(Slot) / float64(o.callTime())
		mean := live / turns
		calls = min(calls, 0.5*turns*max(float64(o.Slots)-mean-3*math.Sqrt(mean)-1, 1))
	}
	for _, perMinute := range []float64{o.CallsPerMinute, o.TokensPerMinute / float64(max(tokens, 1))} {
		if perMinute > 0 {
			calls = min(calls, quotaShare*perMinute*Slot.Minutes()-live)
		}
	}
	return max(calls, 1)
}

func (o *Outlook) bill(tokens int64, at time.Time) catalog.Bill {
	return catalog.Bill{At: at, Usage: record.Usage{InputTokens: record.Some(tokens), OutputTokens: record.Some(cmp.Or(o.OutputTokens, unknownOutput))}}
}

// Pace returns how many times slower than on the whole calls are forecast to be at a time. It is 1 on thin evidence.
func (o *Outlook) Pace(at time.Time) float64 {
	f := o.Profile.Forecast(at)
	if f.Thin() || !f.P50.Valid {
		return 1
	}
	return f.HourFactor * f.LevelFactor
}

// hours is an outlook by the slots of one board. It is worked out as far as it is asked for.
type hours struct {
	slots    []hour
	livePeak float64
}

type hour struct {
	price   float64 // as a multiple of what it is now
	pace    float64 // with the time that failures lose
	live    float64
	failing bool
}

// sagSlots is how long a sag is expected to last.
const sagSlots = 4

func (b *Board) hoursOf(o *Outlook, last int) *hours {
	h := b.hours[o]
	if h == nil {
		h = &hours{livePeak: slices.Max(o.Live[:])}
		b.hours[o] = h
	}
	if len(h.slots) > last {
		return h
	}
	const tokens = 1000
	amount := func(at time.Time) float64 { return o.Price.Amount(o.bill(tokens, at)).V }
	present := amount(b.now)
	for i := len(h.slots); i <= last; i++ {
		at := b.start(i)
		s := hour{price: 1, pace: o.Pace(at), live: o.Live[week.SlotAt(at, o.Zone)]}
		// A slot with the edge of a band in it is counted at the dearer side.
		if i > 0 && present > 0 {
			s.price = max(amount(at), amount(at.Add(Slot-time.Second))) / present
		}
		if f := o.Profile.Usual(at); !f.Thin() {
			s.pace *= 1 + f.FailureRate.V
		}
		if i < sagSlots {
			s.pace, s.failing = max(s.pace, o.Sag.Slower*o.Profile.Usual(at).HourFactor), o.Sag.Failing
		}
		h.slots = append(h.slots, s)
	}
	return h
}
