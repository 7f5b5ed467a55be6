package chat

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonbuild"
)

// DiffersStreamed implements [wire.Reshaper].
func (Dialect) DiffersStreamed(r *wire.Request, _ http.Header) bool { return r.HasPlainOnly() }

// NewAssembler implements [wire.Reshaper].
func (Dialect) NewAssembler(r *wire.Request) wire.Assembler {
	return &assembler{asked: max(1, r.Get("n").Int())}
}

type assembler struct {
	asked   int64 // how many choices
	reply   jsonbuild.Value
	choices jsonbuild.Indexed
	// open has the item that each index now stands for, in each list that comes in pieces.
	open map[slot]*jsonbuild.Value
}

type slot struct {
	list  *jsonbuild.Value
	index int64
}

func (a *assembler) Add(_ string, chunk gjson.Result) bool {
	for name, field := range jsonbuild.Members(chunk) {
		switch name {
		case "obfuscation": // padding
		case "id", "created": // some servers change them as they go
			if held := a.reply.At(name); held.IsBlank() || held.Written() == "0" {
				held.Set(field)
			}
		case "choices":
			a.reply.At(name) // keeps its place
			for _, choice := range jsonbuild.Elements(field) {
				if choice.IsObject() {
					a.choice(a.choices.At(choice.Get("index")), choice)
				}
			}
		default:
			a.reply.At(name).Update(field)
		}
	}
	return false
}

func (a *assembler) choice(choice *jsonbuild.Value, piece gjson.Result) {
	for name, field := range jsonbuild.Members(piece) {
		switch {
		case name == "delta":
			a.delta(choice.At("message"), field)
		case name == "message": // a copy of what the deltas say, which some servers add
		case name == "usage": // Moonshot
			a.reply.At(name).Update(field)
		case name == "token_ids": // vLLM
			choice.At(name).Extend(field)
		case name == "logprobs" && field.IsObject():
			for kind, list := range jsonbuild.Members(field) {
				choice.At(name).At(kind).Extend(list)
			}
		default:
			choice.At(name).Update(field)
		}
	}
}

func (a *assembler) delta(message *jsonbuild.Value, delta gjson.Result) {
	for name, field := range jsonbuild.Members(delta) {
		held := message.At(name)
		if field.Raw == "[]" {
			held.Update(field)
			continue
		}
		switch name {
		case "role", "channel":
			held.Update(field)
		case "content":
			addContent(held, field)
		case "function_call":
			addFunction(held, field)
		case "tool_calls":
			for _, piece := range jsonbuild.Elements(field) {
				a.call(held, piece)
			}
		case "executed_tools": // Groq sends each again with its result
			for _, piece := range jsonbuild.Elements(field) {
				a.item(held, piece.Get("index"), false).Update(piece)
			}
		case "reasoning_details": // OpenRouter
			for _, piece := range jsonbuild.Elements(field) {
				addDetail(held, piece)
			}
		default:
			held.Extend(field)
		}
	}
}

// item returns the one that a piece belongs to.
func (a *assembler) item(list *jsonbuild.Value, index gjson.Result, fresh bool) *jsonbuild.Value {
	if a.open == nil {
		a.open = map[slot]*jsonbuild.Value{}
	}
	at := slot{list, index.Int()}
	if a.open[at] == nil || fresh {
		a.open[at] = list.Push(new(jsonbuild.Value))
	}
	return a.open[at]
}

// call takes a new ID for a new call, since some servers give all the same index, or none.
func (a *assembler) call(calls *jsonbuild.Value, piece gjson.Result) {
	index, id := piece.Get("index"), piece.Get("id")
	call := a.item(calls, index, false)
	unnumbered := !index.Exists() && id.Str == "" && piece.Get("function.name").Str != "" && !call.IsNull()
	if held := call.Get("id"); unnumbered || id.Str != "" && !held.IsBlank() && !held.Is(id) {
		call = a.item(calls, index, true)
	}
	for name, field := range jsonbuild.Members(piece) {
		switch name {
		case "index":
		case "function", "custom":
			addFunction(call.At(name), field)
		default:
			call.At(name).Update(field)
		}
	}
}

