package schedule

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// A Report is a run and what has come of it.
type Report struct {
	Run
	Status  string             `json:"status"` // upcoming, open, held_up, missed, or its set's
	Problem record.Opt[string] `json:"problem"`
	Set     *jobs.SetView      `json:"set"`
}

// History returns each schedule's runs of the last week that a server knew of, and its next, oldest first.
func History(ctx context.Context, cfg *config.Config, db *store.Store, now time.Time) ([]Report, error) {
	all := []Report{}
	for _, name := range Names(cfg) {
		stored, err := db.ScheduleRuns(ctx, name, keptRuns)
		if err != nil {
			return nil, err
		}
		for r := range runs(cfg, name, now, 7) {
			row := store.ScheduleRun{}
			if i := slices.IndexFunc(stored, func(s store.ScheduleRun) bool { return s.Date == r.Date }); i >= 0 {
				row = stored[i]
			} else if !now.Before(r.Due) && (len(stored) == 0 || r.Date < stored[0].Date) {
				continue
			}
			report := Report{Run: r, Problem: jobs.Given(row.Problem)}
			if set, err := db.Set(ctx, row.Set); err == nil {
				report.Set = jobs.SetViewOf(set)
			} else if !errors.Is(err, store.ErrNoSet) {
				return nil, err
			}
			report.Status = report.status(row.Stage, now, time.Duration(cfg.Schedules[name].CatchUp))
			if all = append(all, report); now.Before(r.Opens) {
				break
			}
		}
	}
	return all, nil
}

func (r *Report) status(stage store.RunStage, now time.Time, catchUp time.Duration) string {
	switch pending := stage == store.RunPending; {
	case stage == store.RunMissed, pending && !now.Before(r.Due.Add(catchUp)):
		return "missed"
	case r.Problem.Valid:
		return "held_up"
	case r.Set != nil:
		return string(r.Set.Status)
	case !pending:
		return string(jobs.Done) // and its set has expired
	case now.Before(r.Opens):
		return "upcoming"
	}
	return "open"
}
