package app

import (
	"strings"
	"testing"
)

func TestKeys_CountsOutlastAReloadThatRotatesTheSecret(t *testing.T) {
	serving(t, limited("spend_usd: 0.015/d, max_concurrent: 1"), func(s *served) {
		const rotated = "Hourgate-Key: next-secret"
		g, body := s.gateway, s.bills()
		open := s.begin(chat.plain, body, webKey)
		s.reload(strings.Replace(limited("spend_usd: 0.015/w, max_concurrent: 1"), "web-secret", "next-secret", 1))
		equal(g, "the old secret", s.do(chat.plain, body, webKey).status, 401)
		contains(g, s.do(chat.plain, body, rotated).body, "key_concurrency_limit")
		equal(g, "the open call", (<-open).status, 200)
		equal(g, "the second call", s.do(chat.plain, body, rotated).status, 200)
		contains(g, s.do(chat.plain, body, rotated).body, "spend_usd: 0.015/week")
		s.reload(limited("spend_usd: 1/w"))
		equal(g, "with a higher limit", s.do(chat.plain, body, webKey).status, 200)
		for _, code := range []string{"key_concurrency_limit", "key_spend_limit"} {
			contains(g, s.do("GET /metrics", "").body, `hourgate_key_refusals_total{code="`+code+`",key="web"} 1`+"\n")
		}
	})
}
