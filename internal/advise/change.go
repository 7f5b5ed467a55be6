package advise

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// What the user fills in.
const someProvider, someModel = "PROVIDER", "MODEL"

var someTarget = config.Target{Provider: someProvider, Model: someModel}

// setKeys makes the change of a some keys of the workload's route. Calls that have no route get one that is named
// as the model that they ask for, so that their client need not change.
func (w *workload) setKeys(a *Advice, keys ...string) {
	if w.configured() {
		a.setRoute("Merge these keys into the route's config.", w.name, keys...)
		return
	}
	name := w.name
	if !w.routed {
		name = commonest(w.calls, func(c *call) string { return cmp.Or(c.RequestedModel, c.Model, someModel) })
	}
	if !strings.HasPrefix(keys[0], "targets:") {
		keys = append([]string{w.targetsKey(w.target)}, keys...)
	}
	a.setRoute("Add this route to the config, with its providers, and send the calls through Hourgate.", name, keys...)
}

// targetKeys give the route these targets. They leave its fallbacks, as do any that are dropped.
func (w *workload) targetKeys(targets []config.Target, dropped ...config.Target) []string {
	keys := []string{w.targetsKey(targets...)}
	if left := w.without(w.route.Fallbacks, slices.Concat(targets, dropped)...); len(left) < len(w.route.Fallbacks) {
		keys = append(keys, "fallbacks: "+w.list(left...))
	}
	return keys
}

// without returns the targets of a route but for some, which may have a log's names.
func (h *history) without(all []config.Target, some ...config.Target) []config.Target {
	return slices.DeleteFunc(slices.Clone(all), func(t config.Target) bool {
		return slices.ContainsFunc(some, func(s config.Target) bool { return h.known(s) == t })
	})
}

func (a *Advice) setRoute(how, name string, keys ...string) {
	a.PasteIn, a.Change = InConfig, "routes:\n  "+scalar(name)+":\n    "+strings.Join(keys, "\n    ")+"\n"
	if a.How = strings.TrimSpace(a.How + " " + how); strings.Contains(a.Change, someProvider+"/") || strings.Contains(a.Change, "/"+someModel) {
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
		t.Provider, t.Model = cmp.Or(strings.Trim(unfitForName.ReplaceAllString(t.Provider, "-"), "-_."), someProvider), cmp.Or(t.Model, someModel)
		names = append(names, scalar(strings.ReplaceAll(t.String(), "${", "$${"))) // or it would read the environment
	}
	return "[" + strings.Join(names, ", ") + "]"
}

var (
	plainScalar  = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	unfitForName = regexp.MustCompile(`[^\pL\pN_.-]+`) // of a provider
)

// scalar keeps a name from a log one YAML string.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes, and they leave nothing that a terminal would act on
}

// nameOf writes a target for a sentence. A log may name no provider, or only a route.
func nameOf(t config.Target) string { return cmp.Or(story.Target(t.Provider, t.Model), "its model") }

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
