package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/hourgate/hourgate/internal/record"
)

func env(name string) (string, bool) {
	value, ok := map[string]string{
		"KEY": "hunter2\n", "N": "8", "EMPTY": "", "TRICKY": "a: b # ${KEY}", "OPENAI_API_KEY": "from-env",
	}[name]
	return value, ok
}

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse([]byte(text), Options{File: "h.yaml", Env: env})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestParse_Faults(t *testing.T) {
	const local = "providers:\n  local:\n    base_url: http://127.0.0.1:1\n"
	for text, want := range map[string]string{
		"data: d\nlistne: x":                                                                     `h.yaml:2: unknown key "listne"; did you mean "listen"?`,
		"Listen: x":                                                                              `did you mean "listen"?`,
		"providers:\n  a:\n    url: x":                                                           `h.yaml:3: providers.a: unknown key "url"; did you mean "base_url"?`,
		"providers:\n  antropic: {}":                                                             `h.yaml:2: providers.antropic: needs a base_url, unless it is a well-known provider; did you mean "anthropic"?`,
		"providers: [openai]":                                                                    "h.yaml:1: providers: want keys with values",
		"providers:\n  a: {base_url: localhost:80}":                                              "h.yaml:2: providers.a.base_url: want a URL",
		"providers:\n  a: {base_url: 'http://u:hunter2@h'}":                                      "not in the URL",
		"providers:\n  a: {base_url: http://127.0.0.1:8484}":                                     "Hourgate's own address",
		"providers:\n  a: {base_url: http://LocalHost:8484}":                                     "Hourgate's own address",
		local + "    speaks: [openai]":                                                           `h.yaml:4: providers.local.speaks: unknown dialect "openai"`,
		local + "    max_concurrent: ${KEY}":                                                     "h.yaml:4: providers.local.max_concurrent: want a whole number",
		local + "    api_key: ${MISSING}":                                                        "h.yaml:4: providers.local.api_key: the environment variable MISSING is not set",
		local + "    api_key: ${KEY:-x}":                                                         "write a variable as ${NAME}",
		local + "routes:\n  r:\n    targets: [locl/m]":                                           `h.yaml:6: routes.r.targets: unknown provider "locl"; did you mean "local"?`,
		local + "routes:\n  r: {targets: [openai/m]}":                                            "add `openai: {}` under providers",
		local + "routes:\n  r: {targets: [m]}":                                                   "h.yaml:5: routes.r.targets: want provider/model",
		local + "routes:\n  r: {}":                                                               "h.yaml:5: routes.r.targets: a route needs a target",
		"models:\n  openai/a.b:\n    price: {output: 1}":                                         "h.yaml:3: models.openai/a.b.price.input: is missing",
		"models:\n  openai/m:\n    price:\n      input: 0,5":                                     "h.yaml:4: models.openai/m.price.input: want a number",
		"models:\n  openai/m: {price: {input: NaN}}":                                             "want a number",
		local + "routes:\n  r: {targets: [local/m], fallbacks: [local/m]}":                       "routes.r.fallbacks: local/m is in the route twice",
		local + "routes:\n  r: {targets: [local/m], strategy: random}":                           "want adaptive or ordered",
		local + "routes:\n  r: {targets: [local/m], hedge: 5}":                                   "want a share from 0% to 100%",
		local + "routes:\n  r: {targets: [local/m], max_attempts: 0}":                            "want from 1 to 10",
		local + "  openai: {api_key: passthrough}\nroutes:\n  r: {targets: [local/m, openai/m]}": "cannot share a route",
		"retention: {records: 45}":                                                               "want a duration with a unit",
		"timezone: Mars/Olympus":                                                                 "h.yaml:1: timezone: want an IANA zone",
		"listen: 8484":                                                                           "h.yaml:1: listen: want a host and a port",
		"listen: ':8484'":                                                                        "needs both keys and an admin_token",
		"listen: 0.0.0.0:1\nkeys: {a: {secret: hunter2}}":                                        "needs both keys and an admin_token",
		"keys: {a: {secret: '${EMPTY}'}}":                                                        "keys.a.secret: is empty",
		"keys: {a: {secret: hunter2}}\nadmin_token: hunter2":                                     "is the same as admin_token",
		"keys: {a: {secret:hunter2}}":                                                            `put a colon and a space after "secret"`,
		"keys: {a: {secret: ${KEY}}}":                                                            "put quotes around",
		"keys:\n\ta: hunter2":                                                                    "h.yaml:2: not valid YAML",
		"data: a\nlisten:\u00a0b\ntimezone: UTC":                                                 "line 2 has a no-break space",
		"```yaml\ndata: a\n```":                                                                  "remove the ``` lines",
		"data: a\ndata: b":                                                                       `h.yaml:2: "data" is already set on line 1`,
		"data: a\n---\ndata: b":                                                                  "a second YAML document",
		"providers: &p {<<: *p}":                                                                 "want keys with values",
	} {
		_, err := Parse([]byte(text), Options{File: "h.yaml", Env: env})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q:\n got %v\nwant %s, and no secret", text, err, want)
		}
	}
}

