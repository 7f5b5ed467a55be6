package cli

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/sim"
)

// An evalLab is a directory whose config has one provider, the simulator.
type evalLab struct {
	url string

	mu     sync.Mutex
	bodies []string
	// answer, if set, may reply in the simulator's place.
	answer func(w http.ResponseWriter, r *http.Request, body string) bool
}

func enterLab(t *testing.T, moreConfig string) *evalLab {
	t.Helper()
	lab, provider := new(evalLab), sim.New(sim.Instant())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		lab.mu.Lock()
		lab.bodies = append(lab.bodies, string(body))
		answer := lab.answer
		lab.mu.Unlock()
		if answer == nil || !answer(w, r, string(body)) {
			provider.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	lab.url = server.URL
	enter(t, fmt.Sprintf("providers: {openai: {base_url: %q}}\n", server.URL)+moreConfig)
	return lab
}

// calls returns the bodies that have come since it was last asked.
func (lab *evalLab) calls() (bodies []string) {
	lab.mu.Lock()
	defer lab.mu.Unlock()
	bodies, lab.bodies = lab.bodies, nil
	return bodies
}

func evalJSON(t *testing.T, line string, status int) gjson.Result {
	t.Helper()
	stdout, stderr, got := run(line + " --json")
	if got != status || !json.Valid([]byte(stdout)) {
		t.Fatalf("%s: got status %d, %q and %q", line, got, stdout, stderr)
	}
	return gjson.Parse(stdout)
}

func readJSON(t *testing.T, name string) gjson.Result {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return gjson.ParseBytes(data)
}

const sums = `
prompts: ["What is {{sum}}?"]
providers: [openai:gpt-5-mini]
tests:
  - {vars: {sum: 2 + 3}, assert: [{type: equals, value: "5"}]}
  - {vars: {sum: 2 + 4}, assert: [{type: equals, value: "6"}]}
  - {vars: {sum: 2 + 5}, assert: [{type: equals, value: "7"}]}
  - {vars: {sum: 2 + 2}, description: "<wrong> & \a", assert: [{type: equals, value: "5"}]}
`

func TestEvalRun_RealSuites(t *testing.T) {
	enterWithData(t, "exports/promptfoo")
	dir, err := filepath.Abs("real")
	check(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "*.promptfooconfig.yaml"))
	check(t, err)
	enterLab(t, "")
	var got []string
	for _, path := range paths {
		got = append(got, evalJSON(t, "eval run --min-score 0 "+path, 0).Get("[cases,errors,eval.skipped]").Raw)
	}
	equal(t, "cases, errors and skipped", strings.Join(got, ""), "[12,0,[]][30,0,[]][4,0,[]][8,0,[]]")
}

func TestEvalRun_ScoresGatesAndFiles(t *testing.T) {
	lab := enterLab(t, "")
	write(t, "s.yaml", sums)
	result := evalJSON(t, "eval run s.yaml --repeat 3 -o out.JSON -o out.xml", exitNotHeld)
	equal(t, "summary", result.Get("[cases,passed,failed,errors,score,interval.#]").Raw, "[12,9,3,0,0.75,2]")
	equal(t, "calls, since a repeat is a real one", len(lab.calls()), 12)
	at := readJSON(t, "out.JSON").Get("results.0.conditions")
	equal(t, "conditions", at.Get("[target,cache,fingerprint,simulated]").Raw, `["openai/gpt-5-mini","cold","fp_sim_main",true]`)
	equal(t, "it has a first token", at.Get("first_token_ms").Type, gjson.Number)
	contains(t, "its record", succeeds(t, "requests --json --source eval"), at.Get("request_id").Str)
	equal(t, "export", gjson.Get(succeeds(t, "eval export "+result.Get("run").Str[:6]), "results").Raw, readJSON(t, "out.JSON").Get("results").Raw)

	var junit struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name string `xml:"name,attr"`
		} `xml:"testsuite>testcase"`
	}
	text, err := os.ReadFile("out.xml")
	check(t, err)
	check(t, xml.Unmarshal(text, &junit))
	equal(t, "JUnit", fmt.Sprint(junit.Failures, len(junit.Cases)), "3 12")
	contains(t, "a name", junit.Cases[3].Name, "<wrong> &")

	evalJSON(t, "eval run s.yaml --min-score 0.75", 0)
	evalJSON(t, "eval run s.yaml --min-score 0.76", exitNotHeld)
	succeeds(t, "eval remove "+result.Get("run").Str)
	equal(t, "evals left", gjson.Get(succeeds(t, "eval list --json"), "#").Int(), 2)
}

