package front

import (
	"bytes"
	"context"

	"github.com/hourgate/hourgate/internal/wire"
)

// narrowWindow is the most that zstd uses below its "ultra" levels.
const narrowWindow = 8 << 20

// Decoders bounds how many run at once, since a few bytes can make one set aside its whole window.
// They read from memory, so no slow client keeps a turn.
type decoders struct{ narrow, wide chan struct{} }

// unpack fills b with what packed stands for.
func (d *decoders) unpack(ctx context.Context, b *body, encoding string, packed []byte) error {
	try := func(turns chan struct{}, window uint64) error {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
		case <-ctx.Done():
			return ctx.Err()
		}
		plain, err := wire.DecompressWithin(window, encoding, bytes.NewReader(packed))
		if err != nil {
			return err
		}
		defer plain.Close()
		limit := int64(b.front.cfg.MaxBody)
		return b.fill(plain, min(4*int64(len(packed)), limit)+1, limit)
	}
	err := try(d.narrow, narrowWindow)
	if wire.IsTooWide(err) {
		b.release()
		err = try(d.wide, wire.MaxWindow)
	}
	return err
}
