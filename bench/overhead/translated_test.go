//go:build bench && linux

package overhead

import (
	"bytes"
	"fmt"

	"github.com/tidwall/gjson"
)

// speakMessages has c make its provider's Chat exchange as Anthropic's clients would.
func (c *client) speakMessages() {
	all := c.provider.messages
	system := gjson.GetBytes(all, "0")
	c.path = "/v1/messages"
	c.request = fmt.Appendf(nil, `{"max_tokens":1024,"messages":[%s,"model":%q,"system":%s,"temperature":0.7,"stream":true}`,
		all[len("[,")+len(system.Raw):], route, system.Get("content").Raw)
	c.replies, c.serial = [][]byte{messagesStream(c.provider.scripts[true])}, []byte(`"id":"msg_`)
}

// serialLength is that of the random part of a translated reply's ID.
const serialLength = 20

// blankSerial makes a translated reply the same each time.
func (c *client) blankSerial(reply []byte) {
	if c.serial != nil {
		_, id, _ := bytes.Cut(reply, c.serial)
		clear(id[:min(len(id), serialLength)])
	}
}

// messagesStream returns what a script must become, with its serial blank.
func messagesStream(s script) (b []byte) {
	event := func(name, members string, args ...any) {
		b = fmt.Appendf(b, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fmt.Sprintf(members, args...))
	}
	const usage = `"usage":{"input_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":%d`
	event("message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":"%s-2025-04-14","content":[],`+
		`"stop_reason":null,"stop_sequence":null,`+usage+`}}`, make([]byte, serialLength), model, 0, 0)
	event("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
	for _, chunk := range s.tokens {
		text := gjson.GetBytes(chunk[len("data: "):], "choices.0.delta.content")
		event("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%s}`, text.Raw)
	}
	event("content_block_stop", `,"index":0`)
	event("message_delta", `,"delta":{"stop_reason":"end_turn","stop_sequence":null},`+usage+`,"output_tokens_details":{"thinking_tokens":0}}`,
		inputTokens, len(s.tokens))
	event("message_stop", "")
	return b
}
