package eventlog

import (
	"strings"
	"testing"
)

func FuzzParseChoice(f *testing.F) {
	f.Add("at=ts:ms")
	f.Add("node=a:b")
	f.Fuzz(func(t *testing.T, text string) {
		if ch, err := parseChoice(text); err == nil && (ch.field == noField || !strings.Contains(text, "="+ch.name)) {
			t.Errorf("got %+v", ch)
		}
	})
}
