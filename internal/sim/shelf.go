package sim

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

const (
	maxHeld  = 1 << 30 // bytes of files and batches
	overhead = 256     // bytes counted for each file, batch and item, beside its text
)

// A file is an upload, or the results of a batch. Its content never changes.
type file struct {
	id, name string
	purpose  string // empty for results that are not one of OpenAI's files
	created  time.Time
	content  []byte
}

func (f *file) size() int { return overhead + len(f.name) + len(f.content) }

// A shelf holds what outlasts a request. Nothing on it moves by itself: whoever
// opens it first ends the batches whose time has come.
type shelf struct {
	mu   sync.Mutex
	room int // bytes that are left

	files   []*file // oldest first
	batches []*batch
	byID    map[string]*batch
	running []*batch
	nextEnd time.Time // no batch ends before it
}

// open runs use with the shelf locked and up to date.
func (s *shelf) open(use func(now time.Time) *llm.Error) *llm.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.advance(now)
	return use(now)
}

func (s *shelf) advance(now time.Time) {
	if now.Before(s.nextEnd) {
		return
	}
	s.nextEnd = now.Add(forever)
	s.running = slices.DeleteFunc(s.running, func(b *batch) bool {
		if now.Before(b.end) {
			s.expect(b)
			return false
		}
		s.change(b, func() {
			for _, f := range b.finish() {
				s.files, s.room = append(s.files, f), s.room-f.size()
			}
		})
		return true
	})
}

func (s *shelf) expect(b *batch) {
	if b.end.Before(s.nextEnd) {
		s.nextEnd = b.end
	}
}

// change keeps count of the room while a batch is edited.
func (s *shelf) change(b *batch, edit func()) {
	before := b.size()
	edit()
	s.room += before - b.size()
}

// forget drops files, and batches that have ended, from the oldest on until there is so much room.
func (s *shelf) forget(room int) {
	for i := 0; s.room < room; {
		for i < len(s.batches) && !s.batches[i].ended {
			i++
		}
		switch spare := i < len(s.batches); {
		case len(s.files) > 0 && (!spare || !s.files[0].created.After(s.batches[i].end)):
			s.room += s.files[0].size()
			s.files[0], s.files = nil, s.files[1:]
		case spare:
			s.room += s.batches[i].size()
			delete(s.byID, s.batches[i].id)
			s.batches = slices.Delete(s.batches, i, i+1)
		default:
			return
		}
	}
}

func (s *shelf) reserve(size int) *llm.Error {
	s.forget(size)
	if s.room < size {
		return &llm.Error{Status: http.StatusTooManyRequests, Message: "the simulator holds all the unfinished work that it can"}
	}
	s.room -= size
	return nil
}

func (s *shelf) add(b *batch) *llm.Error {
	if err := s.reserve(b.size()); err != nil {
		return err
	}
	if s.byID == nil {
		s.byID = map[string]*batch{}
	}
	s.byID[b.id], s.batches, s.running = b, append(s.batches, b), append(s.running, b)
	s.expect(b)
	return nil
}

func (s *shelf) file(id string) *file {
	if i := slices.IndexFunc(s.files, func(f *file) bool { return f.id == id }); i >= 0 {
		return s.files[i]
	}
	return nil
}

func (s *shelf) removeFile(id string) {
	if f := s.file(id); f != nil {
		s.files, s.room = slices.DeleteFunc(s.files, func(other *file) bool { return other == f }), s.room+f.size()
	}
}

// newest returns an API's batches, newest first.
func (s *shelf) newest(api string) (found []*batch) {
	for _, b := range slices.Backward(s.batches) {
		if b.api == api && !b.deleted {
			found = append(found, b)
		}
	}
	return found
}

// cancel has a batch run no more items, and end after a while.
func (s *shelf) cancel(b *batch, now time.Time, takes time.Duration) {
	if !b.cancelled.IsZero() {
		return
	}
	b.cancelled = now
	if now.Add(takes).Before(b.end) {
		b.end = now.Add(takes)
	}
	s.expect(b)
}

// discard deletes a batch from its API. Its entry in the ledger stays.
func (s *shelf) discard(b *batch) {
	s.change(b, func() { b.deleted, b.response = true, nil })
	s.removeFile(b.outputFile)
}
