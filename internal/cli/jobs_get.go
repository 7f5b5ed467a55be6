package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/store"
)

func (g *globals) jobsGet() *cobra.Command {
	cmd := &cobra.Command{Use: "get ID", Short: "Show a job with its answer, or a set with its plan", Args: needs("a job or a set", false)}
	waitFlag := cmd.Flags().String("wait", "0s", "wait this `DURATION` for its end, and exit with 1 unless it is done by then")
	asJSON := jsonFlag(cmd)
	cmd.RunE = g.onJobs(func(ctx context.Context, s *jobStore, args []string) error {
		wait, err := config.ParseDuration(*waitFlag)
		if err != nil {
			return fmt.Errorf("--wait: %w", err)
		}
		j, set, err := s.find(ctx, args[0])
		if err != nil {
			return err
		}
		if j != nil {
			return s.getJob(ctx, j, wait, *asJSON)
		}
		if set, err = s.awaitSet(ctx, set.ID, wait); err != nil {
			return err
		}
		if err := s.showSet(ctx, set, *asJSON); err != nil || wait == 0 {
			return err
		}
		return allDone(set)
	})
	return cmd
}

func (s *jobStore) getJob(ctx context.Context, j *store.Job, wait time.Duration, asJSON bool) error {
	err := lookUntil(ctx, wait, func() (ended bool, err error) {
		j, err = s.db.Job(ctx, j.ID)
		return err == nil && !j.EndedAt.IsZero(), err
	})
	if err != nil {
		return failed(err)
	}
	v := jobs.ViewOf(j)
	if asJSON {
		err = s.printJSON(v)
	} else {
		err = s.print(s.jobText(v))
	}
	if err == nil && wait > 0 && v.Status != jobs.Done {
		err = notHeld{fmt.Errorf("the job's status is %s", v.Status)}
	}
	return err
}

func (s *jobStore) showSet(ctx context.Context, set *store.JobSet, asJSON bool) error {
	if asJSON {
		return s.printJSON(jobs.SetViewOf(set))
	}
	parts, err := s.db.SetParts(ctx, set.ID)
	if err != nil {
		return failed(err)
	}
	return s.print(s.setText(set) + s.planText(parts))
}
