package responses

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonbuild"
)

// DiffersStreamed implements [wire.Reshaper].
func (Dialect) DiffersStreamed(r *wire.Request, _ http.Header) bool { return r.HasPlainOnly() }

// NewAssembler implements [wire.Reshaper].
func (Dialect) NewAssembler(*wire.Request) wire.Assembler { return new(assembler) }

// An assembler has little to do, as the last event holds the whole response.
type assembler struct {
	response jsonbuild.Value
	items    jsonbuild.Indexed // for servers that leave the output out of that
}

func (a *assembler) Add(kind string, event gjson.Result) bool {
	switch kind {
	case "response.output_item.done":
		a.items.At(event.Get("output_index")).Set(event.Get("item"))
	case "response.completed", "response.incomplete", "response.cancelled", "response.done":
		if response := event.Get("response"); response.IsObject() {
			if a.response.Set(response); !response.Get("output.0").Exists() && a.items != nil {
				*a.response.At("output") = *a.items.List()
			}
		}
		return true
	}
	return false
}

func (a *assembler) Whole(reply *wire.Reply) (*jsonbuild.Value, error) {
	if a.response.IsNull() {
		return nil, wire.ErrNoReply
	}
	// The last event seals the thinking anew, and this is the copy that the client will send back.
	for _, sealed := range gjson.Get(a.response.String(), "output.#.encrypted_content").Array() {
		reply.Sign(sealed.Str)
	}
	return &a.response, nil
}

type numberedWriter struct {
	*jsonbuild.Events
	next int
}

func (w *numberedWriter) event(kind, members string, args ...any) {
	w.Event("response."+kind, `,"sequence_number":%d%s`, w.next, fmt.Sprintf(members, args...))
	w.next++
}

// Unfold implements [wire.Reshaper].
func (Dialect) Unfold(events *jsonbuild.Events, reply gjson.Result) {
	w := &numberedWriter{Events: events}
	w.event("created", `,"response":%s`, jsonbuild.With(reply, "status", `"in_progress"`, "output", "[]", "usage", "null", "incomplete_details", "null"))
	for i, item := range jsonbuild.Elements(reply.Get("output")) {
		place := fmt.Sprintf(`,"output_index":%d,"item_id":%s`, i, jsonbuild.Of(item.Get("id")))
		opening := jsonbuild.With(item, "status", `"in_progress"`)
		switch item.Get("type").Str {
		case "message":
			opening.At("content").SetRaw("[]")
			w.event("output_item.added", `,"output_index":%d,"item":%s`, i, opening)
			for j, part := range jsonbuild.Elements(item.Get("content")) {
				w.part(fmt.Sprintf(`%s,"content_index":%d`, place, j), part)
			}
		case "function_call":
			opening.At("arguments").SetRaw(`""`)
			w.event("output_item.added", `,"output_index":%d,"item":%s`, i, opening)
			w.text("function_call_arguments", place, "arguments", item)
		default:
			w.event("output_item.added", `,"output_index":%d,"item":%s`, i, opening)
		}
		w.event("output_item.done", `,"output_index":%d,"item":%s`, i, item.Raw)
	}
	ending := "completed"
	if reply.Get("status").Str == "incomplete" {
		ending = "incomplete"
	}
	w.event(ending, `,"response":%s`, reply.Raw)
}

func (w *numberedWriter) part(place string, part gjson.Result) {
	w.event("content_part.added", `%s,"part":%s`, place, jsonbuild.With(part, "text", `""`, "refusal", `""`))
	switch part.Get("type").Str {
	case "output_text":
		w.text("output_text", place+`,"logprobs":[]`, "text", part)
	case "refusal":
		w.text("refusal", place, "refusal", part)
	}
	w.event("content_part.done", `%s,"part":%s`, place, part.Raw)
}

// text sends a member as one delta.
func (w *numberedWriter) text(kind, place, member string, of gjson.Result) {
	text := jsonbuild.Of(of.Get(member))
	w.event(kind+".delta", `%s,"delta":%s`, place, text)
	w.event(kind+".done", `%s,%q:%s`, place, member, text)
}
