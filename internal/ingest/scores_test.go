package ingest

import (
	"strings"
	"testing"
	"time"
)

func TestReadScores(t *testing.T) {
	reader, _ := NewReader(Options{})
	for text, columns := range map[string][]string{
		"timestamp,model,score\n2026-03-13 09:00:00,m,0.75\n":             nil,
		"Scores\n\nDate;Time;Model;Score\n13.03.2026;09:00;m;0,75\n":      nil,
		"time,model,score\n2026-03-13T10:00:00+01:00,m,75%\n":             nil,
		`{"created_at":1773392400,"model":"m","score":0.75}` + "\n":       nil,
		"when,model,stars\n2026-03-13 09:00:00,m,3\nyesterday noon,m,1\n": {"at=when", "score=stars:4"},
	} {
		got, _, err := reader.ReadScores(t.Context(), "f", strings.NewReader(text), columns)
		if err != nil || len(got) != 1 || got[0].Value.V != 0.75 || got[0].Model != "m" || !got[0].At.Equal(time.Date(2026, 3, 13, 9, 0, 0, 0, time.UTC)) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"time,score\n2026-03-13 09:00,75\n": "score=NAME:100",
		"time,score\n01/02/2026 09:00,1\n":  "--date-order",
		"time,score\n2026-03-13 09:00,-1\n": "is negative",
		"model,score\nm,1\n":                "--column at=NAME",
	} {
		if _, _, err := reader.ReadScores(t.Context(), "f", strings.NewReader(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReadScores(f *testing.F) {
	f.Add("time,case,score\n2026-03-13 09:00,a,0.5\n")
	f.Add(`{"at":1773392400,"passed":true}`)
	reader, _ := NewReader(Options{})
	f.Fuzz(func(t *testing.T, text string) {
		scores, _, _ := reader.ReadScores(t.Context(), "f", strings.NewReader(text), nil)
		for _, s := range scores {
			if !(s.Value.V >= 0 && s.Value.V <= 1) {
				t.Errorf("a score of %v", s.Value.V)
			}
		}
	})
}
