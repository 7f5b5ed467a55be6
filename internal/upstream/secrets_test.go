package upstream

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hourgate/hourgate/internal/wire"
)

const testKey = "sk-0123/4567+89=="

func testSecrets() (s secrets) {
	for _, value := range []string{"Bearer " + testKey, "ollama", "not-needed-here", ""} {
		s.add(value)
	}
	return s
}

func TestSecrets_HideEachSpellingAndNoPlaceholder(t *testing.T) {
	got := testSecrets().hide([]byte(`ollama not-needed-here sk-0123/4567+89== sk-0123\/4567+89== sk-0123/4567+89\u003d\u003d sk-0123%2F4567%2B89%3D%3D`))
	if want := "ollama not-needed-here" + strings.Repeat(" [redacted]", 4); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestSecrets_LeaveNoPartInAClippedMessage(t *testing.T) {
	for kept := 1; kept < len(testKey); kept++ {
		before := strings.Repeat("x", wire.MaxName-kept)
		f := wire.Fault{Message: wire.Clip(before + testKey)}
		if testSecrets().hideInFault(&f); f.Message != before {
			t.Errorf("%q is left", f.Message[len(before):])
		}
	}
}

func FuzzMasker(f *testing.F) {
	f.Add("a "+testKey+testKey+" sk-sk-0123/", uint8(0))
	f.Add("sk-01"+testKey, uint8(6))
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		var hidden secrets = [][]byte{[]byte(testKey)}
		var pieces []io.Reader
		for rest, n := text, int(step)+1; rest != ""; rest = rest[min(n, len(rest)):] {
			pieces = append(pieces, strings.NewReader(rest[:min(n, len(rest))]))
		}
		m := &masker{from: io.NopCloser(io.MultiReader(pieces...)), hidden: hidden}
		if err := iotest.TestReader(m, []byte(strings.ReplaceAll(text, testKey, "[redacted]*******"))); err != nil {
			t.Error(err)
		}
	})
}