// addFunction allows for a name that is repeated, and for one that comes in pieces.
func addFunction(function *jsonbuild.Value, piece gjson.Result) {
	for name, field := range jsonbuild.Members(piece) {
		if held := function.At(name); name != "name" || !held.Is(field) {
			held.Extend(field)
		}
	}
}

// addContent takes text, or Mistral's parts, whose thinking is itself a list of them.
func addContent(content *jsonbuild.Value, piece gjson.Result) {
	if !piece.IsArray() && !content.IsArray() {
		content.Extend(piece)
		return
	}
	if !content.IsArray() && !content.IsBlank() {
		text := *content
		content.SetRaw(`[{"type":"text"}]`)
		*content.Last().At("text") = text
	}
	if content.Array(); piece.Str != "" {
		piece = gjson.Parse(`[{"type":"text","text":` + piece.Raw + `}]`)
	}
	for _, part := range jsonbuild.Elements(piece) {
		kind, last := part.Get("type"), content.Last()
		switch goesOn := last != nil && last.Get("type").Is(kind); {
		case goesOn && kind.Str == "text":
			last.At("text").Extend(part.Get("text"))
		case goesOn && kind.Str == "thinking":
			addContent(last.At("thinking"), part.Get("thinking"))
		default:
			content.Push(jsonbuild.Of(part))
		}
	}
}

// addDetail joins the pieces of one thought, which its signature ends.
func addDetail(details *jsonbuild.Value, piece gjson.Result) {
	kind, index, last := piece.Get("type"), piece.Get("index"), details.Last()
	if last == nil || kind.Str == "reasoning.encrypted" || !last.Get("type").Is(kind) ||
		last.Get("index").Written() != index.Raw || !last.Get("signature").IsBlank() {
		details.Push(jsonbuild.Of(piece))
		return
	}
	for name, field := range jsonbuild.Members(piece) {
		if name == "text" || name == "summary" {
			last.At(name).Extend(field)
		} else {
			last.At(name).Update(field)
		}
	}
}

func (a *assembler) Whole(*wire.Reply) (*jsonbuild.Value, error) {
	if n := int64(len(a.choices)); n == 0 {
		return nil, wire.ErrNoReply
	} else if n < a.asked && a.reply.Get("usage").IsNull() { // with usage it is whole, from a server that ignores n
		return nil, fmt.Errorf("it has %d of %d choices", n, a.asked)
	}
	for _, choice := range a.choices {
		message := choice.At("message")
		if role := message.At("role"); role.IsBlank() {
			role.SetRaw(`"assistant"`)
		}
		// A stream opens these as "", where a plain reply has null.
		if refusal := message.Get("refusal"); refusal.IsBlank() {
			refusal.SetRaw("null")
		}
		saysOther := len(message.Get("tool_calls").Items()) > 0 || !message.Get("refusal").IsNull()
		if content := message.At("content"); content.IsBlank() && saysOther {
			content.SetRaw("null")
		}
	}
	if groq := a.reply.Get("x_groq"); !groq.IsNull() && a.reply.Get("usage").IsNull() {
		*a.reply.At("usage") = *groq.Get("usage")
	}
	a.reply.At("object").SetRaw(`"chat.completion"`)
	*a.reply.At("choices") = *a.choices.List()
	return &a.reply, nil
}

// Unfold implements [wire.Reshaper]. It says everything in one chunk. The older text completions have one form for both.
func (Dialect) Unfold(w *jsonbuild.Events, reply gjson.Result) {
	chunk := jsonbuild.Of(reply)
	if reply.Get("object").Str != "text_completion" {
		chunk.At("object").SetRaw(`"chat.completion.chunk"`)
		choices := jsonbuild.Raw("[]")
		for _, choice := range jsonbuild.Elements(reply.Get("choices")) {
			piece := choices.Push(jsonbuild.Raw("{}"))
			for name, field := range jsonbuild.Members(choice) {
				if name == "message" {
					name = "delta"
				}
				piece.At(name).Set(field)
			}
			if calls := piece.At("delta").Get("tool_calls"); calls.IsArray() {
				for i, call := range calls.Array().Items() {
					call.At("index").SetRaw(strconv.Itoa(i))
				}
			}
		}
		*chunk.At("choices") = *choices
	}
	w.Data(chunk.String())
	w.Data("[DONE]")
}