func TestEvalRun_RefusesBeforeAnyCall(t *testing.T) {
	lab := enterLab(t, "")
	write(t, "s.yaml", sums)
	write(t, "py.yaml", sums+"defaultTest: {assert: [{type: python, value: 'True'}]}")
	write(t, "js.yaml", strings.Replace(sums, "[openai:gpt-5-mini]", "[{id: openai:m, transform: 'output +* 1'}]", 1))
	for line, message := range map[string]string{
		"js.yaml":                                 "provider openai:m: transform",
		"s.yaml --cache lukewarm":                 "--cache",
		"py.yaml":                                 "python",
		"s.yaml -o out.txt":                       ".json",
		"s.yaml -o missing/out.json":              "--output",
		"s.yaml --efforts hard":                   "unknown effort",
		"s.yaml --efforts low --providers gpt-4o": "no levels of thinking",
		"s.yaml --cache hot":                      "--cache",
		"s.yaml --repeat 999999999":               "limit",
		"s.yaml --min-score 90":                   "from 0 to 1",
		"s.yaml --fallbacks none":                 "not a route",
		"s.yaml --max-cost 1 --providers unknown": "no price is known",
		"s.yaml --server nowhere":                 "http://",
	} {
		fails(t, "eval run "+line, exitBadInput, message)
	}
	equal(t, "a dry run's calls", evalJSON(t, "eval run s.yaml --dry-run --cache cold,warm --efforts low,high", 0).Get("[cases,calls]").Raw, "[16,24]")
	equal(t, "calls", len(lab.calls()), 0)
	contains(t, "skipped", evalJSON(t, "eval run py.yaml --skip-unsupported", exitNotHeld).Get("eval.skipped").Raw, "python")
}

func TestEvalRun_ErrorsAreNeitherPassNorFail(t *testing.T) {
	lab := enterLab(t, "")
	lab.answer = func(w http.ResponseWriter, _ *http.Request, body string) bool {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.Contains(body, "2 + 2"):
			w.WriteHeader(http.StatusBadRequest)
		case strings.Contains(body, `"cut-judge"`):
			fmt.Fprint(w, `{"choices":[{"message":{"content":"{\"pass\":true,\"score\":1}"},"finish_reason":"length"}]}`)
		default:
			return false
		}
		return true
	}
	write(t, "s.yaml", sums)
	equal(t, "summary", evalJSON(t, "eval run s.yaml", exitFailure).Get("[passed,failed,errors,score]").Raw, "[3,0,1,1]")
	evalJSON(t, "eval run s.yaml --min-score 0.75", 0)
	evalJSON(t, "eval run s.yaml --min-score 0.9", exitFailure)

	write(t, "j.yaml", `{prompts: ["What is 1 + 1?"], providers: [openai:m], tests: [
  {vars: {a: 1}, assert: [{type: llm-rubric, value: 'says "2"'}]},
  {vars: {a: 2}, assert: [{type: llm-rubric, value: 'says "2"', provider: openai:own-judge}]}]}`)
	result := evalJSON(t, "eval run j.yaml --judge cut-judge", exitFailure)
	equal(t, "a judge that is cut off, and an assertion's own", result.Get("[passed,errors]").Raw, "[1,1]")
	contains(t, "judges", result.Get("judges").Raw, "own-judge")
}

func TestEvalRun_StopsAtItsCap(t *testing.T) {
	lab := enterLab(t, "models: {openai/dear: {price: {input: 0, output: 10000}}}")
	write(t, "s.yaml", "{prompts: [Write 10 tokens], providers: [{id: openai:dear, config: {max_tokens: 20}}]}")
	// Each costs $0.10, and $0.20 is set aside for it.
	result := evalJSON(t, "eval run s.yaml --repeat 50 --max-cost 1.05 -j 8", exitFailure)
	equal(t, "results", result.Get("[cases,eval.stopped]").Raw, `[9,"the cap on spending was reached"]`)
	equal(t, "calls", len(lab.calls()), 9)

	write(t, "s.yaml", "{prompts: [Write 10 tokens], providers: [openai:gpt-4.1-mini], tests: [{assert: [{type: llm-rubric, value: fine}]}]}")
	result = evalJSON(t, "eval run s.yaml --judge openai:dear --max-cost 1", exitFailure)
	equal(t, "with no room for the judge", result.Get("[errors,eval.stopped]").Raw, `[0,"the cap on spending was reached"]`)

	write(t, "s.yaml", "{prompts: [Hi], providers: [openai:gpt-4.1-mini], tests: [{assert: [{type: equals, value: x}, {type: llm-rubric, value: fine}]}]}")
	result = evalJSON(t, "eval run s.yaml --judge openai:dear --max-cost 1", exitFailure)
	equal(t, "a failure with half its score unknown", result.Get("[cases,eval.stopped]").Raw, `[0,"the cap on spending was reached"]`)
}

