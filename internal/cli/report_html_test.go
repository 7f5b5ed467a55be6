package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestReport_WritesHTMLAndNeverOverALog(t *testing.T) {
	t.Chdir(t.TempDir())
	const log = "timestamp,model,ttft_ms\n2026-03-02T09:00:00Z,large,250\n"
	for _, name := range []string{"a.csv", "b.csv"} {
		if err := os.WriteFile(name, []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for out, status := range map[string]int{"out.html": 0, "b.csv": exitBadInput, "a.csv": exitBadInput, "nowhere/out.html": exitBadInput} {
		var said bytes.Buffer
		if got := Main([]string{"report", "--html", out, "a.csv"}, &said, &said); got != status || !strings.Contains(said.String(), strings.Split(out, "/")[0]) {
			t.Errorf("--html %s: status %d, want %d: %s", out, got, status, &said)
		}
	}
	for name, want := range map[string]string{"out.html": "Too little data", "a.csv": log, "b.csv": log} {
		if got, err := os.ReadFile(name); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
}

func TestReport_HTMLNamesItsDaysInItsZone(t *testing.T) {
	enter(t, "")
	write(t, "a.csv", "timestamp,ttft_ms\n2026-03-05T20:00:00Z,250\n2026-03-02T09:00:00Z,250\n2026-03-03T09:00:00Z,250\n")
	for _, line := range []string{"report a.csv --tz Asia/Tokyo --html file.html", "import a.csv", "report --tz Asia/Tokyo --html store.html"} {
		_, _, status := run(line)
		equal(t, line, status, 0)
	}
	for _, name := range []string{"file.html", "store.html"} {
		page, err := os.ReadFile(name)
		check(t, err)
		equal(t, name+" names its days", strings.Contains(string(page), "2 Mar 2026 to 6 Mar 2026"), true)
	}
}
