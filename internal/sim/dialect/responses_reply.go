package dialect

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/hourgate/hourgate/internal/sim/llm"
)

type response struct {
	ID                string            `json:"id"`
	Object            string            `json:"object"`
	CreatedAt         int64             `json:"created_at"`
	Status            string            `json:"status"`
	Error             *responseError    `json:"error"`
	IncompleteDetails *incomplete       `json:"incomplete_details"`
	Instructions      *string           `json:"instructions"`
	MaxOutputTokens   *int              `json:"max_output_tokens"`
	Model             string            `json:"model"`
	Output            []outputItem      `json:"output"`
	ParallelToolCalls bool              `json:"parallel_tool_calls"`
	Reasoning         reasoningSettings `json:"reasoning"`
	ServiceTier       string            `json:"service_tier"`
	Background        bool              `json:"background,omitempty"`
	Store             bool              `json:"store"`
	Temperature       float64           `json:"temperature"`
	TopP              float64           `json:"top_p"`
	ToolChoice        json.RawMessage   `json:"tool_choice"`
	Tools             []json.RawMessage `json:"tools"`
	Metadata          struct{}          `json:"metadata"`
	Usage             *responseUsage    `json:"usage"`
}

type responseError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type incomplete struct {
	Reason string `json:"reason"`
}

type reasoningSettings struct {
	Effort  *string `json:"effort"`
	Summary *string `json:"summary"`
}

type responseUsage struct {
	Input         int           `json:"input_tokens"`
	InputDetails  inputDetails  `json:"input_tokens_details"`
	Output        int           `json:"output_tokens"`
	OutputDetails outputDetails `json:"output_tokens_details"`
	Total         int           `json:"total_tokens"`
}

type outputItem struct {
	ID               string       `json:"id"`
	Type             string       `json:"type"`
	Status           string       `json:"status,omitempty"`
	Role             string       `json:"role,omitempty"`
	Content          []outputPart `json:"content,omitzero"`
	Summary          []outputPart `json:"summary,omitzero"`
	EncryptedContent string       `json:"encrypted_content,omitempty"`
	CallID           string       `json:"call_id,omitempty"`
	Name             string       `json:"name,omitempty"`
	Arguments        *string      `json:"arguments,omitempty"`
}

type outputPart struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations,omitzero"`
}

// response returns the reply as it stands before any output.
func (x *responses) response(r *llm.Reply) *response {
	out := &response{
		ID: "resp_" + r.ID, Object: "response", CreatedAt: r.Created.Unix(), Status: "in_progress",
		Instructions: x.in.Instructions, MaxOutputTokens: x.in.MaxOutputTokens, Model: r.Served.Model,
		Output: []outputItem{}, ParallelToolCalls: !x.req.Choice.Serial, ServiceTier: tierOf(&x.req),
		Reasoning: reasoningSettings{
			nullable(cmp.Or(x.in.Reasoning.Effort, x.rules.DefaultEffort)), nullable(x.in.Reasoning.Summary),
		},
		Temperature: *cmp.Or(x.in.Temperature, new(1.0)), TopP: *cmp.Or(x.in.TopP, new(1.0)),
		ToolChoice: x.in.ToolChoice, Tools: append([]json.RawMessage{}, x.in.Tools...),
		Background: x.req.Background, Store: x.Stored(),
	}
	if !present(out.ToolChoice) {
		out.ToolChoice = json.RawMessage(`"auto"`)
	}
	return out
}

func (x *responses) Whole(r *llm.Reply) any { return x.finished(r) }

func (x *responses) Stored() bool { return x.req.Background && *cmp.Or(x.in.Store, new(true)) }

func (x *responses) Unanswered(r *llm.Reply, state string, cause *llm.Error) any {
	out := x.response(r)
	out.Status = state
	if cause != nil {
		detail := newOpenAIError(cause)
		out.Error = &responseError{*cmp.Or(detail.Code, &detail.Type), detail.Message}
	}
	return out
}

func (x *responses) finished(r *llm.Reply) *response {
	out, u := x.response(r), r.Usage
	out.Status = "completed"
	if cutOff(r) && !x.req.Prewarm {
		out.Status, out.IncompleteDetails = "incomplete", &incomplete{FinishReason(x.req.Dialect, r.Finish)}
	}
	for i := range r.Blocks {
		out.Output = append(out.Output, x.doneItem(r, &r.Blocks[i]))
	}
	out.Usage = &responseUsage{u.Input, newInputDetails(u, x.rules), u.Output, outputDetails{u.Thinking}, u.Input + u.Output}
	return out
}

func cutOff(r *llm.Reply) bool { return r.Finish == llm.HitCap || r.Finish == llm.HitWindow }

// addedItem returns the item of a block that has no text yet.
func addedItem(r *llm.Reply, b *llm.Block) outputItem {
	switch b.Kind {
	case llm.Thought:
		return outputItem{ID: "rs_" + r.ID, Type: "reasoning", Content: []outputPart{}, Summary: []outputPart{}}
	case llm.Call:
		return outputItem{
			ID: "fc_" + b.ID, Type: "function_call", Status: "in_progress", CallID: "call_" + b.ID, Name: b.Name, Arguments: new(""),
		}
	}
	return outputItem{ID: "msg_" + r.ID, Type: "message", Status: "in_progress", Role: "assistant", Content: []outputPart{}}
}

