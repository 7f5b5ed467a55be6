package slo

import (
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// limitNames are in the order of the bits of [Limits].
var limitNames = [...]string{"failed", "first_answer", "max_gap", "total"}

// byLimit has a weighted count for each limit.
type byLimit [len(limitNames)]float64

func (b *byLimit) add(l Limits, weight float64) {
	for i := 0; l != 0; i, l = i+1, l>>1 {
		b[i] += weight * float64(l&1)
	}
}

// most returns the place of the largest count.
func (b *byLimit) most() int { return slices.Index(b[:], slices.Max(b[:])) }

type verdicts struct {
	Tally
	missed byLimit
}

func (c *verdicts) add(v Verdict, weight float64) {
	c.Add(v.Tally(weight))
	c.missed.add(v.Missed, weight)
}

func (c *verdicts) cell() Cell {
	cell := Cell{
		Judged: figure.Whole(c.Judged), Good: figure.Whole(c.Judged) - figure.Whole(c.Bad), Goodput: c.goodput(),
		Missed: Missed{figure.Whole(c.missed[0]), figure.Whole(c.missed[1]), figure.Whole(c.missed[2]), figure.Whole(c.missed[3])},
	}
	if c.Bad > 0 {
		cell.MostMissed = record.Some(limitNames[c.missed.most()])
	}
	return cell
}

func (t Tally) goodput() record.Opt[float64] {
	if t.Judged == 0 {
		return record.Opt[float64]{}
	}
	return record.Some(figure.Round(1-t.Share(), 6))
}

var bandEdgesMS = [...]float64{500, 1000, 2000}

// bandCounts has the bands in order, and then the failures.
type bandCounts [len(bandEdgesMS) + 2]float64

const failedBand = len(bandCounts{}) - 1

func (b *bandCounts) cell() BandCell {
	c := BandCell{To500MS: figure.Whole(b[0]), To1S: figure.Whole(b[1]), To2S: figure.Whole(b[2]), Over2S: figure.Whole(b[3]), Failed: figure.Whole(b[failedBand])}
	c.Answered = c.To500MS + c.To1S + c.To2S + c.Over2S
	return c
}

// untimed is the slot of calls with no time, which count only in the totals.
const untimed = week.Slots

type bandWeek struct {
	all   bandCounts
	slots [week.Slots + 1]bandCounts
}

func (b *bandWeek) add(slot, band int, weight float64) {
	b.all[band] += weight
	b.slots[slot][band] += weight
}

func (b *bandWeek) result() *Bands {
	bands := &Bands{BandCell: b.all.cell()}
	for i := range week.Slots {
		bands.Week = append(bands.Week, b.slots[i].cell())
	}
	return bands
}

// A group is what has been counted of one [Route].
type group struct {
	label
	slo *config.SLO // may be nil

	requests        float64
	all, warm, cold verdicts
	slots           [week.Slots + 1]verdicts
	bands           bandWeek
	minutes         timeline
	recent          map[time.Duration]recount // of a sampled store
}

// A counter takes one look at each call.
type counter struct {
	*sorter
	zone *time.Location
	// Minutes count from origin. If fixed, that is the windows' end, and later calls are in none.
	origin time.Time
	fixed  bool

	last  time.Time // of any call
	bands bandWeek
	// These are for the notes.
	requests, judged, untimed, before float64
	origins                           [origins]float64
	unmeasured                        byLimit
}

func (c *counter) add(r *record.Record, weight float64) {
	g := c.of(r)
	if g == nil {
		return
	}
	c.requests, g.requests = c.requests+weight, g.requests+weight
	slot := untimed
	if r.At.IsZero() {
		c.untimed += weight
	} else {
		slot = int(week.SlotAt(r.At, c.zone))
	}
	if r.At.After(c.last) {
		c.last = r.At
	}
	if band, ok := c.band(r, weight); ok {
		c.bands.add(slot, band, weight)
		g.bands.add(slot, band, weight)
	}
	if g.slo == nil {
		return
	}
	v := Judge(g.slo, r)
	if !v.Judged {
		return
	}
	c.judged += weight
	c.unmeasured.add(v.Unmeasured, weight)
	g.all.add(v, weight)
	g.slots[slot].add(v, weight)
	switch {
	case v.Missed == Failed: // it seldom has a cache state, and would count against cold
	case r.Cache == record.Warm:
		g.warm.add(v, weight)
	default:
		g.cold.add(v, weight)
	}
	if slot != untimed && (!c.fixed || r.At.Before(c.origin)) {
		g.minutes.add(minuteOf(r.At, c.origin), v.Tally(weight))
	}
}

// band returns the place of r in a [bandCounts], if it has one, and notes what that rests on.
func (c *counter) band(r *record.Record, weight float64) (int, bool) {
	if end := ending(r); end != answered {
		return failedBand, end == failed
	}
	wait, from := firstAnswer(r)
	c.origins[from] += weight
	if r.BeforeMS.V > 0 {
		c.before += weight
	}
	band, _ := slices.BinarySearch(bandEdgesMS[:], wait.V)
	return band, from != fromNothing
}
