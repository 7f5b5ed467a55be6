package jsonscan

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// FuzzSkim holds the skimmer to the scanner at every depth, with an index and without.
func FuzzSkim(f *testing.F) {
	long := `"` + strings.Repeat(`a \"b\" \\`, 30) + `"`
	for _, seed := range []string{
		` {"a" : [1e+3, {"b":null}] ,"\u0063":"\\", "":{}} `, `[[],[[]],"]",true]`, `7`, `{"a`, `[}`, `{,:1]`, "[\x00]",
		`{"m":[{"c":` + long + `,` + long + `:` + long + `},` + long + `,{"c":[` + long + `]}],"z":` + long + `}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		var index Index
		if index.Parts(doc, func(Part) bool { return true }) != nil {
			for _, value := range index.Skim(doc).Parts { // which must come to an end
				for _, inner := range Skim(value).Parts {
					if len(inner) > len(value) {
						t.Errorf("%q has the longer part %q", value, inner)
					}
				}
			}
			return
		}
		var compare func(value []byte)
		compare = func(value []byte) {
			var want []string
			_ = Parts(value, func(p Part) bool {
				want = append(want, Unquote(p.Name), string(value[p.Start:p.End]))
				compare(value[p.Start:p.End])
				return true
			})
			for _, s := range []Skimmer{Skim(value), index.Skim(value), index.Skim(bytes.Clone(value))} {
				var got []string
				for name, part := range s.Parts {
					got = append(got, name, string(part))
				}
				if whole := s.Skip(); !slices.Equal(got, want) || !bytes.Equal(whole, bytes.TrimSpace(value)) {
					t.Fatalf("%q: got %q in %q, want %q", value, got, whole, want)
				}
			}
		}
		compare(doc)
	})
}

func TestIndex_SparesLongStringsASecondReading(t *testing.T) {
	doc := []byte(`{"list":[{"text":"` + strings.Repeat("a", longText) + `"},2]}`)
	var index Index
	if err := index.Parts(doc, func(Part) bool { return true }); err != nil {
		t.Fatal(err)
	}
	doc[len(doc)/2] = '"' // which a reader would take for the end
	var last string
	for _, item := range index.Skim(doc[len(`{"list":`) : len(doc)-1]).Parts {
		last = string(item)
	}
	if last != "2" {
		t.Errorf("the last item is %q", last)
	}
}

func FuzzUnquote(f *testing.F) {
	for _, seed := range []string{
		``, `plain é`, `\"\\\/\b\f\n\r\t`, `a\u00e9b\u0000`, `\ud83d\ude00`, `\ud83d`, `\ud83d\u0041z`, `\ude00\n`,
		`\ud83d\ud83d\ude00`, `\ude00\ude00`, "\xff\\n", `\`, `\u12`, `\x`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted := `"` + text + `"`
		if got, want := Unquote([]byte(quoted)), gjson.Parse(quoted).Str; got != want && Check([]byte(quoted)) == nil {
			t.Errorf("%s: got %q, want %q", quoted, got, want)
		}
	})
}
