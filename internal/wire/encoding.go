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

// ErrEncoding means that a Content-Encoding is not one that can be read.
var ErrEncoding = errors.New("the Content-Encoding must be one of gzip, deflate, br and zstd")

// MaxWindow is what zstd's highest level uses. It bounds a decoder's memory.
const MaxWindow = 128 << 20

// Decompress undoes a Content-Encoding. Closing the result does not close r.
func Decompress(encoding string, r io.Reader) (io.ReadCloser, error) {
	return DecompressWithin(MaxWindow, encoding, r)
}

// IsTooWide reports whether reading failed because a zstd stream needs a larger window than it was allowed.
func IsTooWide(err error) bool {
	return errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded)
}

// DecompressWithin is [Decompress] with a limit on zstd's window.
func DecompressWithin(window uint64, encoding string, r io.Reader) (io.ReadCloser, error) {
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
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return nil, ErrEncoding
}
