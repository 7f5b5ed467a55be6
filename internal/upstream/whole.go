package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// MaxReply is the size of the largest reply that is not streamed. A full batch
// of the widest embeddings is about half of it.
const MaxReply = 256 << 20

var errReplyTooLong = fmt.Errorf("the reply is over the limit of %d MiB", MaxReply>>20)

// Most replies fit in a buffer of this size, which is used again.
const smallReply = 8 << 10

var smallReplies = sync.Pool{New: func() any { return new([smallReply]byte) }}

// relayWhole reads a reply to its end before sending it, so that one which is
// cut short can be given a status that says so.
func (a *attempt) relayWhole(resp *http.Response, body io.Reader) error {
	room := smallReplies.Get().(*[smallReply]byte)
	defer smallReplies.Put(room)
	data, err := a.readWhole(resp, body, room[:0])
	if err != nil {
		return err
	}
	a.end = a.now()
	switch valid := jsonscan.Check(data) == nil; {
	case resp.StatusCode/100 != 2:
		a.Reply.Fault = &wire.Fault{}
		data = a.secrets().hide(data)
		a.secrets().hideInHeader(a.Header)
		if valid {
			a.Reply.Fault = wire.ReadFault(wire.Peek(data))
		}
		a.keepRefusal(resp.StatusCode, data)
		return nil
	case valid:
		a.reader.Body(wire.Peek(data))
		a.Reply.Finished = true
		data = a.discreet(data)
	case len(data) == 0 || bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return errCut
	default:
		return errNotJSON
	}
	if a.withholds() {
		return nil
	}
	if a.translation != nil {
		if data = a.translation.Body(nil, data); a.withholds() {
			return nil
		}
		a.Header.Set("Content-Type", a.translation.ContentType())
	}
	if !a.Started {
		a.Header["Content-Length"] = []string{strconv.Itoa(len(data))}
	}
	return a.send(data)
}

func (a *attempt) keepRefusal(status int, body []byte) {
	if a.translation != nil {
		status, body = a.translation.Refusal(status, body)
		a.Header.Set("Content-Type", jsonType)
	}
	a.Refusal = &Refusal{status, slices.Clone(body)}
}

// readWhole returns the body, but for any blank lines with which the provider
// keeps the connection open before it. Those are passed on as they come, unless
// that would fix the status of a reply that may yet be replaced, or the outlet has its own.
func (a *attempt) readWhole(resp *http.Response, body io.Reader, data []byte) ([]byte, error) {
	data = slices.Grow(data, int(min(resp.ContentLength, 1<<20))+1)
	for {
		if len(data) == cap(data) {
			data = slices.Grow(data, min(len(data), MaxReply+1-len(data)))
		}
		n, err := body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		switch {
		case len(data) > MaxReply:
			return nil, errReplyTooLong
		case errors.Is(err, io.EOF):
			return data, nil
		case err != nil:
			return nil, fmt.Errorf("%w: %w", errCut, err)
		case n > 0 && len(bytes.TrimLeft(data, " \t\r\n")) == 0:
			if !a.holding && !a.call.KeptAlive && !a.askedForStream && a.translation == nil && resp.StatusCode/100 == 2 {
				if err := a.send(data); err != nil {
					return nil, err
				}
			}
			data = data[:0]
		}
	}
}
