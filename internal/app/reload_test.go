package app

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

func routedTo(model string) string {
	return "providers: {p: {base_url: \"http://provider\", api_key: k}}\nroutes: {assistant: {targets: [p/" + model + "]}}\n"
}

func TestReload_KeepsAStreamWhileItsKeyAndProviderGo(t *testing.T) {
	serving(t, routedTo("m")+"keys: {web: {secret: old-secret}}", func(s *served) {
		want := s.streamFor(time.Minute)
		stream := s.begin(chat.streamed, chat.streamBody, "Hourgate-Key: old-secret")
		s.reload(`{providers: {q: {base_url: "http://other", api_key: rotated}}, routes: {assistant: {targets: [q/n]}}, keys: {web: {secret: new-secret}}}`)
		s.sent()
		s.play("application/json", step{0, withUsage(chat.whole, 0)})
		equal(s.gateway, "the old key", s.do(chat.plain, chat.body, "Hourgate-Key: old-secret").status, 401)
		equal(s.gateway, "the new key", s.target("Hourgate-Key: new-secret"), "q/n")
		equal(s.gateway, "the provider's key", s.sent().Header.Get("Authorization"), "Bearer rotated")
		equal(s.gateway, "the stream", (<-stream).body, want)
		synctest.Wait()
		s.hasMetric(`requests_total{operation="chat",outcome="ok",route="assistant",simulated="false",source="live",stream="true"} 1`)
		s.stop()
		equal(s.gateway, "records", s.stored(), "[ok ok]")
	})
}

func TestReload_RefusesABadConfigAndKeepsTheOld(t *testing.T) {
	const keys = "keys: {web: {secret: web-secret}}\n"
	serving(t, routedTo("m")+keys, func(s *served) {
		bad := []struct{ text, why string }{
			{routedTo("n") + keys + "timzone: UTC", "hourgate.yaml:4"},
			{routedTo("n") + "keys: {web: {secret: web-sec", "hourgate.yaml"},
			{routedTo("n"), "keys: is gone"},
			{keys, "providers: is gone"},
			{"", "the file is empty"},
			{" \r\n", "the file is empty"},
			{routedTo("n") + keys + "listen: 127.0.0.1:9", "listen: a change to this needs a restart"},
			{routedTo("n") + keys + "log: {format: json}", "log.format: a change to this needs a restart"},
			{routedTo("n") + keys + "clock: {max_skew: 7s}", "clock: a change to this needs a restart"},
		}
		for _, b := range bad {
			logged := len(s.log.String())
			s.reload(b.text)
			time.Sleep(3 * lookEvery) // in which the same text is not tried again
			contains(s.gateway, s.log.String()[logged:], b.why)
			equal(s.gateway, "the target", s.target("Hourgate-Key: web-secret"), "p/m")
		}
		s.hasMetric(fmt.Sprintf(`config_reloads_total{result="refused"} %d`, len(bad)))
		s.hasMetric("config_last_reload_successful 0")
		s.reload(routedTo("n") + keys)
		s.hasMetric("config_last_reload_successful 1")
		s.hasMetric(`config_reloads_total{result="applied"} 1`)
	})
}

