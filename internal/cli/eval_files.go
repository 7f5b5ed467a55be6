package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/eval"
	"github.com/hourgate/hourgate/internal/insight/quality"
	"github.com/hourgate/hourgate/internal/jobs/jobfile"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/web"
)

// An evalFile is a run as JSON. What a command prints has no results.
type evalFile struct {
	Run string `json:"run"`
	*quality.Summary
	Eval    *trial.Run      `json:"eval"`
	Results []*trial.Result `json:"results,omitzero"`
}

// An evalWriter writes a run in one format.
type evalWriter func(context.Context, io.Writer, eval.Options, *trial.Run, []*trial.Result) error

var evalWriters = map[string]evalWriter{
	".json": func(_ context.Context, w io.Writer, _ eval.Options, run *trial.Run, results []*trial.Result) error {
		return json.NewEncoder(w).Encode(evalFile{run.ID, quality.Summarize(results), run, append([]*trial.Result{}, results...)})
	},
	".html": func(ctx context.Context, w io.Writer, o eval.Options, run *trial.Run, results []*trial.Result) error {
		e, zone, now := quality.Eval{Run: run, Results: results}, o.Config.Timezone.Location, time.Now()
		// A run that was interrupted still gets its file.
		production, err := quality.SurveyFor(context.WithoutCancel(ctx), o.Store, store.Filter{}, []quality.Eval{e}, zone, now)
		if err != nil {
			return err
		}
		return web.WriteEval(w, e, production, zone, build().Version, now)
	},
	".xml": func(_ context.Context, w io.Writer, _ eval.Options, run *trial.Run, results []*trial.Result) error {
		return eval.WriteJUnit(w, run, results)
	},
}

func writerOf(path string) evalWriter { return evalWriters[strings.ToLower(filepath.Ext(path))] }

// checkEvalOutputs finds a file that cannot be written before anything is spent on it.
func checkEvalOutputs(paths []string, suitePath string) error {
	input, _ := os.Stat(suitePath)
	for _, path := range paths {
		output, _ := os.Stat(path)
		switch {
		case writerOf(path) == nil:
			return fmt.Errorf("--output: %s ends in none of .json, .html and .xml", printable(path))
		case os.SameFile(input, output):
			return errors.New("--output would replace the suite; choose another file")
		}
		if err := jobfile.CanReplace(path); err != nil {
			return fmt.Errorf("--output: %w", err)
		}
	}
	return nil
}

func writeEval(ctx context.Context, paths []string, o eval.Options, run *trial.Run, results []*trial.Result) (err error) {
	for _, path := range paths {
		err = errors.Join(err, jobfile.Replace(path, func(w io.Writer) error { return writerOf(path)(ctx, w, o, run, results) }))
	}
	return err
}