func (x *responses) doneItem(r *llm.Reply, b *llm.Block) outputItem {
	item := addedItem(r, b)
	switch {
	case b.Kind == llm.Thought:
		item.EncryptedContent = r.Signature
	case cutOff(r) && b == &r.Blocks[len(r.Blocks)-1]:
		item.Status = "incomplete"
	default:
		item.Status = "completed"
	}
	switch ch := x.channel(b); ch {
	case nil:
	case &argumentsChannel:
		item.Arguments = &b.Text
	case &summaryChannel:
		item.Summary = append(item.Summary, *ch.part(b.Text))
	default:
		item.Content = append(item.Content, *ch.part(b.Text))
	}
	return item
}

// A channel names the events and the part that carry one kind of text.
type channel struct{ partEvent, textEvent, partType string }

var (
	answerChannel    = channel{"content_part", "output_text", "output_text"}
	reasoningChannel = channel{"content_part", "reasoning_text", "reasoning_text"}
	summaryChannel   = channel{"reasoning_summary_part", "reasoning_summary_text", "summary_text"}
	argumentsChannel = channel{textEvent: "function_call_arguments"}
)

// channel returns nil for hidden thinking.
func (x *responses) channel(b *llm.Block) *channel {
	switch {
	case b.Kind == llm.Call:
		return &argumentsChannel
	case b.Kind == llm.Text:
		return &answerChannel
	case b.Text == "":
		return nil
	case x.in.Reasoning.Summary != "":
		return &summaryChannel
	}
	return &reasoningChannel
}

func (ch *channel) part(text string) *outputPart {
	if ch == &answerChannel {
		return &outputPart{ch.partType, text, []struct{}{}}
	}
	return &outputPart{Type: ch.partType, Text: text}
}

type responseEvent struct {
	Type         string       `json:"type"`
	Sequence     int          `json:"sequence_number"`
	Response     *response    `json:"response,omitempty"`
	OutputIndex  *int         `json:"output_index,omitempty"`
	Item         *outputItem  `json:"item,omitempty"`
	ItemID       string       `json:"item_id,omitempty"`
	ContentIndex *int         `json:"content_index,omitempty"`
	SummaryIndex *int         `json:"summary_index,omitempty"`
	Part         *outputPart  `json:"part,omitempty"`
	Delta        string       `json:"delta,omitempty"`
	Text         string       `json:"text,omitempty"`
	Name         string       `json:"name,omitempty"`
	Arguments    string       `json:"arguments,omitempty"`
	Logprobs     []struct{}   `json:"logprobs,omitzero"`
	Error        *openAIError `json:"error,omitempty"`
}

type responsesStream struct {
	events
	*responses
	reply    *llm.Reply
	sequence int
	index    int // of the item being written
}

func (x *responses) Stream(w io.Writer, r *llm.Reply) Stream {
	return &responsesStream{events: events{w: w}, responses: x, reply: r}
}

func (s *responsesStream) emit(name string, e responseEvent) {
	e.Type, e.Sequence = name, s.sequence
	s.sequence++
	s.send(name, &e)
}

// emitIn sends an event that belongs to the item of a block.
func (s *responsesStream) emitIn(b *llm.Block, name string, e responseEvent) {
	e.ItemID, e.OutputIndex = addedItem(s.reply, b).ID, &s.index
	switch s.channel(b) {
	case &summaryChannel:
		e.SummaryIndex = new(0)
	case &reasoningChannel:
		e.ContentIndex = new(0)
	case &answerChannel:
		e.ContentIndex = new(0)
		if e.Part == nil {
			e.Logprobs = []struct{}{}
		}
	}
	s.emit("response."+name, e)
}

func (s *responsesStream) Open() {
	s.emit("response.created", responseEvent{Response: s.response(s.reply)})
	s.emit("response.in_progress", responseEvent{Response: s.response(s.reply)})
}

func (s *responsesStream) Begin(b *llm.Block) {
	s.emit("response.output_item.added", responseEvent{OutputIndex: &s.index, Item: new(addedItem(s.reply, b))})
	if ch := s.channel(b); ch != nil && ch.partEvent != "" {
		s.emitIn(b, ch.partEvent+".added", responseEvent{Part: ch.part("")})
	}
}

func (s *responsesStream) Delta(b *llm.Block, text string, _ int) {
	s.emitIn(b, s.channel(b).textEvent+".delta", responseEvent{Delta: text})
}

func (s *responsesStream) End(b *llm.Block) {
	switch ch := s.channel(b); ch {
	case nil:
	case &argumentsChannel:
		s.emitIn(b, ch.textEvent+".done", responseEvent{Name: b.Name, Arguments: b.Text})
	default:
		s.emitIn(b, ch.textEvent+".done", responseEvent{Text: b.Text})
		s.emitIn(b, ch.partEvent+".done", responseEvent{Part: ch.part(b.Text)})
	}
	s.emit("response.output_item.done", responseEvent{OutputIndex: &s.index, Item: new(s.doneItem(s.reply, b))})
	s.index++
}

func (s *responsesStream) Close() {
	out := s.finished(s.reply)
	s.emit("response."+out.Status, responseEvent{Response: out})
}

func (s *responsesStream) Fail(e *llm.Error) {
	s.emit("error", responseEvent{Error: newOpenAIError(e)})
	s.emit("response.failed", responseEvent{Response: s.Unanswered(s.reply, "failed", e).(*response)})
}
