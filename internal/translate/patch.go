package translate

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A patch is a JSON object that is looked into where it lies, and copied only if
// it is changed. Its JSON has been checked, so no scan or edit of it can fail.
type patch struct {
	raw     []byte
	texts   *jsonscan.Index // of the request that raw lies in, if any
	members []member        // of raw, once asked for
	changed bool
	removed bool
}

type member struct {
	name  string
	value []byte
}

// patchOf returns a patch of a request's body.
func patchOf(r *wire.Request) patch {
	p := patch{raw: r.Body, texts: r.Texts(), members: make([]member, 0, 8)}
	for name, value := range r.Members {
		p.members = append(p.members, member{name, value})
	}
	return p
}

func (p *patch) isObject() bool { return len(p.raw) > 0 && bytes.TrimSpace(p.raw)[0] == '{' }

// find returns a member's JSON and its name as written, given its camel-case name or its only one.
func (p *patch) find(name string) ([]byte, string) {
	if len(p.members) == 0 && p.isObject() {
		for name, value := range p.texts.Skim(p.raw).Parts {
			p.members = append(p.members, member{name, value})
		}
	}
	for _, m := range p.members {
		if m.name == name || len(m.name) > len(name) && isSnakeOf(m.name, name) {
			return m.value, m.name
		}
	}
	return nil, name
}

func isSnakeOf(written, name string) bool {
	return written[0] == name[0] && len(written)-strings.Count(written, "_") == len(name) &&
		!strings.Contains(name, "_") && neutral.Camel(written) == name
}

func (p *patch) bytes(name string) []byte {
	raw, _ := p.find(name)
	return raw
}

func (p *patch) has(name string) bool {
	raw := p.bytes(name)
	return raw != nil && string(raw) != "null"
}

func (p *patch) get(name string) gjson.Result { return wire.Peek(p.bytes(name)) }

// text returns a member that is a string, or "".
func (p *patch) text(name string) string {
	if raw := p.bytes(name); len(raw) > 0 && raw[0] == '"' {
		return jsonscan.Unquote(raw)
	}
	return ""
}

// set gives a member some JSON, or removes it if that is nil.
func (p *patch) set(name string, value []byte) {
	old, written := p.find(name)
	if bytes.Equal(old, value) || len(p.raw) > 0 && !p.isObject() {
		return
	}
	if value == nil {
		p.raw, _ = sjson.DeleteBytes(p.raw, written)
	} else {
		p.raw, _ = sjson.SetRawBytes(p.raw, written, value)
	}
	p.members, p.changed = p.members[:0], true
}

func (p *patch) setText(name, text string) { p.set(name, neutral.Encode(text)) }

// within lets change edit a member that is an object, or make one.
func (p *patch) within(name string, change func(*patch)) {
	inner := patch{texts: p.texts}
	if p.has(name) {
		inner.raw = p.bytes(name)
	}
	if change(&inner); inner.changed {
		p.set(name, inner.raw)
	}
}

// each lets change edit or remove the items of a list, and returns how many are left.
func (p *patch) each(name string, change func(*patch)) (left int) {
	list := p.bytes(name)
	if len(list) == 0 || list[0] != '[' {
		return -1
	}
	var edited []byte // nil until an item is changed
	item := patch{texts: p.texts}
	s, end := p.texts.Skim(list), 0
	for range s.Names {
		item.read(&s, list)
		if change(&item); edited == nil && (item.changed || item.removed) {
			edited = joinItems(p.texts.Skim(list[:end]), len(list))
		}
		end = s.Pos()
		if item.removed {
			continue
		}
		left++
		if edited != nil {
			edited = appendItem(edited, item.raw)
		}
	}
	if edited != nil {
		p.set(name, append(edited, ']'))
	}
	return left
}

// read makes p the next item of the list that s skims. It notes the members on the way, which spares find a second pass.
func (p *patch) read(s *jsonscan.Skimmer, list []byte) {
	p.members, p.changed, p.removed = p.members[:0], false, false
	start := s.Pos()
	if s.Next() == '{' {
		for name := range s.Names {
			p.members = append(p.members, member{name, s.Skip()})
		}
	} else {
		s.Skip()
	}
	p.raw = slices.Clip(list[start:s.Pos()])
}

// joinItems starts a list with the items that s skims.
func joinItems(s jsonscan.Skimmer, room int) []byte {
	list := append(make([]byte, 0, room), '[')
	for _, item := range s.Parts {
		list = appendItem(list, item)
	}
	return list
}

func appendItem(list, item []byte) []byte {
	if len(list) > 1 {
		list = append(list, ',')
	}
	return append(list, item...)
}
