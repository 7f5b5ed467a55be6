package promptcache

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A scribe tells requests the time, which starts at 10:00.
type scribe struct {
	*testing.T
	book  *Notebook
	path  string
	rec   record.Record
	facts timenote.Facts
	page  *Page
}

const chatPath, messagesPath, responsesPath, geminiPath = "/chat/completions", "/messages", "/responses", "/models/m:generateContent"

func newScribe(t *testing.T, path string) *scribe {
	facts := timenote.Facts{Context: timenote.Context{Zone: time.UTC}, Now: time.Date(2026, 6, 1, 10, 0, 0, 0, time.UTC)}
	return &scribe{T: t, book: NewNotebook(), path: path, facts: facts}
}

var notePattern = regexp.MustCompile(`<now>Sent \w+ \S+ (\d\d:\d\d).*?</now>`)

// tell returns the members after the model's name as they are sent, with each note cut down to its time, as in @10:00.
func (s *scribe) tell(members string) string {
	s.Helper()
	req, _ := dialects.Find(s.path)
	if refusal := req.Parse([]byte(`{"model":"m",` + members + "}")); refusal != nil {
		s.Fatal(refusal.Message)
	}
	if s.page = s.book.Tell(&req, &s.rec, s.facts); s.page == nil {
		return members
	}
	return notePattern.ReplaceAllString(string(s.page.Body[len(`{"model":"m",`):len(s.page.Body)-1]), "@$1")
}

func (s *scribe) wait(minutes time.Duration) { s.facts.Now = s.facts.Now.Add(minutes * time.Minute) }

// answer gives the last request its reply, and lets ten minutes pass.
func (s *scribe) answer(text string, signatures ...string) {
	r := &wire.Reply{Transcript: new(strings.Builder)}
	r.Text(text)
	for _, signature := range signatures {
		r.Sign(signature)
	}
	s.page.Answered(r)
	s.wait(10)
}

// times sends a conversation in which the user speaks first, and checks the times of its notes.
func (s *scribe) times(want string, said ...string) {
	s.Helper()
	for i, text := range said {
		if text[0] != '[' {
			text = `"` + text + `"`
		}
		said[i] = fmt.Sprintf(`{"role":%q,"content":%s}`, []string{"user", "assistant"}[i%2], text)
	}
	s.timesIn(want, `"messages":[`+strings.Join(said, ",")+"]")
}

var timePattern = regexp.MustCompile(`@\d\d:\d\d`)

func (s *scribe) timesIn(want, members string) {
	s.Helper()
	if sent := s.tell(members); strings.Join(timePattern.FindAllString(sent, -1), "") != want {
		s.Errorf("want %s in %s", want, sent)
	}
}

