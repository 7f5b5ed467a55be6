package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// An answer is a reply without its thinking.
type answer struct {
	found bool
	text  string
	// output is JSON, and is set if the reply holds more than text.
	output string
}

// Output returns a plain reply as promptfoo shows it to assertions: a JSON string, tool calls,
// or the value that was asked for by a schema. It never holds thinking.
func (m *Model) Output(body []byte) (json.RawMessage, error) {
	switch a := m.read(body); {
	case !a.found:
		return nil, fmt.Errorf("the reply is not an answer in the %s dialect", m.Dialect)
	case a.output != "":
		return json.RawMessage(a.output), nil
	case isJSON(a.text) && (m.config.Get("response_format.type").Str == "json_schema" || m.config.Get("output_format.type").Str == "json_schema"):
		return json.RawMessage(a.text), nil
	default:
		return json.RawMessage(quote(a.text)), nil
	}
}

// Text returns what a plain reply says in words.
func (m *Model) Text(body []byte) string { return m.read(body).text }

func (m *Model) read(body []byte) answer {
	if !json.Valid(body) {
		return answer{}
	}
	switch reply := gjson.ParseBytes(body); m.Dialect {
	case record.Responses:
		return readBlocks(reply.Get("output"), "\n")
	case record.Messages:
		return readBlocks(reply.Get("content"), "\n\n")
	case record.Gemini:
		return readCandidate(reply.Get("candidates.0"))
	default:
		return readMessage(reply.Get("choices.0.message"))
	}
}

func readMessage(message gjson.Result) answer {
	content := message.Get("content")
	a := answer{found: message.IsObject(), text: cmp.Or(content.Str, message.Get("refusal").Str)}
	if content.IsArray() {
		a.text = readBlocks(content, "").text
	}
	if words := wire.AnswerIn(a.text); words != strings.TrimSpace(a.text) { // it had inline thinking
		a.text = words
	}
	for _, name := range []string{"tool_calls", "function_call"} {
		if calls := message.Get(name); calls.IsObject() || calls.Get("0").Exists() {
			a.output = calls.Raw
			if a.text != "" {
				a.output = object("role", `"assistant"`, "content", quote(a.text), name, calls.Raw)
			}
		}
	}
	return a
}

// readBlocks reads Messages' content or Responses' output, whose calls promptfoo writes as JSON among the text.
func readBlocks(blocks gjson.Result, separator string) answer {
	var texts, all []string
	for _, block := range blocks.Array() {
		switch block.Get("type").Str {
		case "tool_use", "function_call", "custom_tool_call":
			all = append(all, block.Get("@ugly").Raw)
			continue
		case "text", "output_text", "refusal":
			texts = append(texts, cmp.Or(block.Get("text").Str, block.Get("refusal").Str))
		case "message":
			texts = append(texts, readBlocks(block.Get("content"), "").text)
		default:
			continue
		}
		all = append(all, texts[len(texts)-1])
	}
	a := answer{found: blocks.IsArray(), text: strings.Join(texts, separator)}
	if len(all) > len(texts) {
		a.output = quote(strings.Join(all, separator))
	}
	return a
}

func readCandidate(candidate gjson.Result) answer {
	a, calls := answer{found: candidate.IsObject()}, false
	var parts []string
	var text strings.Builder
	for _, part := range candidate.Get("content.parts").Array() {
		if !part.Get("thought").Bool() {
			text.WriteString(part.Get("text").Str)
			calls = calls || part.Get("functionCall").Exists()
			parts = append(parts, object("text", part.Get("text").Raw, "functionCall", part.Get("functionCall").Raw))
		}
	}
	a.text = text.String()
	if calls {
		a.output = list(parts...)
	}
	return a
}

// Vector reads the reply to an [Model.EmbedRequest].
func (m *Model) Vector(body []byte) (vector []float64, err error) {
	path := "data.0.embedding"
	if m.Dialect == record.Gemini {
		path = "embedding.values"
	}
	if json.Unmarshal([]byte(gjson.GetBytes(body, path).Raw), &vector) != nil || len(vector) == 0 {
		return nil, errors.New("the reply holds no vector")
	}
	return vector, nil
}

// isJSON reports whether text is valid JSON. Unlike gjson's check, this one bounds the nesting.
func isJSON(text string) bool { return json.Valid([]byte(text)) }
