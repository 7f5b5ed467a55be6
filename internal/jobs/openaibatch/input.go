package openaibatch

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/jobfile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
)

// maxFaults is the most that are listed for one file.
const maxFaults = 100

// A fault is an item of a batch's errors.
type fault struct {
	Code    string             `json:"code"`
	Message string             `json:"message"`
	Param   record.Opt[string] `json:"param"`
	Line    record.Opt[int]    `json:"line"`
}

func faultOf(f *jobfile.Fault) fault {
	return fault{Code: f.Why.Code, Message: f.Why.Message, Line: jobs.Given(f.Line)}
}

// open makes a batch's jobs, or fails it. No job is made until every line has passed.
func (s *Service) open(ctx context.Context, b *store.ClientBatch) (err error) {
	var faults []fault
	if b.Set.Total == 0 {
		faults, err = s.validate(ctx, b)
	}
	if len(faults) == 0 && err == nil {
		err = s.desk.Fill(ctx, &b.Set, s.drafts(ctx, b), nil)
	}
	if f, ok := errors.AsType[*jobfile.Fault](err); ok { // the config has changed since the file passed
		faults = append(faults, faultOf(f))
	}
	switch {
	case len(faults) > 0:
		return s.db.FailClientBatch(b, string(wire.JSON(faults)), time.Now())
	case errors.Is(err, store.ErrSealed): // it was cancelled meanwhile
		return nil
	}
	return err
}

func (s *Service) validate(ctx context.Context, b *store.ClientBatch) (faults []fault, _ error) {
	for _, err := range s.drafts(ctx, b) {
		if f, ok := errors.AsType[*jobfile.Fault](err); ok {
			if faults = append(faults, faultOf(f)); len(faults) == maxFaults {
				break
			}
		} else if err != nil {
			return nil, err
		}
	}
	return faults, nil
}

// drafts yields the lines of a batch's file. What is wrong with one is a [*jobfile.Fault]; any other error is the store's.
func (s *Service) drafts(ctx context.Context, b *store.ClientBatch) iter.Seq2[*jobs.Draft, error] {
	return func(yield func(*jobs.Draft, error) bool) {
		r, file, size := requestOf(b), s.db.ReadFile(ctx, b.InputFile), 0
		// A file with more lines than may wait could stall for ever.
		o := jobfile.Options{URL: r.Endpoint, NeedID: true, MaxJobs: int(min(maxLines, s.cfg.Jobs.MaxWaiting)), MaxBody: s.cfg.MaxBody}
		for j, err := range jobfile.Read(file, o) {
			if err == nil {
				if size += len(j.Body); size > maxBytes {
					yield(nil, &jobfile.Fault{Line: j.Line, Why: wire.BadRequest("file_too_large", "unpacked, the file is over the limit of %d MiB", maxBytes>>20)})
					return
				}
				j.Key = b.Set.Owner
				if why := s.complete(j.Draft, &r, b.Set.CreatedAt); why != nil {
					err = &jobfile.Fault{Line: j.Line, Why: why}
				}
			}
			if !yield(j.Draft, cmp.Or(file.Err, err)) {
				return
			}
		}
	}
}

// complete gives a line what its batch says of all of them, and checks it.
func (s *Service) complete(d *jobs.Draft, r *request, created time.Time) *wire.Error {
	if d.Path != strings.TrimPrefix(r.Endpoint, "/v1") {
		return wire.BadRequest("url_mismatch", "the url is not the batch's endpoint, %s", r.Endpoint)
	}
	if d.Terms, d.Session = d.Or(r.Terms), r.Session; d.Tags == nil {
		d.Tags = maps.Clone(r.Tags)
	}
	if err := s.desk.Check(d, created); err != nil {
		return jobs.Refuse(err)
	}
	return nil
}
