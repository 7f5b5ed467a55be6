package wire

import (
	"errors"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Why a body could not be decompressed.
var (
	ErrEncoding = errors.New("the Content-Encoding must be one of gzip, deflate, br and zstd")
	ErrWindow   = zstd.ErrWindowSizeExceeded  // it asks for more than MaxWindow
	ErrNoSpace  = zstd.ErrDecoderSizeExceeded // it does not fit in the buffer that [Unzstd] was given
)

// MaxWindow is what zstd's highest level uses.
const MaxWindow = 128 << 20

// Decompress undoes a Content-Encoding. Closing the result does not close r.
func Decompress(encoding string, r io.Reader) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return io.NopCloser(r), nil
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "deflate":
		return zlib.NewReader(r)
	case "br":
		return io.NopCloser(brotli.NewReader(r)), nil
	case "zstd":
		d, err := newZstd(r)
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return nil, ErrEncoding
}

// Unzstd appends what packed stands for to dst, within its capacity. The result
// is its own window, where a reader would set aside all that a frame asks for.
func Unzstd(dst, packed []byte) ([]byte, error) {
	d, err := newZstd(nil)
	if err != nil {
		return dst, err
	}
	defer d.Close()
	plain, err := d.DecodeAll(packed, dst)
	switch {
	case err != nil:
		return dst, err
	case len(plain) > cap(dst):
		return dst, ErrNoSpace
	}
	return append(dst[:0], plain...), nil // near the end of dst, the decoder moves to a buffer of its own
}

func newZstd(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow), zstd.WithDecodeAllCapLimit(true))
}
