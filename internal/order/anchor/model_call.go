package anchor

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

const (
	maxOutput = 2048 // tokens, with room for some thinking
	callTime  = 2 * time.Minute
	maxTries  = 3 // at a rate limit
	maxWait   = 30 * time.Second
)

// An Engine asks one of the config's routes or targets, within what a purse allows. Its Answer is a [Model].
type Engine struct {
	Caller *caller.Caller
	Name   string
	Purse  caller.Purse
}

// IsPriced reports whether the purse can tell what a call costs.
func (e *Engine) IsPriced() bool {
	return e.Caller.Estimate(record.Chat, e.Name, 1, 1).Valid
}

// Answer makes one call.
func (e *Engine) Answer(ctx context.Context, instructions, message string) (text, target string, err error) {
	ask := &neutral.Request{From: record.Chat, MaxTokens: record.Some[int64](maxOutput)}
	ask.Add(neutral.SystemRole, neutral.Said(instructions)...)
	ask.Add(neutral.UserRole, neutral.Said(message)...)
	request, err := dialects.WriteRequest(ask, record.Chat, e.Caller.Spelling(record.Chat, e.Name))
	if err != nil {
		return "", "", err
	}
	reply, err := e.call(ctx, request)
	for try := 1; err == nil && reply.Status.V == http.StatusTooManyRequests && reply.RetryAfter <= maxWait && try < maxTries; try++ {
		if err = pause.For(ctx, max(reply.RetryAfter, time.Second)); err == nil {
			reply, err = e.call(ctx, request)
		}
	}
	if err != nil {
		return "", "", err
	}
	switch choice := gjson.GetBytes(reply.Body, "choices.0"); {
	case reply.Outcome != record.OK:
		return "", "", errors.New(strings.TrimSuffix(story.Outcome(reply.Outcome)+": "+reply.Error, ": "))
	case choice.Get("finish_reason").Str == "length":
		return "", "", errors.New("the reply was cut off at the output cap")
	default:
		return wire.AnswerIn(choice.Get("message.content").Str), reply.Target(), nil
	}
}

// call sets aside the most that a request can cost.
func (e *Engine) call(ctx context.Context, request *wire.Request) (*caller.Reply, error) {
	most := e.Caller.Estimate(record.Chat, e.Name, promptcache.EstimateTokens(request), maxOutput).V
	return e.Caller.DoWithin(ctx, &e.Purse, most, callTime, &engine.Request{Request: *request, Tags: map[string]string{"order": "anchor"}})
}
