package promptcache

import (
	"cmp"
	"slices"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A Page is one request with its notes.
type Page struct {
	*wire.Request
	// Edits lists the change for the record.
	Edits []string

	book         *Notebook
	asks         []ask
	inSession    bool
	who, whereIs uint64 // its session or user; that and its zone
	history      uint64 // up to its newest message, or 0 if it is no new turn
	last         uint64 // the ID of its last note
}

// Tell returns req with its notes, or nil if it is no conversation. Rec has the call's key and session.
// A request that only counts tokens is given what a call would be, and is not remembered.
func (b *Notebook) Tell(req *wire.Request, rec *record.Record, facts timenote.Facts) *Page {
	inner := conversationIn(req)
	if inner == nil {
		return nil
	}
	if dialects.API(req.Dialect).Prompt.TextBlock == "" {
		return &Page{Request: req, Edits: []string{"now: left out, as " + string(req.Dialect) + " has no place for it"}}
	}
	p := &Page{Request: req, book: b, inSession: rec.Session != "", who: hash(cmp.Or(rec.Session, userOf(inner)))}
	p.whereIs = mix(p.who, hash(facts.Zone.String()))
	held := mix(fullDigest(inner.Raw("previous_response_id")), fullDigest(inner.Raw("conversation")))
	if p.asks = asksOf(mix(hash(rec.Key), held), outlineOf(inner).messages); len(p.asks) == 0 {
		return nil
	}
	defer func() { p.asks = nil }() // they are views of a body that will be used again
	entries, resumes := p.earlier()
	if len(entries) > 0 {
		p.Edits = append(p.Edits, "now.earlier")
	}
	if !resumes && req.Operation != record.Compact {
		if e := p.write(entries, facts); e != nil {
			entries, p.Edits = append(entries, e), append(p.Edits, "now")
		}
	}
	if !p.splice(entries) {
		return nil
	}
	if !resumes && req.Operation == record.Generate {
		p.keep(entries)
	}
	return p
}

// conversationIn returns the request that has req's messages, or nil.
func conversationIn(req *wire.Request) *wire.Request {
	if req.Operation == record.Embed || req.Operation == record.Generate && req.Endpoint != dialects.Generator(req.Dialect, req.Stream) {
		return nil
	}
	for _, name := range []string{"generateContentRequest", "generate_content_request"} {
		inner := wire.Request{Endpoint: req.Endpoint, Model: req.Model}
		if body := req.Raw(name); body != nil && req.Dialect == record.Gemini && req.Operation == "" && inner.Parse(body) == nil {
			return &inner
		}
	}
	return req
}

func userOf(req *wire.Request) string {
	return cmp.Or(req.Get("user").Str, req.Get("safety_identifier").Str, req.Get("metadata").Get("user_id").Str, req.Get("prompt_cache_key").Str)
}

// earlier returns the notes that were sent before, oldest first. The request resumes
// a reply if it ends with one that was given, as after a pause for the provider's tools.
func (p *Page) earlier() (entries []*entry, resumes bool) {
	newest := len(p.asks) - 1
	for place := newest; place >= max(newest-searched, 0); place-- {
		a := &p.asks[place]
		// A reply that is not known may have been cut short or edited. Further back, only a session
		// shows that it is not another conversation's.
		loosely := place < newest && (p.inSession || a.round >= p.asks[newest].round-1)
		if id, known := p.recall(a, loosely); known {
			return p.book.trail(id, place), place == newest
		}
	}
	return nil, false
}

// recall returns the last note of the likeliest turn that a stands for.
func (p *Page) recall(a *ask, loosely bool) (id uint64, known bool) {
	var ifEdited []uint64
	if loosely {
		ifEdited = p.byAsker(a.history)
	}
	sure, anyones := p.byReply(a.history, a.reply)
	for _, name := range slices.Concat(sure, ifEdited, anyones) {
		if id, known = p.book.names.Get(name); known {
			break
		}
	}
	return id, known
}

// byReply returns the names of a turn that got a reply, the surest first. Its session and zone may
// change in a conversation, but a text alone is a last resort, since strangers get the same.
func (p *Page) byReply(history uint64, reply echo) (sure, anyones []uint64) {
	for _, token := range reply.tokens {
		sure = append(sure, mix(history, token, p.whereIs), mix(history, token))
	}
	if reply.text == 0 {
		return sure, nil
	}
	history = mix(history, reply.text)
	return append(sure, p.byAsker(history)...), []uint64{history}
}

func (p *Page) byAsker(history uint64) []uint64 {
	return []uint64{mix(history, p.whereIs), mix(history, p.who)}
}

// write returns the note for the newest message, or nil if that needs none or can hold none.
func (p *Page) write(entries []*entry, facts timenote.Facts) *entry {
	e := &entry{Place: len(p.asks) - 1}
	var last timenote.Note
	if n := len(entries); n > 0 {
		last, e.Before = entries[n-1].Note, entries[n-1].id()
	}
	s := slotOf(p.Dialect, p.asks[e.Place].message)
	if s.value == nil || s.isResult && !facts.Outdates(last) {
		return nil
	}
	e.Note, e.Joined = facts.Write(last), s.joins()
	return e
}

// splice fails only for a body at the limit of nesting.
func (p *Page) splice(entries []*entry) bool {
	var all []insertion
	for _, e := range entries {
		if s := slotOf(p.Dialect, p.asks[e.Place].message); s.value != nil {
			all = append(all, s.fill(e.Text, e.Joined)...)
		}
	}
	if all == nil {
		return true
	}
	noted := *p.Request
	p.Request = &noted
	return noted.Parse(insert(noted.Body, all)) == nil
}

// keep comes before the call, since a client may send its next turn before this one's reply has been gone over.
func (p *Page) keep(entries []*entry) {
	var last []*entry
	if p.history = p.asks[len(p.asks)-1].history; len(entries) > 0 {
		last = []*entry{entries[len(entries)-1]}
		p.last = last[0].id()
	}
	p.add(last, p.byAsker(p.history))
}

// Answered notes the reply that the client got, which must have its transcript.
func (p *Page) Answered(reply *wire.Reply) {
	if p.history != 0 {
		sure, anyones := p.byReply(p.history, echoOf(reply))
		p.add(nil, append(sure, anyones...))
	}
}

// add has some names lead to the page's last note.
func (p *Page) add(notes []*entry, names []uint64) {
	more := NotebookCopy{Notes: notes}
	for _, name := range names {
		more.Names = append(more.Names, [2]uint64{name, p.last})
	}
	if p.book.Restore(more); p.book.OnAdd != nil {
		p.book.OnAdd(more)
	}
}
