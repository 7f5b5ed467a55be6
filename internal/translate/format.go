package translate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// traits are the things in a schema that one strict mode or another refuses.
type traits struct {
	unclosed  bool // an object does not forbid other properties
	freeForm  bool // and forbidding them would change its meaning
	optional  bool
	bounded   bool
	recursive bool
}

var bounds = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems"}

func traitsOf(schema json.RawMessage) (t traits) {
	neutral.RewriteSchema(schema, func(n neutral.Node) neutral.Node {
		t.bounded = t.bounded || slices.ContainsFunc(n, isBound)
		if !n.IsObject() {
			return n
		}
		properties, others := neutral.NodeOf(n.Get("properties")), n.Get("additionalProperties")
		if others.Type != gjson.False {
			t.unclosed, t.freeForm = true, t.freeForm || others.Exists() || len(properties) == 0
		}
		t.optional = t.optional || len(n.Get("required").Array()) < len(properties)
		return n
	})
	t.recursive = isRecursive(schema)
	return t
}

func isBound(k neutral.Keyword) bool {
	return slices.Contains(bounds, k.Name) || k.Name == "minItems" && k.Value.Num > 1
}

// isRecursive reports whether following references can lead back to where it began.
// A chain too long to follow on the stack counts as one that does.
func isRecursive(schema json.RawMessage) bool {
	const longestChain = 100
	root := neutral.NodeOf(gjson.ParseBytes(schema))
	definitions := map[string]string{}
	for _, group := range []string{"$defs", "definitions"} {
		for name, definition := range root.Get(group).ForEach {
			definitions["#/"+group+"/"+name.Str] = definition.Raw
		}
	}
	definitions["#"] = string(root.Without("$defs", "definitions").JSON())
	inside, found := map[string]bool{}, false
	var follow func(ref string, depth int)
	follow = func(ref string, depth int) {
		if open, seen := inside[ref]; seen || definitions[ref] == "" || depth > longestChain {
			found = found || open || depth > longestChain
			return
		}
		inside[ref] = true
		neutral.RewriteSchema([]byte(definitions[ref]), func(n neutral.Node) neutral.Node {
			follow(n.Get("$ref").Str, depth+1)
			return n
		})
		inside[ref] = false
	}
	follow("#", 0)
	return found
}

// enforces reports whether the target's strict mode takes a schema as it is.
func (c *conversion) enforces(t traits) bool {
	if c.dialect == record.Messages {
		return !c.to.NoSchema && !t.unclosed && !t.bounded && !t.recursive
	}
	return !c.to.NoSchema && !t.unclosed && !t.optional
}

func (c *conversion) fitFormat() {
	f := c.Format
	if f == nil || c.dialect == record.Gemini {
		return
	}
	if name := plain(f.Name); name != f.Name || len(name) > 64 {
		f.Name = ""
	}
	switch t := traitsOf(f.Schema); {
	case !c.terms().Formats:
		c.answerByTool()
	case f.Schema == nil && c.dialect != record.Messages:
		if c.From == record.Gemini { // OpenAI wants the word in the prompt
			c.Change("JSON output", "also asked for in the system prompt")
			c.instruct("Answer in JSON.")
		}
	case f.Schema == nil, c.to.NoSchema, c.dialect == record.Messages && (t.freeForm || t.recursive):
		c.answerByTool()
	case c.dialect == record.Messages:
		c.closeSchema(t)
	case c.to.IsOpenAI() && !neutral.NodeOf(gjson.ParseBytes(f.Schema)).IsObject():
		c.Refuse("the schema of an answer must be an object")
	case !f.Strict || c.enforces(t):
	case !t.freeForm && !t.optional:
		c.closeSchema(t)
	default:
		f.Strict = false
		c.Change("output schema", "not strictly enforced")
	}
}

// closeSchema makes the answer's schema one that a strict mode takes.
func (c *conversion) closeSchema(t traits) {
	unbind := t.bounded && c.dialect == record.Messages
	if !t.unclosed && !unbind {
		return
	}
	c.DropIf(unbind, "output schema's bounds")
	if t.unclosed {
		c.Change("output schema", "closed to other properties")
	}
	c.Format.Schema = neutral.RewriteSchema(c.Format.Schema, func(n neutral.Node) neutral.Node {
		if unbind {
			n = slices.DeleteFunc(n, isBound)
		}
		if n.IsObject() {
			n = n.With("additionalProperties", "false")
		}
		return n
	})
}

// answerByTool gets structured output from a model that has it only as a tool's arguments.
func (c *conversion) answerByTool() {
	f := c.Format
	c.Format = nil
	if f.Schema == nil {
		f.Schema = json.RawMessage(`{"type":"object","additionalProperties":true}`)
	}
	if c.to.ForcedTools == catalog.Never || !neutral.NodeOf(gjson.ParseBytes(f.Schema)).IsObject() {
		c.Refuse("the model cannot be held to this output format")
	}
	if c.Choice.Mode == neutral.Required {
		return // this turn is a call, and has no answer
	}
	name := "final_answer"
	if slices.ContainsFunc(c.Tools, func(t neutral.Tool) bool { return t.Name == name }) {
		name += "_" + digest(name, 10)
	}
	if len(c.Tools) == 0 || c.Choice.Mode == "none" {
		c.Choice.Only = []neutral.ToolName{{Name: name}}
	}
	c.Choice.Mode, c.aliases[name] = neutral.Required, neutral.Alias{Name: cmp.Or(f.Name, name), Answer: true}
	c.Tools = append(c.Tools, neutral.Tool{
		ToolName: neutral.ToolName{Name: name}, Schema: f.Schema,
		Description: strings.TrimSpace("Give your final answer by calling this, once. " + f.Description),
	})
	c.Change("output format", "sent as a tool")
}
