package promptcache

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A block is a tool, or a piece of the system prompt or of a message: what a mark can follow.
type block struct {
	start, end int // in the body
	null       int // where its "cache_control" is null, or 0
	markable   bool
	marked     bool // by the client
	// These are of the whole prompt, up to its end.
	sum    uint64
	tokens int64
}

// A layout is a Messages or Chat prompt, in the order in which it is cached.
// Its places are counts of blocks, so that 0 is nowhere.
type layout struct {
	body   []byte
	chat   bool
	blocks []block
	marks  int // the client's
	// lastLong is the place of the client's last mark for an hour. No shorter one may come before it.
	lastLong int

	tools, prefix int // where the tools end, and the system prompt
	earlier       int // where the last turn's request ended
	whole         int
}

// maxBlocks bounds the work and memory of marking. A longer prompt is marked as if it ended there.
const maxBlocks = 50_000

func layoutOf(req *wire.Request) *layout {
	l, o := &layout{body: req.Body, chat: req.Dialect == record.Chat}, outlineOf(req)
	l.add(o.tools, !l.chat)
	l.tools = len(l.blocks)
	l.add(o.system, true)
	for _, m := range o.instructions {
		l.add(m.content(), true)
	}
	l.prefix, l.whole = len(l.blocks), len(l.blocks)
	reply, _ := lastReply(o.messages)
	asked := len(withoutPrefill(o.messages))
	for i, m := range o.messages {
		if i == reply && i > 0 {
			l.earlier = len(l.blocks)
		}
		if l.add(m.content(), m.from != system && i < asked); i < asked {
			l.whole = len(l.blocks)
		}
	}
	if own := req.Get("cache_control"); own.IsObject() && len(l.blocks) > 0 { // it stands for one on the last block
		l.note(&l.blocks[len(l.blocks)-1], len(l.blocks), []byte(own.Raw))
	}
	return l
}

func (m *message) content() (content []byte) {
	for name, value := range jsonscan.Skim(m.raw).Parts {
		if name == "content" {
			content = value
		}
	}
	return content
}

// offset returns where a part of the body starts in it.
func (l *layout) offset(part []byte) int { return cap(l.body) - cap(part) }

// add appends the blocks of a string or a list.
func (l *layout) add(value []byte, markable bool) {
	switch {
	case opens(value, '"'):
		l.addBlock(value, markable && !isBlank(value))
	case opens(value, '['):
		for _, raw := range jsonscan.Skim(value).Parts {
			l.addBlock(raw, markable && raw[0] == '{')
		}
	}
}

func isBlank(quoted []byte) bool {
	// The first test spares real text from being decoded.
	return len(bytes.TrimLeft(quoted[1:], ` \nrt`)) == 1 && strings.TrimSpace(jsonscan.Unquote(quoted)) == ""
}

// isNote finds a note of the time. It differs each minute, so a mark goes before it.
func isNote(quoted []byte) bool { return bytes.HasPrefix(quoted[1:], []byte(timenote.Open)) }

func (l *layout) addBlock(raw []byte, markable bool) {
	b := block{start: l.offset(raw), end: l.offset(raw) + len(raw), markable: markable}
	if l.inspect(&b, raw); len(l.blocks) == maxBlocks {
		return
	}
	if n := len(l.blocks); n > 0 {
		b.sum, b.tokens = l.blocks[n-1].sum, l.blocks[n-1].tokens
	}
	b.sum, b.tokens = mix(b.sum, fullDigest(raw)), b.tokens+estimate(raw)
	l.blocks = append(l.blocks, b)
}

// inspect finds the marks on a block, and on those that a tool's result or a document holds.
func (l *layout) inspect(b *block, raw []byte) {
	own, empty := l.offset(raw) == b.start, true
	for name, value := range jsonscan.Skim(raw).Parts {
		empty = false
		switch name {
		case "cache_control":
			if value[0] == '{' {
				l.note(b, len(l.blocks)+1, value)
			} else if own {
				b.null, b.markable = l.offset(value), b.markable && value[0] == 'n'
			}
		case "", "content", "source":
			l.inspect(b, value)
		case "type":
			refuses := bytes.HasSuffix(value, []byte(`thinking"`)) || l.chat && string(value) != `"text"`
			b.markable = b.markable && (!own || !refuses)
		case "text":
			b.markable = b.markable && (!own || value[0] == '"' && !isBlank(value) && !isNote(value))
		case "defer_loading":
			b.markable = b.markable && value[0] != 't'
		}
	}
	if own && empty && raw[0] == '{' {
		b.markable = false
	}
}

func (l *layout) note(b *block, place int, mark []byte) {
	b.marked, l.marks = true, l.marks+1
	if ttl, _ := time.ParseDuration(wire.Peek(mark).Get("ttl").Str); ttl > usualLifetime {
		l.lastLong = place
	}
}

// settle returns the last place, at or before one, that has a mark or can take one.
func (l *layout) settle(place int) int {
	for place > 0 && !l.blocks[place-1].markable && !l.blocks[place-1].marked {
		place--
	}
	return place
}

const ephemeral = `{"type":"ephemeral"}`

// withMarks returns the body with marks at places. Every other byte stays as it was.
func (l *layout) withMarks(places []int) []byte {
	out, from := make([]byte, 0, len(l.body)+80*len(places)), 0
	splice := func(at, skip int, text string) {
		out, from = append(append(out, l.body[from:at]...), text...), at+skip
	}
	blocks := make([]block, len(places))
	for i, place := range places {
		blocks[i] = l.blocks[place-1]
	}
	slices.SortFunc(blocks, func(a, b block) int { return a.start - b.start })
	for _, b := range blocks {
		switch {
		case l.body[b.start] == '"': // only a block can carry one
			splice(b.start, 0, `[{"type":"text","text":`)
			splice(b.end, 0, `,"cache_control":`+ephemeral+`}]`)
		case b.null > 0:
			splice(b.null, len("null"), ephemeral)
		default:
			splice(b.end-1, 0, `,"cache_control":`+ephemeral)
		}
	}
	return append(out, l.body[from:]...)
}
