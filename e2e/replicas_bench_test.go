//go:build bench && unix

package e2e

import (
	"testing"
	"time"
)

// The outage is a little over the minute for which a batch of records is tried, so that the count of drops is tested.
func TestReplicas_OutlastAMinuteWithoutTheirRecords(t *testing.T) {
	t.Parallel()
	withEachEngine(t, func(t *testing.T, inClickHouse bool) {
		dropped, lastMoments := runDrill(t, inClickHouse, 65*time.Second)
		if !inClickHouse { // where a batch that may be half written is never given up
			equal(t, "some records were dropped", dropped > 0, true)
		}
		if lastMoments > 2*time.Second {
			t.Errorf("the kill lost the records of %v", lastMoments)
		}
	})
}
