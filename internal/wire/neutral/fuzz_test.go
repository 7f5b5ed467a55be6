package neutral

import (
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"
)

// FuzzUnwrap holds a string that comes in two pieces to what encoding/json reads of it whole.
func FuzzUnwrap(f *testing.F) {
	f.Add(`a\n\"b\u00e9\ud83d\ude00`, uint8(24))
	f.Add(`\ud83d\u0041\\`, uint8(16))
	f.Add(`\ud83d\ud83d\udde0`, uint8(24))
	f.Fuzz(func(t *testing.T, written string, cut uint8) {
		var want string
		if json.Unmarshal([]byte(`"`+written+`"`), &want) != nil || !utf8.ValidString(written) {
			t.Skip("not the inside of a string")
		}
		arguments := `{"` + CustomInput + `":"` + written + `"}`
		at := min(int(cut), len(arguments))
		var w wrapper
		var n nesting
		var got []byte
		for _, piece := range []string{arguments[:at], arguments[at:]} {
			got = w.unwrap(got, piece)
			n.read(piece)
		}
		if string(got) != want || !n.closed {
			t.Errorf("got %q, want %q; closed: %v", got, want, n.closed)
		}
	})
}

func FuzzUnseal(f *testing.F) {
	f.Add(Thought{Dialect: "chat", Text: "a", Signature: "b?>"}.Seal())
	f.Fuzz(func(t *testing.T, signature string) {
		if thoughts := UnsealAll(signature); thoughts != nil && !slices.Equal(UnsealAll(SealAll(thoughts)), thoughts) {
			t.Errorf("%+v changes when it is sealed again", thoughts)
		}
	})
}
