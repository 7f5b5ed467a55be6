package jobs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hourgate/hourgate/internal/record"
)

var lines = map[string]string{
	`{"custom_id":"a","method":"post","url":"/v1/embeddings","body":{"model":"m","input":"x"}}`: "/embeddings m a",
	`{"custom_id":"a","params":{"model":"m","messages":[]}}`:                                    "/messages m a",
	`{"model":"m","messages":[]}`:                                                               "/chat/completions m ",
	`{"url":"providers/p/v1beta/models/g:generateContent/","body":{}}`:                          ":generateContent g ",
	`{"model":"m","input":"x"}`:                                                                 `needs a "url"`,
	`{"url":"http://elsewhere/v1/responses","body":{"model":"m"}}`:                              `needs a "url"`,
	`{"url":"/v1/messages/count_tokens","body":{"model":"m"}}`:                                  "runs a model",
	`{"url":"/v1/responses","body":{"model":"m"},"due":6}`:                                      "due must be text",
	`{"url":"/v1/responses","body":"text"}`:                                                     "JSON object",
	`{"url":"/v1/responses","body":null}`:                                                       "JSON object",
	`{"url":"/v1/responses","method":"GET","body":{"model":"m"}}`:                               "is POST",
	`{"body":{},"params":{}}`:                                                                   "not both",
	`{"prompt":"x"}`:                                                                            `"url" and "body"`,
	`{"model":`:                                                                                 "not valid JSON",
}

func TestParseLine(t *testing.T) {
	t.Parallel()
	for line, want := range lines {
		var got string
		if d, refusal := ParseLine([]byte(line), ""); refusal != nil {
			got = refusal.Message
		} else {
			got = fmt.Sprint(d.Path, " ", d.Model, " ", d.CustomID)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

// Whatever is accepted can be made into a call again.
func FuzzParseLine(f *testing.F) {
	for line := range lines {
		f.Add([]byte(line))
	}
	f.Add([]byte(`{"stream":true,"model":"m","stream_options":{},"messages":[]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		d, refusal := ParseLine(line, "")
		if refusal != nil {
			return
		}
		if j, refusal := d.job(time.Now()); refusal == nil {
			if req, err := request(j, time.Now()); err != nil || req.Stream || req.Model != d.Model || req.Operation != d.Operation {
				t.Errorf("%q became %+v, %v", line, req, err)
			}
		}
	})
}

func FuzzTerms(f *testing.F) {
	for _, seed := range []string{"a=b, c = d,", "36h", "2026-01-02 03:04:05+08:00", "Off-Peak", "\xe9="} {
		f.Add(seed)
	}
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if due, refusal := ParseDue(text, now); refusal == nil && !due.IsZero() && (!due.After(now) || due.Sub(now) > MaxDue) {
			t.Errorf("it is due at %v", due)
		}
		if lane, refusal := ParseLane(text); refusal == nil && lane != "" && !slices.Contains(record.Lanes, lane) {
			t.Errorf("its lane is %q", lane)
		}
		tags, _ := ParseTags("tags", text)
		for name, value := range tags {
			if name == "" || len(tags) > MaxTags || !utf8.ValidString(name+" "+value) {
				t.Errorf("its tags are %q", tags)
			}
		}
	})
}
