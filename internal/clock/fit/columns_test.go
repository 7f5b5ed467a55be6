package fit

import (
	"slices"
	"testing"
)

func FuzzParseChoices(f *testing.F) {
	f.Add("temperature=t:mC")
	f.Add("ppm=drift")
	f.Add("temp=:C")
	f.Fuzz(func(t *testing.T, text string) {
		l, err := parseChoices([]string{text})
		if err == nil && !slices.ContainsFunc(l[:], func(c column) bool { return c.name != "" }) {
			t.Errorf("%q is accepted, and chooses no column", text)
		}
	})
}
