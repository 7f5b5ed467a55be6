// Package layers holds the imports of internal/ to the table of layers in docs/architecture.md.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

const internal = "github.com/hourgate/hourgate/internal/"

// A table has the row of each package that it names, counted from the top.
type table map[string]int

func readTable(t *testing.T) table {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(page), "| Packages | Job |\n")
	text, _, _ = strings.Cut(text, "\n\n")
	rows, quoted := table{}, regexp.MustCompile("`(.+?)`")
	for row, line := range strings.Split(text, "\n") {
		packages, _, _ := strings.Cut(line, " | ")
		for _, name := range quoted.FindAllStringSubmatch(packages, -1) {
			rows[name[1]] = row
		}
	}
	return rows
}

// entry returns the name that covers a package: its own, or else that of the nearest folder around it.
func (rows table) entry(pkg string) (name string, found bool) {
	for name = pkg; name != "."; name = path.Dir(name) {
		if _, found := rows[name]; found {
			return name, true
		}
	}
	return "", false
}

func TestPackagesImportOnlyFromRowsBelow(t *testing.T) {
	rows := readTable(t)
	err := fs.WalkDir(os.DirFS(".."), ".", func(file string, _ fs.DirEntry, err error) error {
		if path.Base(file) == "testdata" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		from, found := rows.entry(path.Dir(file))
		if !found {
			t.Errorf("%s is in no row of the table", path.Dir(file))
			return fs.SkipDir
		}
		source, err := parser.ParseFile(token.NewFileSet(), "../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range source.Imports {
			pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), internal)
			if to, found := rows.entry(pkg); ours && found && to != from && rows[to] <= rows[from] {
				t.Errorf("%s imports %s, which is not in a row below %s", file, pkg, from)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
