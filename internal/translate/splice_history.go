package translate

import (
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/gemini"
)

// history mends the turns that other targets took: their thinking and their IDs.
func (s *splicer) history() {
	switch s.dialect {
	case record.Chat:
		s.body.each("messages", s.chatMessage)
	case record.Responses:
		s.responsesItems()
	case record.Messages:
		s.messagesTurns()
	case record.Gemini:
		s.geminiContents()
	}
}

func (s *splicer) mapID(p *patch, name string, mapping func(string) string) {
	if id := p.text(name); id != "" {
		if mapped := mapping(id); mapped != id {
			p.setText(name, mapped)
			s.Change("tool call IDs", "replaced")
		}
	}
}

func (s *splicer) chatMessage(m *patch) {
	switch m.text("role") {
	case "tool":
		s.mapID(m, "tool_call_id", s.ids.result)
	case "user":
		m.each("content", func(part *patch) {
			if part.get("file").Get("file_id").Str != "" {
				s.holds("file_id")
			}
		})
	case "assistant":
		s.chatReasoning(m)
		first := true
		m.each("tool_calls", func(call *patch) {
			s.mapID(call, "id", s.ids.call)
			s.chatSignature(call, first)
			first = false
		})
	}
}

func (s *splicer) chatReasoning(m *patch) {
	foreign := false
	m.each("reasoning_details", func(detail *patch) {
		foreign = s.isForeign(detail.text("signature")+detail.text("data")) || foreign
	})
	if m.has("reasoning_content") && !foreign {
		foreign = s.refusesReasoning() || s.madeElsewhere(m.get("tool_calls").Get("0.id").Str)
	}
	if foreign {
		m.set("reasoning_details", nil)
		m.set("reasoning_content", nil)
		m.set("reasoning", nil)
		s.Drop(foreignThinking)
	}
	if s.wantsReasoning() && s.body.has("tools") && !m.has("reasoning_content") {
		m.setText("reasoning_content", noReasoning)
		s.Change("reasoning_content", "left blank on other models' turns")
	}
}

func (s *splicer) chatSignature(call *patch, first bool) {
	signature := call.get("extra_content").Get("google.thought_signature").Str
	if signature != "" && (s.isForeign(signature) || !s.signsCalls() && s.to.Maker != "" && s.to.Maker != "gemini") {
		call.set("extra_content", nil)
		s.Drop(foreignThinking)
		signature = ""
	}
	if signature == "" && first && s.signsCalls() {
		call.set("extra_content", []byte(`{"google":{"thought_signature":"`+skipValidator+`"}}`))
		s.Change("thought signatures", "waived on other models' calls")
	}
}

func (s *splicer) responsesItems() {
	// An item's ID leads to the reasoning before it, which must then be there.
	orphaned := false
	files := func(part *patch) {
		if part.has("file_id") {
			s.holds("file_id")
		}
	}
	s.body.each("input", func(item *patch) {
		switch kind := item.text("type"); kind {
		case "reasoning":
			sealed := item.text("encrypted_content")
			if orphaned = s.isForeign(sealed) || sealed == "" && s.madeElsewhere(item.text("id")); orphaned {
				item.removed = true
				s.Drop(foreignThinking)
			}
		case "function_call", "custom_tool_call":
			s.mapID(item, "call_id", s.ids.call)
		case "function_call_output", "custom_tool_call_output":
			s.mapID(item, "call_id", s.ids.result)
			item.each("output", files)
			orphaned = false
		case "item_reference", "compaction", "mcp_approval_response":
			s.holds("an item of type " + kind)
		case "", "message":
			if item.text("role") != "assistant" {
				item.each("content", files)
				orphaned = false
			}
		}
		if orphaned {
			item.set("id", nil)
		}
	})
}

func (s *splicer) messagesTurns() {
	asked, answering := true, false
	s.body.each("messages", func(m *patch) {
		first, results := "", false
		m.removed = m.each("content", func(block *patch) {
			kind := s.messagesBlock(block)
			results = results || kind == "tool_result"
			if first == "" && !block.removed {
				first = kind
			}
		}) == 0 && m.changed
		switch role := m.text("role"); {
		case m.removed:
			return
		case role == "assistant":
			s.demands.foreignLoop = s.demands.foreignLoop || asked && !strings.HasSuffix(first, "thinking")
			asked, answering = false, false
		case role == "system" && s.to.Maker == "anthropic" && !s.to.InlineSystem:
			m.setText("role", "user")
			s.Change("system message in the conversation", "sent as the user's")
		case results:
			answering = true
		case role == "user" && !answering:
			asked, s.demands.foreignLoop = true, false
		}
		s.demands.prefill = m.text("role") == "assistant" && string(m.bytes("content")) != `""` && string(m.bytes("content")) != "[]"
	})
}

func (s *splicer) messagesBlock(block *patch) (kind string) {
	kind = block.text("type")
	switch kind {
	case "thinking", "redacted_thinking":
		signature := block.text("signature") + block.text("data")
		if block.removed = s.isForeign(signature) || signature == "" && (s.to.Maker == "anthropic" || s.lesson.noThoughts); block.removed {
			s.Drop(foreignThinking)
		}
	case "tool_use":
		s.mapID(block, "id", s.ids.call)
	case "tool_result":
		s.mapID(block, "tool_use_id", s.ids.result)
		block.each("content", s.messagesFile)
	default:
		s.messagesFile(block)
	}
	return kind
}

func (s *splicer) messagesFile(block *patch) {
	if source := (patch{raw: block.bytes("source")}); source.has("file_id") || block.has("file_id") {
		s.holds("file_id")
	}
}

func (s *splicer) geminiContents() {
	foreign := false
	s.body.each("contents", func(content *patch) {
		afterCall := false
		content.removed = content.each("parts", func(part *patch) {
			if file := (patch{raw: part.bytes("fileData")}); file.has("fileUri") && gemini.IsHeldFile(file.text("fileUri")) {
				s.holds("fileUri")
			}
			if string(part.raw) == "{}" { // what the Go SDK makes of a stream's empty text
				part.removed = true
				s.Drop("empty parts")
				return
			}
			isCall, stripped := part.has("functionCall"), s.isForeign(part.text("thoughtSignature"))
			if stripped {
				part.set("thoughtSignature", nil)
				part.removed = len(part.get("text").Str) == 0 && !isCall && !part.has("inlineData")
				foreign = true
				s.Drop(foreignThinking)
			}
			if isCall && !afterCall && !part.has("thoughtSignature") && (stripped || s.signsCalls()) {
				part.setText("thoughtSignature", skipValidator)
				s.Change("thought signatures", "waived on other models' calls")
			}
			afterCall = isCall
		}) == 0 && content.changed
	})
	if !foreign {
		return
	}
	// The text of a thought comes before its signature, and perhaps in another content.
	s.body.each("contents", func(content *patch) {
		content.removed = content.each("parts", func(part *patch) {
			part.removed = part.get("thought").Bool() && !part.has("thoughtSignature")
		}) == 0 && content.changed
	})
}