func TestReload_FollowsTheFileHoweverItChanges(t *testing.T) {
	serving(t, routedTo("m"), func(s *served) {
		dir := filepath.Dir(s.file)
		comesTo := func(how, want string) {
			time.Sleep(2*lookEvery + lookEvery/10)
			equal(s.gateway, how, s.target(), want)
		}
		s.write(routedTo("a"))
		comesTo("written in place", "p/a")

		s.must(os.Rename(s.file, s.file+"~"))
		time.Sleep(lookEvery)
		s.write(routedTo("b"))
		comesTo("renamed by an editor", "p/b")

		providers, _, _ := strings.Cut(routedTo("c"), "routes") // valid by itself
		for _, part := range []string{"", providers, providers + "rou", routedTo("c")} {
			s.write(part)
			time.Sleep(lookEvery)
		}
		comesTo("written slowly", "p/c")
		s.hasMetric(`config_reloads_total{result="applied"} 3`)
		s.hasMetric(`config_reloads_total{result="refused"} 0`)

		s.must(os.Remove(s.file))
		comesTo("removed", "p/c")
		s.hasMetric(`config_reloads_total{result="refused"} 1`)

		if runtime.GOOS == "windows" {
			return // where links need a privilege
		}
		s.must(os.Symlink("..data/hourgate.yaml", s.file))
		for _, version := range []string{"d", "e"} {
			s.must(os.Mkdir(filepath.Join(dir, version), 0o700))
			s.must(os.WriteFile(filepath.Join(dir, version, "hourgate.yaml"), []byte(routedTo(version)), 0o600))
			s.must(os.Symlink(version, filepath.Join(dir, "..data_tmp")))
			s.must(os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
			comesTo("swapped as Kubernetes does", "p/"+version)
		}
	})
}

func TestReload_WatchingCanBeOff(t *testing.T) {
	const off = "reload: {watch: false}"
	serving(t, routedTo("m")+off, func(s *served) {
		s.write(routedTo("n") + off)
		time.Sleep(5 * lookEvery)
		equal(s.gateway, "before the signal", s.target(), "p/m")
		s.reload(routedTo("n") + off)
		equal(s.gateway, "after it", s.target(), "p/n")
	})
}

func TestReload_KeepsBreakersAndWaits(t *testing.T) {
	const text = `
providers: {a: {base_url: "http://%s", api_key: k}, b: {base_url: "http://b", api_key: k}, limited: {base_url: "http://limited", api_key: k}}
routes: {assistant: {targets: [a/m, b/m], strategy: ordered}}
# %s`
	serving(t, fmt.Sprintf(text, "down", "first"), func(s *served) {
		s.answer(func(w http.ResponseWriter, r *http.Request) {
			switch r.Host {
			case "down":
				w.WriteHeader(http.StatusInternalServerError)
			case "limited":
				w.Header().Set("Retry-After", "60")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			fmt.Fprint(w, withUsage(chat.whole, 0))
		})
		for range 5 {
			s.target()
		}
		s.do(chat.plain, `{"model":"limited/m"}`)
		s.reload(fmt.Sprintf(text, "down", "second"))
		s.received = nil
		s.target()
		equal(s.gateway, "the only one tried", s.sent().Host, "b")
		equal(s.gateway, "a call during the wait", s.do(chat.plain, `{"model":"limited/m"}`).status, 429)
		s.nothingSent()
		s.reload(fmt.Sprintf(text, "mended", "third"))
		equal(s.gateway, "a provider at a new address", s.target(), "a/m")
	})
}

func TestReload_OpenCallsKeepTheirSlots(t *testing.T) {
	slots := func(n int) string {
		return strings.Replace(routedTo("m"), "api_key: k", fmt.Sprint("api_key: k, max_concurrent: ", n), 1)
	}
	serving(t, slots(2), func(s *served) {
		s.streamFor(10 * time.Second)
		var calls []<-chan reply
		add := func() { calls = append(calls, s.begin(chat.streamed, chat.streamBody)) }
		started := func(when string, want int) {
			synctest.Wait()
			s.mu.Lock()
			defer s.mu.Unlock()
			equal(s.gateway, "calls started "+when, len(s.received), want)
		}
		add()
		add()
		s.reload(slots(2) + "#")
		add()
		add()
		add()
		started("with the same slots", 2)
		s.reload(slots(3))
		started("with one more", 3)
		s.reload(slots(1))
		time.Sleep(11 * time.Second)
		started("once three have left one slot", 4)
		for _, c := range calls {
			equal(s.gateway, "status", (<-c).status, 200)
		}
	})
}

func TestReload_KeepsNotesOfTheTime(t *testing.T) {
	text := strings.Replace(routedTo("m"), "]}", "], now: true}", 1)
	serving(t, routedTo("m"), func(s *served) {
		s.reload(text)
		const opening = `{"model":"assistant","messages":[{"role":"user","content":"What day is it?"}`
		s.do(chat.plain, opening+`]}`)
		first := s.sent().body
		contains(s.gateway, first, "2000")
		time.Sleep(time.Hour)
		s.reload(text + "#")
		s.do(chat.plain, opening+`,{"role":"assistant","content":"hi"},{"role":"user","content":"And now?"}]}`)
		contains(s.gateway, s.sent().body, strings.TrimSuffix(first, "]}"))
	})
}

func TestReload_ARunningJobEndsOnceAndHoldsItsPlace(t *testing.T) {
	const one = "jobs: {concurrency: 1}\n"
	serving(t, routedTo("m")+one, func(s *served) {
		s.play("application/json", step{40_000, withUsage(chat.whole, 0)}) // longer than a lease, and than a drain
		submit := func() string {
			return s.do(chat.plain, chat.body, "Prefer: respond-async", "Hourgate-Due: 5m").header.Get("Location")
		}
		first := submit()
		time.Sleep(time.Second)
		s.reload(routedTo("m") + one + "#")
		second := submit()
		time.Sleep(35 * time.Second)
		equal(s.gateway, "statuses", s.statusOf(first)+" "+s.statusOf(second), "running waiting")
		s.sent()
		time.Sleep(5 * time.Second)
		equal(s.gateway, "statuses", s.statusOf(first)+" "+s.statusOf(second), "done running")

		s.reload(routedTo("m") + one)
		s.do("DELETE "+second, "")
		equal(s.gateway, "the call of a job cancelled after a reload is cut", s.sent().Context().Err() != nil, true)
	})
}

func TestReload_SetsTheLevelOfTheLog(t *testing.T) {
	serving(t, routedTo("m"), func(s *served) {
		s.target()
		equal(s.gateway, "the log at info", s.log.String(), "")
		s.reload(routedTo("m") + "log: {level: DEBUG}")
		s.target()
		synctest.Wait()
		contains(s.gateway, s.log.String(), "route=assistant provider=p model=m status=200 outcome=ok")
	})
}

func TestReload_GoesUnnoticedByThoseWhoWaitForAJob(t *testing.T) {
	serving(t, routedTo("m"), func(s *served) {
		const takes = 20_500 * time.Millisecond // which is between two looks at the store
		s.play("application/json", step{int(takes.Milliseconds()), withUsage(chat.whole, 0)})
		began := time.Now()
		job := s.do(chat.plain, chat.body, "Prefer: respond-async").header.Get("Location")
		wait := func() <-chan reply { return s.begin("GET "+job, "", "Prefer: wait=60") }
		before := wait()
		s.reload(routedTo("m") + "#")
		for _, waiter := range []<-chan reply{wait(), before} {
			equal(s.gateway, "status", gjson.Get((<-waiter).body, "status").Str, "done")
			equal(s.gateway, "told at once", time.Since(began) < takes+200*time.Millisecond, true)
		}
	})
}

func TestReload_DoesNotOpenTheMetrics(t *testing.T) {
	serving(t, routedTo("m")+"metrics_token: scraper-secret", func(s *served) {
		s.reload(routedTo("m"))
		contains(s.gateway, s.log.String(), "metrics_token: is gone")
		equal(s.gateway, "status", s.do("GET /metrics", "").status, 401)
	})
}
