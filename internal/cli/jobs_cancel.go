package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/store"
)

func (g *globals) jobsCancel() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel ID...", Short: "Cancel jobs, or what is left of sets", Args: needs("the jobs or sets to cancel", true)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = g.onJobs(func(ctx context.Context, s *jobStore, ids []string) error {
		for _, id := range ids { // so that a mistyped one cancels none
			if _, _, err := s.find(ctx, id); err != nil {
				return err
			}
		}
		db, err := store.Open(ctx, s.cfg.StoreAt())
		if err != nil {
			return failed(err)
		}
		desk := jobs.NewDesk(s.cfg, db)
		for i := 0; i < len(ids) && err == nil; i++ {
			err = s.cancel(ctx, desk, ids[i], *asJSON)
		}
		return failed(errors.Join(err, db.Close()))
	})
	return cmd
}

func (s *jobStore) cancel(ctx context.Context, desk *jobs.Desk, id string, asJSON bool) error {
	j, set, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	if j != nil {
		switch j, err = desk.Cancel(j.ID); {
		case err != nil:
			return err
		case asJSON:
			return s.printJSON(jobs.ViewOf(j))
		case j.State != store.JobCancelled:
			return s.print(fmt.Sprintf("%s had already ended: %s.\n", j.ID, j.State))
		}
		return s.print(j.ID + " is cancelled.\n")
	}
	if err := desk.CancelSet(set.ID); err != nil {
		return err
	}
	switch set, err = s.db.Set(ctx, set.ID); {
	case err != nil:
		return err
	case asJSON:
		return s.printJSON(jobs.SetViewOf(set))
	}
	return s.print(fmt.Sprintf("%s has %s.\n", set.ID, tally(set)))
}
