package cli

import (
	"strconv"
	"testing"
)

func FuzzParseCapAndShare(f *testing.F) {
	for _, seed := range []string{"none", "$2.50", "90%", "0.9", "NaN", "-0", "1e400", "0x1p-2%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if usd, err := parseCap(text); err == nil && text != "none" && !(usd.Valid && usd.V >= 0 && usd.V <= 1e9) {
			t.Errorf("%q is a cap of %v", text, usd)
		}
		if share, err := parseShare(text); err == nil {
			if again, _ := parseShare(strconv.FormatFloat(share, 'g', -1, 64)); again != share || share <= 0 || share > 1 {
				t.Errorf("%q is a share of %v, which reads back as %v", text, share, again)
			}
		}
	})
}
