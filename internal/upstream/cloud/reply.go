package cloud

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/messages"
)

const (
	jsonType   = "application/json"
	framesType = "application/vnd.amazon.eventstream"

	maxRewritten = 1 << 20 // the most that is read of an error or a count
)

// asMessages makes a cloud's reply for Claude one that Anthropic might have sent.
func asMessages(req *http.Request, resp *http.Response) (*http.Response, error) {
	h := resp.Header
	if id := h["X-Amzn-Requestid"]; id != nil && h["Request-Id"] == nil {
		h["Request-Id"] = id
	}
	failed := resp.StatusCode >= http.StatusBadRequest
	if !failed && strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), framesType) {
		h.Set("Content-Type", "text/event-stream")
		resp.Body, resp.ContentLength = newEvents(resp.Body), -1
		return resp, nil
	}
	if !failed && !strings.HasSuffix(req.URL.Path, bedrockCount) {
		return resp, nil
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxRewritten))
	_ = resp.Body.Close()
	if err != nil && !failed { // an error's status says enough
		return nil, err
	}
	if failed {
		resp.StatusCode, data = asError(resp.StatusCode, h.Get("X-Amzn-Errortype"), data)
		data = markGap(resp.StatusCode, data)
		h.Set("Content-Type", jsonType)
		h.Del("Content-Encoding")
	} else if count := gjson.GetBytes(data, "inputTokens"); count.Type == gjson.Number {
		data = []byte(`{"input_tokens":` + count.Raw + `}`)
	}
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return resp, nil
}

// exceptions has the status that Anthropic gives for each of Bedrock's. Its own
// would blame the caller for a quota (400) or for the model's failure (424).
var exceptions = map[string]int{
	"validation":           http.StatusBadRequest,
	"unrecognizedclient":   http.StatusUnauthorized,
	"expiredtoken":         http.StatusUnauthorized,
	"invalidsignature":     http.StatusUnauthorized,
	"incompletesignature":  http.StatusUnauthorized,
	"accessdenied":         http.StatusForbidden,
	"resourcenotfound":     http.StatusNotFound,
	"throttling":           http.StatusTooManyRequests,
	"servicequotaexceeded": http.StatusTooManyRequests,
	"internalserver":       http.StatusInternalServerError,
	"modelerror":           http.StatusBadGateway,
	"modelstreamerror":     http.StatusBadGateway,
	"modelnotready":        http.StatusServiceUnavailable,
	"serviceunavailable":   http.StatusServiceUnavailable,
	"modeltimeout":         http.StatusGatewayTimeout,
}

// asError returns a cloud's error as a status and a body in the Messages dialect.
// Exception is Bedrock's name for it, if there is one.
func asError(status int, exception string, data []byte) (int, []byte) {
	message := ""
	if jsonscan.Check(data) == nil {
		v := wire.Peek(data)
		if v.Get("type").Str == "error" && v.Get("error").IsObject() {
			return status, data
		}
		exception = cmp.Or(exception, v.Get("__type").Str)
		for _, path := range []string{"message", "Message", "originalMessage", "error.message", "0.error.message"} {
			message = cmp.Or(message, v.Get(path).Str)
		}
	}
	exception, _, _ = strings.Cut(exception, ":") // it may read "namespace#Name:URL"
	exception = exception[strings.LastIndexByte(exception, '#')+1:]
	name := strings.TrimSuffix(strings.ToLower(exception), "exception")
	status = cmp.Or(exceptions[name], status)
	switch {
	case strings.HasSuffix(name, "signature"), strings.Contains(strings.ToLower(message), "x-amz-security-token"):
		// AWS quotes the signed request, with its session token.
		message = "AWS did not accept the request's signature; check the credentials, the region and this machine's clock"
	case name == "validation" && namesNoModel(message):
		status = http.StatusNotFound
	case status == http.StatusFailedDependency:
		status = http.StatusBadGateway
	}
	return status, messages.ErrorJSON(status, cmp.Or(message, exception, http.StatusText(status)))
}

// namesNoModel reports whether it is the target's name, and not the request, that is wrong.
func namesNoModel(message string) bool {
	return strings.HasPrefix(message, "The provided model identifier is invalid") || strings.HasPrefix(message, "Invocation of model ID")
}
