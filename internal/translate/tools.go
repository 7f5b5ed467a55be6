package translate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

var (
	noArguments  = json.RawMessage(`{"type":"object","properties":{}}`)
	customSchema = json.RawMessage(`{"type":"object","properties":{"` + neutral.CustomInput +
		`":{"type":"string","description":"The tool's whole input, as plain text."}},"required":["` + neutral.CustomInput +
		`"],"additionalProperties":false}`)
)

// fitTools leaves only functions, with names and schemas that the target takes.
func (c *conversion) fitTools() {
	c.dropHosted()
	c.narrowTools()
	given, taken := map[neutral.ToolName]string{}, map[string]bool{}
	for _, t := range c.Tools {
		taken[t.Name] = taken[t.Name] || t.Namespace == ""
	}
	rename := func(t *neutral.ToolName) {
		if given[*t] == "" {
			given[*t] = c.toolName(*t, taken)
			taken[given[*t]] = true
		}
		*t = neutral.ToolName{Name: given[*t]}
	}
	for i := range c.Tools {
		t := &c.Tools[i]
		alias := neutral.Alias{Name: t.Name, Namespace: t.Namespace, Custom: t.Custom}
		rename(&t.ToolName)
		if t.Name != alias.Name {
			c.Change("tool names", "replaced")
		}
		if t.Name != alias.Name || t.Custom {
			c.aliases[t.Name] = alias
		}
		c.fitSchema(t)
	}
	for i := range c.Choice.Only {
		rename(&c.Choice.Only[i])
	}
	for p := range c.Parts() {
		if p.Kind == neutral.CallPart || p.Kind == neutral.ResultPart {
			rename(&p.Tool)
		}
		if p.Custom {
			p.Text = string(neutral.Encode(map[string]string{neutral.CustomInput: p.Text}))
		} else if p.Kind == neutral.CallPart && (strings.TrimSpace(p.Text) == "" || p.Text == "null") {
			p.Text = "{}"
		}
	}
}

// dropHosted leaves out the tools that only the client's own provider could run. A
// request that offers no others is about them, and the answer would be made up.
func (c *conversion) dropHosted() {
	for _, name := range c.Hosted {
		if len(c.Tools) == 0 && c.Choice.Mode != "none" {
			c.Refuse("it needs the hosted tool %s", neutral.Word(name))
		}
		c.Drop("hosted tool " + neutral.Word(name))
	}
}

// narrowTools leaves at most one name in the choice, and that only if it is forced.
func (c *conversion) narrowTools() {
	choice := &c.Choice
	if !slices.Contains([]string{"", "auto", "none", neutral.Required}, choice.Mode) {
		c.Refuse("the tool choice %s does not translate", neutral.Word(choice.Mode))
	}
	if len(choice.Only) == 0 {
		return
	}
	allowed := map[neutral.ToolName]bool{}
	for _, name := range choice.Only {
		allowed[name] = true
	}
	chosen := slices.DeleteFunc(slices.Clone(c.Tools), func(t neutral.Tool) bool { return !allowed[t.ToolName] })
	choice.Only = nil
	switch {
	case len(chosen) == 0 && choice.Mode == neutral.Required:
		c.Refuse("it forces a tool that is hosted or not defined")
	case len(chosen) == 1 && choice.Mode == neutral.Required:
		choice.Only = []neutral.ToolName{chosen[0].ToolName}
	case len(chosen) < len(c.Tools):
		c.Tools = chosen
		c.Drop("tools that are not allowed")
	}
}

func (c *conversion) fitSchema(t *neutral.Tool) {
	if t.Custom {
		c.Change("custom tools", "sent as functions")
		t.Schema = customSchema
		if t.Grammar != "" {
			c.Change("custom tools' grammars", "described, not enforced")
			t.Description += "\n\nThe input must follow this grammar:\n" + t.Grammar
		}
	}
	switch root := neutral.NodeOf(gjson.ParseBytes(t.Schema)); {
	case len(root) == 0:
		t.Schema = noArguments
	case !root.Get("type").Exists():
		t.Schema = root.With("type", `"object"`).JSON()
	}
	if c.to.Maker == "anthropic" || c.to.IsOpenAI() {
		c.refuseUnion(t.Schema)
	}
	if c.to.IsOpenAI() {
		t.Schema = spellOut(t.Schema)
	}
	if t.Strict && (c.dialect == record.Gemini || !c.enforces(traitsOf(t.Schema))) {
		t.Strict = false
		c.Drop("tools.strict")
	}
}

func (c *conversion) refuseUnion(schema json.RawMessage) {
	for _, k := range neutral.NodeOf(gjson.ParseBytes(schema)) {
		if k.Name == "anyOf" || k.Name == "oneOf" || k.Name == "allOf" {
			c.Refuse("the model takes no %s at the top of a tool's schema", k.Name)
		}
	}
}

// spellOut adds the keywords that OpenAI insists on, with values that change no meaning.
func spellOut(schema json.RawMessage) json.RawMessage {
	top := true
	return neutral.RewriteSchema(schema, func(n neutral.Node) neutral.Node {
		if top && !n.Get("properties").Exists() {
			n = n.With("properties", "{}")
		}
		top = false
		if n.HasType("array") && !n.Get("items").Exists() {
			n = n.With("items", "{}")
		}
		return n
	})
}

// fitChoice comes after thinking is settled, on which it depends.
func (c *conversion) fitChoice() {
	const mostTools = 128
	thinks := c.thinks(c.Thinking)
	switch {
	case len(c.Tools) == 0 && c.Choice.Mode == neutral.Required:
		c.Refuse("it forces a tool, and defines none")
	case len(c.Tools) == 0:
		c.Choice = neutral.Choice{}
	case c.Choice.Mode == neutral.Required && !c.to.ForcedTools.Allows(thinks):
		c.Refuse("the model cannot be forced to call a tool")
	case c.dialect == record.Chat && !c.to.ChatTools.Allows(thinks):
		c.Refuse("the model takes tools only in responses")
	case c.dialect == record.Chat && len(c.Tools) > mostTools && (c.to.IsOpenAI() || c.to.Kind == "groq" || c.to.Kind == "deepseek"):
		c.Refuse("it takes at most %d tools", mostTools)
	case c.dialect == record.Gemini && c.Choice.Serial && cmp.Or(c.Choice.Mode, "auto") != "none":
		c.Change("one tool call at a time", "asked for in the system prompt")
		c.instruct("Call at most one function at a time, and wait for its result.")
	}
}