func TestEvalRun_ForcesConditions(t *testing.T) {
	enterLab(t, "routes: {r: {targets: [openai/a], fallbacks: [openai/b]}}")
	write(t, "s.yaml", fmt.Sprintf("{prompts: ['%s What is 1 + 1?'], providers: [openai:gpt-5-mini]}", strings.Repeat("Be right. ", 1000)))
	evalJSON(t, "eval run s.yaml --cache warm,cold --repeat 2 -o out.json", 0)
	equal(t, "caches", readJSON(t, "out.json").Get("results.#.conditions.cache").Raw, `["cold","warm","cold","warm"]`)
	evalJSON(t, "eval run s.yaml --efforts low,HIGH -o out.json", 0)
	equal(t, "efforts", readJSON(t, "out.json").Get("results.#.conditions.effort").Raw, `["low","high"]`)
	evalJSON(t, "eval run s.yaml --fallbacks r -o out.json", 0)
	equal(t, "targets", readJSON(t, "out.json").Get("results.#.conditions.target").Raw, `["openai/a","openai/b"]`)
	write(t, "s.yaml", "{prompts: [Hi], providers: [one, two], tests: [{providers: [one]}, {providers: [two]}, {vars: {a: 1}}]}")
	equal(t, "cases, with the first provider's own", evalJSON(t, "eval run s.yaml --fallbacks r --dry-run", 0).Get("cases").Int(), 4)
	write(t, "s.yaml", "{prompts: [Hi], providers: [{id: anthropic:claude, config: {system: Be brief, temperature: 1, max_tokens: 9}}]}")
	_, warning, _ := run("eval run s.yaml --fallbacks r --dry-run")
	contains(t, "the warning", warning, "openai/b runs without system, which")
}

func TestEvalRun_ThroughAServer(t *testing.T) {
	lab := enterLab(t, "")
	t.Setenv("HOURGATE_KEY", "mine")
	lab.answer = func(w http.ResponseWriter, r *http.Request, _ string) bool {
		equal(t, "headers", r.Header.Get("Hourgate-Source")+" "+r.Header.Get("Authorization"), "eval Bearer mine")
		w.Header().Set("Hourgate-Target", "theirs/model")
		return false
	}
	check(t, os.Remove("hourgate.yaml"))
	write(t, "s.yaml", sums)
	evalJSON(t, "eval run s.yaml --server "+lab.url+" -o out.json", exitNotHeld)
	equal(t, "target", readJSON(t, "out.json").Get("results.0.conditions.target").Str, "theirs/model")
}

func TestEvalPlan_StoresJobsAndCancelsThem(t *testing.T) {
	lab := enterLab(t, "jobs: {max_waiting: 50}")
	write(t, "s.yaml", sums)
	contains(t, "the one run", evalJSON(t, "eval plan s.yaml --runs 1 --dry-run", 0).Get("sittings.0.stratum").Str, "peak")
	fails(t, "eval plan s.yaml --max-cost 0.00001", exitBadInput, "fewer --runs")
	id := evalJSON(t, "eval plan s.yaml --runs 3", 0).Get("run").Str
	fails(t, "eval plan s.yaml --runs 10", exitBadInput, "40 jobs", "room for 38")
	equal(t, "waiting jobs", strings.Count(succeeds(t, "jobs list --json --status waiting"), "\n"), 12)
	fails(t, "eval compare", exitBadInput, id+" is a plan with no results yet", "hourgate serve")
	succeeds(t, "eval cancel "+id)
	equal(t, "cancelled jobs", strings.Count(succeeds(t, "jobs list --json --status cancelled"), "\n"), 12)
	equal(t, "calls", len(lab.calls()), 0)
}

func TestEvalRun_SaysWhenThinkingTookTheWholeCap(t *testing.T) {
	enterLab(t, "")
	write(t, "s.yaml", `
prompts: ["Be brief. {{q}}", "Be kind. {{q}}"]
providers: [{id: "openai:sim-reasoner", config: {max_tokens: 8}}]
tests: [{vars: {q: "What is 2 + 3?"}, assert: [{type: contains, value: "5"}]}]`)
	stdout, _, _ := run("eval run s.yaml")
	contains(t, "the failure", stdout, "its whole output cap went on thinking")
	stdout, _, _ = run("eval compare")
	contains(t, "prompts with no labels", stdout, `"Be kind. {{q}}" against "Be brief. {{q}}"`)
}
