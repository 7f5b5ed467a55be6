package front

import (
	"errors"
	"io"
	"math/bits"
	"net/http"
	"os"
	"sync"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire"
)

// Buffers of 1 KiB to 2 MiB are used again, in powers of two. An agent's
// prompts would otherwise start a garbage collection every few calls.
const minPooled, maxPooledBits, maxPooled = 1 << 10, 21, 1 << maxPooledBits

var pools [maxPooledBits + 1]sync.Pool

// firstPiece is the memory that a body gets before any of it has come, when there is little to spare.
const firstPiece = 16 << 10

var errNoRoom = errors.New("no room for the body")

// A body holds a request's bytes until it is released.
type body struct {
	data []byte
	box  *[]byte // in which a pooled buffer goes back

	front   *front
	from    *exchange // nil once the bytes no longer come from a client
	watched bool
}

// readBody reads x's body, of at most max_body bytes whether compressed or not. It must be released, even if it is refused.
func (f *front) readBody(x *exchange) (*body, *wire.Error) {
	b := &body{front: f, from: x}
	err := b.receive()
	if encoding := x.r.Header.Get("Content-Encoding"); err == nil && encoding != "" {
		packed := b
		defer packed.release()
		b = &body{front: f}
		err = f.decoders.unpack(x.r.Context(), b, encoding, packed.data)
	}
	if err == nil {
		return b, nil
	}
	b.release()
	if !errors.Is(err, errNoRoom) {
		return b, unreadable(err, f.cfg.MaxBody)
	}
	f.bodies.evictSlow()
	x.w.Header().Set("Retry-After", "1")
	return b, wire.Errorf(http.StatusServiceUnavailable, "bodies_full",
		"other requests' bodies leave no room for this one in the %v that they may hold (max_bodies); try again", f.cfg.MaxBodies)
}

func (b *body) receive() error {
	f, r := b.front, b.from.r
	switch {
	case r.ContentLength > int64(f.cfg.MaxBody):
		return &http.MaxBytesError{}
	case f.bodies.used.Load()+r.ContentLength > shareOf(int64(f.cfg.MaxBodies), r.ContentLength):
		return errNoRoom
	}
	most, first := int64(f.cfg.MaxBody), int64(4<<10)
	if r.ContentLength >= 0 {
		most, first = r.ContentLength, r.ContentLength+1 // the last byte is room to read the end into
	}
	err := b.fill(r.Body, first, most)
	if b.watched && f.bodies.unwatch(b) {
		b.from.w.Header().Set("Connection", "close") // its deadline has passed for good
		return errNoRoom
	}
	return err
}

// fill reads at most limit bytes, and expects about first.
func (b *body) fill(r io.Reader, first, limit int64) error {
	// A client's word gets it memory only while most is free. Otherwise it has at most twice what it has sent.
	room := int64(b.front.cfg.MaxBodies)
	if !b.grow(min(first, maxPooled), room/4) && !b.grow(min(first, firstPiece), room) {
		return errNoRoom
	}
	for {
		if size := int64(len(b.data)); len(b.data) == cap(b.data) {
			next := 2 * size
			if next >= limit {
				next = limit + 1
			}
			if !b.grow(next, shareOf(room, next)) {
				return errNoRoom
			}
		}
		n, err := r.Read(b.data[len(b.data):cap(b.data)])
		switch b.data = b.data[:len(b.data)+n]; {
		case int64(len(b.data)) > limit:
			return &http.MaxBytesError{}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// grow moves b to a buffer of at least size bytes, unless all bodies would then hold more than most.
func (b *body) grow(size, most int64) bool {
	class := bits.Len64(uint64(max(size, 1) - 1))
	pooled := size >= minPooled && size <= maxPooled
	if pooled {
		size = 1 << class
	}
	if !b.front.bodies.take(size-int64(cap(b.data)), most) {
		return false
	}
	var box *[]byte
	var data []byte
	if pooled {
		if box, _ = pools[class].Get().(*[]byte); box == nil {
			box = new(make([]byte, 0, size))
		}
		data = *box
	} else {
		data = make([]byte, 0, size)
	}
	data = append(data, b.data...)
	b.recycle()
	b.data, b.box = data, box
	if b.from != nil && !b.watched && size > firstPiece {
		b.watched = true
		b.front.bodies.watch(b, arrival{b.from.arrived, b.from.w})
	}
	return true
}

func (b *body) recycle() {
	if b.box != nil {
		pools[bits.Len(uint(cap(b.data)))-1].Put(b.box)
	}
	b.data, b.box = nil, nil
}

func (b *body) release() {
	b.front.bodies.used.Add(-int64(cap(b.data)))
	b.recycle()
}

func tooLarge(limit config.Size) *wire.Error {
	return wire.Errorf(http.StatusRequestEntityTooLarge, "request_too_large", "the request body is over the limit of %v (max_body)", limit)
}

func unreadable(err error, limit config.Size) *wire.Error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(limit)
	}
	switch {
	case errors.Is(err, wire.ErrEncoding):
		return wire.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "%v", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return wire.Errorf(http.StatusRequestTimeout, "request_timeout", "the request body took too long to arrive")
	case errors.Is(err, wire.ErrWindow):
		return wire.BadRequest("unreadable_body", "the request body's zstd window is over the limit of %d MiB", wire.MaxWindow>>20)
	}
	return wire.BadRequest("unreadable_body", "the request body is cut short, or does not match its Content-Encoding")
}
