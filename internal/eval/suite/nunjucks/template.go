// Package nunjucks renders the part of Nunjucks that prompts use. Values print as they do in JavaScript,
// nothing is escaped, and a template can neither read a file nor run without end.
package nunjucks

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The limits of a template.
const (
	MaxText  = 32 << 20 // bytes, of the output or any value
	maxWork  = 8 * MaxText
	stepCost = 128 // of that work, in which a byte costs one
	maxDepth = 100
	maxTerms = 1000 // in one tag
)

// ErrTooLong means that a template's output or work is over its limit.
var ErrTooLong = fmt.Errorf("the template makes over %d MiB of text, or takes too many steps", MaxText>>20)

// A Template is safe for concurrent use.
type Template struct{ body statement }

type (
	statement  func(*run)
	expression func(*run) value
)

// A failure unwinds a parse or a run, and goes no further than [caught].
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func caught(line *int, err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = fmt.Errorf("line %d: %w", *line, r.error)
	default:
		panic(r)
	}
}

// A run is one rendering.
type run struct {
	vars   map[string]json.RawMessage
	scopes []map[string]value
	out    *strings.Builder
	line   int
	work   int
}

// Render fills in t with variables, which are JSON.
func (t *Template) Render(vars map[string]json.RawMessage) (text string, err error) {
	r := run{vars: vars, scopes: []map[string]value{{}}}
	defer caught(&r.line, &err)
	return r.capture(t.body), nil
}

// spend counts a step that makes or reads so many bytes.
func (r *run) spend(bytes int) {
	if r.work += stepCost + bytes; bytes > MaxText || r.work > maxWork {
		panic(failure{ErrTooLong})
	}
}

func (r *run) write(text string) {
	r.spend(len(text))
	if r.out.Len()+len(text) > MaxText {
		panic(failure{ErrTooLong})
	}
	r.out.WriteString(text)
}

func (r *run) capture(s statement) string {
	outer, inner := r.out, new(strings.Builder)
	r.out = inner
	s(r)
	r.out = outer
	return inner.String()
}

func (r *run) lookUp(name string) value {
	for _, scope := range slices.Backward(r.scopes) {
		if v, set := scope[name]; set {
			return v
		}
	}
	r.scopes[0][name] = fromJSON(r.vars[name])
	return r.scopes[0][name]
}

// assign sets the innermost variable of a name, or else a new one.
func (r *run) assign(name string, v value) {
	for _, scope := range slices.Backward(r.scopes) {
		if _, set := scope[name]; set {
			scope[name] = v
			return
		}
	}
	r.scopes[len(r.scopes)-1][name] = v
}

// A parser takes text from the front of rest.
type parser struct {
	rest  string
	line  int
	depth int
	terms int
}

// Parse checks a template's syntax, tags and filters.
func Parse(text string) (t *Template, err error) {
	p := parser{rest: text, line: 1}
	defer caught(&p.line, &err)
	body, _ := p.block()
	return &Template{body}, nil
}

const space = " \t\r\n"

func (p *parser) advance(n int) string {
	text := p.rest[:n]
	p.rest, p.line = p.rest[n:], p.line+strings.Count(text, "\n")
	return text
}

func (p *parser) skipSpace() { p.advance(len(p.rest) - len(strings.TrimLeft(p.rest, space))) }

