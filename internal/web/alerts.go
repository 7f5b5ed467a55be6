package web

import (
	"time"

	"github.com/hourgate/hourgate/internal/store"
)

// recentAlerts is how far back alerts that have cleared are listed.
const recentAlerts = 7 * 24 * time.Hour

type alertsResult struct {
	Alerts []store.ListedAlert `json:"alerts"`
}

func (s *server) alerts(q *query) (alertsResult, error) {
	since := q.filter.Since
	if since.IsZero() {
		since = q.now.Add(-recentAlerts)
	}
	alerts, err := s.Store.Alerts(q.context(), since)
	return alertsResult{append([]store.ListedAlert{}, alerts...)}, err
}

func alertTable(q *query, alerts []store.ListedAlert) *table {
	const most, layout = 20, "2 Jan 15:04"
	return &table{Title: "Alerts", Head: []string{"About", "State", "Fired", "Why"}, Prose: true,
		Rows: each(alerts[:min(len(alerts), most)], func(a store.ListedAlert) tableRow {
			state := cell{"Firing", bad}
			if at, cleared := a.ClearedAt.Get(); cleared {
				state = cell{"Cleared " + at.In(q.zone).Format(layout), good}
			}
			return tableRow{link{Label: a.Subject}, append([]cell{state}, cells(a.FiredAt.In(q.zone).Format(layout), a.Summary)...)}
		})}
}
