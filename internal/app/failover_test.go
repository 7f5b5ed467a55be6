package app

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// twoProviders ends inside its route, so that a test can add keys to that.
const twoProviders = `
providers:
  a: {base_url: "http://a", api_key: key-of-a}
  b: {base_url: "http://b", api_key: key-of-b}
  c: {base_url: "http://c", api_key: key-of-c}
models:
  a/m: {price: {input: 1, output: 10}}
  b/m: {price: {input: 1, output: 10}}
routes:
  assistant:
    strategy: ordered
    targets: [a/m, b/m]
`

const timed = twoProviders + "    timeouts: {first_token: 2s, stall: 3s, total: 20m}\n"

func inEachDialectWith(t *testing.T, config string, test func(*gateway, script)) {
	for _, s := range scripts {
		t.Run(string(s.dialect), func(t *testing.T) { with(t, config, func(g *gateway) { test(g, s) }) })
	}
}

// hosts gives each provider its own behaviour.
type hosts map[string]http.HandlerFunc

func (g *gateway) answerAs(h hosts) {
	g.answer(func(w http.ResponseWriter, r *http.Request) {
		if h[r.Host] == nil {
			g.Errorf("provider %s was called, and has no script", r.Host)
			return
		}
		h[r.Host](w, r)
	})
}

