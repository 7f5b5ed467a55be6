package cloud

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/hourgate/hourgate/internal/wire"
)

// bedrockModel matches a model's ID, or the ARN of a model or an inference profile.
var bedrockModel = regexp.MustCompile(`^\w[\w.:-]*(/\w[\w.:-]*)*$`)

const (
	countEndpoint = "/messages/count_tokens"
	bedrockCount  = "/count-tokens"
)

func (s *Service) addressBedrock(req *http.Request, call *wire.Request, model string, out *wire.Outgoing) error {
	if !bedrockModel.MatchString(model) {
		return unsupported("%q is not a Bedrock model ID or ARN", model)
	}
	body := &splice{Request: call}
	body.remove("model")
	body.remove("stream")
	moveVersion(req.Header, body, "bedrock-2023-05-31")
	var inBody []string
	for _, flag := range call.Get("anthropic_beta").Array() {
		inBody = append(inBody, flag.Str)
	}
	if betas := s.takeBetas(req.Header, body, inBody...); betas != nil {
		body.set("anthropic_beta", wire.JSON(betas))
	} else {
		body.remove("anthropic_beta")
	}
	profile := req.Header.Get("Anthropic-User-Profile-Id")
	req.Header.Del("Anthropic-User-Profile-Id")

	method := "/invoke"
	if call.Path == countEndpoint {
		method = bedrockCount
		wrapCount(body, out)
	} else {
		if profile != "" && call.Raw("user_profile_id") == nil {
			body.set("user_profile_id", wire.JSON(profile))
		}
		body.into(out)
		if call.Stream {
			method = "/invoke-with-response-stream"
		}
	}
	// An ARN's slash must not part the path.
	req.URL.RawPath = req.URL.EscapedPath() + "/model/" + url.PathEscape(model) + method
	req.URL.Path += "/model/" + model + method
	return nil
}

// wrapCount asks for the count of a whole call, which must be a valid one.
func wrapCount(body *splice, out *wire.Outgoing) {
	if body.Get("max_tokens").Int() == 0 {
		enough := max(1024, body.Get("thinking").Get("budget_tokens").Int()+1)
		body.set("max_tokens", strconv.AppendInt(nil, enough, 10))
	}
	body.into(out)
	inBase64 := wire.JSON(bytes.Join(out.Body, nil))
	out.Body = [][]byte{[]byte(`{"input":{"invokeModel":{"body":`), inBase64, []byte(`}}}`)}
}
