package neutral

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func TestInline_JoinsWrappedBase64OfAnyLength(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n"} {
		for size := 1; size < 300; size++ {
			want := base64.StdEncoding.EncodeToString(make([]byte, size))
			var wrapped strings.Builder // as the base64 command writes it
			for line := range slices.Chunk([]byte(want), 76) {
				wrapped.WriteString(string(line) + ending)
			}
			if got := new(Request).Inline(Media{Type: "image/png", Data: wrapped.String()}).Media.Data; got != want {
				t.Fatalf("%d bytes became %q", size, got)
			}
		}
	}
}