func refusing(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, h := range headers {
			name, value, _ := strings.Cut(h, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func streaming(steps ...step) http.HandlerFunc { return playing("text/event-stream", steps...) }

func hanging(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (s script) reply() string { return s.opening + s.says("hello") + s.ends(0) }

func (s script) well() http.HandlerFunc { return streaming(step{100, s.reply()}) }

// tried returns the hosts that were called since it was last asked.
func (g *gateway) tried() (names string) {
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.received {
		names += r.Host
	}
	g.received = nil
	return names
}

func endings(r *record.Record) (text string) {
	for _, a := range r.Attempts {
		text += fmt.Sprintf("%s %s %s; ", a.Kind, a.Provider, a.Outcome)
	}
	return strings.TrimSuffix(text, "; ")
}

func TestFailover_BeforeTheFirstTokenIsUnseen(t *testing.T) {
	inEachDialectWith(t, timed, func(g *gateway, s script) {
		pings := []step{{0, s.opening}, {900, s.empty}, {900, s.empty}, {900, s.empty}}
		for name, c := range map[string]struct {
			a       http.HandlerFunc
			outcome record.Outcome
			after   float64
		}{
			"500":             {refusing(500, "{}"), record.UpstreamError, 0},
			"a page":          {refusing(502, "<html>"), record.UpstreamError, 0},
			"wrong key":       {refusing(401, "{}"), record.ClientError, 0},
			"error event":     {streaming(step{0, s.opening}, step{50, s.failure}), record.Overloaded, 50},
			"token and error": {streaming(step{50, s.opening + s.says("x") + s.failure + "\n"}), record.Overloaded, 50},
			"clean end":       {streaming(step{50, s.opening}), record.Truncated, 50},
			"broken":          {streaming(step{0, s.opening}, step{50, abort}), record.Truncated, 50},
			"no headers":      {hanging, record.Timeout, 2000},
			"only pings":      {streaming(pings...), record.Timeout, 2000},
		} {
			g.answerAs(hosts{"a": c.a, "b": s.well()})
			got, r := g.do(s.streamed, s.streamBody), g.record()
			equal(g, name, [3]any{got.status, got.body, got.header.Get("Hourgate-Target")}, [3]any{200, s.reply(), "b/m"})
			equal(g, name, endings(r), fmt.Sprintf("first a %s; retry b ok", c.outcome))
			equal(g, name, [4]any{r.Outcome, r.Choice, r.FirstTokenMS, r.Attempts[1].FirstTokenMS}, [4]any{record.OK, record.Failover, some(c.after + 100), some(100)})
			contains(g, r.Reason, "a/m")
			g.closeBreaker(s)
		}
	})
}

// closeBreaker has a succeed often enough that its failures are forgotten.
func (g *gateway) closeBreaker(s script) {
	g.answerAs(hosts{"a": s.well()})
	for range 2 {
		g.do(s.streamed, s.streamBody)
		g.record()
	}
	g.tried()
}

func TestFailover_OfAPlainReply(t *testing.T) {
	inEachDialectWith(t, timed, func(g *gateway, s script) {
		whole := withUsage(s.whole, 0)
		for name, a := range map[string]http.HandlerFunc{
			"an error in a 200": refusing(200, `{"error":{"message":"busy","code":503}}`),
			"padded, then cut":  playing("application/json", step{10, "\n"}, step{10, `{"id":`}),
			"hung":              hanging,
		} {
			g.answerAs(hosts{"a": a, "b": playing("application/json", step{5000, whole})}) // first_token does not apply
			got := g.do(s.plain, s.body)
			equal(g, name, [3]any{got.status, got.body, g.record().Provider}, [3]any{200, whole, "b"})
		}
	})
}

func TestFailover_NeverAfterTheFirstToken(t *testing.T) {
	inEachDialectWith(t, timed, func(g *gateway, s script) {
		begun := s.opening + s.says("hel")
		for code, last := range map[string]step{"ended before": {10, abort}, "timeouts.stall": {60_000, s.ends(0)}} {
			g.answerAs(hosts{"a": streaming(step{0, begun}, step{1000, s.empty}, last)})
			got, r := g.do(s.streamed, s.streamBody), g.record()
			rest, _ := strings.CutPrefix(got.body, begun+s.empty)
			s.isErrorEvent(g, rest)
			contains(g, rest, code)
			if equal(g, "tried", g.tried(), "a"); last.text != abort {
				equal(g, "a ping buys no time", r.TotalMS, some(3000))
			}
		}
	})
}

func TestHolding_EndsAtASignOfThinkingWhichPausesTheTimers(t *testing.T) {
	inEachDialectWith(t, timed, func(g *gateway, s script) {
		if s.hiding == "" {
			return // the dialect has no such sign
		}
		g.answerAs(hosts{"a": streaming(step{0, s.opening}, step{700, s.hiding}, step{900_000, s.says("at last") + s.ends(9)})})
		start := time.Now()
		resp, err := g.client.Do(g.request(g.Context(), s.streamed, s.streamBody))
		if err != nil {
			g.Fatal(err)
		}
		defer resp.Body.Close()
		equal(g, "held for", time.Since(start), 700*time.Millisecond)
		_, _ = io.Copy(io.Discard, resp.Body)
		equal(g, "attempts", endings(g.record()), "first a ok")
	})
}

func TestStall_IsNotASlowClient(t *testing.T) {
	with(t, timed, func(g *gateway) {
		steps := []step{{0, chat.opening}}
		for range 40 {
			steps = append(steps, step{10, chat.says(strings.Repeat("x", 20_000))})
		}
		g.answerAs(hosts{"a": streaming(append(steps, step{10, chat.ends(0)})...)})
		resp, err := g.client.Do(g.request(g.Context(), chat.streamed, chat.streamBody))
		if err != nil {
			g.Fatal(err)
		}
		defer resp.Body.Close()
		time.Sleep(time.Minute)
		_, _ = io.Copy(io.Discard, resp.Body)
		equal(g, "attempts", endings(g.record()), "first a ok")
	})
}

func TestAllFail_GivesARealStatusAndStopsTheSDKsRetries(t *testing.T) {
	inEachDialectWith(t, timed+"    fallbacks: [c/m, c/n]\n", func(g *gateway, s script) {
		g.stream(step{0, s.opening}, step{10, s.failure})
		got := g.do(s.streamed, s.streamBody)
		s.isError(g, got.body)
		equal(g, "reply", [2]any{got.status, got.header.Get("X-Should-Retry")}, [2]any{503, "false"})
		equal(g, "three attempts at most", endings(g.record()), "first a overloaded; retry b overloaded; retry c overloaded")

		g.answer(hanging)
		got = g.do(s.streamed, s.streamBody)
		equal(g, "status", got.status, 504)
		contains(g, got.body, "timeouts.first_token")
		for _, a := range g.record().Attempts[:2] {
			equal(g, "an abandoned attempt is billed", a.CostUSD.Valid && a.TokensEstimated, true)
		}
	})
}

func TestAllFail_ALongOutageOfOneTargetLeavesTheSDKItsRetryOfTheOther(t *testing.T) {
	with(t, twoProviders, func(g *gateway) {
		failure := func() [2]string {
			g.answer(refusing(503, "{}"))
			advice := g.do(chat.plain, chat.body).header.Get("X-Should-Retry")
			return [2]string{g.tried(), advice}
		}
		equal(g, "when both fail anew", failure(), [2]string{"ab", "false"})
		g.answerAs(hosts{"a": refusing(503, "{}"), "b": chat.well()})
		for range 5 {
			g.do(chat.streamed, chat.streamBody)
		}
		g.tried()
		equal(g, "with a last resort", failure(), [2]string{"ba", ""})
		time.Sleep(time.Minute)
		if got := failure(); len(got[0]) != 2 || got[1] != "" {
			g.Errorf("with a trial: %q", got)
		}
	})
}

func TestAllFail_ABackupsWrongKeyDoesNotHideTheOutage(t *testing.T) {
	with(t, twoProviders, func(g *gateway) {
		g.answerAs(hosts{"a": refusing(503, `{"error":"busy"}`), "b": refusing(401, "{}")})
		got, r := g.do(chat.plain, chat.body), g.record()
		equal(g, "reply", [3]any{got.status, got.body, got.header.Get("Hourgate-Target")}, [3]any{503, `{"error":"busy"}`, "a/m"})
		equal(g, "record", [2]any{r.Outcome, len(r.Attempts)}, [2]any{record.Overloaded, 2})
	})
}

func TestCallersMistakes_AreNeitherRetriedNorHeldAgainstTheTarget(t *testing.T) {
	inEachDialectWith(t, timed, func(g *gateway, s script) {
		tooLong := s.opening + strings.NewReplacer("server_is_overloaded", "context_length_exceeded", "overloaded_error", "invalid_request_error", "503", "400").Replace(s.failure)
		for range 30 {
			g.answerAs(hosts{"a": refusing(400, `{"error":{"message":"no"}}`)})
			equal(g, "status", g.do(s.streamed, s.streamBody).status, 400)
			g.answerAs(hosts{"a": streaming(step{0, tooLong})})
			contains(g, g.do(s.streamed, s.streamBody).body, tooLong)
			g.answerAs(hosts{"a": hanging})
			ctx, cancel := context.WithTimeout(g.Context(), time.Second)
			g.send(g.request(ctx, s.streamed, s.streamBody))
			cancel()
			equal(g, "tried", g.tried(), "aaa")
		}
	})
}

func TestBreaker_SparesCallsAndLetsATargetBack(t *testing.T) {
	inEachDialectWith(t, twoProviders, func(g *gateway, s script) {
		call := func(times int) string {
			for range times {
				equal(g, "reply", g.do(s.streamed, s.streamBody).body, s.reply())
			}
			return g.tried()
		}
		g.answerAs(hosts{"a": streaming(step{0, s.opening + s.failure}), "b": s.well()})
		equal(g, "while it fails", call(8), "abababababbbb")
		time.Sleep(2 * time.Second)
		equal(g, "one trial", call(3), "abbb")
		g.answerAs(hosts{"a": s.well(), "b": s.well()})
		equal(g, "a longer rest", call(3), "bbb")
		time.Sleep(4 * time.Second)
		equal(g, "recovered", call(3), "aaa")
	})
}

func TestBreaker_WithAllOpenEachCallGetsOneAttempt(t *testing.T) {
	with(t, twoProviders, func(g *gateway) {
		g.answer(refusing(500, "{}"))
		for range 8 {
			equal(g, "status", g.do(chat.plain, chat.body).status, 500)
		}
		equal(g, "tried", g.tried(), "abababababaaa")
	})
}

func TestConnectTimeout(t *testing.T) {
	with(t, twoProviders+"    timeouts: {connect: 1s}\n", func(g *gateway) {
		g.unreachable = "a:80"
		g.stream(step{5000, chat.reply()})
		got, r := g.do(chat.streamed, chat.streamBody), g.record()
		equal(g, "reply", [3]any{got.body, endings(r), r.TotalMS}, [3]any{chat.reply(), "first a timeout; retry b ok", some(6000)})
		contains(g, r.Attempts[0].Error, "timeouts.connect")
		equal(g, "nothing was sent, so nothing is billed", r.Attempts[0].CostUSD, null)
	})
}
