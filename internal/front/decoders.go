package front

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/wire"
)

// Decoders bounds how many run at once, since each has megabytes of its own.
// They read from memory, so no slow client keeps a turn.
type decoders chan struct{}

// unpack fills b with what packed stands for.
func (d decoders) unpack(ctx context.Context, b *body, encoding string, packed []byte) error {
	select {
	case d <- struct{}{}:
		defer func() { <-d }()
	case <-ctx.Done():
		return ctx.Err()
	}
	limit := int64(b.front.cfg.MaxBody)
	guess := min(4*int64(len(packed)), limit) + 1
	if strings.EqualFold(encoding, "zstd") {
		return b.unzstd(packed, guess, limit)
	}
	plain, err := wire.Decompress(encoding, bytes.NewReader(packed))
	if err != nil {
		return err
	}
	defer plain.Close()
	return b.fill(plain, guess, limit)
}

// unzstd starts over in twice the space until the body fits. That is at most twice
// the work of a stream, whose window of up to 128 MiB nothing would count.
func (b *body) unzstd(packed []byte, size, limit int64) (err error) {
	for b.grow(size, shareOf(int64(b.front.cfg.MaxBodies), size)) {
		b.data, err = wire.Unzstd(b.data, packed)
		had, tight := int64(cap(b.data)), errors.Is(err, wire.ErrNoSpace)
		switch {
		case int64(len(b.data)) > limit, tight && had >= limit:
			return &http.MaxBytesError{}
		case !tight:
			return err
		}
		size = min(2*had, limit)
	}
	return errNoRoom
}
