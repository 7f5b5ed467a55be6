package front

import (
	"runtime"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Commons is what the handlers of one process count together, so that no reload resets it.
type Commons struct {
	bodies    bodyRoom
	decoders  decoders
	guesses   guesses
	signedOut *lru.Cache[string, struct{}] // sessions' cookies
}

// NewCommons returns a Commons that has counted nothing.
func NewCommons() *Commons {
	c := &Commons{
		bodies:   bodyRoom{arriving: map[*body]arrival{}},
		decoders: make(decoders, runtime.GOMAXPROCS(0)),
	}
	// Only a size under 1 is an error.
	c.guesses.by, _ = lru.New[origin, *guesser](maxGuessers)
	c.signedOut, _ = lru.New[string, struct{}](maxSignedOut)
	return c
}
