package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/store"
)

func (g *globals) jobs() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "Submit calls that can wait, follow them, and get their answers",
		Long: "Submit calls that can wait, follow them, and get their answers. These commands work on the\n" +
			"store, whether or not the gateway is running. Only the gateway runs jobs.",
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(g.jobsSubmit(), g.jobsList(), g.jobsGet(), g.jobsCancel(), g.jobsResults(), g.jobsSchedules(), g.jobsPlan())
	return cmd
}

// A jobStore is a store that a jobs command has opened.
type jobStore struct {
	*globals
	cfg *config.Config
	db  *store.Store
}

// onJobs makes a command of run, which gets a store that it can only read.
func (g *globals) onJobs(run func(ctx context.Context, s *jobStore, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := g.load(config.Options{StoreOnly: true, Jobs: true})
		if err != nil {
			return err
		}
		db, err := openToRead(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		defer db.Close()
		return run(cmd.Context(), &jobStore{g, cfg, db}, args)
	}
}

// interruptible returns a context that a first signal ends. A second ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// needs is for a command that takes one argument, or with many, one or more.
func needs(what string, many bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return badUsage(cmd, errors.New("name "+what))
		case many:
			return nil
		}
		return atMost(1)(cmd, args)
	}
}

// find returns the job or else the set that has an id.
func (s *jobStore) find(ctx context.Context, id string) (*store.Job, *store.JobSet, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	j, err := s.db.Job(ctx, id)
	if !errors.Is(err, store.ErrNoJob) {
		return j, nil, failed(err)
	}
	set, err := s.db.Set(ctx, id)
	if errors.Is(err, store.ErrNoSet) {
		return nil, nil, fmt.Errorf("%s has no job or set %.64q; see `hourgate jobs list`, and its --sets", storeName(s.cfg), id)
	}
	return nil, set, failed(err)
}

func (s *jobStore) findSet(ctx context.Context, id string) (*store.JobSet, error) {
	j, set, err := s.find(ctx, id)
	if j != nil {
		return nil, fmt.Errorf("that is a job and not a set; see `hourgate jobs get %s`", j.ID)
	}
	return set, err
}

// lookEvery is how often a command that waits reads the store.
const lookEvery = 200 * time.Millisecond

// lookUntil calls look until it is content, or the time is up.
func lookUntil(ctx context.Context, most time.Duration, look func() (content bool, err error)) error {
	for began := time.Now(); ; {
		if content, err := look(); content || err != nil || time.Since(began) >= most {
			return err
		}
		if err := pause.For(ctx, lookEvery); err != nil {
			return err
		}
	}
}

// awaitSet returns a set once it has ended, or as it is after some time.
func (s *jobStore) awaitSet(ctx context.Context, id string, most time.Duration) (set *store.JobSet, err error) {
	draw, erase := s.progress("Waiting", false)
	defer erase()
	err = lookUntil(ctx, most, func() (bool, error) {
		if set, err = s.db.Set(ctx, id); err != nil || !set.EndedAt.IsZero() {
			return true, err
		}
		if most > 0 && set.Total > 0 {
			draw(set.Done+set.Failed+set.Cancelled, set.Total)
		}
		return false, nil
	})
	return set, failed(err)
}

// allDone is the gate of a command that waited for a set.
func allDone(set *store.JobSet) error {
	switch {
	case set.EndedAt.IsZero():
		return notHeld{errors.New("the set has not ended")}
	case !set.CancelledAt.IsZero():
		return notHeld{errors.New("the set was cancelled")}
	case set.Done < set.Total:
		return notHeld{fmt.Errorf("%s of %s got no answer; see `hourgate jobs list --set %s --status failed`",
			story.Count(set.Total-set.Done), story.Plural(set.Total, "job"), set.ID)}
	}
	return nil
}
