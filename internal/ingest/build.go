package ingest

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/record"
)

// A builder makes one record after another, in the same memory.
type builder struct {
	*format
	layout  *layout
	style   cell.Style
	defused bool // text that a spreadsheet would run has a quote before it
	summary *Summary
	warned  [numFields]bool
	endings map[string]ending
	zoned   *column // whose name gave some time its zone

	call    record.Record
	attempt [1]record.Attempt
	targets [numFields]any
}

// isText says which fields are free text.
var isText = func() (text [numFields]bool) {
	for f, target := range targets(new(record.Record)) {
		_, text[f] = target.(*string)
	}
	text[fError] = true
	return text
}()

func newBuilder(l *layout, style cell.Style, isTable bool, summary *Summary) *builder {
	b := &builder{format: l.format, layout: l, style: style, defused: isTable && l.format.own, summary: summary, endings: map[string]ending{}}
	b.targets = targets(&b.call)
	return b
}

var (
	errYesOrNo  = errors.New("is neither true nor false")
	errNegative = errors.New("is negative")
	errAttempts = errors.New("is not a list of attempts")
	errNoCall   = errors.New("it has no duration, outcome or tokens")
)

// build fills b.call. Its error is [unwanted] or says why r cannot be read.
func (b *builder) build(r *row) error {
	call := &b.call
	*call = record.Record{}
	call.Source, call.Operation = record.Import, record.Generate
	if err := b.sift(r); err != nil {
		return err
	}
	unread, err := b.setAll(r)
	if err != nil {
		return err
	}
	said, err := b.judge(r)
	if err != nil {
		return err
	}
	// A failure counts without its durations, or a bad hour would look better than it was.
	if unread != nil && call.Outcome == record.OK {
		return unread
	}
	if err := b.setTimes(r); err != nil {
		return err
	}
	if !b.own {
		b.countTokens(r)
		if b.amend != nil {
			b.amend(b, r)
		}
		b.derive(r)
	}
	if !said && call.Timing == (record.Timing{}) && call.Usage == (record.Usage{}) {
		return errNoCall
	}
	return b.attempts(r)
}

// sift leaves out what is no call to a provider, and sets the operation of the rest.
func (b *builder) sift(r *row) error {
	if b.keep != nil {
		if err := b.keep(r); err != nil {
			return err
		}
	}
	// In a log of unknown make, a hit with cached tokens is the provider's prompt cache.
	if r.is(fCacheHit) && (b.format != usual || strings.Trim(r.text(fCached), "0.,") == "") {
		return cacheHits
	}
	if !r.has(fOperation) {
		return nil
	}
	name := cell.Fold(r.text(fOperation))
	switch op := record.Operation(name); {
	case slices.Contains(record.Operations, op):
		b.call.Operation = op
	case strings.Contains(name, "embed"):
		b.call.Operation = record.Embed
	case !b.nested && containsAny(name, "image", "speech", "audio", "transcri", "video", "rerank", "moderation", "mcp", "batch", "count_tokens"):
		return notCalls
	}
	return nil
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// doubt warns of the first value of a field that is not understood, and yet does not cost its row.
func (b *builder) doubt(r *row, f field, cause error, consequence string) {
	if !b.warned[f] {
		b.warned[f] = true
		b.summary.warn("line %d: %v; such values %s", r.line, &fault{r.values[f], cause}, consequence)
	}
}

// attempts takes those that the row lists, or else makes one of the call.
func (b *builder) attempts(r *row) error {
	call := &b.call
	if list := r.values[fAttempts]; list.from != nil && list.text[0] == '[' {
		if len(list.text) > maxList {
			return &fault{list, errAttempts}
		}
		parsed, err := record.ParseStored(`{"attempts":` + list.text + `}`)
		if err != nil && b.own {
			return &fault{list, errAttempts}
		}
		// Another tool's list of that name has no outcomes of Hourgate's.
		if err == nil && !slices.ContainsFunc(parsed.Attempts, func(a record.Attempt) bool { return !slices.Contains(record.Outcomes, a.Outcome) }) {
			call.Attempts = parsed.Attempts
		}
		for i := range call.Attempts {
			a := &call.Attempts[i]
			if a.Kind = cmp.Or(a.Kind, record.First); !b.own {
				a.Provider, a.Model, a.Error = cmp.Or(a.Provider, call.Provider), cmp.Or(a.Model, call.Model), describe(&a.Result)
			}
		}
	}
	if len(call.Attempts) > 0 || b.own && call.Provider == "" && call.Outcome != record.OK {
		return nil
	}
	a := &b.attempt[0]
	a.Kind, a.Result, a.ProviderRequestID = record.First, call.Result, b.label(r.text(fRequestID))
	call.Attempts = b.attempt[:]
	return nil
}
