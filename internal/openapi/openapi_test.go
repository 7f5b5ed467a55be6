package openapi

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

const file = "../../deploy/openapi.yaml"

var update = flag.Bool("update", false, "write the generated parts of "+file)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFile_IsCurrent(t *testing.T) {
	old, c := read(t, file), newComponents(t)
	text := old
	fill := func(part, lines string) {
		text = regexp.MustCompile(`(?s)# generated `+part+`\n.*? *# end\n`).ReplaceAllStringFunc(text, func(was string) string {
			return "# generated " + part + "\n" + lines + was[strings.LastIndex(strings.TrimSuffix(was, "\n"), "\n")+1:]
		})
	}
	fill("paths", callPaths()+adminPaths(c, old))
	fill("schemas", c.String())
	if *update {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if text != old {
		t.Errorf("%s is stale: go test ./internal/openapi -update", file)
	}
}

func TestFile_IsValid(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromFile(file)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestFile_HasEveryHeaderOfHourgate(t *testing.T) {
	text, header, found := read(t, file), regexp.MustCompile(`"(Hourgate-[\w-]+)"`), 0
	err := filepath.WalkDir("..", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			for _, m := range header.FindAllStringSubmatch(read(t, name), -1) {
				if found++; !strings.Contains(text, " "+m[1]+": {") && !strings.Contains(text, "name: "+m[1]+",") {
					t.Errorf("%s has the header %s, and the file does not", name, m[1])
				}
			}
		}
		return err
	})
	if err != nil || found < 20 {
		t.Errorf("found %d headers: %v", found, err)
	}
}
