package alert

import (
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/store"
)

func TestLearn_TriesAgainSoonIfTheStoreFailed(t *testing.T) {
	db, err := store.Open(t.Context(), t.TempDir())
	check(t, err)
	check(t, db.Close())
	m := New(Options{Config: parse(t, "providers: {p: {base_url: 'http://127.0.0.1:9'}}\nalerts: {slow: true}\n"), Store: db})
	now := time.Now()
	for _, c := range []struct {
		after time.Duration
		tries bool
	}{{0, true}, {checkEvery, false}, {time.Minute, true}} {
		equal(t, "a try after "+c.after.String(), m.learn(t.Context(), now.Add(c.after)) != nil, c.tries)
	}
}
