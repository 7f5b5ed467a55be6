package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	// slack allows for an age that is wrong, and for a provider whose servers disagree on the time.
	slack    = 10 * time.Minute
	maxPages = 1000
)

// A listed is a batch as a provider's list shows it.
type listed interface {
	id() string
	created() time.Time
}

// A span is when an order's batch may have been made, by the provider's clock.
// The zero value, for a provider that does not tell the time, is any time.
type span struct{ from, to time.Time }

// before and after are false for a batch that has no time.

func (s span) before(b listed) bool { return b.created().Unix() > 0 && b.created().Before(s.from) }
func (s span) after(b listed) bool  { return !s.to.IsZero() && b.created().After(s.to) }

// recent lists batches back to the span of a Submit that began age ago. With an error,
// it returns those that it has read. Cursor names the parameter that asks for the next page.
func recent[B listed](ctx context.Context, c *client, list call, cursor string, age time.Duration) (found []B, when span, _ error) {
	list.query = url.Values{"limit": {"100"}}
	for number := range maxPages {
		body, h, err := c.read(ctx, list)
		if err != nil { // even a 404: a server may make batches and not list them
			return found, when, err
		}
		var page struct {
			Data    []B  `json:"data"`
			HasMore bool `json:"has_more"`
		}
		if json.Unmarshal(body, &page) != nil || page.Data == nil || page.HasMore && len(page.Data) == 0 {
			return found, when, errUnreadable
		}
		if now, err := http.ParseTime(h.Get("Date")); err == nil && number == 0 {
			when = span{now.Add(-age - slack), now.Add(-age + transferTimeout + slack)}
		}
		found = append(found, page.Data...)
		if !page.HasMore {
			return found, when, nil
		}
		first, last := page.Data[0], page.Data[len(page.Data)-1]
		if newestFirst := first.created().After(last.created()); newestFirst && when.before(last) {
			return found, when, nil
		}
		if last.id() == list.query.Get(cursor) {
			return found, when, errUnreadable // the same page again
		}
		list.query.Set(cursor, last.id())
	}
	return found, when, fmt.Errorf("the provider lists over %d pages of batches", maxPages)
}
