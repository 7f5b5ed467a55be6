package soak

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

const fateMark = "fate="

// A script has the pieces of a reply in one dialect. SERIAL stands for the call's number.
type script struct{ whole, opening, token, closing, failure string }

func data(json string) string { return "data: " + json + "\n\n" }

func event(name, fields string) string {
	return "event: " + name + "\n" + data(`{"type":"`+name+`"`+fields+`}`)
}

const (
	chatHead       = `{"id":"chatcmpl-SERIAL","model":"m","system_fingerprint":"fp_SERIAL",`
	chatUsage      = `"usage":{"prompt_tokens":100,"completion_tokens":5}}`
	responsesWhole = `{"id":"resp_SERIAL","model":"m","status":"completed","usage":{"input_tokens":100,"output_tokens":5},` +
		`"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Reply SERIAL"}]}]}`
	geminiEnd = `{"candidates":[{"content":{"role":"model","parts":[{"text":"Reply SERIAL"}]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":5},"responseId":"SERIAL"}`
)

var scripts = map[record.Dialect]script{
	record.Chat: {
		whole:   chatHead + `"choices":[{"index":0,"message":{"role":"assistant","content":"Reply SERIAL"},"finish_reason":"stop"}],` + chatUsage,
		opening: data(chatHead + `"choices":[{"index":0,"delta":{"role":"assistant","content":""}}]}`),
		token:   data(chatHead + `"choices":[{"index":0,"delta":{"content":"SERIAL "}}]}`),
		closing: data(chatHead+`"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`) + data(chatHead+`"choices":[],`+chatUsage) + data("[DONE]"),
		failure: data(`{"error":{"message":"busy","code":"server_is_overloaded"}}`),
	},
	record.Responses: {
		whole: responsesWhole,
		opening: event("response.created", `,"response":{"id":"resp_SERIAL","model":"m","status":"in_progress"}`) +
			event("response.output_item.added", `,"output_index":0,"item":{"type":"message"}`),
		token:   event("response.output_text.delta", `,"output_index":0,"delta":"SERIAL "`),
		closing: event("response.completed", `,"response":`+responsesWhole),
		failure: event("error", `,"code":"server_is_overloaded","message":"busy"`),
	},
	record.Messages: {
		whole: `{"id":"msg_SERIAL","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply SERIAL"}],` +
			`"stop_reason":"end_turn","usage":{"input_tokens":100,"output_tokens":5}}`,
		opening: event("message_start", `,"message":{"id":"msg_SERIAL","model":"m","usage":{"input_tokens":100,"output_tokens":1}}`) +
			event("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`),
		token: event("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"SERIAL "}`),
		closing: event("content_block_stop", `,"index":0`) +
			event("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":5}`) + event("message_stop", ""),
		failure: event("error", `,"error":{"type":"overloaded_error","message":"busy"}`),
	},
	record.Gemini: {
		whole: geminiEnd, token: data(`{"candidates":[{"content":{"role":"model","parts":[{"text":"SERIAL "}]}}]}`), closing: data(geminiEnd),
		failure: data(`{"error":{"code":503,"message":"busy","status":"UNAVAILABLE"}}`),
	},
}

// An order is what a request asks of a provider.
type order struct {
	script
	serial string
	stream bool
	fate   fate
}

func orderOf(req *http.Request) order {
	body, _ := io.ReadAll(req.Body) // one that is cut short gets a reply that nobody reads
	dialect, path := record.Gemini, req.URL.Path
	for d, form := range requests {
		if strings.HasSuffix(path, form.path) {
			dialect = d
		}
	}
	o := order{script: scripts[dialect], fate: answered, stream: strings.Contains(path, ":stream") || bytes.Contains(body, []byte(`"stream":true`))}
	if _, rest, found := bytes.Cut(body, []byte(fateMark)); found {
		words, _, _ := bytes.Cut(rest, []byte(";"))
		name, serial, _ := strings.Cut(string(words), " ")
		if o.serial = serial; strings.HasPrefix(path, "/first/") || fate(name) == doomed {
			o.fate = fate(name)
		}
	}
	return o
}

func (o order) fill(text string) string { return strings.ReplaceAll(text, "SERIAL", o.serial) }

// provide plays every provider, the collector and the webhook, until l is closed. It writes
// HTTP by hand, which costs far less than the gateway does, and can break off anywhere.
func (w world) provide(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			for p, open := (peer{conn, bufio.NewReader(conn)}), true; open; {
				open = w.answer(p)
			}
		}()
	}
}

// answer reports whether the connection can take another request.
func (w world) answer(p peer) bool {
	req, err := http.ReadRequest(p.in)
	if err != nil {
		return false
	}
	o := orderOf(req)
	if req.URL.Path == "/hook" {
		return p.send("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	}
	const complaint = `{"error":{"message":"no"}}`
	switch o.fate {
	case hungUp:
		return false
	case hung:
		p.stays(10 * timeout * w.beat)
		return false
	case overloaded, doomed:
		return p.send(plain("503 Busy", complaint))
	case limited:
		return p.send(plain("429 Later\r\nRetry-After-Ms: 1", complaint))
	case refused:
		return p.send(plain("400 No", complaint))
	case late:
		if !p.stays(20 * w.beat) {
			return false
		}
	}
	start, end := plain("200 OK", o.fill(o.whole)), ""
	if o.stream {
		start = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk(o.fill(o.opening+o.token))
		end = chunk(o.fill(o.token+o.token+o.closing)) + chunk("")
	}
	switch {
	case o.fate == cut || o.fate == stalled:
		if p.send(start[:len(start)-1]) && o.fate == stalled {
			p.stays(10 * timeout * w.beat)
		}
		return false
	case o.fate == broken && o.stream:
		end = chunk(o.failure) + chunk("")
	case o.fate == garbled && o.stream:
		end = chunk(data(`{"bro`)) + chunk("")
	case o.fate == broken || o.fate == garbled:
		start = plain("200 OK", map[fate]string{broken: complaint, garbled: `{"bro`}[o.fate])
	}
	return p.send(start + end)
}

func plain(status, body string) string {
	return fmt.Sprintf("HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
}

func chunk(text string) string { return fmt.Sprintf("%x\r\n%s\r\n", len(text), text) }

// A peer is the other end of a connection.
type peer struct {
	net.Conn
	in *bufio.Reader
}

func (p peer) send(text string) bool {
	_, err := io.WriteString(p, text)
	return err == nil
}

// stays reports whether the peer is silent and still there after d.
func (p peer) stays(d time.Duration) bool {
	_ = p.SetReadDeadline(time.Now().Add(d))
	_, err := p.in.Peek(1)
	_ = p.SetReadDeadline(time.Time{})
	return errors.Is(err, os.ErrDeadlineExceeded)
}
