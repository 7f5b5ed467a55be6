package advise

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// What the user fills in.
const someProvider = "PROVIDER"

var someTarget = config.Target{Provider: someProvider, Model: "MODEL"}

// setKeys makes the change of a some keys of the workload's route. Calls that have no route get one that is named
// as the model that they ask for, so that their client need not change.
func (w *workload) setKeys(a *Advice, keys ...string) {
	name, how := w.name, "Set this in the route's config."
	if !w.routed {
		name, _ = commonest(w.calls, func(c *call) string { return cmp.Or(c.RequestedModel, c.Model) })
		if how = "Add this route to the config, and send the calls through Hourgate."; !strings.HasPrefix(keys[0], "targets:") {
			keys = append([]string{w.targetsKey(w.target)}, keys...)
		}
	}
	a.setRoute(how, name, keys...)
}

func (a *Advice) setRoute(how, name string, keys ...string) {
	a.PasteIn, a.Change = InConfig, "routes:\n  "+scalar(name)+":\n    "+strings.Join(keys, "\n    ")+"\n"
	if a.How = strings.TrimSpace(a.How + " " + how); strings.Contains(a.Change, someProvider+"/") {
		a.How += " Fill in the words in capitals."
	}
}

func (a *Advice) setHeaders(how string, lines ...string) {
	a.How, a.PasteIn, a.Change = how, InHeaders, strings.Join(lines, "\n")+"\n"
}

func (h *history) targetsKey(targets ...config.Target) string {
	return "targets: " + h.list(targets...)
}

func (h *history) list(targets ...config.Target) string {
	var names []string
	for _, t := range targets {
		t = h.known(t)
		t.Provider = cmp.Or(t.Provider, someProvider)
		names = append(names, scalar(strings.ReplaceAll(t.String(), "${", "$${"))) // or it would read the environment
	}
	return "[" + strings.Join(names, ", ") + "]"
}

var plainScalar = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// scalar keeps a name from a log one YAML string.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return string(quoted)
}

// nameOf writes a target for a sentence. A log may name no provider.
func nameOf(t config.Target) string { return strings.TrimPrefix(t.String(), "/") }

var metricNames = map[record.Metric]string{record.FirstToken: "first token", record.FirstAnswer: "first answer", record.Total: "total time"}

// roundUp keeps two significant figures.
func roundUp(v float64) float64 {
	step := math.Pow10(int(math.Floor(math.Log10(v))) - 1)
	return math.Ceil(v/step-1e-9) * step
}

// setting writes a time as a config does.
func setting(d time.Duration) string {
	if d >= time.Minute && d%time.Minute == 0 {
		return strings.TrimSuffix(d.String(), "0s")
	}
	return d.String()
}
