package app

import (
	"context"
	"log/slog"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
)

func TestStop_FailsReadinessThenDrainsAndFlushes(t *testing.T) {
	serving(t, routedTo("m"), func(s *served) {
		s.reload(routedTo("m") + "shutdown: {delay: 5s, drain: 2m}")
		want := s.streamFor(100 * time.Second)
		long := s.begin(chat.streamed, chat.streamBody)
		time.Sleep(time.Second)
		s.streamFor(time.Hour)
		endless := s.begin(chat.streamed, chat.streamBody)
		s.reload(routedTo("n") + "shutdown: {delay: 5s, drain: 2m}") // so that both belong to a config that is gone
		equal(s.gateway, "ready", s.do("GET /readyz", "").status, 200)

		signalled := time.Now()
		s.stop()
		time.Sleep(4 * time.Second)
		equal(s.gateway, "ready and alive", [2]int{s.do("GET /readyz", "").status, s.do("GET /healthz", "").status}, [2]int{503, 200})
		s.play("application/json", step{0, withUsage(chat.whole, 0)})
		equal(s.gateway, "a call that the balancer still sends", s.target(), "p/n")
		time.Sleep(time.Second)
		synctest.Wait()
		equal(s.gateway, "refused after the delay", s.do(chat.plain, chat.body).err != nil, true)

		equal(s.gateway, "the stream that had time", (<-long).body, want)
		contains(s.gateway, (<-endless).body, `"error"`)
		equal(s.gateway, "cut after", time.Since(signalled), 2*time.Minute)
		equal(s.gateway, "records", s.stored(), "[ok cancelled ok]")
	})
}

func TestProbes_PassWhateverHostTheyName(t *testing.T) {
	with(t, oneProvider, func(g *gateway) {
		for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/": 403, "/v1/models": 403} {
			equal(g, path, g.do("GET "+path, "", "Host: 10.1.2.3:8484").status, want)
		}
	})
}

func TestStop_AtAnyMomentOfTheStartIsNoFailure(t *testing.T) {
	t.Parallel()
	cfg, err := config.Parse([]byte(routedTo("m")), config.Options{File: "hourgate.yaml", Data: t.TempDir(), Env: os.LookupEnv})
	if err != nil {
		t.Fatal(err)
	}
	for step := range 30 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(step*step)*20*time.Microsecond)
		listener := memnet.Listen()
		if err := Run(ctx, cfg, Options{Listener: listener, Dial: listener.Dial, Log: slog.New(slog.DiscardHandler)}); err != nil {
			t.Error(err)
		}
		cancel()
	}
}

func TestStop_GivesJobsTheDrainOfTheLastConfigAndAnswersTheirWaiters(t *testing.T) {
	serving(t, routedTo("m"), func(s *served) {
		s.play("application/json", step{3_600_000, withUsage(chat.whole, 0)})
		job := s.do(chat.plain, chat.body, "Prefer: respond-async").header.Get("Location")
		waiter := s.begin("GET "+job, "", "Prefer: wait=60")
		s.reload(routedTo("m") + "shutdown: {delay: 5s, drain: 2m}")
		signalled := time.Now()
		s.stop()
		contains(s.gateway, (<-waiter).body, `"running"`)
		equal(s.gateway, "the waiter is answered after", time.Since(signalled), 0)
		s.running.Wait()
		equal(s.gateway, "the job is cut after", time.Since(signalled), 2*time.Minute)
	})
}