func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > maxDepth {
		failf("this is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

var (
	opening = regexp.MustCompile(`\{[{%#]-?`)
	rawEnd  = regexp.MustCompile(`\{%-?\s*end(?:raw|verbatim)\s*-?%\}`)
)

// block reads up to a tag that has one of the names in ends, and returns that name. With none, it reads all.
func (p *parser) block(ends ...string) (statement, string) {
	defer p.descend()()
	var steps []statement
	all := func(r *run) {
		for _, step := range steps {
			step(r)
		}
	}
	for {
		at := opening.FindStringIndex(p.rest)
		if at == nil && len(ends) > 0 {
			failf("{%% %s %%} is missing", ends[len(ends)-1])
		} else if at == nil {
			at = []int{len(p.rest), len(p.rest)}
		}
		text, tag := p.advance(at[0]), p.advance(at[1]-at[0])
		if strings.HasSuffix(tag, "-") {
			text = strings.TrimRight(text, space)
		}
		line := p.line
		steps, p.terms = append(steps, func(r *run) { r.line = line; r.write(text) }), 0
		switch strings.TrimSuffix(tag, "-") {
		case "":
			return all, ""
		case "{#":
			end := strings.Index(p.rest, "#}")
			if end < 0 {
				failf("a comment is not closed with #}")
			}
			p.advance(len(strings.TrimSuffix(p.rest[:end], "-")))
			p.closeTag("#}")
		case "{{":
			e := p.expression()
			p.closeTag("}}")
			steps = append(steps, func(r *run) { r.write(r.text(e(r))) })
		default:
			name := p.name()
			if slices.Contains(ends, name) {
				return all, name
			}
			steps = append(steps, p.tag(name))
		}
	}
}

func (p *parser) closeTag(end string) {
	if p.take("-" + end) {
		p.skipSpace()
	} else {
		p.want(end)
	}
}

// body closes a tag, and reads up to and with one of those that end it.
func (p *parser) body(ends ...string) (statement, string) {
	p.closeTag("%}")
	s, end := p.block(ends...)
	if strings.HasPrefix(end, "end") {
		p.closeTag("%}")
	}
	return s, end
}

func (p *parser) tag(name string) statement {
	switch name {
	case "if":
		return p.conditional()
	case "for":
		return p.loop()
	case "set":
		variable := p.name()
		if !p.take("=") {
			body, _ := p.body("endset")
			return func(r *run) { r.assign(variable, r.capture(body)) }
		}
		e := p.expression()
		p.closeTag("%}")
		return func(r *run) { r.assign(variable, e(r)) }
	case "raw", "verbatim":
		p.closeTag("%}")
		at := rawEnd.FindStringIndex(p.rest)
		if at == nil {
			failf("{%% end%s %%} is missing", name)
		}
		text := p.advance(at[1])[:at[0]]
		return func(r *run) { r.write(text) }
	}
	panic(failure{errors.New("{% " + name + " %} is out of place or not supported; the tags are if, for, set and raw")})
}

func (p *parser) conditional() statement {
	defer p.descend()()
	test := p.expression()
	then, end := p.body("elif", "elseif", "else", "endif")
	otherwise := func(*run) {}
	switch end {
	case "elif", "elseif":
		otherwise = p.conditional()
	case "else":
		otherwise, _ = p.body("endif")
	}
	return func(r *run) {
		if truthy(test(r)) {
			then(r)
		} else {
			otherwise(r)
		}
	}
}

func (p *parser) loop() statement {
	names := []string{p.name()}
	for p.take(",") {
		names = append(names, p.name())
	}
	p.want("in")
	over := p.expression()
	body, end := p.body("else", "endfor")
	otherwise := func(*run) {}
	if end == "else" {
		otherwise, _ = p.body("endfor")
	}
	return func(r *run) {
		items := r.items(over(r))
		for i, item := range items {
			r.spend(0)
			index, count := float64(i), float64(len(items))
			scope := map[string]value{names[0]: item, "loop": &object{
				[]string{"index", "index0", "revindex", "revindex0", "first", "last", "length"},
				[]value{index + 1, index, count - index, count - index - 1, i == 0, index+1 == count, count},
			}}
			for j := 0; j < len(names) && len(names) > 1; j++ {
				scope[names[j]] = r.member(item, float64(j))
			}
			r.scopes = append(r.scopes, scope)
			body(r)
			r.scopes = r.scopes[:len(r.scopes)-1]
		}
		if len(items) == 0 {
			otherwise(r)
		}
	}
}
