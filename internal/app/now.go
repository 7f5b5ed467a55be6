package app

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/promptcache"
)

// notesFile holds the notes of the time from one run to the next, or else each deploy or crash would cool every
// conversation. It is a stream of [notes]: all that there were at some moment, and then each addition.
const notesFile = "now.gob"

// notes are by route.
type notes map[string]promptcache.NotebookCopy

const (
	maxUnwritten = 4096    // additions that may wait for the disk; more are left to the next rewrite
	maxAppended  = 100_000 // additions between rewrites
)

// A noteKeeper reads the notes that the last run left, and keeps them for the next.
type noteKeeper struct {
	path  string
	log   *slog.Logger
	added chan notes
	books atomic.Pointer[map[string]*promptcache.Notebook] // nil until a route has one
	// stop returns when the last notes are written. It must not be called beside keep.
	stop func()
}

func newNoteKeeper(data string, log *slog.Logger) *noteKeeper {
	return &noteKeeper{path: filepath.Join(data, notesFile), log: log, added: make(chan notes, maxUnwritten), stop: func() {}}
}

// keep takes the notebooks of a config, before its first call.
func (k *noteKeeper) keep(books map[string]*promptcache.Notebook) {
	begun := k.books.Load() != nil
	if len(books) == 0 && !begun {
		return
	}
	for route, book := range books {
		if book.OnAdd == nil { // or else it is the last config's too
			book.OnAdd = func(more promptcache.NotebookCopy) {
				select {
				case k.added <- notes{route: more}:
				default:
				}
			}
		}
	}
	if k.books.Store(&books); begun {
		return
	}
	if err := readNotes(k.path, books); !errors.Is(err, io.EOF) && !errors.Is(err, fs.ErrNotExist) {
		k.log.Warn("could not read the last run's notes of the time to their end, so open conversations may be cold once", "file", k.path, "error", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var writer sync.WaitGroup
	writer.Go(func() { k.write(ctx) })
	k.stop = func() {
		cancel()
		writer.Wait()
	}
}

func (k *noteKeeper) write(ctx context.Context) {
	for stopped := false; !stopped; {
		stopped = ctx.Err() != nil // so the last rewrite follows the last call
		if err := writeNotes(ctx, k.path, *k.books.Load(), k.added); err != nil {
			k.log.Warn("could not keep the notes of the time, so a restart will cool open conversations once", "file", k.path, "error", err)
			_ = pause.For(ctx, time.Minute)
		}
	}
}

// readNotes returns [io.EOF] if the file is whole.
func readNotes(path string, books map[string]*promptcache.Notebook) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for stream := gob.NewDecoder(f); ; {
		var some notes
		if err := stream.Decode(&some); err != nil {
			return err
		}
		for route, book := range books {
			book.Restore(some[route])
		}
	}
}

// writeNotes replaces the file, and appends to it until ctx ends or a rewrite is due.
func writeNotes(ctx context.Context, path string, books map[string]*promptcache.Notebook, added <-chan notes) error {
	all := notes{}
	for route, book := range books {
		all[route] = book.Copy()
	}
	draft, err := os.CreateTemp(filepath.Dir(path), notesFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	out := struct{ *os.File }{draft} // the stream goes on in another handle, since Windows renames no open file
	stream := gob.NewEncoder(&out)
	if err := errors.Join(stream.Encode(all), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	if out.File, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return err
	}
	defer out.Close()
	for range maxAppended {
		select {
		case more := <-added:
			if err := stream.Encode(more); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}
