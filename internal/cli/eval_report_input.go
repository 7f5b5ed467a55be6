package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
)

// maxEvalFile is the most bytes of a file of results.
const maxEvalFile = 512 << 20

// resultFlags are what every command has that weighs evals' results against production.
type resultFlags struct {
	*globals
	filter filterFlags
	reader readerFlags
}

func (g *globals) addResultFlags(cmd *cobra.Command) *resultFlags {
	f := &resultFlags{globals: g}
	f.filter.addTo(cmd)
	f.reader.addTo(cmd)
	reword(cmd, map[string]string{
		"since":    "production is the calls from this `TIME` on: an age such as 14d, a date, or RFC 3339 (default six weeks)",
		"route":    "production is the route with this `NAME` (default the routes and targets that the run used)",
		"provider": "production is the provider with this `NAME`",
		"model":    "production is the model with this `NAME`; in a file of scores, only its rows are read",
		"column":   "which column of a file of scores holds a field, as `FIELD=NAME`; score=NAME:100 gives full marks",
	})
	return f
}

// A resultSource is where such a command finds its evals and production.
type resultSource struct {
	*resultFlags
	db      *store.Store
	missing error // why db is nil
	calls   store.Filter
	zone    *time.Location
}

// with opens the store, if there is one, for as long as do takes.
func (f *resultFlags) with(ctx context.Context, do func(*resultSource) error) error {
	cfg, err := f.load(config.Options{StoreOnly: true, Objectives: true})
	if err != nil {
		return err
	}
	s := &resultSource{resultFlags: f}
	if s.calls, s.zone, err = f.filter.read(time.Now(), cfg.Timezone); err != nil {
		return err
	}
	if s.db, s.missing = openToRead(ctx, cfg); s.missing == nil {
		defer s.db.Close()
	} else if !errors.As(s.missing, new(noStore)) {
		return s.missing
	}
	return do(s)
}

// evals loads the runs and files that some arguments name, or else the latest run.
func (s *resultSource) evals(ctx context.Context, args []string) (evals []quality.Eval, err error) {
	if len(args) == 0 {
		args = []string{""}
	}
	for _, arg := range args {
		load := s.stored
		if _, err := os.Stat(arg); err == nil || arg == "-" || strings.ContainsAny(arg, `./\`) {
			load = s.filed
		}
		e, err := load(ctx, arg)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(evals, func(other quality.Eval) bool { return other.Run.ID == e.Run.ID }) {
			return nil, fmt.Errorf("%s is named twice", printable(e.Run.ID))
		}
		evals = append(evals, e)
	}
	return evals, nil
}

func (s *resultSource) stored(ctx context.Context, prefix string) (e quality.Eval, err error) {
	err = store.ErrNoEval
	if s.db != nil {
		e.Run, err = s.db.Eval(ctx, prefix)
	}
	switch {
	case errors.Is(err, store.ErrNoEval) && prefix == "":
		return e, errors.New("no eval is stored; run `hourgate eval run SUITE` first, or name a file or the store's directory with --data")
	case errors.Is(err, store.ErrNoEval), errors.Is(err, store.ErrAmbiguous):
		return e, fmt.Errorf("%.64q: %w; see `hourgate eval list`", prefix, err)
	case err == nil:
		e.Results, err = s.db.Results(ctx, e.Run.ID, false)
	}
	return e, failed(err)
}

func (s *resultSource) filed(ctx context.Context, path string) (e quality.Eval, err error) {
	in := os.Stdin
	if path != "-" {
		if in, err = os.Open(path); err != nil {
			return e, err
		}
		defer in.Close()
	}
	text, err := io.ReadAll(io.LimitReader(in, maxEvalFile+1))
	if err != nil {
		return e, err
	}
	if len(text) > maxEvalFile {
		return e, fmt.Errorf("%s is larger than %d MiB", path, maxEvalFile>>20)
	}
	object := bytes.TrimLeft(text, "\ufeff \t\r\n")
	if !bytes.HasPrefix(object, []byte("{")) || !gjson.GetBytes(object, "eval.kind").Exists() {
		return s.scored(ctx, path, text)
	}
	var file struct {
		Eval    *trial.Run
		Results []*trial.Result
	}
	if err := json.Unmarshal(object, &file); err != nil {
		return e, fmt.Errorf("%s: %w", path, err)
	}
	if file.Eval == nil || file.Results == nil || slices.Contains(file.Results, nil) {
		return e, fmt.Errorf("%s lacks a run's results; `hourgate eval run -o FILE.json` writes them", path)
	}
	return quality.Eval{Run: file.Eval, Results: file.Results}, nil
}

func (s *resultSource) scored(ctx context.Context, path string, text []byte) (e quality.Eval, err error) {
	flags := s.reader
	flags.options.Columns = nil // they are not those of a call
	reader, err := flags.open(s.zone)
	if err != nil {
		return e, err
	}
	scores, summary, err := reader.ReadScores(ctx, path, bytes.NewReader(text), s.reader.options.Columns)
	if err != nil {
		return e, errors.New(printable(err.Error()))
	}
	s.describeFile(summary)
	if e = quality.OfScores(path, scores, s.calls.Model); len(e.Results) == 0 {
		return e, fmt.Errorf("%s has no row of the model %q", path, s.calls.Model)
	}
	return e, nil
}

// production surveys the traffic that the flags choose, or else that which some evals stand for.
func (s *resultSource) production(ctx context.Context, evals []quality.Eval) (*quality.Production, error) {
	p := quality.Assumed(s.zone)
	if s.db != nil {
		var err error
		if p, err = quality.SurveyFor(ctx, s.db, s.calls, evals, s.zone, time.Now()); err != nil {
			return nil, failed(err)
		}
	}
	// A gate must not pass on assumed shares because of a slip in a name.
	if name := cmp.Or(s.calls.Route, s.calls.Provider); name != "" && p.Assumed {
		return nil, fmt.Errorf("there is no stored traffic of %q to take for production", name)
	}
	return p, nil
}
