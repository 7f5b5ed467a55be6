package promptcache

import (
	"bytes"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A slot is the value at the end of a message, to which a note can be added.
//
// A note on tools' results goes inside the last of them. A block or message of the user's in that
// place would start a new turn, at which models drop their thinking, and some servers refuse it.
type slot struct {
	value    []byte // a string, a list of blocks or an object; nil if there is no slot
	dialect  record.Dialect
	member   string // that the note is to be, if value is an object; with none, value is one block
	isResult bool
}

// member returns the value of the first of some names that an object has.
func member(object []byte, names ...string) []byte {
	for name, value := range jsonscan.Skim(object).Parts {
		if slices.Contains(names, name) && value[0] != 'n' {
			return value
		}
	}
	return nil
}

// lastItem returns the last of a list. Any other value is its own only item.
func lastItem(value []byte) (last []byte) {
	if !opens(value, '[') {
		return value
	}
	for _, item := range jsonscan.Skim(value).Parts {
		last = item
	}
	return last
}

// takesText reports whether a list of blocks may have a text added. Search results and tool references stand alone.
func takesText(blocks []byte) bool {
	for _, block := range jsonscan.Skim(blocks).Parts {
		if !isType(block, `"text"`, `"image"`, `"document"`) {
			return false
		}
	}
	return true
}

func opens(value []byte, with byte) bool { return len(value) > 0 && value[0] == with }

func isType(object []byte, quoted ...string) bool {
	return slices.Contains(quoted, string(member(object, "type")))
}

func slotOf(d record.Dialect, m *message) slot {
	s := slot{dialect: d, value: member(m.raw, "content"), isResult: m.from == tool}
	switch {
	case d == record.Gemini:
		return geminiSlot(m)
	case d == record.Responses && opens(m.raw, '"'):
		s.value = m.raw
	case d == record.Responses && isType(m.raw, `"function_call_output"`, `"custom_tool_call_output"`):
		s.value = member(m.raw, "output")
	case d == record.Messages && isType(lastItem(s.value), `"tool_result"`):
		return resultSlot(lastItem(s.value))
	}
	if !opens(s.value, '"') && !opens(s.value, '[') {
		return slot{}
	}
	return s
}

// resultSlot returns the slot in one of Messages' tool results.
func resultSlot(result []byte) slot {
	s := slot{dialect: record.Messages, value: member(result, "content"), isResult: true}
	switch {
	case s.value == nil && !bytes.Contains(result, []byte(`"content"`)):
		s.value, s.member = result, "content"
	case opens(s.value, '"'):
	case !opens(s.value, '['), !takesText(s.value):
		return slot{}
	}
	return s
}

func geminiSlot(m *message) slot {
	parts := member(m.raw, "parts")
	result := member(lastItem(parts), "functionResponse", "function_response")
	response := member(result, "response")
	switch output := member(response, "output", "error"); {
	case result == nil && (opens(parts, '[') || opens(parts, '{')):
		return slot{dialect: record.Gemini, value: parts}
	case opens(output, '"'):
		return slot{dialect: record.Gemini, value: output, isResult: true}
	case opens(response, '{'):
		return slot{dialect: record.Gemini, value: response, member: "hourgate_now", isResult: true}
	}
	return slot{}
}

// joins reports whether a new note is to be part of the text before it, and not a block. Many servers
// take only a string, and Messages takes no blank block.
func (s slot) joins() bool {
	return opens(s.value, '"') && (s.dialect != record.Messages || isBlank(s.value))
}

// An insertion puts text before the byte at which a part of a body starts.
type insertion struct {
	before []byte
	text   string
}

// fill returns the insertions that add a note, in order. Clients turn a string into a block and back as
// they move their cache marks, so a note keeps the form that it first had, whichever the slot has now.
func (s slot) fill(note string, joined bool) []insertion {
	quoted, closer := string(neutral.Encode(note)), s.value[len(s.value)-1:]
	text := s.value
	if opens(text, '[') {
		text = member(lastItem(text), "text")
	}
	if joined && opens(text, '"') {
		return []insertion{{text[len(text)-1:], `\n\n` + quoted[1:len(quoted)-1]}}
	}
	opener := dialects.API(s.dialect).Prompt.TextBlock
	block, after, comma := opener+quoted+"}", s.value[len(s.value):], ","
	if len(bytes.TrimSpace(s.value[1:len(s.value)-1])) == 0 {
		comma = ""
	}
	switch {
	case s.value[0] == '[':
		return []insertion{{closer, comma + block}}
	case s.value[0] == '"':
		return []insertion{{s.value, "[" + opener}, {after, "}," + block + "]"}}
	case s.member == "":
		return []insertion{{s.value, "["}, {after, "," + block + "]"}}
	case s.dialect == record.Messages:
		quoted = "[" + block + "]"
	}
	return []insertion{{closer, comma + `"` + s.member + `":` + quoted}}
}

// insert returns body with insertions made. Every other byte stays as it was.
func insert(body []byte, all []insertion) []byte {
	size, from := len(body), 0
	for _, i := range all {
		size += len(i.text)
	}
	out := make([]byte, 0, size)
	for _, i := range all {
		at := cap(body) - cap(i.before)
		out, from = append(append(out, body[from:at]...), i.text...), at
	}
	return append(out, body[from:]...)
}
