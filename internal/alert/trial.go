package alert

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/webhook"
)

// A Trial is what became of a test message.
type Trial struct {
	Webhook   string             `json:"webhook"`
	Delivered bool               `json:"delivered"`
	Error     record.Opt[string] `json:"error"`
}

// Test sends each of the named webhooks a message that stands for no alert. It
// tries once, and stores nothing.
func Test(ctx context.Context, transport http.RoundTripper, cfg *config.Config, names []string, node string) []Trial {
	id, now := store.NewMessageID(), time.Now().UTC()
	a := store.Alert{ID: id, Kind: "test", Subject: "test", FiredAt: now, Summary: "This is a test of Hourgate's alerts. Nothing is wrong."}
	body := encode(testEvent, now, Data{Alert: a, Node: node})
	trials := make([]Trial, len(names))
	var sending sync.WaitGroup
	for i, name := range names {
		sending.Go(func() {
			trials[i] = Trial{Webhook: name, Delivered: true}
			to := cfg.Webhooks[name]
			if err := webhook.Send(ctx, transport, to, store.NewMessageID(), bodyFor(to, body)); err != nil {
				trials[i] = Trial{Webhook: name, Error: record.Some(err.Error())}
			}
		})
	}
	sending.Wait()
	return trials
}
