package translate

import (
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

func is(kind neutral.PartKind) func(neutral.Part) bool {
	return func(p neutral.Part) bool { return p.Kind == kind }
}

// rebuild passes each turn to change, which adds back what is to stay.
func (c *conversion) rebuild(change func(neutral.Turn)) {
	turns := c.Turns
	c.Turns = make([]neutral.Turn, 0, len(turns))
	for _, turn := range turns {
		change(turn)
	}
}

// belongs says which kinds of part each role may have, beside text.
var belongs = map[neutral.Role][]neutral.PartKind{
	neutral.UserRole:      {neutral.MediaPart},
	neutral.AssistantRole: {neutral.ThoughtPart, neutral.CallPart},
	neutral.ResultsRole:   {neutral.ResultPart},
}

// tidyTurns takes out empty text, which some dialects refuse, and what is out of place.
func (c *conversion) tidyTurns() {
	c.rebuild(func(turn neutral.Turn) { c.Add(turn.Role, c.tidy(turn.Role, turn.Parts)...) })
}

// isBlank reports whether the target would take a text for none.
func (c *conversion) isBlank(text string) bool {
	return text == "" || c.terms().RefusesBlank && strings.TrimSpace(text) == ""
}

func (c *conversion) tidy(role neutral.Role, parts []neutral.Part) []neutral.Part {
	kept := parts[:0]
	for _, p := range parts {
		switch {
		case p.Kind == neutral.TextPart && c.isBlank(p.Text):
			if len(kept) > 0 && p.Mark != nil {
				kept[len(kept)-1].Mark = p.Mark
			}
		case p.Kind == neutral.TextPart, slices.Contains(belongs[role], p.Kind):
			p.Content = c.tidy(neutral.UserRole, p.Content)
			kept = append(kept, p)
		case p.Kind == neutral.MediaPart && role == neutral.AssistantRole:
			c.Drop("the assistant's own images and files")
		case p.Kind != neutral.ThoughtPart:
			c.Refuse("a %s message holds more than its role allows", role)
		}
	}
	return kept
}

// pairResults puts each result straight after the turn of its call, as every dialect
// but Responses demands, and tells it which tool it is from.
func (c *conversion) pairResults() {
	type place struct{ turn, part int }
	open, results := map[string][]place{}, map[int][]neutral.Part{}
	order, waiting := map[int][]int{}, 0
	for i, turn := range c.Turns {
		for j, p := range turn.Parts {
			switch calls := open[p.ID]; {
			case p.Kind == neutral.CallPart:
				open[p.ID], waiting = append(calls, place{i, j}), waiting+1
			case p.Kind != neutral.ResultPart:
			case len(calls) == 0:
				c.Refuse("a tool result follows no call with its ID")
			default:
				call := calls[0]
				p.Tool, open[p.ID], waiting = c.Turns[call.turn].Parts[call.part].Tool, calls[1:], waiting-1
				results[call.turn], order[call.turn] = append(results[call.turn], p), append(order[call.turn], call.part)
			}
		}
	}
	if waiting > 0 {
		c.Refuse("a tool call has no result")
	}
	i := -1
	c.rebuild(func(turn neutral.Turn) {
		i++
		if turn.Role != neutral.ResultsRole {
			c.Add(turn.Role, turn.Parts...)
		}
		if c.terms().ResultsByOrder && results[i] != nil {
			sorted := make([]neutral.Part, len(turn.Parts))
			for j, at := range order[i] {
				sorted[at] = results[i][j]
			}
			results[i] = slices.DeleteFunc(sorted, is(neutral.TextPart))
		}
		c.Add(neutral.ResultsRole, results[i]...)
	})
}

// placeSystem makes one turn of the system messages that come first. A later one
// stays where it is, since moving it would change the prefix at every turn.
func (c *conversion) placeSystem() {
	turns, i := c.Turns, -1
	c.rebuild(func(turn neutral.Turn) {
		i++
		switch {
		case turn.Role != neutral.SystemRole || i == 0:
		case len(c.Turns) == 1 && c.Turns[0].Role == neutral.SystemRole:
			c.Turns[0].Parts = append(c.Turns[0].Parts, turn.Parts...)
			return
		case !c.takesSystemAt(turns, i):
			c.Change("system message in the conversation", "sent as the user's")
			turn.Role = neutral.UserRole
			for j := range turn.Parts {
				turn.Parts[j].Text = "<system>\n" + turn.Parts[j].Text + "\n</system>"
			}
		}
		c.Add(turn.Role, turn.Parts...)
	})
	if len(c.Turns) == 1 && c.Turns[0].Role == neutral.SystemRole && c.terms().NeedsUserTurn {
		c.Change("system message", "sent as the user's, as there is no other")
		c.Turns[0].Role = neutral.UserRole
	}
}

func (c *conversion) takesSystemAt(turns []neutral.Turn, i int) bool {
	switch c.dialect {
	case record.Messages:
		return c.to.InlineSystem && turns[i-1].Role != neutral.AssistantRole && turns[i-1].Role != neutral.SystemRole &&
			(i == len(turns)-1 || turns[i+1].Role == neutral.AssistantRole)
	case record.Gemini:
		return false
	}
	return c.to.IsOpenAI() // many open models' templates refuse it
}

// isPrefilled reports whether the model is to go on from words put in its mouth.
func (c *conversion) isPrefilled() bool {
	return len(c.Turns) > 0 && c.Turns[len(c.Turns)-1].Role == neutral.AssistantRole
}

func (c *conversion) fitPrefill() {
	switch {
	case len(c.Turns) == 0:
		c.Refuse("the request has no messages")
	case !c.isPrefilled():
	case !c.to.Prefill.Allows(c.thinks(c.Thinking)), c.From == record.Messages:
		c.Refuse("the model cannot continue a prefilled reply")
	case c.dialect == record.Messages:
		parts := c.Turns[len(c.Turns)-1].Parts
		last := &parts[len(parts)-1]
		if trimmed := strings.TrimRight(last.Text, " \t\r\n"); trimmed != last.Text {
			last.Text = trimmed
			c.Drop("white space after the prefill")
		}
	}
}

// fitResults says in words what the dialect's results have no place for, and moves
// images and files that they cannot hold to a message of the user's.
func (c *conversion) fitResults() {
	c.rebuild(func(turn neutral.Turn) {
		var moved []neutral.Part
		for i := range turn.Parts {
			p := &turn.Parts[i]
			if p.IsError && !c.terms().ResultErrors {
				c.Change("is_error", "said in the result's text")
				p.Content = slices.Insert(p.Content, 0, neutral.Part{Text: "The tool call failed."})
			}
			if c.terms().ResultMedia || !slices.ContainsFunc(p.Content, is(neutral.MediaPart)) {
				continue
			}
			c.Change("media in a tool result", "moved to a user message")
			moved = append(moved, neutral.Part{Text: "Attached to the result of " + p.Tool.Name + ":"})
			for j, inner := range p.Content {
				if inner.Kind == neutral.MediaPart {
					moved, p.Content[j] = append(moved, inner), neutral.Part{Text: "(See the attachment that follows.)"}
				}
			}
		}
		c.Add(turn.Role, turn.Parts...)
		c.Add(neutral.UserRole, moved...)
	})
}

// instruct adds a fixed sentence to the system prompt.
func (c *conversion) instruct(text string) {
	if len(c.Turns) == 0 || c.Turns[0].Role != neutral.SystemRole {
		c.Turns = slices.Insert(c.Turns, 0, neutral.Turn{Role: neutral.SystemRole})
	}
	c.Turns[0].Parts = append(c.Turns[0].Parts, neutral.Part{Text: text})
}
