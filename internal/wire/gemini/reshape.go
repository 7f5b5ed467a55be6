package gemini

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonbuild"
)

// DiffersStreamed implements [wire.Reshaper].
func (Dialect) DiffersStreamed(r *wire.Request, _ http.Header) bool {
	config := wire.Peek(r.Body).Get("generation*onfig") // in camel case or in snake case
	return config.Get("candidate*ount").Int() > 1 || wire.IsSet(config.Get("response*ogprobs")) ||
		strings.Contains(strings.ToUpper(config.Get("response*odalities").Raw), "AUDIO") ||
		wire.IsSet(wire.Peek(r.Body).Get("tool*onfig.function*onfig.stream*rguments"))
}

// NewAssembler implements [wire.Reshaper].
func (Dialect) NewAssembler(*wire.Request) wire.Assembler { return new(assembler) }

type assembler struct {
	reply      jsonbuild.Value
	candidates jsonbuild.Indexed
}

func (a *assembler) Add(_ string, chunk gjson.Result) bool {
	for name, field := range jsonbuild.Members(chunk) {
		if held := a.reply.At(name); name != "candidates" {
			held.Update(field)
			continue
		}
		for _, piece := range jsonbuild.Elements(field) {
			addCandidate(a.candidates.At(piece.Get("index")).Object(), piece)
		}
	}
	return false
}

func addCandidate(candidate *jsonbuild.Value, piece gjson.Result) {
	for name, field := range jsonbuild.Members(piece) {
		held := candidate.At(name)
		if name != "content" && name != "citationMetadata" && name != "groundingMetadata" || !field.IsObject() {
			held.Update(field)
			continue
		}
		held.Object()
		for name, inner := range jsonbuild.Members(field) {
			switch name {
			case "parts":
				for _, part := range jsonbuild.Elements(inner) {
					addPart(held.At(name), part)
				}
			case "citationSources", "citations", "groundingChunks", "groundingSupports": // a chunk has only the new ones
				held.At(name).Extend(inner)
			default:
				held.At(name).Update(inner)
			}
		}
	}
}

// addPart joins a run of text, or of thought, into one part. That takes the
// signature, which a stream may send in an empty part of its own.
func addPart(parts *jsonbuild.Value, part gjson.Result) {
	text, signature, last := part.Get("text"), part.Get("thoughtSignature"), parts.Last()
	onlyText := text.Type == gjson.String
	for name := range jsonbuild.Members(part) {
		onlyText = onlyText && (name == "text" || name == "thought" || name == "thoughtSignature")
	}
	switch {
	case last == nil:
		parts.Push(jsonbuild.Of(part))
	case onlyText && text.Str == "" && !signature.Exists():
	case len(last.Object().Names()) == 1 && !last.Get("text").IsNull() && last.Get("text").IsBlank():
		last.Set(part) // in the place of an empty opening
	case onlyText && !last.Get("text").IsNull() && (last.Get("thought").Written() == "true") == part.Get("thought").Bool() &&
		(!signature.Exists() || last.Get("thoughtSignature").IsNull()):
		if last.At("text").Extend(text); signature.Exists() {
			last.At("thoughtSignature").Set(signature)
		}
	default:
		parts.Push(jsonbuild.Of(part))
	}
}

func (a *assembler) Whole(*wire.Reply) (*jsonbuild.Value, error) {
	if a.reply.IsNull() {
		return nil, wire.ErrNoReply
	}
	if a.candidates != nil { // a prompt that was blocked has none
		*a.reply.At("candidates") = *a.candidates.List()
	}
	return &a.reply, nil
}

// Unfold implements [wire.Reshaper]. A chunk has the shape of a whole reply.
func (Dialect) Unfold(w *jsonbuild.Events, reply gjson.Result) { w.Data(reply.Raw) }
