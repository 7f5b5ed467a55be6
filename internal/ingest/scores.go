package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
	"github.com/hourgate/hourgate/internal/record"
)

const maxScores = 500_000 // rows of one file

// A Score is a row of a file of scores.
type Score struct {
	At    time.Time
	Model string
	// Case joins the row's case, split and metric. It is empty if the row names no case.
	Case  string
	Value record.Opt[float64] // from 0 to 1
}

// The fields of a score.
const (
	sAt = iota
	sDate
	sHour
	sScore
	sModel
	sCase
	sSplit
	sMetric
	scoreFields
)

// scoreNames has each field's own name, and then the others that it goes by, the better first.
var scoreNames = [scoreFields][]string{
	sAt:     strings.Fields("at timestamp datetime starttime startedat createdat ts time 时间 时间戳"),
	sDate:   strings.Fields("date day 日期"),
	sHour:   strings.Fields("hour 小时"),
	sScore:  strings.Fields("score accuracy passed pass correct success value 得分 分数"),
	sModel:  strings.Fields("model modelname target provider variant 模型"),
	sCase:   strings.Fields("case caseid scenario test testid task taskid question questionid"),
	sSplit:  strings.Fields("split subset"),
	sMetric: strings.Fields("metric metricname scorer"),
}

type scoreRow struct {
	line  int
	cells [scoreFields]string
}

// A scoreFile gathers a file's rows, since a later one may tell how an earlier one is meant. It is a [rows.Sink].
type scoreFile struct {
	*file
	names   [scoreFields][]string
	wanted  []string // columns that the user named
	full    float64  // marks
	table   *rows.Table
	header  []string
	columns [scoreFields]int
	all     []scoreRow
}

// ReadScores reads a file of scores. Each of columns is FIELD=NAME, and score=NAME:100 says what full marks are.
func (r *Reader) ReadScores(ctx context.Context, name string, in io.Reader, columns []string) ([]Score, *Summary, error) {
	f := &scoreFile{file: r.newFile(ctx, name), names: scoreNames, full: 1}
	for _, text := range columns {
		if err := f.choose(text); err != nil {
			return nil, f.summary, err
		}
	}
	err := rows.Read(in, r.decoder(), f)
	var scores []Score
	if err == nil {
		scores, err = f.scores()
	}
	if err != nil {
		return nil, f.summary, fmt.Errorf("%s: %w", name, err)
	}
	return scores, f.summary, nil
}

func (f *scoreFile) choose(text string) error {
	name, column, ok := strings.Cut(text, "=")
	field := slices.IndexFunc(scoreNames[:], func(names []string) bool { return slices.Contains(names, cell.Squash(name)) })
	if !ok || field < 0 {
		return fmt.Errorf("--column %q: want FIELD=NAME, where FIELD is at, date, hour, score, model, case, split or metric", text)
	}
	if i := strings.LastIndexByte(column, ':'); i >= 0 && field == sScore {
		full, err := strconv.ParseUint(column[i+1:], 10, 32)
		if err != nil || full == 0 {
			return fmt.Errorf("--column %q: what follows the colon is full marks, such as 100", text)
		}
		f.full, column = float64(full), column[:i]
	}
	f.names[field] = []string{cell.Squash(column)}
	if column != "" {
		f.wanted = append(f.wanted, column)
	}
	return nil
}

// place returns where each field is among some names, or -1.
func (f *scoreFile) place(header []string) (columns [scoreFields]int) {
	squashed := make([]string, len(header))
	for i, name := range header {
		squashed[i] = cell.Squash(name)
	}
	for field, names := range f.names {
		columns[field] = -1
		for _, name := range names {
			if columns[field] < 0 && name != "" {
				columns[field] = slices.Index(squashed, name)
			}
		}
	}
	return columns
}

func (f *scoreFile) Score(header []string) (score int) {
	for _, column := range f.place(header) {
		if column >= 0 {
			score++
		}
	}
	return score
}

func (f *scoreFile) Header(header []string, table rows.Table) error {
	f.header, f.columns, f.table = slices.Clone(header), f.place(header), &table
	if len(table.Others) > 0 {
		f.summary.warn("only the sheet %q is read, and not %s", table.Sheet, quoted(table.Others))
	}
	return f.lacks()
}

// lacks says what the header does not have.
func (f *scoreFile) lacks() error {
	listed := quoted(f.header[:min(len(f.header), maxListed)])
	for _, name := range f.wanted {
		if !slices.ContainsFunc(f.header, func(has string) bool { return cell.Squash(has) == cell.Squash(name) }) {
			return fmt.Errorf("--column names %q, but it has only %s", name, listed)
		}
	}
	switch {
	case f.columns[sScore] < 0:
		return fmt.Errorf("found no score among %s; name it with --column score=NAME", listed)
	case f.columns[sAt] < 0 && f.columns[sDate] < 0:
		return fmt.Errorf("found no time among %s; name it with --column at=NAME", listed)
	}
	return nil
}

