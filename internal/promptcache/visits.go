package promptcache

import (
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
)

// A visit is what is kept of a turn that was served.
type visit struct {
	names                names
	conversation, prefix uint64
	home, last           config.Target // where the conversation lives, and who answered; a hedge parts them
	thought              bool          // in this turn, or earlier in its tool loop
	guess, input, output int64
	cached               int64 // what the next turn may read at home
	misses               int   // turns in a row that should have been warm, and were not
	expires              time.Time
}

// names are those by which the next turn may know one, by their kinds; 0 is none.
type names [byResponseID + 1]uint64

// The kinds of name.
const (
	byMessages = iota
	byLastReply
	bySession
	byResponseID
)

// maxVisits bounds the memory, at about 20 MB.
const maxVisits = 1 << 16

// visits holds the latest, and is safe for concurrent use. They lie side by side in a ring. In a linked
// LRU cache the collector would follow every name and visit, for several percent of a busy gateway's CPU.
type visits struct {
	mu     sync.Mutex
	ring   []visit
	added  uint64            // which numbers them from 1
	byName map[uint64]uint64 // the number of the latest with that name
}

func (vs *visits) at(number uint64) *visit { return &vs.ring[(number-1)%maxVisits] }

// add returns the number of v, which takes the place of the oldest.
func (vs *visits) add(v *visit) (number uint64) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.added++; vs.added <= maxVisits {
		vs.ring = append(vs.ring, visit{})
	}
	place := vs.at(vs.added)
	for _, name := range place.names {
		vs.unname(name, vs.added-maxVisits)
	}
	*place = *v
	for _, name := range v.names {
		if name != 0 {
			vs.byName[name] = vs.added
		}
	}
	return vs.added
}

// unname takes a name from a visit, unless a later one has it by now.
func (vs *visits) unname(name, number uint64) {
	if name != 0 && vs.byName[name] == number {
		delete(vs.byName, name)
	}
}

// name gives a visit its name of one kind, if it is still held.
func (vs *visits) name(number uint64, kind int, name uint64) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.added-number < maxVisits {
		v := vs.at(number)
		vs.unname(v.names[kind], number)
		v.names[kind], vs.byName[name] = name, number
	}
}

// recall returns a copy of the latest visit with a name, or nil.
func (vs *visits) recall(name uint64) *visit {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if number := vs.byName[name]; number != 0 {
		return new(*vs.at(number))
	}
	return nil
}
