package telemetry

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/testkit"
)

const rulesFile = "../../deploy/prometheus/rules.yml"

// fullPage has every metric.
func fullPage(t *testing.T) page {
	m := newMetrics(t)
	m.Observe(degraded())
	return scrape(m)
}

func TestPromtool(t *testing.T) {
	promtool, err := exec.LookPath("promtool")
	if err != nil {
		testkit.Missing(t, "promtool is not on PATH")
	}
	for _, args := range [][]string{
		{"check", "metrics"},
		{"check", "rules", "--lint-fatal", rulesFile},
		{"test", "rules", "../../deploy/prometheus/rules_test.yml"},
	} {
		cmd := exec.CommandContext(t.Context(), promtool, args...)
		cmd.Stdin = strings.NewReader(string(fullPage(t)))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
		}
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// promtool's tests invent their series, so they would pass with a name that is wrong.
func TestRules_SelectWhatIsExported(t *testing.T) {
	selector := regexp.MustCompile(`(?:by \(([^)]*)\) \((?:\w+\()?|[^:])(hourgate_\w+)(?:\{([^}]*)\})?`)
	matcher := regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
	p, selectors := fullPage(t), selector.FindAllStringSubmatch(readFile(t, rulesFile), -1)
	if len(selectors) < 10 {
		t.Fatalf("found only %d selectors", len(selectors))
	}
	for _, s := range selectors {
		labels := []string{""}
		for name := range strings.SplitSeq(s[1], ", ") {
			if name != "" && name != "job" && name != "instance" { // which Prometheus adds
				labels = append(labels, name+`="`)
			}
		}
		for _, m := range matcher.FindAllStringSubmatch(s[3], -1) {
			for value := range strings.SplitSeq(m[2], "|") {
				labels = append(labels, m[1]+`="`+value+`"`)
			}
		}
		for _, label := range labels {
			if _, series := p.sum(s[2], label); series == 0 {
				t.Errorf("a rule reads %s{%s}, which is not exported", s[2], label)
			}
		}
	}
}

func TestManual_ListsEveryMetric(t *testing.T) {
	names := func(pattern, text string) (names []string) {
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			names = append(names, m[1])
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	exported := names(`# TYPE (hourgate_\w+)`, string(fullPage(t)))
	if listed := names("`(hourgate_\\w+)`", readFile(t, "../../docs/telemetry.md")); !slices.Equal(listed, exported) {
		t.Errorf("the manual lists\n%v\nand the metrics are\n%v", listed, exported)
	}
}
