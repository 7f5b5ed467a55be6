package pg

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	hint      = regexp.MustCompile(`INDEXED BY \w+`)
	spellings = strings.NewReplacer(`rowid`, `ctid`, `instr(`, `strpos(`, `x''`, `''::bytea`, `INSERT OR FAIL`, `INSERT`)
	parameter = regexp.MustCompile(`'[^']*'|CAST\(\? AS TEXT\)|\?\d*`)
)

// A kind is the type of an argument. SQLite takes a parameter's type from its value,
// and PostgreSQL would guess it from the statement, so each gets a cast.
type kind = byte

const (
	null kind = iota
	integer
	float
	text
	blob
)

var casts = [...]string{integer: "::bigint", float: "::float8", text: "::text", blob: "::bytea"}

func kindOf(v driver.Value) (kind, error) {
	switch v := v.(type) {
	case nil:
		return null, nil
	case int64, bool:
		return integer, nil
	case float64:
		return float, nil
	case string:
		return text, nil
	case []byte:
		if v == nil {
			return null, nil
		}
		return blob, nil
	}
	return null, fmt.Errorf("cannot store a %T", v)
}

// A rewritten statement is one of the store's, for arguments of certain kinds.
type rewritten struct {
	sql   string
	slots []slot
}

// A slot is a parameter, and says which argument fills it.
type slot struct {
	arg  int
	kind kind
}

// rewrites are kept by statement and kinds, of which the store has some hundreds.
var rewrites sync.Map

// rewrite returns a statement and its arguments as PostgreSQL takes them.
func rewrite(query string, args []driver.NamedValue) (_ string, _ []driver.NamedValue, err error) {
	kinds := make([]kind, len(args))
	for i, arg := range args {
		if kinds[i], err = kindOf(arg.Value); err != nil {
			return "", nil, err
		}
	}
	key := [2]string{query, string(kinds)}
	kept, ok := rewrites.Load(key)
	if !ok {
		if kept, err = newRewritten(query, kinds); err != nil {
			return "", nil, err
		}
		if len(args) > 0 { // the others may be built from values
			rewrites.Store(key, kept)
		}
	}
	r := kept.(*rewritten)
	values := make([]driver.NamedValue, len(r.slots))
	for i, s := range r.slots {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: s.value(args[s.arg].Value)}
	}
	return r.sql, values, nil
}

func newRewritten(query string, kinds []kind) (_ *rewritten, err error) {
	r, last := new(rewritten), 0
	r.sql = parameter.ReplaceAllStringFunc(spellings.Replace(hint.ReplaceAllString(query, "")), func(found string) string {
		if found[0] == '\'' {
			return found
		}
		n, _ := strconv.Atoi(found[1:])
		n = cmp.Or(n, last+1) // one with no number follows the highest so far
		if last = max(last, n); n < 1 || n > len(kinds) {
			err = fmt.Errorf("parameter %d has no argument", n)
			return found
		}
		s := slot{n - 1, kinds[n-1]}
		if s.kind == null {
			return "NULL"
		} else if found[0] == 'C' {
			s.kind = text
		}
		r.slots = append(r.slots, s)
		return "$" + strconv.Itoa(len(r.slots)) + casts[s.kind]
	})
	return r, err
}

func (s slot) value(arg driver.Value) driver.Value {
	switch v := arg.(type) {
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	case string:
		return escape(v)
	case []byte:
		if s.kind == text {
			return escape(string(v))
		}
	}
	return arg
}
