package sim_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/sim"
)

func TestBills_CountWhatWasMade(t *testing.T) {
	for name, tc := range map[string]struct {
		faults           []string
		patience         time.Duration
		output, thinking int
	}{
		"whole":             {nil, time.Hour, 88, 64},
		"left in the queue": {nil, 50 * time.Millisecond, 0, 0},
		"left as it thinks": {nil, 405 * time.Millisecond, 30, 30},
		"cut":               {[]string{"cut,after=70"}, time.Hour, 70, 64},
	} {
		for _, stream := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				cfg := steady(t, tc.faults...)
				cfg.Metered, cfg.PrefillRate = true, 0
				server := sim.New(cfg)
				ctx, cancel := context.WithTimeout(t.Context(), tc.patience)
				defer cancel()
				path, body := ask(record.Chat, "sim-reasoner", filler(100), stream)
				server.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, path, strings.NewReader(body)))

				bills := server.Bills()
				if len(bills) != 1 {
					t.Fatalf("%s: got %v, want one bill", name, bills)
				}
				equal(t, name+": tokens", [3]int{bills[0].Input, bills[0].Output, bills[0].Thinking}, [3]int{106, tc.output, tc.thinking})
				equal(t, "opening", bills[0].Opening, filler(8))
			})
		}
	}
}

func TestBills_LeaveOutRefusalsAndWhatNeverRan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := faulty(t, "status=503")
		cfg.Metered, cfg.BatchTime, cfg.BatchExpiry = true, time.Hour, 0.5
		server := sim.New(cfg)
		path, body := ask(record.Chat, "sim-chat", "Hello", false)
		post(server, path, body)
		poll := startBatch(server, chatPath, chatLines(20))
		equal(t, "bills at first", len(server.Bills()), 0)

		time.Sleep(25 * time.Hour)
		bills, completed := server.Bills(), int(poll().get("request_counts.completed").Int())
		if len(bills) != completed || completed%20 == 0 || !bills[0].Later || bills[0].Output != 24 {
			t.Errorf("%d of 20 items were completed, and the bills are %+v", completed, bills)
		}
	})
}
