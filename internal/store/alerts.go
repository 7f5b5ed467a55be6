package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// alertsVersion is the first format that has alerts.
const alertsVersion = 2

// keepAlerts is how long an alert is kept once it has cleared.
const keepAlerts = 90 * 24 * time.Hour

// An Alert is one spell of trouble, from its firing to its clearing.
type Alert struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Subject   string    `json:"subject"` // a route, or a target
	Simulated bool      `json:"simulated"`
	FiredAt   time.Time `json:"fired_at"`
	Summary   string    `json:"summary"` // why it fired

	// These are null while it fires.
	ClearedAt  record.Opt[time.Time] `json:"cleared_at"`
	Reason     record.Opt[string]    `json:"reason"`
	Resolution record.Opt[string]    `json:"resolution"` // the reason, in a sentence
}

// A ListedAlert is an alert with what became of its messages, oldest first.
type ListedAlert struct {
	Alert
	Messages []Message `json:"messages"`
}

// FireAlert stores a, and with it a message for each of the webhooks. It returns
// false and stores nothing if another process has the same alert firing.
func (s *Store) FireAlert(ctx context.Context, a *Alert, body []byte, webhooks []string) (fired bool, err error) {
	err = s.writeAlerts(ctx, func(tx *txn) error {
		n, err := tx.exec(`INSERT INTO alerts (id, kind, subject, simulated, fired_at, summary) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			a.ID, a.Kind, a.Subject, a.Simulated, a.FiredAt.UnixMicro(), a.Summary)
		if fired = n > 0; !fired {
			return err
		}
		return queueMessages(tx, a, body, webhooks)
	})
	return fired && err == nil, err
}

// ClearAlert stores the clearing of a, and a message for each of the webhooks that
// had one of its firing. It does nothing if a has already cleared.
func (s *Store) ClearAlert(ctx context.Context, a *Alert, body []byte, webhooks []string) error {
	return s.writeAlerts(ctx, func(tx *txn) error {
		n, err := tx.exec(`UPDATE alerts SET cleared_at = ?, reason = ?, resolution = ? WHERE id = ? AND cleared_at IS NULL`,
			a.ClearedAt.V.UnixMicro(), a.Reason.V, a.Resolution.V, a.ID)
		if n == 0 {
			return err
		}
		if err := queueMessages(tx, a, body, webhooks); err != nil {
			return err
		}
		return expireAlerts(tx, a.ClearedAt.V.Add(-keepAlerts))
	})
}

func expireAlerts(tx *txn, before time.Time) error {
	_, err := tx.exec(`DELETE FROM alerts WHERE cleared_at < ?
		AND id NOT IN (SELECT alert FROM alert_messages WHERE state = 'waiting')`, before.UnixMicro())
	if err == nil {
		_, err = tx.exec(`DELETE FROM alert_messages WHERE alert NOT IN (SELECT id FROM alerts)`)
	}
	return err
}

func (s *Store) writeAlerts(ctx context.Context, do func(*txn) error) error {
	if err := s.transactAlone(ctx, stateLock, do); err != nil {
		return fmt.Errorf("write alerts to %s: %w", s.path, err)
	}
	return nil
}

// Alerts returns those that are firing, and then those that have cleared since a
// time, which may be zero. Each part has the latest to fire first.
func (s *Store) Alerts(ctx context.Context, since time.Time) ([]ListedAlert, error) {
	alerts, err := s.readAlerts(ctx, since)
	if err != nil {
		return nil, fmt.Errorf("read alerts: %w", err)
	}
	return alerts, nil
}

func (s *Store) readAlerts(ctx context.Context, since time.Time) ([]ListedAlert, error) {
	alerts := []ListedAlert{}
	if version, err := s.checkVersion(ctx, s.reads); err != nil || version < alertsVersion {
		return alerts, err // a reader does not migrate
	}
	rows, err := s.reads.QueryContext(ctx, `SELECT a.id, kind, subject, simulated, fired_at, summary, cleared_at, reason, resolution,
			m.id, clearing, webhook, queued_at, state, tries, error
		FROM alerts a LEFT JOIN alert_messages m ON m.alert = a.id WHERE cleared_at IS NULL OR cleared_at >= ?
		ORDER BY cleared_at IS NOT NULL, a.seq DESC, m.seq`, spanOf(since, time.Time{}, time.Time.UnixMicro).from)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var a Alert
		var m storedMessage
		var fired int64
		var cleared sql.Null[int64]
		var reason, resolution sql.Null[string]
		columns := []any{&a.ID, &a.Kind, &a.Subject, &a.Simulated, &fired, &a.Summary, &cleared, &reason, &resolution}
		if err := rows.Scan(append(columns, m.columns()...)...); err != nil {
			return nil, err
		}
		if a.FiredAt = time.UnixMicro(fired).UTC(); cleared.Valid {
			a.ClearedAt, a.Reason, a.Resolution = record.Some(time.UnixMicro(cleared.V).UTC()), record.Some(reason.V), record.Some(resolution.V)
		}
		if len(alerts) == 0 || alerts[len(alerts)-1].ID != a.ID {
			alerts = append(alerts, ListedAlert{a, []Message{}})
		}
		if last := &alerts[len(alerts)-1]; m.id.Valid {
			last.Messages = append(last.Messages, m.message())
		}
	}
	return alerts, rows.Err()
}
