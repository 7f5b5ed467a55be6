package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/jobfile"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	fileSet  = "file"  // the kind of a set that submit makes
	maxPiped = 8 << 30 // bytes
	planWait = 5 * time.Second
)

type submitCommand struct {
	jobStore
	jobs                       jobfile.File
	want                       store.JobSet
	due, webhook, tags, output string
	wait                       bool
	json                       *bool
}

func (g *globals) jobsSubmit() *cobra.Command {
	c := &submitCommand{jobStore: jobStore{globals: g}}
	cmd := &cobra.Command{
		Use:   "submit FILE",
		Short: "Store a file of requests as a set of jobs",
		Long: "Store a file of requests as a set of jobs, and print the set's id; - is standard input.\n" +
			"The file is JSON Lines or a JSON array: OpenAI's or Anthropic's batch input, or bare\n" +
			"requests. All of it is checked first, so a bad line stores nothing.",
		Example: "  hourgate jobs submit reviews.jsonl --due 36h\n  hourgate jobs submit reviews.jsonl --due 6h -o answers.jsonl",
		Args:    needs("a file of jobs, or - for standard input", false),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.due, "due", "", "the `TIME` by which answers are wanted: a duration such as 6h, or RFC 3339 (default: run now)")
	flags.StringVar(&c.jobs.Lane, "lane", "", "the slowest `LANE` that they may take: now, off_peak or batch")
	flags.StringVar(&c.jobs.URL, "url", "", "the `PATH` of a job that names none, such as /v1/embeddings")
	flags.StringVar(&c.jobs.Model, "model", "", "the `MODEL` of a job that names none")
	flags.StringVar(&c.want.Owner, "key", "", "the `NAME` of the key that owns them")
	flags.StringVar(&c.webhook, "webhook", "", "the `NAME` of the webhook that hears of the set's end (default jobs.notify)")
	flags.StringVar(&c.tags, "tags", "", "labels for their records, as `K=V,K=V`")
	flags.StringVar(&c.jobs.OrderKey, "order-key", "", "run them one by one, after all others with this `KEY`")
	flags.StringVar(&c.jobs.Timezone, "timezone", "", "the user's `ZONE`, for a route that tells the model the time (default: the config's)")
	flags.StringVar(&c.want.IdempotencyKey, "idempotency-key", "", "with one `KEY`, the same file gives the same set, and finishes one that was cut off")
	flags.BoolVar(&c.wait, "wait", false, "wait until all have ended, and exit with 1 unless all are done")
	flags.StringVarP(&c.output, "output", "o", "", "wait, and write the results to this `FILE`; - is standard output")
	c.json = jsonFlag(cmd)
	return cmd
}

func (c *submitCommand) run(ctx context.Context, path string) (err error) {
	if c.cfg, err = c.load(config.Options{StoreOnly: true, Jobs: true}); err != nil {
		return err
	}
	if err := c.readFlags(); err != nil {
		return err
	}
	in, err := c.open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	ctx, stop := interruptible(ctx)
	defer stop()
	earlier, err := c.earlier(ctx)
	if err == nil {
		err = c.checkFile(ctx, in, earlier)
	}
	if err != nil {
		return err
	}
	if c.db, err = store.Open(ctx, c.cfg.StoreAt()); err != nil {
		return failed(fmt.Errorf("nothing was stored: %w", err))
	}
	defer func() { err = errors.Join(err, failed(c.db.Close())) }()
	set, err := c.store(ctx, earlier)
	if err != nil {
		return err
	}
	if err = c.follow(ctx, set); err != nil && ctx.Err() != nil {
		return failed(fmt.Errorf("interrupted; the jobs go on, and `hourgate jobs results %s` has their answers", set.ID))
	}
	return err
}

