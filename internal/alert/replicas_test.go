package alert

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit"
)

func TestReplicas(t *testing.T) {
	postgres := testkit.StartPostgres(t)
	t.Run("TellOfAnAlertOnceAndTakeItOver", func(t *testing.T) { tellOnceAndTakeOver(t, postgres.NewURL()) })
	t.Run("CatchABurnThatNoneHasEnoughCallsToShow", func(t *testing.T) { catchAThinBurn(t, postgres.NewURL()) })
}

func tellOnceAndTakeOver(t *testing.T, url string) {
	withStore(t, url, func(g *rig) {
		db, err := store.Open(g.Context(), url)
		check(g, err)
		defer db.Close()
		g.start(provider + route + ops)
		healthy := New(Options{Config: g.monitor.Config, Store: db, Transport: g.transport, Node: "n2", Log: slog.New(slog.DiscardHandler)})
		ctx, cancel := context.WithCancel(g.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { healthy.Run(ctx) })
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Second) {
				healthy.Observe(call(time.Now(), good))
			}
		})

		g.traffic(12*time.Minute, bad)
		g.hears("ops", FastBurn) // the healthy one neither repeats it nor clears it
		g.stop()
		time.Sleep(ownTime + 2*checkEvery)
		equal(g, "the replica that cleared it", g.hears("ops", Recovered)[0].Data.Node, "n2")
	})
}

func catchAThinBurn(t *testing.T, url string) {
	withStore(t, url, func(g *rig) {
		g.start(provider + route + ops)
		for n := range 5 { // it takes that many, and this replica serves two
			g.hears("ops", "")
			r := call(time.Now(), bad)
			if r.ID = fmt.Sprint(n); n%3 == 0 {
				g.monitor.Observe(r)
			}
			check(g, g.db.Append(g.Context(), []*record.Record{r}))
			time.Sleep(poolEvery + checkEvery)
		}
		equal(g, "the calls, with none counted twice", g.hears("ops", FastBurn)[0].Data.Evidence.Calls, 5)
	})
}

func TestRing_WidensOnlyToWhatHasAllOfItsOwn(t *testing.T) {
	own, stored, now := newRing(time.Hour), newRing(time.Hour), time.Now()
	own.add(now, slo.Tally{Judged: 3, Bad: 3}) // whose records were dropped
	stored.add(now, slo.Tally{Judged: 9})
	stored.add(now.Add(-time.Minute), slo.Tally{Judged: 4, Bad: 1})
	own.widen(stored)
	equal(t, "the tally", own.last(time.Hour, window{to: now}), slo.Tally{Judged: 7, Bad: 4})
}
