package openapi

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/hourgate/hourgate/internal/web"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// summaries has one for each path under /api/v1.
var summaries = map[string]string{
	"heatmap":       "Percentiles by hour of the day and of the week",
	"requests":      "Records, newest first",
	"requests/{id}": "One record",
	"alerts":        "The alerts that fire, and those that have cleared of late",
	"report":        "Whether each model follows the clock",
	"explain":       "The causes of a change between two periods",
	"routes":        "Where calls went and why, and how targets stand on this replica",
	"cache":         "The prompt caches' hit rates and cold penalties",
	"thinking":      "Thinking, and how deadlines ended",
	"slo":           "Goodput, burn and alerts",
	"stability":     "What each provider changed",
	"forecast":      "Each target's coming hours",
	"advise":        "What to change, and what it would have saved",
	"capacity":      "The workers that the peak needs",
	"clock":         "What the host's clocks have done",
	"usage":         "Calls, tokens and cost by key and tag",
	"jobs/plan":     "The plan of waiting jobs, and what waiting has saved",
	"jobs":          "Every key's jobs, newest first, without their responses",
	"jobs/{id}":     "One job, without its response",
	"evals":         "The runs of evals, newest first",
	"evals/{id}":    "One run's score, comparison and results",
}

var (
	callHeaders = []string{
		"Hourgate-Session", "Hourgate-Tags", "Hourgate-Deadline", "Hourgate-Elapsed", "Hourgate-Timezone", "Hourgate-Event-Time", "Hourgate-Clock",
		"Hourgate-Source", "traceparent", "Prefer", "Hourgate-Due", "Hourgate-Lane", "Hourgate-Order-Key", "Hourgate-Webhook", "Idempotency-Key",
	}
	word = regexp.MustCompile(`[A-Za-z]+`)
)

func operationID(verb, path string) string {
	for _, w := range word.FindAllString(strings.Replace(path, "{id}", "byID", 1), -1) {
		verb += capital(w)
	}
	return verb
}

func parameters(names []string) string {
	var refs []string
	for _, name := range names {
		refs = append(refs, ref("parameters", name))
	}
	return strings.Join(refs, ", ")
}

// callPaths describes the calls that are relayed.
func callPaths() string {
	var text strings.Builder
	for _, e := range dialects.Endpoints {
		version := dialects.API(e.Dialect).Version
		path, params := version+e.Path, []string{}
		if e.ModelInURL() {
			path, params = version+"/models/{model}"+e.Path, []string{"modelInPath"}
		}
		summary, accepted := "Count a request's tokens", ""
		if e.Operation != "" {
			summary, accepted, params = "Call a model", `"202": `+ref("responses", "Accepted")+", ", append(params, callHeaders...)
		}
		fmt.Fprintf(&text, `  %s:
    post:
      tags: [calls]
      operationId: %s
      summary: %s, in the dialect %s
      parameters: [%s]
      requestBody: %s
      responses: {"200": %s, %sdefault: %s}
`, path, operationID("post", e.Path), summary, e.Dialect, parameters(params), ref("requestBodies", "Call"), ref("responses", "Relayed"), accepted, ref("responses", "Error"))
	}
	return text.String()
}

// adminPaths describes the dashboard's JSON. The file says where a path has a parameter of its own.
func adminPaths(c *components, file string) string {
	var text strings.Builder
	for _, e := range web.Endpoints() {
		name, params := strings.TrimPrefix(e.Path, "/api/v1/"), []string{}
		if summaries[name] == "" {
			c.t.Errorf("%s has no summary", e.Path)
		}
		if strings.Contains(name, "{id}") {
			params = append(params, "id")
		}
		for _, p := range e.Params {
			if strings.Contains(file, "\n    "+name+"."+p+":") {
				p = name + "." + p
			}
			params = append(params, p)
		}
		if e.Result.Kind() == reflect.Pointer {
			e.Result = e.Result.Elem()
		}
		fmt.Fprintf(&text, `  %s:
    get:
      tags: [admin]
      operationId: %s
      summary: %s
      security: [{adminToken: []}, {adminPassword: []}, {}]
      parameters: [%s]
      responses: {"200": {description: The result., content: {application/json: {schema: %s}}}, default: %s}
`, e.Path, operationID("read", name), summaries[name], parameters(params), c.schema(e.Result, false), ref("responses", "Problem"))
	}
	return text.String()
}
