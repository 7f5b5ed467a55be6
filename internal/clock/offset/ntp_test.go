package offset

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/testkit/ntpmock"
)

// inMemory returns a client of a server that is not on loopback, and is never dialled.
func inMemory(script ntpmock.Script) *Client {
	return &Client{Server: Server{"time.test", 123}, Dial: ntpmock.Dialer(script)}
}

func TestParseServer(t *testing.T) {
	for text, want := range map[string]string{
		"Time.Test": "time.test:123", "time.test:1123": "time.test:1123", "127.0.0.1": "127.0.0.1:123",
		"::1": "[::1]:123", "[::1]": "[::1]:123", "[::1]:5": "[::1]:5",
		"": "", ":123": "", "a:0": "", "a:70000": "", "a:ntp": "", "ntp://a": "", "a b": "", "a:": "",
	} {
		if got, err := ParseServer(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v and %v, want %q", text, got, err, want)
		}
	}
}

func FuzzParseServer(f *testing.F) {
	f.Add("time.test:123")
	f.Add("[fe80::1%eth0]")
	f.Add("::%]0")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseServer(text); err == nil {
			if again, err := ParseServer(s.String()); again != s {
				t.Errorf("%q is read as %v, and that as %v: %v", text, s, again, err)
			}
		}
	})
}

func TestMeasure_IsPoliteOffLoopback(t *testing.T) {
	for host, want := range map[string]time.Duration{"time.test": 2 * time.Second, "localhost": 10 * ms, "127.0.0.2": 10 * ms, "::1": 10 * ms} {
		synctest.Test(t, func(t *testing.T) {
			c := inMemory(func(int) ntpmock.Answer { return ntpmock.Answer{Ahead: -40 * ms} })
			c.Server.Host = host
			start := time.Now()
			s := c.Measure(t.Context(), 5, 0, func() {})
			near(t, host, time.Since(start), 4*want, 0)
			near(t, "the offset of a server that is behind", s.Filtered[4].Offset, -40*ms, time.Microsecond)
		})
	}
}

func TestMeasure_GivesUp(t *testing.T) {
	from := func(first int, a ntpmock.Answer) ntpmock.Script {
		return func(poll int) ntpmock.Answer {
			if poll < first {
				return ntpmock.Answer{}
			}
			return a
		}
	}
	for name, c := range map[string]struct {
		script         ntpmock.Script
		polls, replies int
		err            error
	}{
		"silent":          {from(0, ntpmock.Answer{Silent: true}), 5, 0, ErrSilent},
		"falls silent":    {from(5, ntpmock.Answer{Silent: true}), 21, 5, ErrSilent},
		"loses the first": {func(poll int) ntpmock.Answer { return ntpmock.Answer{Silent: poll < 4} }, 30, 26, ErrSilent},
		"loses a burst":   {func(poll int) ntpmock.Answer { return ntpmock.Answer{Silent: poll/10 == 1} }, 30, 20, ErrSilent},
		"loses half":      {func(poll int) ntpmock.Answer { return ntpmock.Answer{Silent: poll%2 == 0} }, 30, 15, ErrSilent},
		"unsynchronised":  {from(0, ntpmock.Answer{Leap: 3}), 5, 0, ErrUnsynchronized},
		"starting up":     {from(0, ntpmock.Answer{Kiss: "INIT"}), 5, 0, ErrUnsynchronized},
		"limits":          {from(4, ntpmock.Answer{Kiss: "RATE", Leap: 3}), 5, 4, ErrTooOften},
		"denies":          {from(0, ntpmock.Answer{Kiss: "DENY", Leap: 3}), 1, 0, ErrDenied},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := inMemory(c.script).Measure(t.Context(), 30, 0, func() {})
			if s.Polls != c.polls || len(s.Replies) != c.replies || !errors.Is(s.Err, c.err) {
				t.Errorf("%s: got %d polls, %d replies and %v; want %d, %d and %v", name, s.Polls, len(s.Replies), s.Err, c.polls, c.replies, c.err)
			}
		})
	}
}

func TestMeasure_LostPacketsHoldUpQuickPollsBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(func(poll int) ntpmock.Answer { return ntpmock.Answer{Silent: poll%5 < 2} })
		c.Server.Host = "127.0.0.1"
		start := time.Now()
		c.Measure(t.Context(), 10, 0, func() {})
		near(t, "two pairs of losses", time.Since(start), 2*(250+500)*ms+5*10*ms, 0)
	})
}

func TestMeasure_KeepsItsSamplesWhenInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		s := inMemory(func(int) ntpmock.Answer { return ntpmock.Answer{} }).Measure(ctx, 100, 0, func() {})
		if s.Polls != 3 || len(s.Replies) != 3 || s.Err != nil {
			t.Errorf("got %d polls, %d replies and %v", s.Polls, len(s.Replies), s.Err)
		}
	})
}

func TestPoll_ObeysAKissOfDeath(t *testing.T) {
	for kiss, want := range map[string][]time.Duration{"RSTR": {0}, "RATE": {0, time.Minute, 3 * time.Minute, 7 * time.Minute}} {
		synctest.Test(t, func(t *testing.T) {
			var sent []time.Duration
			start := time.Now()
			c := inMemory(func(int) ntpmock.Answer {
				sent = append(sent, time.Since(start))
				return ntpmock.Answer{Kiss: kiss}
			})
			for range 60 {
				if _, err := c.Poll(t.Context()); err == nil {
					t.Fatal("a kiss-of-death gave a sample")
				}
				time.Sleep(10 * time.Second)
			}
			if !slices.Equal(sent, want) {
				t.Errorf("%s: sent at %v, want %v", kiss, sent, want)
			}
		})
	}
}

func TestPoll_StaysWithTheAddressThatAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(func(poll int) ntpmock.Answer { return ntpmock.Answer{Silent: poll > 0} })
		dial, lookUps := c.Dial, 0
		c.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == "time.test:123" {
				lookUps++
			}
			return dial(ctx, network, address)
		}
		for poll := range forgetAfter + 2 {
			_, _ = c.Poll(t.Context()) // only what it dials matters here
			if want := 1 + poll/(forgetAfter+1); lookUps != want {
				t.Fatalf("after poll %d: got %d look-ups, want %d", poll, lookUps, want)
			}
		}
	})
}

func TestSeries_SmoothedSDIsOfTheLastHalf(t *testing.T) {
	var s Series
	for _, v := range []time.Duration{900, -900, 500, 1, 2, 3} {
		s.Replies, s.Filtered = append(s.Replies, Reply{Sample: Sample{Offset: v % 2 * ms}}), append(s.Filtered, Estimate{Offset: v * ms})
	}
	raw, _ := s.RawSD()
	smoothed, _ := s.SmoothedSD()
	near(t, "raw", raw, seconds(math.Sqrt(4.0/15)/1000), 1)
	near(t, "smoothed", smoothed, ms, 1)
}

func TestOfDate(t *testing.T) {
	sent, received := epoch.Add(200*ms), epoch.Add(500*ms)
	if got, err := OfDate(http.Header{"Date": {"Sun, 01 Mar 2026 00:00:10 GMT"}}, sent, received); got != (Range{9500 * ms, 10_800 * ms}) {
		t.Errorf("got %v and %v", got, err)
	}
	for _, h := range []http.Header{{}, {"Date": {"today"}}, {"Date": {"Fri, 31 Dec 9999 00:00:00 GMT"}}, {"Date": {"Sun, 01 Mar 2026 00:00:10 GMT"}, "Age": {"90"}}} {
		if got, err := OfDate(h, sent, received); err == nil {
			t.Errorf("%v: got %v, want an error", h, got)
		}
	}
}

func TestAskDate_SendsNoSecretAndFollowsNoRedirect(t *testing.T) {
	seen := make(chan string, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Method + " " + r.RequestURI + r.Header.Get("Authorization")
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}))
	defer server.Close()
	u := &url.URL{Scheme: "http", User: url.UserPassword("me", "secret"), Host: server.Listener.Addr().String(), Path: "/v1", RawQuery: "key=secret"}
	r, err := AskDate(t.Context(), server.Client().Transport, u)
	if err != nil || r.Least > 0 || r.Most < 0 {
		t.Errorf("got %v and %v, want a range around zero", r, err)
	}
	if got := <-seen; got != "HEAD /v1" || len(seen) > 0 {
		t.Errorf("the server saw %q, and %d more", got, len(seen))
	}
}
