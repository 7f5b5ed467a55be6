package app

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/telemetry"
)

// lookEvery is how often the config file is read. Its text is compared, since no event or date of a file tells
// of every way in which it may change: a rename, a link that is swapped higher up, a network file system.
const lookEvery = time.Second

// A reading is the config file at one moment.
type reading struct {
	text []byte
	err  error
}

func read(file string) reading {
	if isStream(file) {
		return reading{err: errors.New("it is no longer a regular file")}
	}
	text, err := config.Read(file)
	return reading{text, err}
}

// isStream reports whether a file is such as a pipe or a terminal, whose second reading is empty or never ends.
func isStream(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.Mode().IsRegular()
}

func (r reading) digest() config.Digest {
	if r.err != nil {
		return config.DigestOf([]byte(r.err.Error()))
	}
	return config.DigestOf(r.text)
}

// followConfig reloads when it is asked to, and when the file has changed and then stood still, until ctx is done.
func (in *instance) followConfig(ctx context.Context) {
	cfg := in.current.Load().cfg
	hasFile := in.Source != nil && cfg.File != "" && !isStream(cfg.File)
	var looks <-chan time.Time
	if hasFile && cfg.Reload.Watch {
		looks = time.Tick(lookEvery)
	}
	for tried, seen := cfg.Digest(), cfg.Digest(); ; {
		select {
		case <-ctx.Done():
			return
		case <-in.Reload:
			if !hasFile {
				in.Log.Warn("there is no config file that can be read again; to bring one in, restart")
				continue
			}
			r := read(cfg.File)
			tried, seen = r.digest(), r.digest()
			in.reload(ctx, r, "signal")
		case <-looks:
			r, before := read(cfg.File), seen
			if seen = r.digest(); seen == before && seen != tried {
				tried = seen
				in.reload(ctx, r, "change")
			}
		}
	}
}

func (in *instance) reload(ctx context.Context, r reading, cause string) {
	old := in.current.Load().cfg
	next, err := in.successor(old, r)
	if err == nil {
		err = in.apply(ctx, next)
	}
	if in.reloads.count(err); err != nil {
		in.Log.Error("config refused; the last good one stays in use", "file", old.File, "cause", cause, "error", err)
		return
	}
	in.Log.Info("config reloaded", "file", old.File, "cause", cause)
	for _, warning := range next.Warnings() {
		in.Log.Warn(warning)
	}
}

func (in *instance) successor(old *config.Config, r reading) (*config.Config, error) {
	if r.err != nil {
		return nil, r.err
	}
	if len(bytes.TrimSpace(r.text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	source := *in.Source
	source.File = old.File
	next, err := config.Parse(r.text, source)
	if err != nil {
		return nil, err
	}
	return next, old.CheckSuccessor(next)
}

type reloads struct {
	mu     sync.Mutex
	counts telemetry.Reloads
}

func (r *reloads) count(refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts.LastRefused = refusal != nil; r.counts.LastRefused {
		r.counts.Refused++
	} else {
		r.counts.Applied++
	}
}

func (r *reloads) read() telemetry.Reloads {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}
