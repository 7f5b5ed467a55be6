package suite

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/ingest/rows"
)

// A sheet gathers the rows of a table as maps. Unlike a log's, none of them may be lost.
type sheet struct {
	*loader
	file  string
	used  map[string]bool // the words in the prompts' tags
	names []string
	rows  []*node
}

var word = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// encodingAdvice matches the end of an error of [rows.Read] that names a flag which evals do not have.
var encodingAdvice = regexp.MustCompile(`; [^;]* with --encoding.*`)

// table reads CSV with any usual separator, or a workbook.
func (l *loader) table(path string, data []byte) []*node {
	s := sheet{loader: l, file: path, used: map[string]bool{"prompt": true}}
	for _, p := range l.Prompts {
		for _, name := range word.FindAllString(strings.Join(anyTag.FindAllString(p.Raw, -1), " "), -1) {
			s.used[name] = true
		}
	}
	if err := rows.Read(bytes.NewReader(data), transform.Nop, &s); err != nil {
		l.fail(nil, "%s: %s", path, encodingAdvice.ReplaceAllString(err.Error(), "; save the file as UTF-8"))
	}
	return s.rows
}

// Score counts the names that the prompts use or that are promptfoo's own.
func (s *sheet) Score(names []string) (score int) {
	for _, name := range names {
		if name = strings.TrimSpace(name); s.used[name] || strings.HasPrefix(name, "__") && !strings.ContainsAny(name, ",;\t|") {
			score++
		}
	}
	return score
}

func (s *sheet) Header(names []string, _ rows.Table) error {
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" && !strings.HasPrefix(name, "__expected") && slices.Contains(s.names, name) {
			return fmt.Errorf("two columns are named %q", name)
		}
		s.names = append(s.names, name)
	}
	return nil
}

func (s *sheet) Cells(line int, cells []string) error {
	if all := strings.TrimSpace(strings.Join(cells, "")); all == "" || all == "```" { // a fence is left from pasting
		return nil
	}
	row := &node{place: place{s.file, line}, kind: mapKind}
	if len(cells) > len(s.names) && strings.TrimSpace(strings.Join(cells[len(s.names):], "")) != "" {
		s.fail(row, "the row has %d cells and the header %d; put quotes around a cell that holds the separator", len(cells), len(s.names))
	}
	for i, name := range s.names {
		cell := ""
		if i < len(cells) {
			cell = strings.ReplaceAll(cells[i], "\r\n", "\n")
		}
		if err := s.spend(row.place, cell, 0); err != nil {
			return errors.New("the table is too large")
		}
		if name != "" {
			row.add(textAt(row.place, name), textAt(row.place, cell))
		}
	}
	s.rows = append(s.rows, row)
	return nil
}

func (*sheet) IsRow(string) bool { return true }

func (*sheet) Object(int, string) error {
	return errors.New("this is JSON, so its name must end in .json or .jsonl")
}

func (s *sheet) Broken(line, _ int, why string) { s.fail(&node{place: place{s.file, line}}, "%s", why) }

// testOfRow makes a test of variables and of the columns that start with two underscores.
func (l *loader) testOfRow(row *node) *node {
	at := func(k kind) *node { return &node{place: row.place, kind: k} }
	test, vars, options, asserts := at(mapKind), at(mapKind), at(mapKind), at(listKind)
	for key, cell := range row.members() {
		name, special := strings.CutPrefix(strings.ToLower(key.text), "__")
		switch short := textAt(key.place, name); {
		case strings.HasPrefix(name, "_expected"): // as a variable, it would let every test pass
			l.fail(&node{place: place{file: row.file}}, "the column %q needs two underscores", key.text)
		case !special:
			vars.add(key, cell)
		case cell.absent() || strings.TrimSpace(l.plain(cell)) == "", name == "metric", strings.HasPrefix(name, "metadata"):
		case strings.HasPrefix(name, "expected"):
			a := l.assertionOf(cell)
			a.set("metric", row.get("__metric"))
			asserts.items = append(asserts.items, a)
		case name == "prefix", name == "suffix":
			options.add(short, cell)
		case name == "threshold": // a spreadsheet may write a decimal comma
			test.add(short, textAt(cell.place, strings.Replace(cell.text, ",", ".", 1)))
		case name == "description":
			test.add(short, cell)
		case name == "provideroutput":
			test.set("providerOutput", cell)
		case strings.HasPrefix(name, "config:"):
			l.unsupported(&node{place: place{file: row.file}}, "the column %s", key.text)
		default:
			l.fail(&node{place: place{file: row.file}}, "unknown column %q%s", key.text,
				config.Suggest(key.text, strings.FieldsSeq("__expected __description __threshold __metric __prefix __suffix __metadata")))
		}
	}
	test.set("vars", vars)
	test.set("options", options)
	test.set("assert", asserts)
	return test
}
