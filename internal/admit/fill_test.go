package admit

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestGate_FillCountsWhoRunsAndWhoWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		g.Resize(2, 10)
		for range 5 {
			go func() { _ = g.Enter(t.Context(), time.Now()) }()
		}
		synctest.Wait()
		g.Resize(1, 10) // those that run go on
		if got, want := g.Fill(), (Fill{Slots: 1, Running: 2, Waiting: 3}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
