package schema

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

const (
	leanDepth = 4       // from here down, only what the schema demands
	maxDepth  = 64      // a schema that demands more has no finite value
	maxSteps  = 1 << 14 // values in one example
	maxBytes  = 1 << 20
)

// Example returns compact JSON that fits s. It is always valid JSON: where a
// schema demands an endless or enormous value, null stands in for the rest.
func (s *Schema) Example(rng *rand.Rand) string {
	g := generator{root: s, rng: rng}
	g.value(s, 0)
	return g.out.String()
}

type generator struct {
	root  *Schema
	rng   *rand.Rand
	out   bytes.Buffer
	steps int
}

func (g *generator) spent() bool { return g.steps > maxSteps || g.out.Len() > maxBytes }

func (g *generator) value(s *Schema, depth int) {
	g.steps++
	switch {
	case s == nil || depth > maxDepth || g.spent():
		g.out.WriteString("null")
	case s.Const != nil:
		g.literal(s.Const)
	case len(s.Enum) > 0:
		g.literal(s.Enum[g.rng.IntN(len(s.Enum))])
	case s.Ref != "":
		g.value(g.root.resolve(s.Ref), depth+1)
	case len(s.AllOf) > 0:
		g.value(g.merge(s, s.AllOf), depth+1)
	case len(s.AnyOf) > 0:
		g.value(g.choose(s, s.AnyOf, depth), depth+1)
	case len(s.OneOf) > 0:
		g.value(g.choose(s, s.OneOf, depth), depth+1)
	case depth > leanDepth && slices.Contains(s.Type, "null"):
		g.out.WriteString("null")
	default:
		g.typed(s, depth)
	}
}

func (g *generator) typed(s *Schema, depth int) {
	switch kind := s.kind(); kind {
	case "object":
		g.object(s, depth)
	case "array":
		g.array(s, depth)
	case "string":
		g.quote(g.text(s))
	case "number", "integer":
		g.out.WriteString(strconv.FormatFloat(g.number(s, kind == "integer"), 'f', -1, 64))
	case "boolean":
		g.out.WriteString(strconv.FormatBool(g.rng.IntN(2) == 0))
	default:
		g.out.WriteString("null")
	}
}

// choose takes the first alternative, or deep down one that ends a recursion.
func (g *generator) choose(s *Schema, options []Schema, depth int) *Schema {
	i := 0
	if depth > leanDepth {
		i = slices.IndexFunc(options, func(o Schema) bool { return o.Ref == "" && !o.IsObject() })
		if i < 0 {
			i = g.rng.IntN(len(options))
		}
	}
	if s.Properties == nil {
		return &options[i]
	}
	return g.merge(s, options[i:i+1])
}

// merge joins the properties of s and of parts. If they are not objects, the
// first part stands for all.
func (g *generator) merge(s *Schema, parts []Schema) *Schema {
	all := &Schema{Properties: slices.Clone(s.Properties), Required: slices.Clone(s.Required)}
	for i := range parts {
		part := &parts[i]
		if target := g.root.resolve(part.Ref); part.Ref != "" && target != nil {
			part = target
		}
		g.steps += len(part.Properties) + len(part.Required)
		if g.spent() {
			break
		}
		all.Properties = append(all.Properties, part.Properties...)
		all.Required = append(all.Required, part.Required...)
	}
	if all.Properties == nil {
		return &parts[0]
	}
	return all
}

func (g *generator) object(s *Schema, depth int) {
	required, written := s.requiredSet(), map[string]bool{}
	member := func(name string, of *Schema) {
		g.steps++
		if written[name] || g.spent() || depth >= leanDepth && !required[name] {
			return
		}
		if len(written) > 0 {
			g.out.WriteByte(',')
		}
		written[name] = true
		g.quote(name)
		g.out.WriteByte(':')
		g.value(of, depth+1)
	}
	g.out.WriteByte('{')
	for i := range s.Properties {
		member(s.Properties[i].name, &s.Properties[i].Schema)
	}
	for _, name := range s.Required {
		member(name, &Schema{})
	}
	g.out.WriteByte('}')
}

func (g *generator) array(s *Schema, depth int) {
	n := float64(len(s.PrefixItems))
	if n == 0 && depth < leanDepth {
		n = 1
	}
	n = min(max(n, s.MinItems.value), s.MaxItems.or(math.Inf(1)))
	g.out.WriteByte('[')
	for i := 0; float64(i) < n && !g.spent(); i++ {
		if i > 0 {
			g.out.WriteByte(',')
		}
		switch {
		case i < len(s.PrefixItems):
			g.value(&s.PrefixItems[i], depth+1)
		case s.Items != nil:
			g.value(s.Items, depth+1)
		default:
			g.value(&Schema{}, depth+1)
		}
	}
	g.out.WriteByte(']')
}

// number returns the allowed multiple that is nearest to a small whole number.
func (g *generator) number(s *Schema, whole bool) float64 {
	step := 1.0
	if s.MultipleOf.value > 0 {
		step = s.MultipleOf.value
	}
	if whole && step != math.Trunc(step) {
		step = math.Max(1, math.Round(step*100)) // a multiple of every step in hundredths
	}
	low, high := s.Minimum.or(math.Inf(-1)), s.Maximum.or(math.Inf(1))
	above, below := s.ExclusiveMinimum.or(math.Inf(-1)), s.ExclusiveMaximum.or(math.Inf(1))
	first := max(math.Ceil(low/step), math.Floor(above/step)+1)
	last := min(math.Floor(high/step), math.Ceil(below/step)-1)
	n := step * min(max(float64(1+g.rng.IntN(9)), first), last)
	if first > last {
		n = max(low, above)/2 + min(high, below)/2
	}
	if math.IsInf(n, 0) || math.IsNaN(n) {
		return 0
	}
	return n
}

// literal and quote cannot fail: their input was read from valid JSON.

func (g *generator) literal(raw json.RawMessage) { _ = json.Compact(&g.out, raw) }

func (g *generator) quote(text string) {
	quoted, _ := json.Marshal(text)
	g.out.Write(quoted)
}
