package suite

import (
	"strings"
	"testing"
)

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"openai:responses:gpt-5", "hourgate:assistant", "vertex:claude", "exec:a", "a/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if a, err := parseID(id); err == nil && (a.model == "" || a.dialect == "" || !strings.HasSuffix(id, a.model)) {
			t.Errorf("got %+v", a)
		}
	})
}
