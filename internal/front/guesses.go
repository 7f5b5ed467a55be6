package front

import (
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	freeGuesses = 10
	guessEvery  = time.Second // once those are spent
	longestTurn = 5 * time.Second
	maxGuessers = 4096
)

// An origin is where requests come from: an address, or the /64 that one IPv6 host may have.
type origin = netip.Prefix

func originOf(r *http.Request) origin {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // those with no address are one origin
	addr := peer.Addr().Unmap()
	from, _ := addr.Prefix(min(addr.BitLen(), 64))
	return from
}

// Guesses slows the search for a token.
type guesses struct {
	mu sync.Mutex
	by *lru.Cache[origin, *guesser]
}

type guesser struct {
	forgiven time.Time // when its wrong guesses will all have been
	recent   [8]digest // of those, so that a program with an old token counts once
}

// turn counts a try, and returns how long it is to wait. A right token waits as
// long as a wrong one would, or the quick answer would give it away.
func (g *guesses) turn(now time.Time, from origin, token digest, right bool) (wait time.Duration, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	who, known := g.by.Get(from)
	if !known {
		who = &guesser{}
	}
	if !right && slices.Contains(who.recent[:], token) {
		return 0, true
	}
	if who.forgiven.Before(now) {
		who.forgiven = now
	}
	wait = max(who.forgiven.Sub(now)-(freeGuesses-1)*guessEvery, 0)
	if wait > longestTurn {
		return 0, false
	}
	if !right {
		who.forgiven = who.forgiven.Add(guessEvery)
		copy(who.recent[1:], who.recent[:])
		who.recent[0] = token
		g.by.Add(from, who)
	}
	return wait, true
}

// A verdict is what comes of showing a token.
type verdict int

const (
	denied verdict = iota
	admitted
	throttled
)

// judge gives the verdict on a token when its turn has come.
func (g *guesses) judge(r *http.Request, token string, right bool) verdict {
	if token == "" {
		return denied
	}
	wait, ok := g.turn(time.Now(), originOf(r), digestOf(token), right)
	if !ok {
		return throttled
	}
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-r.Context().Done(): // a client that has only stopped sending can still read
			return throttled
		}
	}
	if right {
		return admitted
	}
	return denied
}
