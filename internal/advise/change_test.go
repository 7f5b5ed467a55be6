package advise

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// pasted merges some changes into a config's routes, fills in their capitals, and checks the whole.
func pasted(t *testing.T, routes string, advice []Advice) string {
	t.Helper()
	all := map[string]map[string]map[string]yaml.Node{"routes": {}}
	texts := []string{routes}
	for _, a := range advice {
		texts = append(texts, strings.NewReplacer("OTHER_PROVIDER", "anthropic", "PROVIDER/MODEL", "openai/new").Replace(a.Change))
	}
	for _, text := range texts {
		var added map[string]map[string]map[string]yaml.Node
		if err := yaml.Unmarshal([]byte(text), &added); err != nil {
			t.Fatal(err)
		}
		for name, keys := range added["routes"] {
			if all["routes"][name] == nil {
				all["routes"][name] = keys
			}
			maps.Copy(all["routes"][name], keys)
		}
	}
	text, err := yaml.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	var said []string
	cfg := parse(t, string(text))
	for _, name := range slices.Sorted(maps.Keys(cfg.Routes)) {
		line := []string{name + ":"}
		for i, target := range cfg.Routes[name].All() {
			if i == len(cfg.Routes[name].Targets) {
				line = append(line, "then")
			}
			line = append(line, target.String())
		}
		said = append(said, strings.Join(line, " "))
	}
	return strings.Join(said, "; ")
}

func TestChange_FitsTheConfigThatItIsPastedInto(t *testing.T) {
	onlyHops := func(route string) (records []*record.Record) {
		for _, r := range hopsThenAnswers(20 * time.Millisecond) {
			if r.Route = "answer"; !r.Stream {
				r.Route = route
			}
			records = append(records, r)
		}
		return slices.Concat(records, quickModel())
	}
	twoPeaks := func(first, second edit) []*record.Record {
		return slices.Concat(traffic(1, 7, 20, first, peaksAt(15)), traffic(2, 7, 20, second, peaksAt(3), func(d draft) { d.Source = record.Probe }))
	}
	retired := from(1, failsWith(record.ClientError, 404))
	for name, c := range map[string]struct {
		routes  string
		records []*record.Record
		want    string
	}{
		"a route that only the log has": {
			"", traffic(1, 1, 100, onRoute("chat"), behindPrefix(func(d draft) string { return d.ID })), "chat: acme/large",
		},
		"a log with its own name for the provider": {
			"routes: {chat: {targets: [acme/large]}}", traffic(1, 14, 8, at("Acme (US)", "large"), peaksAt(9)), "chat: acme/large anthropic/large",
		},
		"a log with no providers": {
			"routes: {chat: {targets: [acme/large], fallbacks: [bolt/big]}}", twoPeaks(at("", "large"), at("", "big")), "chat: acme/large bolt/big",
		},
		"a provider's name that a config cannot have": {
			"", traffic(1, 14, 8, at("(bolt)", "large"), peaksAt(9)), "large: bolt/large anthropic/large",
		},
		"a well-known provider in capitals": {
			"", traffic(1, 14, 8, at("OpenAI", "m"), peaksAt(9)), "m: openai/m anthropic/m",
		},
		"calls that the fallback served": {
			"routes: {chat: {targets: [bolt/big], fallbacks: [acme/large]}}", traffic(1, 14, 8, peaksAt(9)), "chat: bolt/big anthropic/large then acme/large",
		},
		"a fallback that is dead": {
			"routes: {chat: {targets: [bolt/big], fallbacks: [acme/large]}}", traffic(1, 4, 5, retired), "chat: bolt/big openai/new",
		},
		"a dead target in a log with no providers": {
			"routes: {chat: {targets: [acme/large]}}", traffic(1, 4, 5, at("", "large"), retired), "chat: openai/new",
		},
		"a dead target that has been replaced": {
			"routes: {chat: {targets: [bolt/big]}}", traffic(1, 4, 5, onRoute("chat"), retired), "chat: bolt/big",
		},
		"a first hop with fallbacks": {
			"routes: {hop: {targets: [acme/large], fallbacks: [bolt/big]}}", onlyHops("hop"), "hop: bolt/small then acme/large bolt/big",
		},
		"a first hop that degrades to the quicker model": {
			"routes: {first-hop: {targets: [acme/large], degrade_to: bolt/small}}", onlyHops("first-hop"),
			"first-hop: acme/large; first-hop-2: bolt/small then acme/large",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := adviseOn(t, c.routes, store.Filter{}, c.records)
			if got := pasted(t, c.routes, r.Advice); got != c.want {
				t.Errorf("got %q, want %q, from %s", got, c.want, cmp.Or(summaries(r), reasons(r)))
			}
		})
	}
}

func TestChange_SaysThatABackupCannotShareTheClientsKey(t *testing.T) {
	for credential, want := range map[config.Credential]bool{config.ClientKey: true, config.OwnKey: false} {
		cfg := parse(t, "")
		cfg.Providers["acme"].Credential = credential
		r, err := Run(t.Context(), source.Of(slices.Values(traffic(1, 14, 8, peaksAt(9))), store.Filter{}), Options{Config: cfg, Zone: time.UTC})
		if err != nil || len(r.Advice) != 1 || strings.Contains(r.Advice[0].How, "Give acme an `api_key`") != want {
			t.Errorf("with credential %v: %v, %v", credential, said(r), err)
		}
	}
}