func (c *submitCommand) readFlags() (err error) {
	if err := c.cfg.CheckOwner(c.want.Owner); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	if err := c.cfg.CheckJobWebhook(c.webhook); err != nil && c.webhook != "" {
		return fmt.Errorf("--webhook: %w", err)
	}
	terms := jobs.Terms{Lane: c.jobs.Lane, OrderKey: c.jobs.OrderKey, IdempotencyKey: c.want.IdempotencyKey, Timezone: c.jobs.Timezone}
	if refusal := terms.Check(); refusal != nil {
		return errors.New(refusal.Message)
	}
	c.jobs.MaxBody, c.want.Kind = c.cfg.MaxBody, fileSet
	c.jobs.Tags, err = jobs.ParseTags("--tags", c.tags)
	return cmp.Or(err, checkResultsFile(c.output))
}

// open returns a file that can be read twice.
func (c *submitCommand) open(path string) (in *os.File, err error) {
	if in, c.want.Name = os.Stdin, "standard input"; path != "-" {
		if in, err = os.Open(path); err != nil {
			return nil, errors.New(printable(err.Error()))
		}
		c.want.Name = filepath.Base(path)
	}
	info, err := in.Stat()
	output, _ := os.Stat(c.output)
	switch {
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%s is a directory; name a file of jobs", printable(path))
	case os.SameFile(info, output):
		err = errors.New("the results would replace the file of jobs; choose another --output")
	case info.Mode().IsRegular() && path != "-":
		return in, nil
	}
	if path != "-" {
		defer in.Close()
	}
	if err != nil {
		return nil, err
	}
	return spool(in)
}

// spool copies a pipe to a file that has no name, so that no prompt outlasts the process.
func spool(in io.Reader) (*os.File, error) {
	file, err := os.CreateTemp("", "hourgate-jobs-")
	if err != nil {
		return nil, failed(err)
	}
	_ = os.Remove(file.Name()) // Windows keeps a file that is open
	n, err := io.Copy(file, io.LimitReader(in, maxPiped+1))
	if err = failed(err); n > maxPiped {
		err = fmt.Errorf("a pipe may bring %d GiB; save it as a file", maxPiped>>30)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("nothing was stored: %w", err)
	}
	return file, nil
}

// earlier returns the set that already has the idempotency key, or nil. It makes no store.
func (c *submitCommand) earlier(ctx context.Context) (*store.JobSet, error) {
	db, err := store.OpenReadOnly(ctx, c.cfg.StoreAt())
	if errors.Is(err, store.ErrNoStore) {
		return nil, nil
	} else if err != nil {
		return nil, failed(err)
	}
	defer db.Close()
	set, err := db.SetWithKey(ctx, c.want.Owner, fileSet, c.want.IdempotencyKey)
	return set, failed(err)
}

func (c *submitCommand) checkFile(ctx context.Context, in *os.File, earlier *store.JobSet) error {
	now := time.Now()
	if earlier != nil { // a retry is answered even if its due time has passed by now
		now = earlier.CreatedAt
	} else if due, refusal := jobs.ParseDue(c.due, now); refusal != nil {
		return errors.New("--due: " + refusal.Message)
	} else {
		c.want.Due = due
	}
	size, _ := in.Seek(0, io.SeekEnd) // which only the bar needs
	draw, erase := c.progress("Checking", true)
	defer erase()
	desk, checked := jobs.NewDesk(c.cfg, nil), 0
	c.jobs.In = in
	err := c.jobs.Check(ctx, func(d *jobs.Draft) error {
		if checked++; checked%100 == 0 {
			at, _ := in.Seek(0, io.SeekCurrent)
			draw(at, size)
		}
		return desk.Check(d, now)
	})
	switch {
	case ctx.Err() != nil:
		return failed(errors.New("interrupted; nothing was stored"))
	case err != nil:
		return fmt.Errorf("nothing was stored from %s:\n%s", printable(c.want.Name), printableLines(err.Error()))
	}
	return nil
}

