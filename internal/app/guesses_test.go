package app

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const adminHeader = "Authorization: Bearer admin-secret"

func TestGuesses_AreSlowedAndLockNobodyOut(t *testing.T) {
	with(t, oneProvider+withKeys, func(g *gateway) {
		cookie, _, _ := strings.Cut("Cookie: "+g.do("POST /login", "token=admin-secret", form).header.Get("Set-Cookie"), ";")
		timed := func(line, body string, headers ...string) [2]int {
			began := time.Now()
			return [2]int{g.do(line, body, headers...).status, int(time.Since(began).Seconds())}
		}
		for range 100 {
			equal(g, "a program with an old token", timed("GET /metrics", "", "Authorization: Bearer old"), [2]int{401, 0})
			equal(g, "no token", timed("GET /metrics", ""), [2]int{401, 0})
			equal(g, "the right one", timed("GET /metrics", "", adminHeader), [2]int{200, 0})
		}
		time.Sleep(time.Second)
		for i := range 50 {
			wait := min(i/5, 1)
			equal(g, "a bearer's guess", timed("GET /", "", fmt.Sprint("Authorization: Bearer a", i)), [2]int{401, wait})
			equal(g, "a guess at the form", timed("POST /login", fmt.Sprint("token=b", i), form), [2]int{303, wait})
		}
		equal(g, "the right token waits its turn", timed("GET /", "", adminHeader), [2]int{200, 1})

		statuses := make(chan int, 100)
		for i := range cap(statuses) {
			go func() { statuses <- g.do("GET /", "", fmt.Sprint("Authorization: Bearer c", i)).status }()
		}
		synctest.Wait()
		equal(g, "a flood hides the right token", timed("GET /", "", adminHeader), [2]int{429, 0})
		equal(g, "the form then leads to", g.do("POST /login", "token=admin-secret", form).header.Get("Location"), "/login?wait=true")
		equal(g, "a session in a flood", timed("GET /", "", cookie), [2]int{200, 0})
		equal(g, "a call in a flood", timed(chat.plain, chat.body, webKey), [2]int{200, 0})
		counts := map[int]int{}
		for range cap(statuses) {
			counts[<-statuses]++
		}
		equal(g, "judged and refused", [2]int{counts[401], counts[429]}, [2]int{6, 94})
		equal(g, "after it", timed("GET /", "", adminHeader), [2]int{200, 1})
	})
}
