package config

import (
	"strings"
	"testing"
)

func TestSchedules_Faults(t *testing.T) {
	const sound = "file: f, ready_by: 12:00, "
	for fields, want := range map[string]string{
		"file: f":                           "want a file and its times",
		"ready_by: 12:00, window: 1h":       "want a file and its times",
		"file: f, ready_by: 25:00":          "want a time of day",
		sound:                               "say when the file is read",
		sound + "window: 1h, after: 3am":    "say when the file is read",
		sound + "window: 8d":                "from 15m to 7d",
		sound + "after: 11:50":              "15 minutes or more",
		sound + "after: 6, catch_up: 2d":    "up to 24h",
		sound + "after: 6, days: holidays":  "knows no holidays",
		sound + "after: 6, days: []":        "is empty",
		sound + "after: 6, key: web":        "name of a key",
		sound + "after: 6, webhook: ops":    "not the name of a webhook",
		sound + "after: 6, lane: slow":      "choose from",
		sound + "after: 6, output: ./f":     "would replace",
		sound + "after: 6, output: '{day}'": "only {date}",
	} {
		_, err := Parse([]byte("schedules: {s: {"+fields+"}}"), Options{File: "h.yaml", Env: func(string) (string, bool) { return "", false }})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func TestChoices_AreSpeltAsFreelyAsTheSchemaAllows(t *testing.T) {
	c, err := Parse([]byte(`
schedules: {s: {file: f, ready_by: 12:00, window: 1h, lane: Off-Peak}}
models: {openai/m: {thinking: {efforts: [Low, High], default_effort: High, off_up_to: LOW}}}
`), Options{File: "h.yaml", Env: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	if lane, k := c.Schedules["s"].Lane, c.Models["openai/m"].Thinking; lane != "off_peak" || k.DefaultEffort != "high" || k.OffUpTo != "low" {
		t.Errorf("got the lane %q, and %+v", lane, k)
	}
}
