package nunjucks

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
)

var (
	nameToken   = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*`)
	numberToken = regexp.MustCompile(`^\d+(\.\d+)?`)
	textToken   = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	escapes     = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\\`, `\`, `\"`, `"`, `\'`, `'`)
	constants   = map[string]value{"true": true, "false": false, "none": null{}, "null": null{}}
)

// take passes a token, if it comes next.
func (p *parser) take(token string) bool {
	p.skipSpace()
	if !strings.HasPrefix(p.rest, token) || nameToken.MatchString(token) && nameToken.FindString(p.rest) != token {
		return false
	}
	for _, end := range []string{"-}}", "-%}", "%}"} { // which start like operators
		if strings.HasPrefix(p.rest, end) && token != end {
			return false
		}
	}
	if p.terms++; p.terms > maxTerms {
		failf("a tag has more than %d terms", maxTerms)
	}
	p.advance(len(token))
	return true
}

func (p *parser) want(token string) {
	if !p.take(token) {
		failf("want %s; put {%% raw %%} and {%% endraw %%} around braces that are only text", token)
	}
}

func (p *parser) match(token *regexp.Regexp) string {
	p.skipSpace()
	return p.advance(len(token.FindString(p.rest)))
}

func (p *parser) name() string {
	name := p.match(nameToken)
	if name == "" {
		p.want("a name")
	}
	return name
}

func constant(v value) expression { return func(*run) value { return v } }

func (p *parser) expression() expression {
	defer p.descend()()
	then := p.binary(0)
	if !p.take("if") {
		return then
	}
	test, otherwise := p.binary(0), constant(nil)
	if p.take("else") {
		otherwise = p.expression()
	}
	return func(r *run) value {
		if truthy(test(r)) {
			return then(r)
		}
		return otherwise(r)
	}
}

// levels has the operators, from those that bind least.
var levels = [][]string{
	{"or"}, {"and"}, {"not", "in", "is"}, {"===", "!==", "==", "!=", "<=", ">=", "<", ">"}, {"~"}, {"+", "-"}, {"*", "//", "/", "%"},
}

func (p *parser) binary(level int) expression {
	if level == len(levels) {
		return p.filtered()
	}
	if levels[level][0] == "not" && p.take("not") {
		return negated(p.binary(level))
	}
	left := p.binary(level + 1)
	for {
		i := slices.IndexFunc(levels[level], p.take)
		switch {
		case i < 0:
			return left
		case levels[level][i] == "is":
			left = p.test(left)
		case levels[level][i] == "not":
			p.want("in")
			left = negated(operation("in", left, p.binary(level+1)))
		default:
			left = operation(levels[level][i], left, p.binary(level+1))
		}
	}
}

func negated(e expression) expression { return func(r *run) value { return !truthy(e(r)) } }

func operation(op string, left, right expression) expression {
	return func(r *run) value {
		a := left(r)
		switch {
		case op == "or" && truthy(a), op == "and" && !truthy(a):
			return a
		case op == "or", op == "and":
			return right(r)
		}
		return r.operate(op, a, right(r))
	}
}

func is[T any](v value) bool {
	_, ok := v.(T)
	return ok
}

var tests = map[string]func(value) bool{
	"defined": func(v value) bool { return v != nil }, "undefined": func(v value) bool { return v == nil },
	"none": is[null], "null": is[null], "string": is[string], "number": is[float64], "mapping": is[*object], "truthy": truthy,
	"iterable": func(v value) bool { return is[[]value](v) || is[string](v) },
	"even":     func(v value) bool { return math.Mod(number(v), 2) == 0 },
	"odd":      func(v value) bool { return math.Mod(number(v), 2) == 1 },
}

func (p *parser) test(subject expression) expression {
	not := p.take("not")
	test := known(tests, "test", p.name())
	return func(r *run) value { return test(subject(r)) != not }
}

func known[T any](table map[string]T, what, name string) T {
	found, ok := table[name]
	if !ok {
		failf("the %s %q is not supported%s", what, name, config.Suggest(name, maps.Keys(table)))
	}
	return found
}

func (p *parser) filtered() expression {
	var e expression
	if p.take("-") {
		e = operation("-", constant(0.0), p.postfix())
	} else {
		e = p.postfix()
	}
	for p.take("|") {
		f, args := known(filters, "filter", p.name()), []expression{e}
		if p.take("(") {
			args = append(args, p.list(")")...)
		}
		e = apply(f, args)
	}
	return e
}

// apply calls a filter, whose first argument is its subject.
func apply(f filter, args []expression) expression {
	return func(r *run) value { return f(call{r, evaluate(r, args)}) }
}

func evaluate(r *run, list []expression) []value {
	values := make([]value, len(list))
	for i, e := range list {
		r.spend(0)
		values[i] = e(r)
	}
	return values
}

func (p *parser) list(end string) (items []expression) {
	for !p.take(end) {
		items = append(items, p.expression())
		if !p.take(",") {
			p.want(end)
			break
		}
	}
	return items
}

func (p *parser) postfix() expression {
	e := p.primary()
	for {
		owner, key := e, expression(nil)
		switch {
		case p.take("["):
			key = p.expression()
			p.want("]")
		case p.take("."):
			name := p.name()
			key = constant(name)
			if p.take("(") {
				e = apply(known(methods, "method", name), append([]expression{owner}, p.list(")")...))
				continue
			}
		default:
			return e
		}
		e = func(r *run) value { return r.member(owner(r), key(r)) }
	}
}

func (p *parser) primary() expression {
	if text := p.match(textToken); text != "" {
		return constant(escapes.Replace(text[1 : len(text)-1]))
	}
	if text := p.match(numberToken); text != "" {
		n, _ := strconv.ParseFloat(text, 64) // too many digits make infinity, as in JavaScript
		return constant(n)
	}
	switch {
	case p.take("("):
		e := p.expression()
		p.want(")")
		return e
	case p.take("["):
		items := p.list("]")
		return func(r *run) value { return evaluate(r, items) }
	}
	name := p.name()
	if v, ok := constants[name]; ok {
		return constant(v)
	}
	if p.take("(") {
		return apply(known(functions, "function", name), p.list(")"))
	}
	return func(r *run) value { return r.lookUp(name) }
}
