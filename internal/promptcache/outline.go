package promptcache

import (
	"bytes"
	"slices"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A speaker is who a message is from, in the terms of any dialect.
type speaker uint8

const (
	user speaker = iota
	system
	assistant
	tool
)

// A message is one element of a prompt's list.
type message struct {
	raw     []byte
	from    speaker
	thought bool // it is, or has a member for, the model's thinking
	sum     uint64
}

func (m *message) digest() uint64 {
	if m.sum == 0 {
		m.sum = mix(quickDigest(m.raw), uint64(m.from))
	}
	return m.sum
}

// An outline locates the parts of a prompt, in any dialect.
type outline struct {
	list         string // the member that holds the messages
	tools        []byte
	system       []byte    // if the dialect has a member for it
	instructions []message // the system messages that open the list
	messages     []message // the rest
}

func outlineOf(req *wire.Request) *outline {
	prompt := &dialects.API(req.Dialect).Prompt
	o := &outline{list: prompt.List, tools: req.Raw("tools")}
	for _, name := range prompt.System {
		if o.system = req.Raw(name); o.system != nil {
			break
		}
	}
	if list := req.Raw(o.list); opens(list, '[') {
		// Anything shorter is no message, and a list of such scraps must not fill memory.
		const least = len(`{"parts":[]}`)
		o.messages = make([]message, 0, 4+min(len(list)>>10, 252))
		s := req.Texts().Skim(list)
		for range s.Names {
			if m := nextMessage(&s, list); len(m.raw) >= least {
				o.messages = append(o.messages, m)
			}
		}
	} else if len(list) > 0 {
		o.messages = []message{{raw: list}}
	}
	n := 0
	for n < len(o.messages) && o.messages[n].from == system {
		n++
	}
	o.instructions, o.messages = o.messages[:n], o.messages[n:]
	return o
}

// nextMessage steps over an element of the list that s skims.
func nextMessage(s *jsonscan.Skimmer, list []byte) (m message) {
	start := s.Pos()
	for name := range s.Names {
		switch value := s.Skip(); name {
		case "role", "type":
			m.classify(value[min(1, len(value)-1) : len(value)-1]) // within its quotes
		case "reasoning_content", "reasoning_details":
			m.thought = m.thought || len(value) > len("null")
		}
	}
	m.raw = list[start:s.Pos()]
	return m
}

// classify reads a role, or the type of one of Responses' items.
func (m *message) classify(word []byte) {
	switch string(word) {
	case "system", "developer":
		m.from = system
	case "assistant", "model", "item_reference":
		m.from = assistant
	case "reasoning":
		m.from, m.thought = assistant, true
	case "tool", "function":
		m.from = tool
	default:
		if bytes.HasSuffix(word, []byte("_call")) {
			m.from = assistant
		} else if bytes.HasSuffix(word, []byte("_output")) {
			m.from = tool
		}
	}
}

// prefix sums up the tools and the system prompt.
func (o *outline) prefix() uint64 {
	sum := mix(fullDigest(o.tools), fullDigest(o.system))
	for _, m := range o.instructions {
		sum = mix(sum, fullDigest(m.raw))
	}
	return sum
}

// lastReply returns the bounds of the assistant's last turn in messages, or 0, 0.
// One that nothing follows is the start of the reply to come, and not a turn.
func lastReply(messages []message) (start, end int) {
	end = len(withoutPrefill(messages))
	for end > 0 && messages[end-1].from != assistant {
		end--
	}
	for start = end; start > 0 && messages[start-1].from == assistant; {
		start--
	}
	return start, end
}

// ending sums up the last few of messages.
func ending(messages []message) (sum uint64) {
	for i := max(len(messages)-3, 0); i < len(messages); i++ {
		sum = mix(sum, messages[i].digest())
	}
	return sum
}

// withoutPrefill leaves out the words that a client puts in the model's mouth.
func withoutPrefill(messages []message) []message {
	for len(messages) > 0 && messages[len(messages)-1].from == assistant {
		messages = messages[:len(messages)-1]
	}
	return messages
}

func hasResults(messages []message) bool {
	return slices.ContainsFunc(messages, func(m message) bool {
		return m.from == tool || m.hasBlock(`"tool_result"`, "functionResponse", "function_response")
	})
}

func hasThinking(messages []message) bool {
	return slices.ContainsFunc(messages, func(m message) bool {
		return m.thought || m.hasBlock(`"thinking"`, `"redacted_thinking"`, "thoughtSignature", "thought_signature")
	})
}

// hasBlock reports whether a block of m has one of some types, which are given in
// quotes, or of some members.
func (m *message) hasBlock(kinds ...string) bool {
	for _, blocks := range jsonscan.Skim(m.raw).Parts {
		for _, block := range jsonscan.Skim(blocks).Parts {
			for name, value := range jsonscan.Skim(block).Parts {
				if name == "type" && slices.Contains(kinds, string(value)) || string(value) != "null" && slices.Contains(kinds, name) {
					return true
				}
			}
		}
	}
	return false
}

// prefixTokens guesses the size of the tools and the system prompt.
func (o *outline) prefixTokens() int64 {
	tokens := estimate(o.tools) + estimate(o.system)
	for _, m := range o.instructions {
		tokens += estimate(m.raw)
	}
	return tokens
}
