package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/store"
)

// A restartingQueue has one message, and a store that goes away just as that is sent. It is the receiver too.
type restartingQueue struct {
	away        time.Duration
	sent, saved time.Time
}

func (q *restartingQueue) Next(context.Context) ([]*store.Message, error) {
	if !q.saved.IsZero() {
		return nil, nil
	}
	return []*store.Message{{ID: "m", State: store.Waiting, QueuedAt: time.Now()}}, nil
}

func (q *restartingQueue) RoundTrip(*http.Request) (*http.Response, error) {
	q.sent = time.Now()
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

func (q *restartingQueue) Save(context.Context, []*store.Message) error {
	if time.Since(q.sent) < q.away {
		return errors.New("down")
	}
	q.saved = time.Now()
	return nil
}

func TestCourier_StoresADeliveryAsSoonAsTheStoreIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &restartingQueue{away: 4500 * time.Millisecond}
		var log strings.Builder
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		NewCourier(Options{To: config.Webhook{URL: "http://hook"}, Queue: q, Width: 1, Transport: q, Log: slog.New(slog.NewTextHandler(&log, nil))}).Run(ctx)
		if took := q.saved.Sub(q.sent); took != 5*time.Second || strings.Count(log.String(), "\n") != 1 {
			t.Errorf("it was stored after %v, want 5s and one warning:\n%s", took, &log)
		}
	})
}
