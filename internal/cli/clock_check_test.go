package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/testkit/ntpmock"
)

// checkClock names a file, so that no daemon of the host's is asked.
const checkClock = "clock --chrony-conf chrony.conf "

func enterClockCheck(t *testing.T, config string) {
	t.Helper()
	enter(t, config)
	write(t, "chrony.conf", "pool time.test\nmakestep 1 3\n")
}

func TestClockCheck_FiltersANoisyServer(t *testing.T) {
	enterClockCheck(t, "")
	rng := rand.New(rand.NewPCG(1, 2))
	server := ntpmock.Listen(t, func(int) ntpmock.Answer {
		return ntpmock.Answer{Ahead: time.Duration((250 + 12.7*rng.NormFloat64()) * 1e6)}
	})
	var got struct {
		Offset   float64 `json:"offset_ms"`
		Raw      float64 `json:"raw_sd_ms"`
		Smoothed float64 `json:"smoothed_sd_ms"`
	}
	check(t, json.Unmarshal([]byte(succeeds(t, checkClock+"--json --samples 60 --interval 10ms --ntp "+server)), &got))
	if math.Abs(got.Offset-250) > 6 || got.Raw < 9 || got.Smoothed <= 0 || got.Smoothed > got.Raw/4 {
		t.Errorf("got %+v", got)
	}
}

func TestClockCheck_WhatWasNotMeasuredIsNull(t *testing.T) {
	enterClockCheck(t, "")
	contains(t, "the JSON", succeeds(t, checkClock+"--json"), `"clocksource":`, `"synchronized":`, `"findings":[`,
		`"offset_ms":null,"raw_sd_ms":null,"smoothed_sd_ms":null,"servers":[],"providers":[]`)
}

func TestClockCheck_IsAGateOnlyIfAsked(t *testing.T) {
	server := ntpmock.Listen(t, func(int) ntpmock.Answer { return ntpmock.Answer{Ahead: -5 * time.Hour} })
	enterClockCheck(t, fmt.Sprintf("clock: {ntp: ['%s']}", server))
	contains(t, "the text", succeeds(t, checkClock+"--samples 3"), "This host's clock is 5 h 00 min ahead of "+server, "Problem, "+server, "Remedy: ")
	for flags, want := range map[string]int{"--fail-on problem": exitNotHeld, "--fail-on problem --max-offset 6h": 0} {
		if _, stderr, status := run(checkClock + "--samples 3 " + flags); status != want {
			t.Errorf("%s: got status %d and %q, want %d", flags, status, stderr, want)
		}
	}
}

func TestClockCheck_FailsIfNoServerGivesTheTime(t *testing.T) {
	enterClockCheck(t, "")
	stdout, _, status := run(checkClock + "--ntp " + ntpmock.Listen(t, func(int) ntpmock.Answer { return ntpmock.Answer{Kiss: "DENY"} }))
	if contains(t, "the text", stdout, "kiss-of-death DENY", "0 of 1"); status != exitFailure {
		t.Errorf("got status %d", status)
	}
}

func TestClockCheck_AsksTheConfiguredProviders(t *testing.T) {
	var asked atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" {
			t.Error("the key was sent")
		}
		w.Header().Set("Date", time.Now().Add(10*time.Minute).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer provider.Close()
	enterClockCheck(t, fmt.Sprintf("providers: {local: {base_url: '%s', api_key: secret}}", provider.URL))
	contains(t, "the text", succeeds(t, checkClock), "Warning, local", "behind this provider's")
	if succeeds(t, checkClock+"--no-providers"); asked.Load() != 1 {
		t.Errorf("it was asked %d times, want once", asked.Load())
	}
}

func TestClockCheck_ChoosesNoProviderUnbidden(t *testing.T) {
	enter(t, "timezone: UTC")
	if urls, err := (&clockFlags{globals: &globals{}}).witnesses(); len(urls) > 0 || err != nil {
		t.Errorf("got %v and %v", urls, err)
	}
}

func TestClockCheck_AuditsAFileWithItsFlags(t *testing.T) {
	enter(t, "")
	write(t, "ntp.conf", "pool time.test\ntinker stepout 5\nmakestep \x1b[2J\n")
	text := succeeds(t, "clock --ntpd-conf ntp.conf --daemon-args=-gx")
	hasRows(t, text, "Steps at any time, above 10 min 00 s, after a stepout of 5.00 s", "Warning, ntp.conf:2")
	contains(t, "a file's control characters", text, "makestep \ufffd[2J")
}

func TestClockCheck_RefusesBadFlags(t *testing.T) {
	enterClockCheck(t, localConfig)
	for flags, message := range map[string]string{
		"--samples 5":                       "there is no default one",
		"--ntp ntp://a":                     "want HOST or HOST:PORT",
		"--ntp 127.0.0.1:1 --samples 0":     "from 1 to 100000",
		"--ntp 127.0.0.1:1 --interval 1ms":  "too short",
		"--ntp 127.0.0.1:1 --interval soon": "want a duration",
		"--max-offset 0s":                   "above zero",
		"--fail-on note":                    "want warning or problem",
		"--provider other":                  "choose from local",
		"--ntpd-conf none --no-providers":   "none",
		"--ntpd-conf a --daemon-args=-x":    "goes with one of",
		"wacth":                             `unknown command "wacth"`,
	} {
		fails(t, checkClock+flags, exitBadInput, message)
	}
}

func TestParseServers_GivesEachOneVote(t *testing.T) {
	servers, err := parseServers([]string{"a.test", " b.test", "A.test:123"})
	if got := fmt.Sprint(servers); err != nil || got != "[a.test:123 b.test:123]" {
		t.Errorf("got %s and %v", got, err)
	}
}