func (f *scoreFile) Cells(line int, cells []string) error {
	switch width := len(f.header); {
	case isBlank(cells), f.columns[sScore] < len(cells) && cells[f.columns[sScore]] == f.header[f.columns[sScore]]:
		return nil
	case len(cells) <= f.columns[sScore], len(cells) > width && !isBlank(cells[width:]):
		f.Broken(line, 1, fmt.Sprintf("its cells number %d, and the header's %d", len(cells), width))
		return nil
	}
	return f.keep(line, cells)
}

func (f *scoreFile) keep(line int, cells []string) error {
	if len(f.all) == maxScores {
		return fmt.Errorf("it has more than %d rows", maxScores)
	}
	row := scoreRow{line: line}
	for field, column := range f.columns {
		if column >= 0 && column < len(cells) {
			row.cells[field] = strings.Clone(strings.TrimSpace(cells[column]))
		}
	}
	f.all = append(f.all, row)
	return f.ctx.Err()
}

// members takes an object's keys for the header, and returns its values.
func (f *scoreFile) members(object string) (cells []string) {
	f.header = f.header[:0]
	for key, value := range gjson.Parse(object).ForEach {
		if f.header = append(f.header, key.Str); value.Type == gjson.Number {
			cells = append(cells, value.Raw)
		} else {
			cells = append(cells, value.String())
		}
	}
	f.columns = f.place(f.header)
	return cells
}

func (f *scoreFile) IsRow(object string) bool {
	f.members(object)
	return f.lacks() == nil
}

func (f *scoreFile) Object(line int, object string) error { return f.keep(line, f.members(object)) }

func (f *scoreFile) Broken(line, n int, why string) { f.summary.skip(line, n, why) }

func (f *scoreFile) scores() (scores []Score, err error) {
	if len(f.all) == 0 && len(f.header) > 0 && f.lacks() != nil {
		return nil, f.lacks()
	}
	style := f.startStyle(usual, f.table)
	for i := range f.all {
		_, _ = f.parse(&f.all[i], &style) // for the style to learn from
	}
	for i := range f.all {
		switch s, err := f.parse(&f.all[i], &style); {
		case errors.Is(err, cell.ErrDateOrder):
			return nil, fmt.Errorf("line %d: %w; say which with --date-order dmy, mdy or ymd", f.all[i].line, err)
		case errors.Is(err, errOverFull):
			return nil, fmt.Errorf("line %d: %w; say what they are with --column score=NAME:100", f.all[i].line, err)
		case errors.Is(err, cell.ErrDecimal):
			return nil, fmt.Errorf("line %d: %w; %s", f.all[i].line, err, nameTheMark)
		case err != nil:
			f.summary.skip(f.all[i].line, 1, err.Error())
		default:
			scores = append(scores, s)
		}
	}
	if len(scores) == 0 {
		return nil, f.summary.nothingUsable()
	}
	if style.Zoneless {
		f.summary.warn("its times name no zone, and are read in %s, %s", style.Zone, f.zoneFrom)
	}
	if style.Zoneless && !style.HasClock {
		f.summary.warn("its times are dates alone, so every score falls at midnight")
	}
	return scores, nil
}

var errOverFull = errors.New("is more than full marks")

func (f *scoreFile) parse(row *scoreRow, style *cell.Style) (s Score, err error) {
	c := &row.cells
	when := c[sAt]
	switch {
	case when == "":
		when = cell.JoinHour(c[sDate], c[sHour])
	case c[sDate] != "":
		when = cell.Join(c[sDate], when)
		if when == c[sDate] {
			when = c[sAt]
		}
	}
	if s.At, err = style.Time(when, 0); err != nil {
		return s, fmt.Errorf("the time %.40q %w", when, err)
	}
	s.Model = cmp.Or(f.renames[c[sModel]], c[sModel])
	if c[sCase] != "" {
		s.Case = strings.Join(c[sCase:], "\x00")
	}
	if cell.IsNull(c[sScore]) {
		return s, nil
	}
	value, err := f.mark(c[sScore], style)
	if err != nil {
		return s, fmt.Errorf("the score %.40q %w", c[sScore], err)
	}
	s.Value = record.Some(value)
	return s, nil
}

// mark reads a number, a percentage or a verdict.
func (f *scoreFile) mark(text string, style *cell.Style) (float64, error) {
	full := f.full
	if number, ok := strings.CutSuffix(text, "%"); ok {
		text, full = strings.TrimSpace(number), 100
	}
	value, err := style.Amount(text)
	switch {
	case value < 0:
		return 0, errNegative
	case value > full:
		return 0, errOverFull
	case err == nil:
		return value / full, nil
	}
	passed, ok := cell.Bool(text)
	switch word := strings.TrimSuffix(cell.Fold(text), "ed"); {
	case passed, word == "pass":
		return 1, nil
	case ok, word == "fail":
		return 0, nil
	}
	return 0, err
}
