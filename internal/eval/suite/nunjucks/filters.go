package nunjucks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

type filter func(call) value

// A call has the arguments of a filter, of which the first is its subject.
type call struct {
	*run
	args []value
}

// arg returns an argument, or a default if it is undefined.
func (c call) arg(i int, otherwise value) value {
	if i < len(c.args) && c.args[i] != nil {
		return c.args[i]
	}
	return otherwise
}

func (c call) word(i int, otherwise string) string { return c.text(c.arg(i, otherwise)) }
func (c call) subject() string                     { return c.word(0, "") }
func (c call) list() []value                       { return c.items(c.args[0]) }

// size returns an argument as a whole number from 0 to most.
func (c call) size(i int, otherwise float64, most int) int {
	if n := number(c.arg(i, otherwise)); n > 0 {
		return int(min(n, float64(most)))
	}
	return 0
}

func textual(change func(string) string) filter {
	return func(c call) value { return change(c.subject()) }
}

var (
	upper, lower, trim = textual(strings.ToUpper), textual(strings.ToLower), textual(strings.TrimSpace)

	escape    = textual(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;", "`", "&#96;", `\`, "&#92;").Replace)
	words     = regexp.MustCompile(`[^ ]+`)
	leadingNo = regexp.MustCompile(`^\s*[-+]?\d*\.?\d+`)
)

var filters = map[string]filter{
	"upper": upper, "lower": lower, "trim": trim, "escape": escape, "e": escape, "capitalize": textual(capitalize),
	"default": orDefault, "d": orDefault, "dump": dump, "join": join, "indent": indent, "truncate": truncate, "sort": sorted,
	"title":     textual(func(s string) string { return words.ReplaceAllStringFunc(s, capitalize) }),
	"urlencode": textual(func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }),
	"safe":      func(c call) value { return c.args[0] },
	"string":    func(c call) value { return c.subject() },
	"list":      func(c call) value { return c.list() },
	"first":     func(c call) value { return c.member(c.args[0], 0.0) },
	"last":      func(c call) value { return c.member(c.args[0], float64(len(c.list())-1)) },
	"abs":       func(c call) value { return math.Abs(number(c.args[0])) },
	"int":       func(c call) value { return parsed(c, math.Trunc) },
	"float":     func(c call) value { return parsed(c, func(n float64) float64 { return n }) },
	"replace":   func(c call) value { return replace(c, c.size(3, MaxText, MaxText)) },
	"length": func(c call) value {
		if text, ok := c.args[0].(string); ok {
			return c.member(text, "length")
		}
		return float64(len(c.list()))
	},
	"load": func(c call) value { // promptfoo's own
		v := fromJSON([]byte(c.subject()))
		if v == nil {
			failf("load was given text that is not JSON")
		}
		return v
	},
	"reverse": func(c call) value {
		items := c.list()
		slices.Reverse(items)
		if is[string](c.args[0]) {
			return c.join(items, "", c.text)
		}
		return items
	},
	"round": func(c call) value {
		scale := math.Pow(10, number(c.arg(1, 0.0)))
		switch n := number(c.args[0]) * scale; c.word(2, "") {
		case "ceil":
			return math.Ceil(n) / scale
		case "floor":
			return math.Floor(n) / scale
		default:
			return math.Floor(n+0.5) / scale
		}
	},
}

// methods are those of JavaScript's that prompts call.
var methods = map[string]filter{
	"toUpperCase": upper, "toLowerCase": lower, "trim": trim,
	"join":       func(c call) value { return c.join(c.list(), c.word(1, ","), c.text) },
	"replace":    func(c call) value { return replace(c, 1) },
	"includes":   func(c call) value { return c.holds(c.args[0], c.arg(1, nil)) },
	"startsWith": func(c call) value { return strings.HasPrefix(c.subject(), c.word(1, "")) },
	"endsWith":   func(c call) value { return strings.HasSuffix(c.subject(), c.word(1, "")) },
	"split": func(c call) value {
		items := []value{}
		for piece := range strings.SplitSeq(c.subject(), c.word(1, "")) {
			c.spend(0)
			items = append(items, piece)
		}
		return items
	},
}

var functions = map[string]filter{
	"range": func(c call) value {
		from, to, step := 0.0, number(c.arg(0, 0.0)), number(c.arg(2, 1.0))
		if len(c.args) > 1 {
			from, to = to, number(c.args[1])
		}
		items := []value{}
		for ; step > 0 && from < to || step < 0 && from > to; from += step {
			c.spend(0)
			items = append(items, from)
		}
		return items
	},
}

func capitalize(text string) string {
	_, first := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:first]) + strings.ToLower(text[first:])
}

func orDefault(c call) value {
	if c.args[0] == nil || truthy(c.arg(2, nil)) && !truthy(c.args[0]) {
		return c.arg(1, nil)
	}
	return c.args[0]
}

func parsed(c call, shape func(float64) float64) value {
	if digits := leadingNo.FindString(c.subject()); digits != "" {
		return shape(number(digits))
	}
	return c.arg(1, nil)
}

func dump(c call) value {
	const widest = 10 // as in JSON.stringify
	if c.args[0] == nil {
		return nil
	}
	text, step := c.dump(c.args[0], 0), strings.Repeat(" ", c.size(1, 0, widest))
	if given, ok := c.arg(1, nil).(string); ok {
		step = given[:min(len(given), widest)]
	}
	var indented bytes.Buffer
	if step == "" || json.Indent(&indented, []byte(text), "", step) != nil {
		return text
	}
	return c.text(indented.String())
}

func join(c call) value {
	return c.join(c.list(), c.word(1, ""), func(item value) string {
		if attribute := c.arg(2, nil); attribute != nil {
			item = c.member(item, attribute)
		}
		return c.text(item)
	})
}

func replace(c call, most int) value {
	text, old, replacement := c.subject(), c.word(1, ""), c.word(2, "")
	c.spend(min(strings.Count(text, old), most) * len(replacement))
	return strings.Replace(text, old, replacement, most)
}

func indent(c call) value {
	const widest = 1000
	text, margin := c.subject(), strings.Repeat(" ", c.size(1, 4, widest))
	c.spend(strings.Count(text, "\n") * len(margin))
	if text = strings.ReplaceAll(text, "\n", "\n"+margin); text != "" && truthy(c.arg(2, nil)) {
		return margin + text
	}
	return text
}

func truncate(c call) value {
	text, length := []rune(c.subject()), c.size(1, 255, MaxText)
	if len(text) <= length {
		return string(text)
	}
	kept := string(text[:length])
	if i := strings.LastIndexByte(string(text[:length+1]), ' '); i >= 0 && !truthy(c.arg(2, nil)) {
		kept = kept[:i]
	}
	return kept + c.word(3, "...")
}

// sorted takes whether to reverse, whether case counts, and the attribute to sort by.
func sorted(c call) value {
	key := func(v value) value {
		if attribute := c.arg(3, nil); attribute != nil {
			v = c.member(v, attribute)
		}
		if is[string](v) && !truthy(c.arg(2, nil)) {
			return strings.ToLower(c.text(v))
		}
		return v
	}
	items := c.list()
	slices.SortStableFunc(items, func(a, b value) int {
		a, b = key(a), key(b)
		if truthy(c.arg(1, nil)) {
			a, b = b, a
		}
		if is[string](a) && is[string](b) {
			return strings.Compare(c.text(a), c.text(b))
		}
		return cmp.Compare(number(a), number(b))
	})
	return items
}
