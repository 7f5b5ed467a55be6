package promptcache

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

var (
	east, west = config.Target{Provider: "east", Model: "m"}, config.Target{Provider: "west", Model: "m"}
	spoken     = []record.Dialect{record.Chat, record.Responses, record.Messages, record.Gemini} // by talk
	manual     = strings.Repeat("Answer from the manual. ", 400)
)

func parse(t testing.TB, d record.Dialect, body string) *wire.Request {
	t.Helper()
	req := &wire.Request{Endpoint: dialects.Generator(d, false), Model: "m"}
	if err := req.Parse([]byte(body)); err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	return req
}

// talk writes a request in which the user and the assistant take turns.
func talk(d record.Dialect, system string, said ...string) string {
	var list []string
	for i, text := range said {
		if d == record.Gemini {
			list = append(list, fmt.Sprintf(`{"parts":[{"text":%q}],"role":%q}`, text, []string{"user", "model"}[i%2]))
		} else {
			list = append(list, fmt.Sprintf(`{"content":%q,"role":%q}`, text, []string{"user", "assistant"}[i%2]))
		}
	}
	return fmt.Sprintf(map[record.Dialect]string{
		record.Chat:      `{"model":"m","messages":[{"role":"system","content":%q},%s]}`,
		record.Messages:  `{"model":"m","system":%q,"messages":[%s]}`,
		record.Responses: `{"model":"m","instructions":%q,"input":[%s]}`,
		record.Gemini:    `{"systemInstruction":{"parts":[{"text":%q}]},"contents":[%s]}`,
	}[d], system, strings.Join(list, ","))
}

type desk struct {
	*Conversations
	t       *testing.T
	dialect record.Dialect
	now     time.Time
	rec     record.Record
}

func newDesk(t *testing.T, d record.Dialect) *desk {
	return &desk{Conversations: NewConversations(&config.Config{}), t: t, dialect: d, now: time.Unix(1e9, 0)}
}

func (d *desk) find(body string) *Turn {
	req := parse(d.t, d.dialect, body)
	d.rec.PrefixHash = dialects.For(d.dialect).Describe(req).PrefixHash
	turn := d.Find(d.now, req, &d.rec)
	return &turn
}

func (d *desk) say(said ...string) *Turn { return d.find(talk(d.dialect, manual, said...)) }

func (d *desk) serve(turn *Turn, at config.Target, with ...func(*record.Attempt)) *Turn {
	a := &record.Attempt{Result: record.Result{Provider: at.Provider, Model: at.Model}}
	a.InputTokens = record.Some[int64](3000)
	for _, f := range with {
		f(a)
	}
	d.Served(turn, a)
	return turn
}

func (d *desk) wantAt(turn *Turn, at config.Target) {
	d.t.Helper()
	if turn.At != at {
		d.t.Errorf("the conversation is at %q, want %q", turn.At, at)
	}
}

func TestFind_FollowsAConversation(t *testing.T) {
	for _, dialect := range spoken {
		t.Run(string(dialect), func(t *testing.T) {
			d := newDesk(t, dialect)
			said := []string{"hello"}
			first := d.serve(d.say(said...), west)
			if again := d.say(said...); first.Continues || again.Continues || again.At != (config.Target{}) {
				t.Errorf("an opening is not new: %+v", again)
			}
			for i := range 50 {
				said = append(said, fmt.Sprint("reply ", i), "go on")
				turn := d.serve(d.say(said...), west)
				if turn.Conversation != first.Conversation || !turn.Continues || turn.At != west || turn.WarmTokens != 3000 || turn.Tokens < 3000 || turn.Tokens > 3100 {
					t.Fatalf("turn %d: %+v", i, turn)
				}
			}
			said = append(said, "bye", "wait")
			if replica := newDesk(t, dialect).say(said...); replica.Conversation != first.Conversation || !replica.Continues {
				t.Errorf("another replica sees %+v", replica)
			}
			d.now = d.now.Add(6 * time.Minute)
			if late := d.say(said...); late.At != west || late.WarmTokens != 0 {
				t.Errorf("after the cache's lifetime: %+v", late)
			}
			for _, other := range []record.Record{{Key: "other"}, {Route: "other"}} {
				d.rec = other
				d.wantAt(d.say(said...), config.Target{})
			}
		})
	}
}

