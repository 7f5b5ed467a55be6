package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/hourgate/hourgate/internal/record"
)

// A Message tells one webhook that an alert has fired or cleared, or that a job or a set has ended.
type Message struct {
	ID       string             `json:"id"` // the same on every try
	Clearing bool               `json:"clearing"`
	Webhook  string             `json:"webhook"`
	QueuedAt time.Time          `json:"queued_at"`
	State    MessageState       `json:"state"`
	Tries    int                `json:"tries"`
	Error    record.Opt[string] `json:"error"` // of the last try

	Body    []byte    `json:"-"` // only from [Store.NextMessage]
	RetryAt time.Time `json:"-"` // stored only for jobs
}

// A MessageState says what became of a message.
type MessageState string

// The states.
const (
	Waiting   MessageState = "waiting"
	Delivered MessageState = "delivered"
	GivenUp   MessageState = "given_up"
	Dropped   MessageState = "dropped" // its webhook left the config
)

func queueMessages(tx *txn, a *Alert, body []byte, webhooks []string) error {
	at, clearing := a.ClearedAt.Get()
	if !clearing {
		at = a.FiredAt
	}
	for _, webhook := range webhooks {
		_, err := tx.exec(`INSERT INTO alert_messages (id, alert, clearing, webhook, body, queued_at, state, tries)
			SELECT ?1, ?2, ?3, ?4, ?5, ?6, 'waiting', 0
			WHERE ?3 = 0 OR EXISTS (SELECT 1 FROM alert_messages WHERE alert = ?2 AND webhook = ?4 AND state <> 'dropped')`,
			NewMessageID(), a.ID, clearing, webhook, string(body), at.UnixMicro())
		if err != nil {
			return err
		}
	}
	return nil
}

// NewMessageID returns a value for the header webhook-id.
func NewMessageID() string { return "msg_" + uuid.Must(uuid.NewV7()).String() }

// NextMessage returns the oldest message that waits for a webhook, or nil.
func (s *Store) NextMessage(ctx context.Context, webhook string) (*Message, error) {
	var stored storedMessage
	var body []byte
	err := s.reads.QueryRowContext(ctx, `SELECT id, clearing, webhook, queued_at, state, tries, error, body FROM alert_messages
		WHERE state = 'waiting' AND webhook = ? ORDER BY seq LIMIT 1`, webhook).Scan(append(stored.columns(), &body)...)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read alerts: %w", err)
	}
	m := stored.message()
	m.Body = body
	return &m, nil
}

// UpdateMessage stores the state, tries and error of a message that was waiting.
func (s *Store) UpdateMessage(ctx context.Context, m *Message) error {
	return s.writeAlerts(ctx, executing(`UPDATE alert_messages SET state = ?, tries = ?, error = ? WHERE id = ? AND state = 'waiting'`,
		string(m.State), m.Tries, sql.Null[string](m.Error), m.ID))
}

// DropMessages drops those that wait for any but the given webhooks, and counts them.
func (s *Store) DropMessages(ctx context.Context, except []string) (n int64, err error) {
	names, err := json.Marshal(append([]string{}, except...))
	if err != nil {
		return 0, err
	}
	err = s.writeAlerts(ctx, func(tx *txn) (err error) {
		n, err = tx.exec(`UPDATE alert_messages SET state = 'dropped'
			WHERE state = 'waiting' AND webhook NOT IN (SELECT value FROM `+either(s, `json_each(?)`, `json_array_elements_text(?::json)`)+`)`, string(names))
		return err
	})
	return n, err
}

// A storedMessage may be all null, from a join that found none.
type storedMessage struct {
	id, webhook, state, err sql.Null[string]
	clearing                sql.Null[bool]
	queuedAt, tries         sql.Null[int64]
}

func (m *storedMessage) columns() []any {
	return []any{&m.id, &m.clearing, &m.webhook, &m.queuedAt, &m.state, &m.tries, &m.err}
}

func (m *storedMessage) message() Message {
	return Message{
		ID: m.id.V, Clearing: m.clearing.V, Webhook: m.webhook.V, QueuedAt: time.UnixMicro(m.queuedAt.V).UTC(),
		State: MessageState(m.state.V), Tries: int(m.tries.V), Error: record.Opt[string](m.err),
	}
}
