package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
	"github.com/hourgate/hourgate/internal/record"
)

// A file is one reading of one input.
type file struct {
	*Reader
	ctx        context.Context
	input      *rows.Input
	summary    *Summary
	visit      func(*record.Record) error
	needsTimes bool

	layout      *layout  // nil until a header or a first row has shown the format
	strangeKeys []string // of an object that was no row
	builder     *builder // nil until the columns are known to be enough
	spans       *spans   // nil unless the format's rows nest
	separator   byte
	zoneFrom    string
	rows        int
}

func (r *Reader) newFile(ctx context.Context, path string) *file {
	return &file{Reader: r, ctx: ctx, summary: &Summary{File: path, Reasons: []string{}, LeftOut: []LeftOut{}, Warnings: []string{}}}
}

func (f *file) read() error {
	err := rows.Read(f.input, f.decoder(), &pass{file: f, each: f.take, broken: f.summary.skip})
	if f.spans != nil && f.ctx.Err() == nil {
		err = cmp.Or(err, f.spans.flush())
	}
	if f.builder != nil {
		f.describeTimes()
	}
	switch {
	case err != nil || f.summary.Records > 0:
		return err
	case f.layout != nil || f.summary.Skipped > 0:
		return f.summary.nothingUsable()
	case len(f.strangeKeys) == 0:
		return errors.New("it holds no rows")
	}
	return noDurations(f.strangeKeys)
}

// surveyRows is how many objects may pass before a key first shows.
const surveyRows = 10_000

const timeless = "so its calls have no place in the store; `hourgate report` gives their percentiles"

// begin checks the columns of a table, or if it is nil, of objects.
func (f *file) begin(table *rows.Table) error {
	l := f.layout
	if table == nil { // objects have no header, and the first may lack a key that others have
		n := 0
		f.lookAhead(func(*row) bool {
			n++
			return n > surveyRows || l.hasTimes() && l.hasDurations() && f.checkColumns() == nil
		})
	}
	f.summary.Format = l.format.name
	if err := f.checkColumns(); err != nil {
		return err
	}
	switch {
	case !l.hasTimes() && f.needsTimes && l.format.timeless:
		return fmt.Errorf("%s records no timestamps, %s", l.format.name, timeless)
	case !l.hasTimes() && f.needsTimes:
		return fmt.Errorf("it has no timestamps, %s. If one of %s holds them, name it with --column at=NAME", timeless, quoted(l.listed))
	case !l.hasTimes() && !l.format.timeless:
		f.summary.warn("no column holds a time; if one does, name it with --column at=NAME")
	case !l.hasDurations():
		f.summary.warn("no column holds a duration, so it tells only when calls came")
	}
	f.builder = newBuilder(l, f.startStyle(l.format, table), table != nil, f.summary)
	if l.format.nested {
		f.spans = newSpans(f.deliver, f.summary)
	}
	if table != nil && len(table.Others) > 0 {
		f.summary.warn("only the sheet %q is read, and not %s", table.Sheet, quoted(table.Others))
	}
	return nil
}

func (f *file) checkColumns() error {
	l := f.layout
	for i, ch := range f.chosen {
		if ch.name != "" && !l.met[i] {
			return fmt.Errorf("--column names %q, but it has only %s", ch.written, quoted(l.listed))
		}
	}
	// A trace of arrivals has no durations. But a name that is not known may be one.
	arrivals := l.hasTimes() && (!l.unknown && (l.has[fInput] || l.has[fOutput]) ||
		slices.ContainsFunc(f.chosen, func(ch choice) bool { return ch.field == fTotal }))
	if !l.hasDurations() && !arrivals && l.format == usual {
		return noDurations(l.listed)
	}
	return nil
}

func noDurations(names []string) error {
	return fmt.Errorf("found no duration of a call among %s; name one with --column total=NAME:UNIT or --column first_token=NAME:UNIT", quoted(names))
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = fmt.Sprintf("%.40q", name)
	}
	if len(list) == maxListed {
		list = append(list, "…")
	}
	return strings.Join(list, ", ")
}

func (f *file) startStyle(of *format, table *rows.Table) cell.Style {
	s := f.style
	switch {
	case f.o.InputZone != nil:
		s.Zone, s.ZoneIsSet, f.zoneFrom = f.o.InputZone, true, "as --input-tz says"
	case of.utc:
		s.Zone, f.zoneFrom = time.UTC, "the zone of "+of.name+" exports; --input-tz names another"
	default:
		s.Zone, f.zoneFrom = cmp.Or(f.o.Zone, time.UTC), "the zone of --tz; --input-tz names another"
	}
	if table != nil {
		f.separator, s.SerialDay = table.Separator, table.DayZero()
	}
	switch {
	case table == nil:
		s.Point = cell.PointCertain
	case f.separator == 0:
		s.Point = cell.PointMixed
	case f.separator == ';':
		s.Point = cell.PointDoubtful
	}
	return s
}

func (f *file) describeTimes() {
	s := &f.builder.style
	if s.Zoneless {
		f.summary.warn("its times name no zone, and are read in %s, %s", s.Zone, f.zoneFrom)
	}
	col := f.builder.zoned
	if col != nil {
		f.summary.warn("the times in %q are read in %s, as that name says; --input-tz names another zone", col.name, col.zone)
	}
	if (s.Zoneless || col != nil) && !s.HasClock {
		f.summary.warn("its times are dates alone, so every call falls at midnight")
	}
}

// take makes a record of a row, or counts why it cannot.
func (f *file) take(r *row) error {
	if f.rows++; f.rows%4096 == 1 && f.ctx.Err() != nil {
		return f.ctx.Err()
	}
	if f.builder == nil {
		if err := f.begin(nil); err != nil {
			return err
		}
	}
	if f.spans != nil && !f.spans.note(r) {
		return nil
	}
	return f.build(r)
}

func (f *file) build(r *row) error {
	switch err := f.builder.build(r); {
	case err != nil:
		return f.refuse(r, err)
	case f.spans != nil:
		return f.spans.hold(r, &f.builder.call)
	}
	return f.deliver(&f.builder.call)
}

// refuse counts a row that gave no record, unless the rest of the file can tell how to read it.
func (f *file) refuse(r *row, why error) error {
	if kind, ok := errors.AsType[unwanted](why); ok {
		f.summary.leaveOut(kind)
		return nil
	}
	bad, ok := errors.AsType[*fault](why)
	if !ok || !asksUser(bad.cause) {
		f.summary.skip(r.line, 1, why.Error())
		return nil
	}
	if err := f.settle(bad); err != nil {
		return fmt.Errorf("line %d: %w", r.line, err)
	}
	return f.build(r)
}

func (f *file) deliver(call *record.Record) error {
	f.summary.Records++
	return f.visit(call)
}
