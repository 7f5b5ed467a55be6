package ingest

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// setAll parses the values of r. It returns the first duration that cannot be
// read, and as an error, one that raises a question about its whole column.
func (b *builder) setAll(r *row) (unread *fault, err error) {
	for _, f := range r.used {
		if b.targets[f] == nil {
			continue
		}
		switch err := b.set(f, r.values[f]); {
		case err == nil:
		case !f.isDuration():
			b.doubt(r, f, err, "are read as unknown")
		case asksUser(err):
			return nil, &fault{r.values[f], err}
		case unread == nil:
			unread = &fault{r.values[f], err}
		}
	}
	if unread != nil { // some scripts write "timeout" where the duration would be
		if e := b.recall(unread.text); e.failed || e.outcome != "" && e.outcome != record.OK {
			r.assume(fError, unread.text)
		}
	}
	return unread, nil
}

// set parses a value into its target.
func (b *builder) set(f field, v value) (err error) {
	switch target := b.targets[f].(type) {
	case *string:
		*target = b.label(v.text)
	case *record.Opt[int64]:
		target.V, err = b.style.Count(v.text)
		target.Valid = err == nil
	case *record.Opt[float64]:
		if f.isDuration() {
			return b.setDuration(f, v, target)
		}
		amount, err := b.style.Amount(v.text)
		if err == nil && amount < 0 && f != fClockShift {
			err = errNegative
		}
		if err == nil {
			*target = record.Some(amount)
		}
		return err
	case *bool:
		var ok bool
		if *target, ok = cell.Bool(v.text); !ok {
			return errYesOrNo
		}
	case *record.Opt[bool]:
		target.V, target.Valid = cell.Bool(v.text)
	case *record.Source:
		setWord(target, v.text, record.Sources...)
	case *record.Dialect:
		setWord(target, v.text, dialects.Names...)
	case *record.Thinking:
		setWord(target, v.text, record.NoThinking, record.ShownThinking, record.HiddenThinking)
	case *record.Cache:
		setWord(target, v.text, record.Warm, record.Cold)
	case *map[string]string:
		*target = parseTags(v.text)
	case *[]string:
		for _, item := range gjson.Parse(v.text).ForEach {
			*target = append(*target, item.Str)
		}
	}
	return err
}

// setWord passes over other words, since another tool's column of the same name means something else.
func setWord[T ~string](target *T, text string, known ...T) {
	if i := slices.Index(known, T(cell.Fold(text))); i >= 0 {
		*target = known[i]
	}
}

func (b *builder) label(text string) string {
	if b.defused && len(text) > 1 && text[0] == '\'' && strings.IndexByte("=+-@\t\r\n", text[1]) >= 0 {
		text = text[1:]
	}
	if len(text) > rollup.MaxLabel && !b.own {
		return rollup.Label(text)
	}
	return text
}

// maxList is the most JSON that a row's tags or attempts may take.
const maxList = 256 << 10

func parseTags(text string) map[string]string {
	if text[0] != '{' || len(text) > maxList {
		return nil
	}
	tags := map[string]string{}
	for name, v := range gjson.Parse(text).ForEach {
		if v.Type != gjson.JSON && v.Type != gjson.Null {
			tags[name.Str] = textOf(v)
		}
	}
	return tags
}