var placements = []struct{ path, given, want string }{
	{chatPath, `"messages":[ {"content" : "hi" , "role":"user"} ],"z":1`, `"messages":[ {"content" : "hi\n\n@10:00" , "role":"user"} ],"z":1`},
	{chatPath, `"messages":[{"role":"user","content":[{"type":"image_url"}]},{"role":"system","content":"s"}]`,
		`"messages":[{"role":"user","content":[{"type":"image_url"},{"type":"text","text":"@10:00"}]},{"role":"system","content":"s"}]`},
	{chatPath, `"messages":[{"role":"tool","content":"42"}]`, `"messages":[{"role":"tool","content":"42\n\n@10:00"}]`},
	{chatPath, `"messages":[{"role":"system","content":"s"}]`, ""},
	{chatPath, `"messages":[{"role":"user","content":null}]`, ""},
	{"/completions", `"prompt":"hi"`, ""},
	{"/embeddings", `"input":"hi"`, ""},

	{messagesPath, `"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"{"}]`,
		`"messages":[{"role":"user","content":[{"type":"text","text":"hi"},{"type":"text","text":"@10:00"}]},{"role":"assistant","content":"{"}]`},
	{"/messages/count_tokens", `"messages":[{"role":"user","content":[{"type":"text","text":"hi","cache_control":{}}]}]`,
		`"messages":[{"role":"user","content":[{"type":"text","text":"hi","cache_control":{}},{"type":"text","text":"@10:00"}]}]`},
	{messagesPath, `"messages":[{"role":"user","content":[{"type":"tool_result","content":"a"},{"type":"tool_result","content":[ ]}]}]`,
		`"messages":[{"role":"user","content":[{"type":"tool_result","content":"a"},{"type":"tool_result","content":[ {"type":"text","text":"@10:00"}]}]}]`},
	{messagesPath, `"messages":[{"role":"user","content":[{"type":"tool_result"}]}]`,
		`"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"@10:00"}]}]}]`},
	{messagesPath, `"messages":[{"role":"user","content":[{"type":"tool_result","content":""}]}]`,
		`"messages":[{"role":"user","content":[{"type":"tool_result","content":"\n\n@10:00"}]}]`},
	{messagesPath, `"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"tool_reference"}]}]}]`, ""},

	{responsesPath, `"input":"hi"`, `"input":"hi\n\n@10:00"`},
	{responsesPath, `"input":[{"role":"user","content":[{"type":"input_text","text":"hi"}]}]`,
		`"input":[{"role":"user","content":[{"type":"input_text","text":"hi"},{"type":"input_text","text":"@10:00"}]}]`},
	{responsesPath, `"input":[{"type":"function_call_output","output":"42"}]`, `"input":[{"type":"function_call_output","output":"42\n\n@10:00"}]`},
	{responsesPath, `"input":[{"type":"computer_call_output","output":{}}]`, ""},
	{"/responses/compact", `"input":"hi"`, ""},

	{geminiPath, `"contents":[{"parts":[{"text":"hi"}]}]`, `"contents":[{"parts":[{"text":"hi"},{"text":"@10:00"}]}]`},
	{geminiPath, `"contents":{"parts":{"text":"hi"}}`, `"contents":{"parts":[{"text":"hi"},{"text":"@10:00"}]}`},
	{geminiPath, `"contents":[{"parts":[{"functionResponse":{"response":{"output":"42"}}}]}]`,
		`"contents":[{"parts":[{"functionResponse":{"response":{"output":"42\n\n@10:00"}}}]}]`},
	{geminiPath, `"contents":[{"parts":[{"function_response":{"response":{"n":42}}}]}]`,
		`"contents":[{"parts":[{"function_response":{"response":{"n":42,"hourgate_now":"@10:00"}}}]}]`},
	{"/models/m:countTokens", `"generateContentRequest":{"contents":[{"parts":[{"text":"hi"}]}]}`,
		`"generateContentRequest":{"contents":[{"parts":[{"text":"hi"},{"text":"@10:00"}]}]}`},
}

func TestTell_Places(t *testing.T) {
	for _, c := range placements {
		if c.want == "" {
			c.want = c.given
		}
		if got := newScribe(t, c.path).tell(c.given); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.path, got, c.want)
		}
	}
}

func TestTell_ANoteKeepsItsFormAsTheClientsMarkMoves(t *testing.T) {
	const plain, marked = `"hi"`, `[{"type":"text","text":"hi","cache_control":{}}]`
	for _, c := range []struct{ first, then, want string }{
		{marked, plain, `[{"type":"text","text":"hi"},{"type":"text","text":"@10:00"}]`},
		{plain, marked, `[{"type":"text","text":"hi\n\n@10:00","cache_control":{}}]`},
	} {
		s := newScribe(t, chatPath)
		s.tell(`"messages":[{"role":"user","content":` + c.first + `}]`)
		s.answer("yes")
		if got := s.tell(`"messages":[{"role":"user","content":` + c.then + `},{"role":"assistant","content":"yes"},{"role":"user","content":"so"}]`); !strings.Contains(got, c.want) {
			t.Errorf("want %s in %s", c.want, got)
		}
	}
}

