package jobs

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

const planEvery = time.Minute

// A planner keeps the plan in the store. It plans by the cohort, so its work grows with
// the kinds of job and their due times, and touches a job only to move it.
type planner struct {
	*Options
	holder   string
	outlooks *outlooks
	bars     sync.Map // by target, the batch whose failure keeps others from it

	mu      sync.Mutex
	board   *plan.Board
	drawnAt time.Time
}

func (p *planner) bar(b *store.JobBatch) { p.bars.Store(b.Target, *b) }

// barred says why a target is to get no batch, or returns "".
func (p *planner) barred(target string) string {
	if kept, ok := p.bars.Load(target); ok {
		if b := kept.(store.JobBatch); time.Now().Before(b.BarredUntil) {
			return "no batch is tried, since " + b.Error
		}
	}
	return ""
}

// draw reads all waiting work, and makes a new board of it.
func (p *planner) draw(ctx context.Context) (*plan.Board, []store.Lot, error) {
	now := time.Now()
	barring, err := p.Store.Barring(ctx, now)
	if err != nil {
		return nil, nil, err
	}
	for _, b := range barring {
		p.bar(b)
	}
	lots, err := p.Store.Lots(ctx)
	if err != nil {
		return nil, nil, err
	}
	board := plan.NewBoard(now, p.Config.Timezone.Location)
	board.Count(sharesOf(lots))
	return board, lots, nil
}

// redraw replaces the board, which stays in use until then.
func (p *planner) redraw(ctx context.Context) ([]store.Lot, error) {
	board, lots, err := p.draw(ctx)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.board, p.drawnAt = board, time.Now()
	}
	return lots, err
}

// onBoard runs decide with the board to itself.
func (p *planner) onBoard(ctx context.Context, decide func(*plan.Board)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.board == nil || !p.board.Advance(time.Now()) || time.Since(p.drawnAt) > 2*planEvery {
		// Others wait, or else each submitter at the turn of a quarter-hour would scan all the jobs.
		board, _, err := p.draw(ctx)
		if err != nil {
			return err
		}
		p.board, p.drawnAt = board, time.Now()
	}
	decide(p.board)
	return nil
}

func sharesOf(lots []store.Lot) (shares []plan.Share) {
	for _, l := range lots {
		if l.Kind != "" {
			shares = append(shares, plan.Share{Count: l.Count, Lane: l.Lane, Target: l.Target, Tier: l.Tier, Urgent: l.Kind == store.UrgentQueue, Slot: l.Slot})
		}
	}
	return shares
}

// Placements gives each job of some shares its own.
func Placements(shares []plan.Share) (all []store.Placement) {
	for _, s := range shares {
		p := store.Placement{Lane: s.Lane, Queue: store.Queue{Kind: store.DirectQueue, Target: s.Target}, Tier: s.Tier, Slot: s.Slot, Reason: s.Reason}
		if s.Urgent {
			p.Kind = store.UrgentQueue
		} else if s.Lane == record.Batch {
			p.Kind = store.BatchQueue
		}
		for n := range s.Count {
			p.PlannedAt = s.Start(n)
			all = append(all, p)
		}
	}
	return all
}

// place plans jobs that are about to be stored, so that their first answer has their lane.
// Those that it cannot plan are left for the next round.
func (p *planner) place(ctx context.Context, jobs []*store.Job) {
	cohorts := map[store.Cohort][]*store.Job{}
	var order []store.Cohort
	for _, j := range jobs {
		if cohorts[j.Cohort] = append(cohorts[j.Cohort], j); len(cohorts[j.Cohort]) == 1 {
			order = append(order, j.Cohort)
		}
	}
	for _, c := range order {
		var tokens int64
		for _, j := range cohorts[c] {
			tokens += j.Tokens
		}
		var shares []plan.Share
		if w, refusal := p.work(ctx, c, int64(len(cohorts[c])), tokens); refusal == nil {
			_ = p.onBoard(ctx, func(b *plan.Board) { shares = b.Place(w) })
		}
		for i, placement := range Placements(shares) {
			cohorts[c][i].Placement = placement
		}
	}
}

// round plans the jobs that have no plan and, if all is set, reviews the rest. It calls moved as it goes.
func (p *planner) round(ctx context.Context, all bool, moved func()) (err error) {
	var lots []store.Lot
	if all {
		lots, err = p.redraw(ctx)
	} else {
		lots, err = p.Store.UnplannedLots(ctx)
	}
	for len(lots) > 0 && err == nil && ctx.Err() == nil {
		n := 1
		for n < len(lots) && lots[n].Cohort == lots[0].Cohort && (lots[n].Kind == "") == (lots[0].Kind == "") {
			n++
		}
		var next []store.Placement
		if next, err = p.decide(ctx, lots[:n]); next != nil {
			var led bool
			if led, err = p.move(ctx, lots[:n], next, moved); !led {
				return err
			}
		}
		lots = lots[n:]
	}
	return err
}

// decide returns new placements for the jobs of some lots of one cohort, or nil if they are to stay.
func (p *planner) decide(ctx context.Context, lots []store.Lot) ([]store.Placement, error) {
	var count, tokens int64
	for _, l := range lots {
		count, tokens = count+l.Count, tokens+l.Tokens
	}
	w, refusal := p.work(ctx, lots[0].Cohort, count, tokens)
	if refusal != nil {
		return shelve(lots, count, refusal), nil
	}
	var shares []plan.Share
	err := p.onBoard(ctx, func(b *plan.Board) {
		if lots[0].Kind == "" {
			shares = b.Place(w)
		} else {
			shares = b.Review(w, sharesOf(lots))
		}
	})
	return Placements(shares), err
}

// shelf is the queue of jobs that the config cannot serve.
var shelf = store.Queue{Kind: store.UrgentQueue}

// shelve keeps such jobs until they are due, so that a restart with a mistake in the config loses none.
func shelve(lots []store.Lot, count int64, why *wire.Error) []store.Placement {
	if len(lots) == 1 && lots[0].Queue == shelf {
		return nil
	}
	at := lots[0].FinishBy
	return slices.Repeat([]store.Placement{{
		Lane: record.Now, Queue: shelf, Slot: at, PlannedAt: at, Reason: "it will fail unless this is mended by then: " + why.Message,
	}}, int(count))
}

// move stores placements in small commits, for as long as this process is the one that plans.
func (p *planner) move(ctx context.Context, lots []store.Lot, next []store.Placement, moved func()) (led bool, err error) {
	seqs, err := p.Store.Members(ctx, lots)
	if err != nil {
		return false, err
	}
	for some := range slices.Chunk(seqs[:min(len(seqs), len(next))], chunkJobs) {
		now := time.Now()
		if led, err = p.Store.TakeLease("planner", p.holder, now, now.Add(leaseTime)); !led || ctx.Err() != nil {
			return false, err
		}
		if err := p.Store.Place(some, next, now); err != nil {
			return false, err
		}
		next = next[len(some):]
		moved()
	}
	return true, nil
}
