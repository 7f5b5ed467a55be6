package app

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

const hedged = twoProviders + "    fallbacks: [c/m]\n    hedge: 5%\n"

// learn has a answer 41 calls in 100 ms each, which earns two hedges.
func (g *gateway) learn(line, body string, a http.HandlerFunc) {
	g.answerAs(hosts{"a": a, "b": hanging}) // a slow one may be hedged meanwhile
	for range 41 {
		g.do(line, body)
		g.record()
	}
	g.tried()
}

func TestHedge_TheFirstTokenWinsAndTheLoserIsCancelledAndBilled(t *testing.T) {
	inEachDialectWith(t, hedged, func(g *gateway, s script) {
		g.learn(s.streamed, s.streamBody, s.well())
		slow := s.opening + s.says("slow") + s.ends(0)

		g.answerAs(hosts{"a": streaming(step{0, s.opening}, step{5000, slow}), "b": s.well()})
		got, r := g.do(s.streamed, s.streamBody), g.record()
		equal(g, "reply", [2]string{got.body, got.header.Get("Hourgate-Target")}, [2]string{s.reply(), "b/m"})
		equal(g, "record", [3]any{endings(r), r.Choice, r.TotalMS.V < 300}, [3]any{"first a cancelled; hedge b ok", record.Hedged, true})
		loser, winner := r.Attempts[0], r.Attempts[1]
		equal(g, "the loser's bill", [2]any{loser.InputTokens, loser.TokensEstimated}, [2]any{count(1000), true})
		equal(g, "cost", r.CostUSD, some(loser.CostUSD.V+winner.CostUSD.V))

		g.answerAs(hosts{"a": streaming(step{300, slow}), "b": hanging})
		got, r = g.do(s.streamed, s.streamBody), g.record()
		equal(g, "the first may still win", [4]any{got.body, endings(r), r.Provider, r.TotalMS}, [4]any{slow, "first a ok; hedge b cancelled", "a", some(300)})

		g.do(s.streamed, s.streamBody)
		equal(g, "past the budget", endings(g.record()), "first a ok")
	})
}

func TestHedge_OfAPlainCall(t *testing.T) {
	with(t, hedged, func(g *gateway) {
		quick := playing("application/json", step{100, withUsage(chat.whole, 0)})
		g.learn(chat.plain, chat.body, quick)
		g.answerAs(hosts{"a": hanging, "b": quick})
		equal(g, "reply", g.do(chat.plain, chat.body).body, withUsage(chat.whole, 0))
		equal(g, "attempts", endings(g.record()), "first a cancelled; hedge b ok")
	})
}

func TestHedge_WhenBothFailTheCallMovesOn(t *testing.T) {
	with(t, hedged, func(g *gateway) {
		g.learn(chat.streamed, chat.streamBody, chat.well())
		g.answerAs(hosts{"a": streaming(step{500, chat.failure}), "b": streaming(step{900, abort}), "c": chat.well()})
		equal(g, "reply", g.do(chat.streamed, chat.streamBody).body, chat.reply())
		equal(g, "attempts", endings(g.record()), "first a overloaded; hedge b upstream_error; retry c ok")
	})
}

func TestHedge_NeverGoesToAFallback(t *testing.T) {
	with(t, strings.Replace(hedged, "[a/m, b/m]", "[a/m]", 1), func(g *gateway) {
		g.learn(chat.streamed, chat.streamBody, chat.well())
		time.AfterFunc(50*time.Millisecond, func() { g.answerAs(hosts{"a": chat.well()}) })
		g.answerAs(hosts{"a": hanging})
		g.do(chat.streamed, chat.streamBody)
		equal(g, "attempts", endings(g.record()), "first a cancelled; hedge a ok")
	})
}

func TestHedge_AClientThatLeavesEndsBoth(t *testing.T) {
	with(t, hedged, func(g *gateway) {
		g.learn(chat.streamed, chat.streamBody, chat.well())
		g.answer(hanging)
		ctx, cancel := context.WithTimeout(g.Context(), time.Second)
		defer cancel()
		g.send(g.request(ctx, chat.streamed, chat.streamBody))
		equal(g, "attempts", endings(g.record()), "first a client_gone; hedge b client_gone")
	})
}