func TestTell_EachBranchHasItsOwnNotes(t *testing.T) {
	s := newScribe(t, chatPath)
	s.times("@10:00", "hi")
	s.answer("<think>hm</think> One \n two")
	s.times("@10:10", "hi") // another user, or the same one asking again
	s.answer("other")
	s.times("@10:00@10:20", "hi", "One two", "more")
	s.answer("fine")
	s.times("@10:10@10:30", "hi", "other", "more")
	s.answer("fine")
	s.times("@10:00@10:20@10:40", "hi", "One two", "more", "fine", "bye")
	s.times("@10:10@10:30@10:40", "hi", "other", "more", "fine", "bye")
	s.times("@10:00@10:40", "hi", "One two", "an edited question")
	s.times("@10:10@10:40", "hi", "oth", "after a reply that was cut short")
	s.times("@10:40", "hi", "unknown", "a conversation from elsewhere", "that opens alike", "more")
	s.rec.Key = "another"
	s.times("@10:40", "hi", "other", "more")
}

func TestTell_PartsEqualRepliesBySignatureSessionOrZone(t *testing.T) {
	s := newScribe(t, messagesPath)
	signed := func(signature string) string {
		return `[{"type":"thinking","thinking":"hm","signature":"` + signature + `"},{"type":"text","text":"hello"}]`
	}
	s.times("@10:00", "hi")
	s.answer("hello", "first")
	s.rec.Session = "s"
	s.times("@10:10", "hi")
	s.answer("hello", "second")
	s.facts.Zone = time.FixedZone("east", 3600)
	s.times("@11:20", "hi")
	s.answer("hello", "third")

	s.times("@11:20@11:30", "hi", "hello", "more")
	s.times("@10:00@11:30", "hi", signed("first"), "more")
	s.times("@10:10@11:30", "hi", signed(neutral.Thought{Signature: "second"}.Seal()), "more")
	s.facts.Zone = time.UTC
	s.times("@10:10@10:30", "hi", "hello", "more")
	s.rec.Session = ""
	s.times("@10:00@10:30", "hi", "hello", "more")
	s.answer("fine")
	s.times("@10:00@10:30@10:40", "hi", signed("third"), "more", "fine", "thinking may come and go in older turns")
}

func TestTell_ATurnIsKnownHoweverItsTextIsEscaped(t *testing.T) {
	s := newScribe(t, chatPath)
	s.times("@10:00", `\u6628\u5929 \u003ca\/\u003E\u000a\ud83d\ude00`)
	s.answer("é")
	s.times("@10:00@10:10", `昨天 <a/>\n😀`, `\u00e9`, "more")
}

func TestTell_ASessionsOwnNoteComesBeforeAStrangers(t *testing.T) {
	s := newScribe(t, chatPath)
	as := func(session string) *scribe { s.rec.Session = session; return s }
	as("a").times("@10:00", "hi")
	s.answer("hello")
	as("b").times("@10:10", "hi") // whose reply has not been gone over yet
	s.wait(10)
	as("c").times("@10:20", "hi")
	s.answer("hello")
	as("a").times("@10:30", "hi")
	s.answer("other")

	as("b").times("@10:10@10:40", "hi", "hello", "more")
	s.facts.Zone = time.FixedZone("east", 3600)
	as("a").times("@10:00@11:40", "hi", "hello", "from another zone")
	as("new").times("@10:20@11:40", "hi", "hello", "in another session")
	as("c").times("@10:20@11:40", "hi", "an older reply, edited", "more", "fine", "bye")
}

func TestTell_AToolLoopGetsANoteOnlyWhenTheLastIsStale(t *testing.T) {
	s, history := newScribe(t, chatPath), `"messages":[{"role":"user","content":"go"}`
	for i, want := range []string{"@10:00", "@10:00", "@10:00@10:06", "@10:00@10:06", "@10:00@10:06@10:12"} {
		s.timesIn(want, history+"]")
		s.page.Answered(&wire.Reply{Transcript: new(strings.Builder), FirstCall: wire.HashSignature(fmt.Sprint("c", i))})
		history += fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":"c%d"}]},{"role":"tool","tool_call_id":"c%[1]d","content":"ok"}`, i)
		s.wait(3)
	}
}

