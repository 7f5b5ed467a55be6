package front

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestGuesses_AreCountedByOriginInBoundedMemory(t *testing.T) {
	g, now := &NewCommons().guesses, time.Now()
	try := func(peer, token string) bool {
		_, ok := g.turn(now, originOf(&http.Request{RemoteAddr: peer}), digestOf(token), token == "right")
		return ok
	}
	for i := range 100 {
		try(fmt.Sprintf("192.0.2.1:%d", i), fmt.Sprint(i))
		try(fmt.Sprintf("[2001:db8::%d]:1", i), fmt.Sprint(i))
	}
	for peer, want := range map[string]bool{
		"192.0.2.1:1": false, "[::ffff:192.0.2.1]:1": false, "[2001:db8::ffff]:1": false, "192.0.2.2:1": true, "[2001:db8:0:1::1]:1": true,
	} {
		if got := try(peer, "right"); got != want {
			t.Errorf("%s is heard: %t, want %t", peer, got, want)
		}
	}
	for i := range 3 * maxGuessers {
		try(fmt.Sprintf("[2001:db8:%x::]:1", i), "wrong")
	}
	if n := g.by.Len(); n != maxGuessers {
		t.Errorf("%d origins are kept", n)
	}
}
