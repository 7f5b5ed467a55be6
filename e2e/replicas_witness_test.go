//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// The outside is the provider and the receiver of webhooks. It notes what it sees, and never asks Hourgate.
type outside struct {
	mu       sync.Mutex
	visits   map[string][]visit        // by the call's word, in order
	messages map[string]map[string]int // deliveries, by type and subject, and then by webhook-id
	holdFor  string                    // the process whose next job and next stream get no end
	held     map[string]bool           // by kind
	release  chan struct{}             // ends the long jobs
}

// A visit is a call at the provider.
type visit struct {
	from    string // the process, which has a key of its own
	refused bool
}

// A call's word is its kind and a number, and its answer is that word.
const (
	plainCall  = "plain"
	streamCall = "stream"
	doomedCall = "doomed" // fails, and burns its route's budget
	easyJob    = "job"
	bumpyJob   = "bumpy" // is refused once, and so needs the planner
	longJob    = "long"  // is under way for as long as the database is away
)

func kindOf(word string) string { return strings.TrimRight(word, "0123456789") }

func (o *outside) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path == "/hook" {
		o.receive(r.Header.Get("Webhook-Id"), gjson.ParseBytes(body))
		return
	}
	word := gjson.GetBytes(body, "messages.0.content").Str
	refused, held := o.arrive(word, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	const usage = `"usage":{"prompt_tokens":10,"completion_tokens":10}`
	w.Header().Set("Content-Type", "application/json")
	switch kind := kindOf(word); {
	case refused:
		w.WriteHeader(http.StatusConflict)
		return
	case kind == doomedCall:
		w.WriteHeader(http.StatusInternalServerError)
		return
	case kind == streamCall:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":%q}}]}`+"\n\n", word)
		w.(http.Flusher).Flush()
	case kind == longJob:
		select {
		case <-o.release:
		case <-r.Context().Done():
		}
	}
	if held {
		<-r.Context().Done()
		return
	}
	if time.Sleep(200 * time.Millisecond); kindOf(word) == streamCall {
		fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],`+usage+"}\n\ndata: [DONE]\n\n")
	} else {
		fmt.Fprintf(w, `{"choices":[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],`+usage+"}", word)
	}
}

func (o *outside) arrive(word, from string) (refused, held bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	kind := kindOf(word)
	refused = kind == bumpyJob && len(o.visits[word]) == 0
	o.visits[word] = append(o.visits[word], visit{from, refused})
	if held = from == o.holdFor && (kind == easyJob || kind == streamCall) && !o.held[kind]; held {
		o.held[kind] = true
	}
	return refused, held
}

func (o *outside) receive(id string, event gjson.Result) {
	o.mu.Lock()
	defer o.mu.Unlock()
	about := event.Get("type").Str + " " + event.Get("data.id").Str
	if subject := event.Get("data.subject"); subject.Exists() {
		about = event.Get("type").Str + " " + subject.Str
	}
	if o.messages[about] == nil {
		o.messages[about] = map[string]int{}
	}
	o.messages[about][id]++
}

// locked runs look while nothing arrives.
func (o *outside) locked(look func() bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return look()
}

// An order is a call or a job as its client saw it.
type order struct {
	word         string
	began, ended time.Time
	status       int
	whole        bool     // the answer came, and is the right one
	id           string   // of the record, or the job
	tried        []string // the addresses that nginx tried, in order
	reply        string
}

func (o order) String() string {
	return fmt.Sprintf("%s, sent at %s to %v, got %d %q after %v", o.word, o.began.Format(time.StampMilli), o.tried, o.status, o.reply, o.ended.Sub(o.began))
}

// placeOrder sends a call once, with no retry. Its word is in its record too, as a tag.
func placeOrder(url, key, word string) (o order) {
	kind, model := kindOf(word), "p/m"
	if kind == doomedCall {
		model = doomedCall
	}
	body := fmt.Sprintf(`{"model":%q,"stream":%v,"max_tokens":10,"messages":[{"role":"user","content":%q}]}`, model, kind == streamCall, word)
	req, _ := http.NewRequest(http.MethodPost, url+"/v1/chat/completions", strings.NewReader(body)) //nolint:noctx // none is abandoned
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Hourgate-Tags", "word="+word)
	if isJob(word) {
		req.Header.Set("Prefer", "respond-async")
	}
	o = order{word: word, began: time.Now()}
	defer func() { o.ended = time.Now() }()
	resp, err := (&http.Client{Timeout: 2 * patience}).Do(req)
	if err != nil {
		o.reply = err.Error()
		return o
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	o.status, o.reply, o.tried = resp.StatusCode, string(reply), strings.Split(resp.Header.Get("Tried"), ", ")
	switch o.id = resp.Header.Get("Hourgate-Request-Id"); {
	case err != nil:
	case isJob(word):
		o.whole, o.id = o.status == http.StatusAccepted, strings.TrimPrefix(resp.Header.Get("Location"), "/v1/jobs/")
	case kind == streamCall:
		o.whole = strings.Contains(o.reply, `"`+word+`"`) && strings.HasSuffix(o.reply, "data: [DONE]\n\n")
	case kind == doomedCall:
		o.whole = o.status >= http.StatusInternalServerError && o.id != "" // which no error of nginx's own has
	default:
		o.whole = gjson.GetBytes(reply, "choices.0.message.content").Str == word
	}
	return o
}

func isJob(word string) bool {
	kind := kindOf(word)
	return kind == easyJob || kind == bumpyJob || kind == longJob
}