func TestParse_VariablesAreReadAfterParsing(t *testing.T) {
	p := parse(t, `
providers:
  a:
    base_url: http://127.0.0.1:1
    api_key: ${KEY}   # ${IN_A_COMMENT}
    region: ${TRICKY}
    max_concurrent: ${N}
    headers: {X-A: "$${KEY} $5"}
`).Providers["a"]
	if p.APIKey != "hunter2" || p.Region != "a: b # ${KEY}" || p.MaxConcurrent != 8 || p.Headers["X-A"] != "${KEY} $5" {
		t.Errorf("got %+v", p)
	}
}

func TestParse_SameResultHoweverItIsSaved(t *testing.T) {
	const clean = "timezone: UTC\nproviders:\n  a:\n    base_url: http://h/v1\n    speaks: [chat]\n    stream_usage: false\nretention: {records: 14d}\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		string(wide),
		"# gateway\n\n---\n" + clean + "\n---\n",
		strings.NewReplacer("UTC", "utc", "[chat]", "Chat", "false", "No", "14d", "2W").Replace(clean),
		strings.Replace(clean, "base_url: http://h/v1", "<<: {base_url: http://h/v1, stream_usage: true}", 1),
	} {
		if got, want := parse(t, text), parse(t, clean); !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\n got %+v\nwant %+v", text, got, want)
		}
	}
	if got := time.Duration(parse(t, clean).Retention.Records); got != 14*24*time.Hour {
		t.Errorf("records are kept for %v", got)
	}
}

func TestProvider_URLs(t *testing.T) {
	for _, tt := range []struct {
		provider string
		dialect  record.Dialect
		want     string
	}{
		{"a: {base_url: http://h}", record.Chat, "http://h/v1"},
		{"a: {base_url: http://h/api/v4/}", record.Messages, "http://h/api/v4"},
		{"a: {base_url: http://h/v1}", record.Gemini, "http://h/v1beta"},
		{"a: {base_url: http://h, speaks: gemini}", record.Gemini, "http://h/v1beta"},
		{"a: {base_url: http://h/v1, speaks: gemini}", record.Gemini, "http://h/v1"},
		{"a: {base_url: http://h, speaks: chat}", record.Messages, ""},
		{"a: {kind: deepseek}", record.Messages, "https://api.deepseek.com/anthropic/v1"},
		{"a: {kind: deepseek, base_url: http://h}", record.Messages, ""},
	} {
		got := ""
		if u := parse(t, "providers:\n  "+tt.provider).Providers["a"].URLs[tt.dialect]; u != nil {
			got = u.String()
		}
		if got != tt.want {
			t.Errorf("%s in %s: %q, want %q", tt.provider, tt.dialect, got, tt.want)
		}
	}
}