func TestTell_APausedReplyResumesWithItsNote(t *testing.T) {
	s := newScribe(t, messagesPath)
	s.times("@10:00", "search")
	s.answer("", "sig")
	s.times("@10:00", "search", `[{"type":"thinking","signature":"sig"}]`)
	s.times("@10:10", "search", "A prefill:")
}

func TestTell_CountingTokensLeavesNoTrace(t *testing.T) {
	s := newScribe(t, messagesPath)
	s.times("@10:00", "hi")
	s.wait(10)
	s.path = "/messages/count_tokens"
	s.times("@10:10", "hi")
	s.times("@10:00@10:10", "hi", "hello", "more")
}

func TestNotebook_IsBoundedAndHoldsNoPrompt(t *testing.T) {
	s := newScribe(t, chatPath)
	s.book.names.Resize(40)
	s.book.notes.Resize(10)
	said := []string{"secret"}
	var want strings.Builder
	for i := range 4 {
		fmt.Fprintf(&want, "@%d:00", 10+i)
		s.times(want.String(), append([]string(nil), said...)...)
		s.answer("confidential")
		said = append(said, "confidential", "secret")
		for j := range 5 { // others, who push out all that is not in use
			s.tell(fmt.Sprintf(`"messages":[{"role":"user","content":"%d %d"}]`, i, j))
			s.answer("x")
		}
	}
	if kept := string(wire.JSON(s.book.Copy())); strings.Contains(kept, "secret") || strings.Contains(kept, "confidential") || s.book.notes.Len() > 10 {
		t.Errorf("it holds %s", kept)
	}
	s.book.notes.Purge()
	s.times("@14:00", said...)
	if !strings.Contains(string(s.page.Body), "today") {
		t.Error("with its notes lost, the conversation is not told the day again")
	}
}

func FuzzTell(f *testing.F) {
	paths := []string{chatPath, messagesPath, responsesPath, geminiPath, "/models/m:countTokens"}
	for i, c := range placements {
		f.Add(uint8(i), c.given)
	}
	f.Add(uint8(1), `"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":[{"text":"a","id":"b"}]},{"role":"user","content":[]}]`)
	f.Fuzz(func(t *testing.T, which uint8, members string) {
		s := newScribe(t, paths[int(which)%len(paths)])
		req, _ := dialects.Find(s.path)
		if len(members) > 500 || req.Parse([]byte(`{"model":"m",`+members+"}")) != nil { // a longer one may be at the limit of nesting
			return
		}
		for range 2 {
			p := s.book.Tell(&req, &s.rec, s.facts)
			if p == nil {
				if inner := conversationIn(&req); inner != nil && len(asksOf(0, outlineOf(inner).messages)) > 0 {
					t.Fatal("a note broke the body")
				}
				return
			}
			rest := req.Body
			for _, c := range p.Body {
				if len(rest) > 0 && rest[0] == c {
					rest = rest[1:]
				}
			}
			if len(rest) > 0 || !json.Valid(p.Body) {
				t.Fatalf("%s became %s", req.Body, p.Body)
			}
		}
	})
}

func TestTell_SaysIfADialectHasNoPlaceForANote(t *testing.T) {
	prompt := &dialects.API(record.Chat).Prompt
	defer func(block string) { prompt.TextBlock = block }(prompt.TextBlock)
	prompt.TextBlock = ""
	const members = `"messages":[{"role":"user","content":"hi"}]`
	s := newScribe(t, chatPath)
	if got := s.tell(members); got != members || len(s.page.Edits) != 1 || !strings.HasPrefix(s.page.Edits[0], "now: left out") {
		t.Errorf("got %s with the edits %q", got, s.page.Edits)
	}
	s.answer("hello")
}
