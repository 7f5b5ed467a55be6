package messages

import (
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonbuild"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// DiffersStreamed implements [wire.Reshaper]. A tool's input that is streamed eagerly is not checked to be JSON.
func (Dialect) DiffersStreamed(r *wire.Request, header http.Header) bool {
	return strings.Contains(strings.Join(header["Anthropic-Beta"], ","), "fine-grained-tool-streaming") ||
		r.Get("tools").Get("#(eager_input_streaming==true)").Exists() || r.HasPlainOnly()
}

// NewAssembler implements [wire.Reshaper].
func (Dialect) NewAssembler(*wire.Request) wire.Assembler { return new(assembler) }

type assembler struct {
	message jsonbuild.Value
	blocks  jsonbuild.Indexed
	inputs  jsonbuild.Indexed // of tools, as the text of their JSON
}

func (a *assembler) Add(kind string, event gjson.Result) bool {
	switch index := event.Get("index"); kind {
	case "message_start":
		a.message.Set(event.Get("message"))
	case "content_block_start":
		a.blocks.At(index).Set(event.Get("content_block"))
	case "content_block_delta":
		a.delta(index, event.Get("delta"))
	case "message_delta":
		a.end(event)
	}
	return kind == "message_stop"
}

func (a *assembler) delta(index, delta gjson.Result) {
	block := a.blocks.At(index).Object()
	for name, field := range jsonbuild.Members(delta) {
		switch name {
		case "type":
		case "partial_json":
			a.inputs.At(index).Extend(field)
		case "citation":
			block.At("citations").Push(jsonbuild.Of(field))
		default:
			block.At(name).Extend(field)
		}
	}
}

func (a *assembler) end(event gjson.Result) {
	for name, field := range jsonbuild.Members(event) {
		switch name {
		case "type":
		case "delta":
			a.message.Update(field)
		case "usage":
			for name, count := range jsonbuild.Members(field) {
				// Some compatible servers repeat the input at the end, as 0.
				if held := a.message.At("usage").At(name); count.Raw != "0" || name != "input_tokens" || held.IsNull() {
					held.Update(count)
				}
			}
		default:
			a.message.At(name).Update(field)
		}
	}
}

func (a *assembler) Whole(reply *wire.Reply) (*jsonbuild.Value, error) {
	if a.message.IsNull() {
		return nil, wire.ErrNoReply
	}
	for i, text := range a.inputs {
		switch input := wire.Peek(text.Append(nil)).Str; {
		case input == "":
		case jsonscan.Check([]byte(input)) == nil:
			a.blocks[i].At("input").SetRaw(input)
		case reply.Capped || reply.FinishReason == "refusal":
			reply.Lose("a tool's unfinished input")
		default:
			return nil, errors.New("a tool's input is not JSON")
		}
	}
	content := a.message.At("content").Array()
	for _, block := range a.blocks.List().Items() {
		content.Push(block)
	}
	return &a.message, nil
}

// Unfold implements [wire.Reshaper].
func (Dialect) Unfold(w *jsonbuild.Events, reply gjson.Result) {
	w.Event("message_start", `,"message":%s`, jsonbuild.With(reply, "content", "[]", "stop_reason", "null", "stop_sequence", "null"))
	for i, block := range jsonbuild.Elements(reply.Get("content")) {
		unfoldBlock(w, i, block)
	}
	end := jsonbuild.Raw("{}")
	for _, name := range []string{"stop_reason", "stop_sequence", "stop_details", "container"} {
		if field := reply.Get(name); field.Exists() {
			end.At(name).Set(field)
		}
	}
	w.Event("message_delta", `,"delta":%s,"usage":%s`, end, jsonbuild.Of(reply.Get("usage")).Object())
	w.Event("message_stop", "")
}

// unfoldBlock puts in deltas what clients look for only there.
func unfoldBlock(w *jsonbuild.Events, i int, block gjson.Result) {
	w.Event("content_block_start", `,"index":%d,"content_block":%s`, i, jsonbuild.With(block, "text", `""`, "thinking", `""`, "signature", `""`, "input", "{}"))
	for name, field := range jsonbuild.Members(block) {
		switch name {
		case "text", "thinking", "signature":
			w.Event("content_block_delta", `,"index":%d,"delta":{"type":"%s_delta",%[2]q:%s}`, i, name, field.Raw)
		case "input":
			w.Event("content_block_delta", `,"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, i, gjson.AppendJSONString(nil, field.Raw))
		}
	}
	w.Event("content_block_stop", `,"index":%d`, i)
}
