package jobs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/wire"
)

// MaxDue is the furthest ahead that a job may be due.
const MaxDue = 30 * 24 * time.Hour

// Terms say when and how a job is to run. They are as the user wrote them, and all may be empty.
type Terms struct {
	Due            string `json:"due"`  // a duration, or RFC 3339
	Lane           string `json:"lane"` // the slowest that it may take
	Webhook        string `json:"webhook"`
	OrderKey       string `json:"order_key"`
	IdempotencyKey string `json:"idempotency_key"`
	CustomID       string `json:"custom_id"`
	Timezone       string `json:"timezone"`   // the user's
	EventTime      string `json:"event_time"` // RFC 3339
}

// Or fills in what t leaves out.
func (t Terms) Or(usual Terms) Terms {
	return Terms{
		cmp.Or(t.Due, usual.Due), cmp.Or(t.Lane, usual.Lane), cmp.Or(t.Webhook, usual.Webhook), cmp.Or(t.OrderKey, usual.OrderKey),
		cmp.Or(t.IdempotencyKey, usual.IdempotencyKey), cmp.Or(t.CustomID, usual.CustomID),
		cmp.Or(t.Timezone, usual.Timezone), cmp.Or(t.EventTime, usual.EventTime),
	}
}

// Check says what is wrong with t, but for its due time and its webhook.
func (t Terms) Check() *wire.Error {
	if _, err := timenote.ParseZone(t.Timezone); err != nil {
		return wire.BadRequest("invalid_job", "timezone: %v", err)
	}
	if _, err := timenote.ParseEvent(t.EventTime); err != nil {
		return wire.BadRequest("invalid_job", "event_time: %v", err)
	}
	_, badLane := ParseLane(t.Lane)
	return cmp.Or(badLane, checkKey("the idempotency key", t.IdempotencyKey), checkKey("the order key", t.OrderKey), checkKey("custom_id", t.CustomID))
}

// ParseDue reads a due time, which is zero if text is empty.
func ParseDue(text string, now time.Time) (time.Time, *wire.Error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	due, err := time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
	if err != nil {
		d, err := config.ParseDuration(text)
		if err != nil {
			return due, wire.BadRequest("invalid_due", "write the due time as a duration, such as 6h, or in RFC 3339 with a zone, such as %s",
				now.Add(24*time.Hour).UTC().Truncate(time.Hour).Format(time.RFC3339))
		}
		due = now.Add(d)
	}
	switch {
	case !due.After(now):
		return due, wire.BadRequest("invalid_due", "the due time has passed: it is now %s", now.UTC().Format(time.RFC3339))
	case due.Sub(now) > MaxDue:
		return due, wire.BadRequest("invalid_due", "the due time is over the limit of 30 days ahead")
	}
	return due, nil
}

// ParseLane reads the name of a lane, which may be empty.
func ParseLane(text string) (record.Lane, *wire.Error) {
	lane := record.Lane(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "-", "_"))
	if lane != "" && !slices.Contains(record.Lanes, lane) {
		return "", wire.BadRequest("invalid_lane", "the lane is one of now, off_peak and batch")
	}
	return lane, nil
}

func checkKey(name, text string) *wire.Error {
	if len(text) > wire.MaxName || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return wire.BadRequest("invalid_job", "%s is one line of up to %d bytes of UTF-8", name, wire.MaxName)
	}
	return nil
}

// MaxTags is the most tags that a call may have.
const MaxTags = 32

// ParseTags reads tags as a header or a flag has them. What is its name, for an error.
func ParseTags(what, text string) (tags map[string]string, err error) {
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, ok := strings.Cut(pair, "=")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); !ok || name == "" {
			return nil, fmt.Errorf("write %s as name=value pairs with commas between them", what)
		}
		if tags == nil {
			tags = map[string]string{}
		}
		kept := cmp.Or(wire.Clip(name), "\uFFFD") // if none of it is UTF-8
		if tags[kept] = wire.Clip(value); len(tags) > MaxTags || max(len(name), len(value)) > wire.MaxName {
			return nil, fmt.Errorf("%s takes up to %d tags, with names and values of up to %d bytes", what, MaxTags, wire.MaxName)
		}
	}
	return tags, nil
}
