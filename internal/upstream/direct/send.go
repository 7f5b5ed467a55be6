package direct

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hourgate/hourgate/internal/socket"
)

// A connection borrows its writer, since a stream would keep one for minutes after its only use.
var writers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

// offer sends as much of req as the socket takes in one system call. It returns what writes the rest, or nil.
func (c *conn) offer(req *http.Request) (rest func(io.Writer) error) {
	lent, isLent := req.Body.(*borrower)
	if !isLent {
		return req.Write
	}
	room := writers.Get().(*bufio.Writer)
	defer writers.Put(room)
	head, isUsual := appendHead(room.AvailableBuffer(), req)
	if !isUsual {
		return req.Write
	}
	message := append(append(make([][]byte, 0, 8), head), lent.loan.pieces...)
	unsent := socket.Offer(c.stream, message)
	if len(unsent) == 0 {
		return nil
	}
	left := slices.Clone(unsent)
	if len(left) == len(message) {
		left[0] = slices.Clone(left[0]) // the head's room goes back now
	}
	return func(w io.Writer) error { return lent.loan.write(w, left) }
}

// send has write put a request, or the rest of one, on the connection.
func (c *conn) send(write func(io.Writer) error) error {
	out := writers.Get().(*bufio.Writer)
	out.Reset(c.stream)
	err := write(out)
	if err == nil {
		err = out.Flush()
	}
	out.Reset(nil)
	writers.Put(out)
	if _, fromSocket := errors.AsType[*net.OpError](err); err != nil && !fromSocket {
		// The server would wait for the rest, and the caller for the server.
		_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
	}
	return err
}

// appendHead appends the head that [http.Request.Write] would write, but with its fields unsorted. It reports
// false for a request in which that would have something to mend, refuse or choose.
func appendHead(b []byte, req *http.Request) (head []byte, isUsual bool) {
	host, uri := cmp.Or(req.Host, req.URL.Host), req.URL.RequestURI()
	agent, hasAgent := req.Header["User-Agent"]
	if req.Method != http.MethodPost || req.ContentLength <= 0 || req.Close || req.TransferEncoding != nil ||
		!httpguts.ValidHostHeader(host) || strings.Contains(host, "%") || strings.ContainsFunc(uri, isBlankOrControl) ||
		hasAgent && (len(agent) != 1 || strings.TrimSpace(agent[0]) == "") {
		return nil, false
	}
	b = append(append(append(b, "POST "...), uri...), " HTTP/1.1\r\n"...)
	b = appendField(b, "Host", host)
	if !hasAgent {
		b = appendField(b, "User-Agent", "Go-http-client/1.1")
	}
	for name, values := range req.Header {
		if name == "Host" || name == "Content-Length" || name == "Transfer-Encoding" || name == "Trailer" {
			continue
		}
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, false
			}
			b = appendField(b, name, value)
		}
	}
	b = strconv.AppendInt(append(b, "Content-Length: "...), req.ContentLength, 10)
	return append(b, "\r\n\r\n"...), true
}

func appendField(b []byte, name, value string) []byte {
	return append(append(append(append(b, name...), ": "...), value...), "\r\n"...)
}

func isBlankOrControl(r rune) bool { return r <= ' ' || r == 0x7f }
