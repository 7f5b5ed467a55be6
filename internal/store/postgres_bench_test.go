//go:build bench

package store

import (
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/testkit"
)

func TestFrozenReplica_HoldsUpOthersOnlyUntilTheDatabaseEndsIt(t *testing.T) {
	url := testkit.StartPostgres(t).NewURL()
	frozen, other := openIn(t, url), openIn(t, url)
	var waited time.Duration
	err := frozen.write(func(tx *txn) error {
		began := time.Now()
		addWaiting(t, other, "j", testQueue, monday)
		waited = time.Since(began)
		_, err := tx.exec(`DELETE FROM jobs`)
		return err
	})
	if t.Logf("the other's write waited %v", waited); err == nil || waited < frozenLimit/2 || must(other.Job(t.Context(), "j"))(t) == nil {
		t.Errorf("the frozen one's write ended with %v", err)
	}
}
