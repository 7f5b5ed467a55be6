package plan

import (
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
)

// The terms of a batch.
const (
	// BatchWindow is how long a provider may take.
	BatchWindow = 24 * time.Hour
	// CancelTime is how long a provider may take to give back what a cancelled batch has finished.
	CancelTime = 15 * time.Minute
	// LeastForBatch is how long must be left before the work is to finish.
	LeastForBatch = 3 * time.Hour

	usualBatch = time.Hour // most end within this
)

// Recall returns when a batch must be called back, so that a target can still make
// some calls directly by a time. The batch always has half of the time that is left.
func Recall(now, finishBy time.Time, calls int64, o *Outlook) time.Time {
	wayBack := CancelTime + o.margin() + time.Duration(float64(calls)/o.capacity()*float64(Slot))
	return finishBy.Add(-min(wayBack, finishBy.Sub(now)/2))
}

// batchCost returns the expected share of the price, counting the chance that a batch is called back.
func batchCost(price *catalog.Price, left time.Duration) float64 {
	if left > BatchWindow {
		return price.BatchShare()
	}
	late := float64(usualBatch) / float64(left+usualBatch)
	return (1-late)*price.BatchShare() + late
}
