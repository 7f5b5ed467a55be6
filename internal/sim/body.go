package sim

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

func readBody(r *http.Request, limit int64) ([]byte, *llm.Error) {
	tooLarge := &llm.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the body is over %d MiB", limit>>20)}
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	from, err := decompress(http.MaxBytesReader(nil, r.Body, limit), r.Header.Get("Content-Encoding"))
	var body []byte
	if err == nil {
		defer from.Close()
		body, err = io.ReadAll(http.MaxBytesReader(nil, from, limit))
	}
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return nil, tooLarge
	case errors.Is(err, errors.ErrUnsupported):
		return nil, &llm.Error{Status: http.StatusUnsupportedMediaType, Message: "the body may be compressed with gzip or zstd"}
	case err != nil:
		return nil, llm.Invalid("", "the body could not be read: %v", err)
	}
	return body, nil
}

func decompress(body io.ReadCloser, encoding string) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip":
		return gzip.NewReader(body)
	case "zstd":
		d, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBody))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return nil, errors.ErrUnsupported
}