func TestFind_IgnoresHowItIsWritten(t *testing.T) {
	d := newDesk(t, record.Messages)
	const mark = `"cache_control":{"type":"ephemeral"}`
	first := d.serve(d.find(`{"model":"m","system":[{"type":"text","text":"s",`+mark+`}],"messages":[{"role":"user","content":[{`+mark+`,"type":"text","text":"a \"b\\"}]}]}`), west)
	second := d.find(`{"model":"m", "system": "s", "messages": [ {"content": "a \"b\\", "role": "user"},
		{"role":"assistant","content":"c"}, {"role":"user","content":[{"type":"text","text":"d",` + mark + `}]} ]}`)
	if second.At != west || second.WarmTokens == 0 || second.Conversation != first.Conversation {
		t.Errorf("got %+v", second)
	}
}

func TestFind_PartsThoseThatOpenAlike(t *testing.T) {
	d := newDesk(t, record.Chat)
	d.serve(d.say("hi", "hello", "cats?"), east)
	d.serve(d.say("hi", "hello", "dogs?"), west)
	d.serve(d.say("hi"), west)
	d.wantAt(d.say("hi", "hello", "cats?", "yes", "more"), east)
	d.wantAt(d.say("hi", "hello", "dogs?", "yes", "more"), west)
}

func TestFind_OutlastsRewrittenHistory(t *testing.T) {
	d := newDesk(t, record.Chat)
	d.serve(d.say("a", "b", "c", "d", "CONTEXT e"), west)
	d.wantAt(d.say("a", "b", "c", "d", "e", "f", "CONTEXT g"), west)
	d.wantAt(d.say("c", "d", "e", "f", "g"), west)
	changed := d.find(talk(record.Chat, "It is noon. "+manual, "a", "b", "c", "d", "e", "f", "g"))
	if changed.At != west || changed.WarmTokens != 0 {
		t.Errorf("with another system prompt: %+v", changed)
	}
}

func TestFind_Sessions(t *testing.T) {
	d := newDesk(t, record.Messages)
	d.rec.Session = "s1"
	main := d.serve(d.say("plan"), east)
	sub := d.serve(d.find(talk(record.Messages, "You search.", "plan")), west)
	if sub.Continues || sub.Conversation == main.Conversation {
		t.Errorf("a sub-conversation is taken for its parent: %+v", sub)
	}
	if next := d.say("a summary of all before"); !next.Continues || next.At != east || next.Conversation != main.Conversation {
		t.Errorf("in a known session: %+v", next)
	}
	d.rec.Session = "s2"
	d.wantAt(d.say("plan", "done", "next"), config.Target{})
}

func TestFind_Responses(t *testing.T) {
	d := newDesk(t, record.Responses)
	first := d.serve(d.find(`{"model":"m","input":"hi","prompt_cache_key":"app"}`), west, func(a *record.Attempt) { a.ThinkingTokens.V = 9 })
	d.Stored(first, "resp_1")
	next := d.find(`{"model":"m","previous_response_id":"resp_1","input":[{"type":"function_call_output","call_id":"c","output":"1"}]}`)
	if next.At != west || next.Conversation != first.Conversation || !next.InLoop || next.Tokens < 3000 || next.WarmTokens != 3000 {
		t.Errorf("after a stored response: %+v", next)
	}
	if d.find(`{"model":"m","input":"other","prompt_cache_key":"app"}`).Continues {
		t.Error("a shared cache key made a new conversation an old one")
	}
	const later = `{"model":"m","prompt_cache_key":%q,"input":[{"role":"user","content":[{"type":"input_text","text":"hi"}]},{"role":"assistant","content":"x"},{"role":"user","content":"y"}]}`
	d.wantAt(d.find(fmt.Sprintf(later, "app")), west)
	d.wantAt(d.find(fmt.Sprintf(later, "another")), config.Target{})
}

