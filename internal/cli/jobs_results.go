package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/jobs/jobfile"
	"github.com/hourgate/hourgate/internal/store"
)

func (g *globals) jobsResults() *cobra.Command {
	cmd := &cobra.Command{Use: "results SET", Short: "Print a set's jobs and answers as JSON Lines, in the order of its file", Args: needs("a set", false)}
	output := cmd.Flags().StringP("output", "o", "-", "write them to this `FILE`, whole or not at all")
	cmd.Flags().Bool("json", true, "they are always JSON Lines")
	cmd.RunE = g.onJobs(func(ctx context.Context, s *jobStore, args []string) error {
		set, err := s.findSet(ctx, args[0])
		if err == nil {
			err = checkResultsFile(*output)
		}
		if err != nil {
			return err
		}
		if set.EndedAt.IsZero() {
			s.warn([]string{"the set has not ended, so some jobs have no answer yet: it has " + tally(set)})
		}
		return s.writeResults(ctx, set, *output)
	})
	return cmd
}

func checkResultsFile(path string) error {
	if path == "" || path == "-" {
		return nil
	}
	return jobfile.CanReplace(path)
}

func (s *jobStore) writeResults(ctx context.Context, set *store.JobSet, path string) error {
	write := func(out io.Writer) error {
		expired, err := jobfile.Write(ctx, out, s.db, store.JobQuery{Set: set.ID, Responses: true})
		if expired > 0 {
			s.warn([]string{"the answers of " + story.Plural(expired, "job") + " have expired (jobs.keep_bodies)"})
		}
		return err
	}
	if path == "" || path == "-" {
		return failed(write(s.out))
	}
	ctx, stop := interruptible(ctx) // so that no draft is left behind
	defer stop()
	return failed(jobfile.Replace(path, write))
}
