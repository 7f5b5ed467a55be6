package promptcache

import (
	"math/rand/v2"
	"testing"
)

// The plain way is a map that forgets nothing.
func TestVisits_RecallsTheLatestAndHoldsNoMore(t *testing.T) {
	const total, distinct = 3 * maxVisits, 4 * maxVisits
	rng := rand.New(rand.NewPCG(1, 1))
	vs, latest := &visits{byName: map[uint64]uint64{}}, map[uint64]int64{}
	for turn := range int64(total) {
		v := visit{input: turn, names: names{byMessages: 1 + rng.Uint64N(distinct), bySession: 1 + rng.Uint64N(distinct)}}
		number := vs.add(&v)
		if turn%3 == 0 {
			v.names[byResponseID] = 1 + rng.Uint64N(distinct)
			vs.name(number, byResponseID, v.names[byResponseID])
		}
		for _, name := range v.names {
			latest[name] = turn
		}
	}
	delete(latest, 0)
	vs.name(1, byResponseID, distinct+1) // which is long gone
	held := 0
	for name, turn := range latest {
		v, isRecent := vs.recall(name), turn >= total-maxVisits
		if (v != nil) != isRecent || isRecent && v.input != turn {
			t.Fatalf("name %d of turn %d gives %+v", name, turn, v)
		}
		if isRecent {
			held++
		}
	}
	if len(vs.byName) != held || len(vs.ring) != maxVisits {
		t.Errorf("it holds %d names, of which %d are in use, and %d visits", len(vs.byName), held, len(vs.ring))
	}
}
