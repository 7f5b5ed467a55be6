package soak

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/upstream"
)

// A crowd is the gateway's clients.
type crowd struct {
	world
	dial upstream.Dialer // to the gateway, whatever the address

	next             atomic.Int64
	due, failed      atomic.Int64 // of the calls that must be served
	jobs             atomic.Int64 // that were accepted
	hanging          atomic.Int64 // calls that the gateway never ended
	exampleOfFailure atomic.Pointer[string]
}

// run has some clients make the next calls, each with a pause after it.
func (c *crowd) run(t *testing.T, clients, calls int, pause time.Duration) {
	end := c.next.Load() + int64(calls)
	defer c.next.Store(end)
	var all sync.WaitGroup
	defer all.Wait()
	for range clients {
		all.Go(func() {
			p := peer{in: bufio.NewReader(nil)}
			for n := c.next.Add(1); n <= end; n = c.next.Add(1) {
				if p.Conn == nil {
					conn, err := c.dial(t.Context(), "tcp", "")
					if err != nil {
						t.Error(err)
						return
					}
					p.Conn = conn
					p.in.Reset(conn)
				}
				if !c.make(p, c.draw(int(n))) {
					p.Close()
					p.Conn = nil
				}
				time.Sleep(pause)
			}
			if p.Conn != nil {
				p.Close()
			}
		})
	}
}

// make reports whether the connection can take another call.
func (c *crowd) make(p peer, call call) bool {
	head, body := call.encode("Answer briefly.")
	_ = p.SetDeadline(time.Now().Add(60 * timeout * c.beat))
	switch call.leave {
	case inHeaders:
		p.send(head[:len(head)/2])
		return false
	case inBody:
		p.send(head + body[:len(body)/2])
		return false
	case afterAsking, whileWaiting:
		if p.send(head+body) && call.leave == whileWaiting {
			p.stays(2 * c.beat)
		}
		return false
	case inReply:
		if p.send(head + body) {
			p.stays(20 * c.beat) // until the first bytes come
		}
		return false
	}
	reply, err := p.exchange(head+body, io.Discard)
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		c.hanging.Add(1)
	}
	if err == nil && reply.status == http.StatusAccepted {
		c.jobs.Add(1)
	}
	if call.mustBeServed {
		if c.due.Add(1); err != nil || reply.status != http.StatusOK {
			c.failed.Add(1)
			c.exampleOfFailure.Store(new(fmt.Sprintf("%+v got %v, %v", call, reply, err)))
		}
	}
	return err == nil && !reply.closes
}

// An ending is what is kept of a reply once its body has been read.
type ending struct {
	status int
	closes bool // its connection
}

func (p peer) exchange(request string, body io.Writer) (ending, error) {
	if _, err := io.WriteString(p, request); err != nil {
		return ending{}, err
	}
	reply, err := http.ReadResponse(p.in, nil)
	if err != nil {
		return ending{}, err
	}
	defer reply.Body.Close()
	_, err = io.Copy(body, reply.Body)
	return ending{reply.StatusCode, reply.Close}, err
}

// get returns an admin page.
func get(ctx context.Context, dial upstream.Dialer, path string) (string, error) {
	conn, err := dial(ctx, "tcp", "")
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var body strings.Builder
	reply, err := peer{conn, bufio.NewReader(conn)}.exchange(
		"GET "+path+" HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer "+adminToken+"\r\n\r\n", &body)
	if err == nil && reply.status != http.StatusOK {
		err = fmt.Errorf("%s: status %d", path, reply.status)
	}
	return body.String(), err
}

// metrics has the value of each series, by its name and labels.
type metrics map[string]float64

func scrape(t *testing.T, dial upstream.Dialer) metrics {
	text, err := get(t.Context(), dial, "/metrics")
	must(t, err)
	m := metrics{}
	for line := range strings.Lines(text) {
		if i := strings.LastIndexByte(line, ' '); line[0] != '#' {
			m[line[:i]], err = strconv.ParseFloat(strings.TrimSpace(line[i:]), 64)
			must(t, err)
		}
	}
	return m
}

// sum adds up the series of one of Hourgate's metrics whose labels hold some text.
func (m metrics) sum(name, label string) (sum float64) {
	for series, value := range m {
		if own, labels, _ := strings.Cut(series, "{"); own == "hourgate_"+name && strings.Contains(labels, label) {
			sum += value
		}
	}
	return sum
}

// labels counts the pairs of a label and a value, but for a histogram's bounds.
func (m metrics) labels() int {
	seen := map[string]bool{}
	for series := range m {
		_, labels, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
		for pair := range strings.SplitSeq(labels, ",") {
			if !strings.HasPrefix(pair, "le=") {
				seen[pair] = true
			}
		}
	}
	return len(seen)
}

// checkMix fails a soak that was not what it claims to be, or in which calls were lost.
func (c *crowd) checkMix(t *testing.T, m metrics, mayFail float64) {
	for name, labels := range map[string][]string{
		"requests_total": {
			`"ok"`, `"client_error"`, `"client_gone"`, `"rate_limited"`, `"overloaded"`, `"upstream_error"`, `"truncated"`, `"timeout"`,
			`"deadline"`, `"rejected"`, `source="job"`,
		},
		"attempts_total":       {`provider="spare",route="chat"`, `model="other"`, `outcome="cancelled",provider="chat",route="hedged"`},
		"config_reloads_total": {"applied", "refused"},
		"spans_exported_total": {""},
	} {
		for _, label := range labels {
			if m.sum(name, label) == 0 {
				t.Errorf("%s has none with %s", name, label)
			}
		}
	}
	if failed, due := c.failed.Load(), c.due.Load(); float64(failed) > mayFail*float64(due) {
		t.Errorf("%d of %d sound calls failed, such as %s", failed, due, *c.exampleOfFailure.Load())
	}
	if n := c.hanging.Load(); n > 0 {
		t.Errorf("%d calls never ended", n)
	}
	if accepted, ended := c.jobs.Load(), m.sum("jobs_ended_total", ""); float64(accepted) != ended+m.sum("jobs_unended", "") {
		t.Errorf("%d jobs were accepted, %v have ended and %v wait", accepted, ended, m.sum("jobs_unended", ""))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
