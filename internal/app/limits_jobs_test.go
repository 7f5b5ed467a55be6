package app

import (
	"strings"
	"testing"
	"time"
)

func TestLimits_OfAJob_JustUnderAndFarOver(t *testing.T) {
	serving(t, oneProvider, func(s *served) {
		s.answer(hanging)
		const async = "Prefer: respond-async"
		beta := func(n int) reply { return s.do(chat.plain, chat.body, async, "Openai-Beta: "+strings.Repeat("x", n)) }
		taken := beta(1024)
		equal(s.gateway, "a header", [2]int{taken.status, beta(200_000).status}, [2]int{202, 400})
		equal(s.gateway, "a list", [2]int{s.do("GET /v1/jobs?limit=1000", "").status, s.do("GET /v1/jobs?limit=1000000", "").status}, [2]int{200, 400})
		for wait, want := range map[string]time.Duration{"599s": 599 * time.Second, "30d": 10 * time.Minute} {
			began := time.Now()
			s.do("GET "+s.do(chat.plain, chat.body, async, "Hourgate-Due: 24h").header.Get("Location")+"?wait="+wait, "")
			equal(s.gateway, "a poll of "+wait, time.Since(began).Truncate(time.Second), want)
		}
	})
}
