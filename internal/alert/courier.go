package alert

import (
	"context"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/webhook"
)

// newCourier returns a courier that sends one message at a time, and so strictly in order.
func newCourier(o *Options, name, holder string) *webhook.Courier {
	return webhook.NewCourier(webhook.Options{
		To: o.Config.Webhooks[name], Queue: queue{o, name, holder}, Width: 1, Transport: o.Transport, Log: o.Log.With("webhook", name, "about", "alerts"),
	})
}

// A queue is the alerts' messages to one webhook.
type queue struct {
	*Options
	name, holder string
}

func (q queue) Next(ctx context.Context) ([]*store.Message, error) {
	m, err := q.Store.NextMessage(ctx, q.name)
	if m != nil && q.Store.Shared() {
		// One replica sends at a time. What was seen before the lease may have been sent by another.
		now := time.Now()
		if taken, err := q.Store.TakeLease("alerts to "+q.name, q.holder, now, now.Add(webhook.Timeout+checkEvery)); !taken {
			return nil, err
		}
		m, err = q.Store.NextMessage(ctx, q.name)
	}
	if m == nil {
		return nil, err
	}
	m.Body = bodyFor(q.Config.Webhooks[q.name], m.Body)
	return []*store.Message{m}, nil
}

func (q queue) Save(ctx context.Context, tried []*store.Message) error {
	return q.Store.UpdateMessage(ctx, tried[0])
}

// bodyFor puts an encoded Event in a webhook's format. One that is damaged goes as it is.
func bodyFor(to config.Webhook, event []byte) []byte {
	if to.Format == config.SlackWebhook {
		if body, err := forSlack(event); err == nil {
			return body
		}
	}
	return event
}
