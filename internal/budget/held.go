package budget

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
)

// Holdings remember each conversation's setting. They are safe for concurrent use.
type Holdings struct{ held *lru.Cache[Seat, holding] }

// A Seat is a conversation at a target.
type Seat struct {
	Conversation uint64
	Target       config.Target
}

type holding struct {
	setting catalog.Setting
	expires time.Time // with the provider's cache
	roomy   time.Time // since when every turn could have had twice the thinking
}

const (
	maxSeats = 1 << 16
	// patience is how long a conversation stays with too little thinking for the sake of its cache.
	patience = 15 * time.Minute
)

// NewHoldings returns an empty memory.
func NewHoldings() *Holdings {
	held, _ := lru.New[Seat, holding](maxSeats) // fails only for a size under 1
	return &Holdings{held}
}

// Held returns the setting that a conversation should keep, or nil. Inside a tool
// loop it is always kept.
func (h *Holdings) Held(now time.Time, s Seat, inLoop bool) *catalog.Setting {
	was, ok := h.held.Peek(s)
	if !ok || !inLoop && (now.After(was.expires) || !was.roomy.IsZero() && now.Sub(was.roomy) > patience) {
		return nil
	}
	return &was.setting
}

// Keep notes a turn that was served, and how long its cache lasts.
func (h *Holdings) Keep(now time.Time, s Seat, dial *catalog.Dial, d Decision, lifetime time.Duration) {
	next := holding{setting: d.Setting, expires: now.Add(lifetime)}
	if has, could := dial.Meaning(d.Setting).Tokens(), dial.Meaning(d.Fresh).Tokens(); could > has && could >= 2*has {
		was, _ := h.held.Peek(s)
		next.roomy = was.roomy
		if was.roomy.IsZero() || was.setting != d.Setting {
			next.roomy = now
		}
	}
	h.held.Add(s, next)
}
