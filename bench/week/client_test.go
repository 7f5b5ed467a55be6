//go:build bench

package week

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// A client is the application. It is the same in every arm, but for where it sends its calls.
type client struct {
	http   *http.Client
	url    string
	models map[kind]string
	queues bool // it hands its jobs to the gateway, and does not run them itself
	defers bool // and says when they are due
}

// A result is what the client saw of one call, retries included.
type result struct {
	firstAnswer float64 // in seconds; endless unless the answer came whole
	inTime      bool    // by the SLO, the deadline or the due time
	thinking    int64   // tokens
	stinted     bool    // it thought less than it would have: it met a limit, or a quicker model answered
	degraded    bool
}

func (c *client) do(ctx context.Context, work call) result {
	switch {
	case work.kind != job:
		return c.stream(ctx, work)
	case c.queues:
		return result{inTime: c.submit(ctx, work)}
	}
	return result{inTime: c.run(ctx, work)}
}

// post retries as OpenAI's and Anthropic's SDKs do, which is twice, and never once a reply has begun.
func (c *client) post(ctx context.Context, work call, header http.Header) (*http.Response, error) {
	body := work.body(c.models[work.kind])
	for retries := 0; ; retries++ {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/v1/chat/completions", bytes.NewReader(body))
		req.Header = header
		resp, err := c.http.Do(req)
		wait, again := time.Second/2<<retries, true
		if err == nil {
			if resp.StatusCode < http.StatusBadRequest {
				return resp, nil
			}
			discard(resp)
			seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
			wait, err = cmp.Or(time.Duration(seconds)*time.Second, wait), errors.New(resp.Status)
			again = mayPass(resp.StatusCode) && resp.Header.Get("X-Should-Retry") != "false"
		}
		if !again || retries == 2 || ctx.Err() != nil {
			return nil, err
		}
		time.Sleep(wait)
	}
}

// mayPass reports whether a status is one that another try may not meet.
func mayPass(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusConflict ||
		status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

func discard(resp *http.Response) {
	_, _ = io.Copy(io.Discard, resp.Body)
	_ = resp.Body.Close()
}

// stream makes a live call. It hangs up on reasoning whose answer has not begun by the deadline,
// as Hourgate does, so that no arm pays for thinking that nobody waits for.
func (c *client) stream(ctx context.Context, work call) result {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	start, patience := time.Now(), 10*time.Minute // the SDKs'
	if work.kind == reasoning {
		patience = deadline
	}
	timer := time.AfterFunc(patience, hangUp)
	defer timer.Stop()

	failed := result{firstAnswer: math.Inf(1)}
	resp, err := c.post(ctx, work, http.Header{})
	if err != nil {
		return failed
	}
	defer resp.Body.Close()
	var r result
	finished := false
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok {
			continue
		}
		if r.firstAnswer == 0 && gjson.GetBytes(data, "choices.0.delta.content").Str != "" {
			timer.Stop()
			r.firstAnswer = time.Since(start).Seconds()
			r.degraded = work.kind == reasoning && gjson.GetBytes(data, "model").Str != reasoner
		}
		finished = finished || gjson.GetBytes(data, "choices.0.finish_reason").Str == "stop"
		r.thinking += gjson.GetBytes(data, "usage.completion_tokens_details.reasoning_tokens").Int()
	}
	if !finished || r.firstAnswer == 0 {
		return failed
	}
	if r.inTime = r.firstAnswer <= chatSLO.Seconds(); work.kind == reasoning {
		r.inTime, r.stinted = time.Since(start) <= deadline, r.degraded || metLimit(resp.Header.Get("Hourgate-Thinking"), r.thinking)
	}
	return r
}

// metLimit reports whether the gateway's setting held thinking back. Any but a budget that was not reached did.
func metLimit(setting string, thinking int64) bool {
	var budget int64
	_, _ = fmt.Sscanf(setting, "%d tokens", &budget)
	return setting != "" && thinking >= budget
}

// run makes a job's call at once, and after a failure every ten minutes, as a queue of workers would.
func (c *client) run(ctx context.Context, work call) (inTime bool) {
	for due := time.Now().Add(jobDue); time.Now().Before(due); time.Sleep(10 * time.Minute) {
		if resp, err := c.post(ctx, work, http.Header{}); err == nil && readJSON(resp).Get("choices.0.finish_reason").Str == "stop" {
			return !time.Now().After(due)
		}
	}
	return false
}

// submit hands a job over, and asks for its answer every four hours until that is due.
func (c *client) submit(ctx context.Context, work call) (inTime bool) {
	due := time.Now().Add(jobDue)
	header := http.Header{"Prefer": {"respond-async"}}
	if c.defers {
		header.Set("Hourgate-Due", jobDue.String())
	}
	resp, err := c.post(ctx, work, header)
	if err != nil {
		return false
	}
	discard(resp)
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.url+resp.Header.Get("Location"), nil)
	for time.Now().Before(due) {
		time.Sleep(min(4*time.Hour, time.Until(due)))
		if resp, err := c.http.Do(req); err == nil && readJSON(resp).Get("response.choices.0.finish_reason").Str == "stop" {
			return true
		}
	}
	return false
}

// readJSON returns nothing for a body that was cut short.
func readJSON(resp *http.Response) gjson.Result {
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || !gjson.ValidBytes(body) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(body)
}
