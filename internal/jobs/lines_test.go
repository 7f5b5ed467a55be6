//go:build bench

package jobs_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/sim"
)

func TestBatchAPI_TakesFiftyThousandLinesAndNoMore(t *testing.T) {
	with(t, usualConfig, sim.Config{}, func(w *world) {
		api := w.sdk("k")
		for _, lines := range []int{50_001, 500_000} {
			b := api.until(api.create(echoes(lines, "openai/m")), "failed")
			said := gjson.Get(b.RawJSON(), "errors.data.0.message").Str
			equal(w, said, strings.Contains(strings.ReplaceAll(said, ",", ""), "50000"), true)
			equal(w, "jobs and calls", w.ask(`SELECT count(*) FROM jobs`)+len(w.sent("POST")), 0)
		}
		equal(w, "at the limit", counts(api.until(api.create(echoes(50_000, "openai/m")), "in_progress")), "50000 0 0")
	})
}