func (c *submitCommand) store(ctx context.Context, earlier *store.JobSet) (*store.JobSet, error) {
	if earlier == nil {
		if err := c.jobs.Fits(ctx, c.db, &c.cfg.Jobs, nil); err != nil {
			return nil, failed(fmt.Errorf("nothing was stored: %w", err))
		}
	}
	// Every set has a key, so that any can be finished.
	c.want.Digest, c.want.IdempotencyKey = c.jobs.Digest, cmp.Or(c.want.IdempotencyKey, uuid.NewString())
	desk := jobs.NewDesk(c.cfg, c.db)
	set, err := desk.OpenSet(c.want, c.webhook)
	switch {
	case errors.Is(err, store.ErrConflict):
		return nil, fmt.Errorf("the idempotency key belongs to %s, which was made from other jobs or with other flags; nothing was stored", set.ID)
	case err != nil:
		return nil, failed(fmt.Errorf("nothing was stored: %w", err))
	case !set.CancelledAt.IsZero():
		return nil, fmt.Errorf("the idempotency key belongs to %s, which was cancelled; to run the file again, choose another", set.ID)
	}
	had := set.Total
	draw, erase := c.progress("Storing", false)
	err = c.jobs.Fill(ctx, desk, set, func(total int64) { draw(total, c.jobs.Jobs()) })
	if erase(); errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	} else if errors.Is(err, store.ErrSealed) {
		return nil, failed(fmt.Errorf("%s was cancelled while it was being stored", set.ID))
	}
	if err != nil {
		return nil, failed(fmt.Errorf("%s\n%s of %s are stored as %s, and will run.\n%s",
			printableLines(err.Error()), story.Count(set.Total), story.Plural(c.jobs.Jobs(), "job"), set.ID, howToGoOn(set)))
	}
	said := fmt.Sprintf("Stored %s in %s", story.Plural(set.Total-had, "job"), printable(storeName(c.cfg)))
	if had > 0 {
		said += fmt.Sprintf(" (the set already had %s)", story.Count(had))
	}
	if due := jobs.SetViewOf(set).Due; due.Valid {
		said += ", due by " + c.zoned(due)
	}
	fmt.Fprintln(c.err, said+".")
	return set, nil
}

// follow prints a stored set, and waits for as much as was asked.
func (c *submitCommand) follow(ctx context.Context, set *store.JobSet) (err error) {
	wait, most := c.wait || c.output != "", time.Duration(0)
	if wait {
		most = math.MaxInt64
	}
	id := c.out
	if *c.json || c.output == "-" {
		id = c.err
	}
	if _, err := fmt.Fprintln(id, set.ID); err != nil {
		return failed(err)
	}
	if wait || !*c.json {
		err = c.showPlan(ctx, set.ID)
	}
	if err == nil {
		set, err = c.awaitSet(ctx, set.ID, most)
	}
	if err == nil && c.output != "" {
		err = c.writeResults(ctx, set, c.output)
	}
	if err == nil && *c.json && c.output != "-" {
		err = c.printJSON(jobs.SetViewOf(set))
	}
	if err == nil && !wait && !*c.json {
		fmt.Fprintf(c.err, "\nFor its progress: hourgate jobs get %[1]s\nFor its answers:  hourgate jobs results %[1]s\n", set.ID)
	}
	if err != nil || !wait {
		return err
	}
	fmt.Fprintf(c.err, "\nThe set has ended, with %s.\n", tally(set))
	return allDone(set)
}

// showPlan gives a server the time to notice a set.
func (c *submitCommand) showPlan(ctx context.Context, id string) error {
	var parts []store.SetPart
	unplanned := func(p store.SetPart) bool { return p.Unplanned > 0 }
	enough := 2 * time.Duration(c.cfg.Jobs.Poll)
	err := lookUntil(ctx, min(enough, planWait), func() (planned bool, err error) {
		parts, err = c.db.SetParts(ctx, id)
		return !slices.ContainsFunc(parts, unplanned), err
	})
	switch {
	case err != nil:
	case !slices.ContainsFunc(parts, unplanned), slices.ContainsFunc(parts, func(p store.SetPart) bool { return p.Kind != "" }):
		_, err = lipgloss.Fprint(c.err, c.planText(parts))
	case enough > planWait:
		fmt.Fprintf(c.err, "No server has planned them yet; one looks every %v (jobs.poll).\n", time.Duration(c.cfg.Jobs.Poll))
	default:
		fmt.Fprintln(c.err, "No server seems to be running on this store. The jobs wait for `hourgate serve`.")
	}
	return failed(err)
}
