package suite

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A body is a request's JSON in the making. A suite may set any field, so it cannot be a struct.
type body struct {
	json string
	err  error // the first
}

func (b *body) get(path string) gjson.Result { return gjson.Get(b.json, path) }

// raw sets a value, unless it is "".
func (b *body) raw(path, value string) {
	if value != "" {
		b.keep(sjson.SetRaw(b.json, path, value))
	}
}

func (b *body) text(path, value string)     { b.raw(path, quote(value)) }
func (b *body) number(path string, n int64) { b.raw(path, strconv.FormatInt(n, 10)) }

func (b *body) remove(paths ...string) {
	for _, path := range paths {
		b.keep(sjson.Delete(b.json, path))
	}
}

// spread sets each member of an object under a prefix.
func (b *body) spread(prefix string, members gjson.Result) {
	for key, value := range members.ForEach {
		b.raw(prefix+gjson.Escape(key.Str), value.Raw)
	}
}

func (b *body) keep(json string, err error) {
	b.err = cmp.Or(b.err, err)
	if err == nil {
		b.json = json
	}
}

func quote(text string) string { return string(neutral.Encode(text)) }

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

// object takes names and their JSON by turns, and leaves out those with none.
func object(pairs ...string) string {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			members = append(members, quote(pairs[i])+":"+pairs[i+1])
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}