func TestFind_InLoop(t *testing.T) {
	for dialect, c := range map[record.Dialect]struct{ body, thinking string }{
		record.Chat:      {`"messages":[{"role":"user","content":"q"},{"role":"assistant",%s"tool_calls":[]},{"role":"tool","content":"r"}]`, `"reasoning_content":"let me see",`},
		record.Messages:  {`"messages":[{"role":"user","content":"q"},{"role":"assistant","content":[%s{"type":"tool_use"}]},{"role":"user","content":[{"type":"tool_result"}]}]`, `{"type":"thinking","signature":"s"},`},
		record.Responses: {`"input":[{"role":"user","content":"q"},%s{"type":"function_call"},{"type":"function_call_output"}]`, `{"type":"reasoning"},`},
		record.Gemini:    {`"contents":[{"parts":[{"text":"q"}]},{"role":"model","parts":[{%s"functionCall":{}}]},{"role":"user","parts":[{"functionResponse":{}}]}]`, `"thoughtSignature":"s",`},
	} {
		for _, thinking := range []string{"", c.thinking} {
			if got := newDesk(t, dialect).find(`{"model":"m",` + fmt.Sprintf(c.body, thinking) + "}"); got.InLoop != (thinking != "") || !got.Continues {
				t.Errorf("%s with thinking %q: %+v", dialect, thinking, got)
			}
		}
	}
}

func TestServed_OneHedgeMovesNothing(t *testing.T) {
	d, hedge := newDesk(t, record.Chat), func(a *record.Attempt) { a.Kind = record.Hedge }
	d.serve(d.say("a"), east)
	d.serve(d.say("a", "b", "c"), west, hedge)
	d.wantAt(d.serve(d.say("a", "b", "c", "d", "e"), west, hedge), east)
	d.wantAt(d.say("a", "b", "c", "d", "e", "f", "g"), west)
}

func TestServed_LearnsThatNothingIsCached(t *testing.T) {
	d, said := newDesk(t, record.Chat), []string{"a"}
	for i, want := range []int64{0, 3000, 3000, 0, 0} {
		turn := d.serve(d.say(said...), east, func(a *record.Attempt) { a.CachedTokens = record.Some[int64](0) })
		if said = append(said, "b", fmt.Sprint(i)); turn.WarmTokens != want {
			t.Errorf("turn %d has %d warm tokens, want %d", i, turn.WarmTokens, want)
		}
	}
}

func TestEstimateTokens_MediaIsNotText(t *testing.T) {
	image := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	data := base64.StdEncoding.EncodeToString(image)
	for text, want := range map[string]int64{
		data: 2400 + mediaTokens, strings.ReplaceAll(data, "/", `\/`): 2400 + mediaTokens,
		strings.Repeat(`\u65e5\u672c`, 4000): 2400 + 12000, strings.Repeat("x", 40000): 2400 + 10000,
	} {
		got := EstimateTokens(parse(t, record.Chat, `{"model":"m","a":"`+manual+`","b":"`+text+`"}`))
		if got < want || got > want+20 {
			t.Errorf("%.20s: %d tokens, want about %d", text, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`[{"role":"user","content":[1e+3,null,{"":"\\"}]},{"role":"assistant","content":{}}, 7,{"role":"tool","x":[[]]}]`)
	f.Add(`"text"`)
	f.Add(`{"role":"user"}`)
	f.Fuzz(func(t *testing.T, list string) {
		body := `{"model":"m","tools":` + list + `,"messages":` + list + `,"input":` + list + `,"contents":` + list + `}`
		if !json.Valid([]byte(list)) || new(wire.Request).Parse([]byte(body)) != nil {
			return
		}
		for _, dialect := range spoken {
			d := newDesk(t, dialect)
			d.serve(d.find(body), east)
		}
	})
}