func TestProvider_Credentials(t *testing.T) {
	for settings, want := range map[string]Provider{
		"":                       {APIKey: "from-env", Credential: OwnKey},
		"{api_key: mine}":        {APIKey: "mine", Credential: OwnKey},
		"{api_key: '${EMPTY}'}":  {Credential: OwnKey},
		"{api_key: passthrough}": {Credential: ClientKey},
	} {
		p := parse(t, "providers:\n  openai: "+settings).Providers["openai"]
		if p.APIKey != want.APIKey || p.Credential != want.Credential {
			t.Errorf("%q: key %q, credential %v", settings, p.APIKey, p.Credential)
		}
	}
}

func TestLoad_WithNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	c, err := Load(Options{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq("openai anthropic gemini deepseek qwen openrouter groq mistral xai together fireworks moonshot zhipu ollama") {
		if p := c.Providers[name]; p == nil || len(p.URLs) == 0 || p.Credential != ClientFirst {
			t.Errorf("%s: %+v", name, p)
		}
	}
	if _, err := Load(Options{File: "absent.yaml", Env: env}); err == nil {
		t.Error("a named file that is absent was accepted")
	}
}

func TestLoad_StoreOnlyNeedsNoSecrets(t *testing.T) {
	file := filepath.Join(t.TempDir(), "h.yaml")
	if err := os.WriteFile(file, []byte("data: d\nadmin_token: ${MISSING}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(Options{File: file, Env: env, StoreOnly: true})
	if want := filepath.Join(filepath.Dir(file), "d"); err != nil || c.Data != want {
		t.Errorf("got %+v, %v; want data in %s", c, err, want)
	}
}

func TestPrice_IsTheSameForAnAnalysis(t *testing.T) {
	const text = "providers:\n  eu: {kind: OpenAI, api_key: '${MISSING}'}\n  openai:\n  local: {base_url: '${MISSING}'}"
	c, err := Parse([]byte(text), Options{File: "h.yaml", Env: env, StoreOnly: true, Objectives: true})
	if err != nil {
		t.Fatal(err)
	}
	for provider, want := range map[string]bool{"eu": true, "openai": true, "local": false} {
		if known := c.Price(Target{provider, "gpt-4.1"}) != nil; known != want {
			t.Errorf("at %s, a known price is %v", provider, known)
		}
	}
}

func TestPrice(t *testing.T) {
	c := parse(t, `
providers: {eu: {kind: openai}, local: {base_url: "http://h"}}
models:
  eu/gpt-5: {price: {input: 7}}
  local/copy: {same_as: anthropic/claude-haiku-4-5}
`)
	for target, want := range map[Target]float64{{"eu", "gpt-5"}: 7, {"eu", "gpt-4.1"}: 2, {"local", "copy"}: 1} {
		if p := c.Price(target); p == nil || p.Input != want {
			t.Errorf("%s costs %+v, want input %v", target, p, want)
		}
	}
	if p := c.Price(Target{"local", "gpt-5"}); p != nil {
		t.Errorf("a local model has OpenAI's price: %+v", p)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("providers:\n  a: &x {base_url: 'http://h', speaks: [chat]}\n  b: {<<: *x}\nroutes: {r: {targets: [a/m]}}\nmodels: {a/m: {price: {input: 1}}}")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text), Options{File: "h.yaml", Env: env})
		if err != nil {
			return
		}
		for name, r := range c.Routes {
			if p := c.Providers[r.Targets[0].Provider]; len(p.URLs) == 0 {
				t.Errorf("route %q leads nowhere", name)
			}
		}
	})
}

func TestConfig_RemembersWhatItWouldLookUp(t *testing.T) {
	c := parse(t, `
providers: {openai: {api_key: k}, local: {base_url: "http://127.0.0.1:1/v1"}}
models: {local/mini: {same_as: openai/gpt-5-mini, context: 1000}, local/own: {price: {input: 1, output: 2}}}
routes: {r: {targets: [openai/gpt-5-mini, local/mini], fallbacks: [local/own, local/unknown]}}`)
	plain := *c
	plain.known = nil
	for _, to := range c.Routes["r"].All() {
		if got, want := c.known[to], (&facts{plain.Original(to), plain.Rules(to), plain.Price(to)}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", to, got, want)
		}
	}
}
