package wire

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestUnzstd_StaysInItsBuffer(t *testing.T) {
	r, plain := rand.New(rand.NewPCG(1, 1)), make([]byte, 300_000)
	for i := range plain {
		plain[i] = "ab "[r.IntN(3)]
	}
	var streamed bytes.Buffer
	w, _ := zstd.NewWriter(&streamed, zstd.WithWindowSize(MaxWindow))
	sized := w.EncodeAll(plain, nil)
	_, _ = w.Write(plain)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for name, packed := range map[string][]byte{"with its size": sized, "without": streamed.Bytes()} {
		dst := make([]byte, 0, len(plain))
		if got, err := Unzstd(dst, packed); err != nil || !bytes.Equal(got, plain) || &got[0] != &dst[:1][0] {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		for _, space := range []int{1, 1000, len(plain) - 1} {
			if got, err := Unzstd(dst[:0:space], packed); !errors.Is(err, ErrNoSpace) || len(got) != 0 || cap(got) != space {
				t.Errorf("%s, in %d bytes: got %d of %d, %v", name, space, len(got), cap(got), err)
			}
		}
	}
}
