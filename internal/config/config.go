// Package config reads hourgate.yaml. It is strict, since a misspelt key that
// is ignored becomes an outage later, and each error names its line.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
)

// Defaults.
const (
	DefaultFile   = "hourgate.yaml"
	DefaultListen = "127.0.0.1:8484"
	DefaultData   = "hourgate-data"
)

const maxFileSize = 4 << 20

// A Config is a checked configuration with its defaults filled in.
// It is never changed once loaded.
type Config struct {
	Listen          string               `yaml:"listen" reload:"restart"`
	Data            string               `yaml:"data" reload:"restart"`
	Store           Store                `yaml:"store" reload:"restart"`
	Timezone        Zone                 `yaml:"timezone"`
	Keys            map[string]Key       `yaml:"keys"`
	AdminToken      string               `yaml:"admin_token"`
	MetricsToken    string               `yaml:"metrics_token"`
	AdminListen     string               `yaml:"admin_listen" reload:"restart"`
	TLS             TLS                  `yaml:"tls" reload:"restart"`
	AllowedHosts    []string             `yaml:"allowed_hosts"`
	MaxBody         Size                 `yaml:"max_body"`
	MaxBodies       Memory               `yaml:"max_bodies"`
	Providers       map[string]*Provider `yaml:"providers"`
	DefaultProvider string               `yaml:"default_provider"`
	Models          map[string]Model     `yaml:"models"`
	Currencies      map[string]float64   `yaml:"currencies"` // the dollars in one of each
	Routes          map[string]Route     `yaml:"routes"`
	Retention       Retention            `yaml:"retention"`
	Webhooks        map[string]Webhook   `yaml:"webhooks"`
	Alerts          Alerts               `yaml:"alerts"`
	Probes          Probes               `yaml:"probes"`
	Samples         Samples              `yaml:"samples"`
	Promises        map[string]Promise   `yaml:"promises"`
	Observe         Observe              `yaml:"observe"`
	Jobs            Jobs                 `yaml:"jobs"`
	Schedules       map[string]*Schedule `yaml:"schedules"`
	Clock           Clock                `yaml:"clock" reload:"restart"`
	Hops            []Hop                `yaml:"hops"` // from the client inwards
	Log             Log                  `yaml:"log"`
	Reload          Reload               `yaml:"reload" reload:"restart"`
	Shutdown        Shutdown             `yaml:"shutdown"`

	// File is where the config came from, or "" if there was no file.
	File string `yaml:"-"`

	digest   Digest            // of the text that Load read
	known    map[Target]*facts // of the routes' targets
	unlisted bool              // it lists no providers, so it has all the well-known ones
}

// Retention says how long history is kept. Zero keeps it for ever.
type Retention struct {
	Records Duration `yaml:"records"`
	Rollups Duration `yaml:"rollups"`
}

// Options say where a config comes from.
type Options struct {
	File   string // "" means DefaultFile, if it exists
	Listen string // overrides the file
	Data   string // overrides the file
	// Env reads the environment, as os.LookupEnv does.
	Env func(string) (string, bool)
	// StoreOnly reads only data, store and timezone, so that a command which just
	// looks at the store does not need the server's secrets to be set.
	StoreOnly bool
	// Objectives reads routes, models, promises, hops and the providers' kinds too, for analyses that judge by them.
	Objectives bool
	// Jobs reads jobs, max_body, the times of schedules and the names of keys and webhooks too.
	Jobs bool
	// Allowances reads the keys' rate, tokens and spend_usd too.
	Allowances bool
	// Clock reads clock too.
	Clock bool
	// Retention reads too how long each thing is kept.
	Retention bool
}

// wants reports whether a key of a struct is to be read.
func (o *Options) wants(in reflect.Type, key string) bool {
	if !o.StoreOnly {
		return true
	}
	among := func(keys ...string) bool { return slices.Contains(keys, key) }
	switch in {
	case reflect.TypeFor[Config]():
		return among("data", "store", "timezone") ||
			o.Objectives && among("providers", "routes", "models", "currencies", "promises", "hops") ||
			o.Jobs && among("jobs", "max_body", "schedules", "keys", "webhooks") ||
			o.Allowances && among("keys") ||
			o.Clock && among("clock") ||
			o.Retention && among("retention", "jobs", "samples")
	case reflect.TypeFor[Samples]():
		return among("keep")
	case reflect.TypeFor[Key]():
		return o.Allowances && among("rate", "tokens", "spend_usd")
	case reflect.TypeFor[Webhook]():
		return among("format")
	case reflect.TypeFor[Schedule]():
		return !among("file", "output", "url", "model") // which may use the server's variables
	case reflect.TypeFor[Provider]():
		return among("kind", "timezone", "batch") // which its prices follow; the rest may be secret
	}
	return true
}

// Load reads and checks the config that o names.
func Load(o Options) (*Config, error) {
	file := cmp.Or(o.File, DefaultFile)
	text, err := Read(file)
	if o.File == "" && errors.Is(err, fs.ErrNotExist) {
		return Parse(nil, o)
	}
	if err != nil {
		return nil, err
	}
	o.File = file
	c, err := Parse(text, o)
	if err == nil {
		c.digest = DigestOf(text)
	}
	return c, err
}

// Read returns the text of a config file.
func Read(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a config", f.Name(), maxFileSize>>20)
	}
	return text, nil
}

// Parse checks text as the config file o.File. Its error lists every fault
// that it found, one on each line.
func Parse(text []byte, o Options) (*Config, error) {
	c := &Config{
		File:      o.File,
		MaxBody:   128 << 20,
		Retention: Retention{Records: 45 * day, Rollups: 730 * day},
		Jobs:      defaultJobs(),
		Samples:   defaultSamples(),
		Clock:     DefaultClock(),
		Reload:    Reload{Watch: true},
		Shutdown:  Shutdown{Drain: Duration(DefaultDrain)},
	}
	src := newSource(o)
	if src.decode(text, c); src.err() != nil {
		return nil, src.err()
	}
	c.Data = cmp.Or(o.Data, src.beside(c.Data), DefaultData)
	c.Listen = cmp.Or(o.Listen, c.Listen, DefaultListen)
	if c.Timezone.Location == nil {
		c.Timezone = localZone(o.Env)
	}
	c.completePrices(src)
	if o.StoreOnly {
		c.keepKinds()
		c.keepReceivers(src)
	} else {
		c.checkAccess(src)
		c.completeProviders(src)
		c.checkModels(src)
		c.checkRoutes(src)
		c.checkKeys(src)
		c.checkAlerts(src)
		c.checkProbes(src)
		c.checkSamples(src)
		c.checkObserve(src)
		c.completeShutdown(src)
		c.completeBodies(src)
	}
	c.completeHops(src)
	c.checkStore(src)
	c.checkJobs(src)
	c.checkSchedules(src)
	c.checkSLOs(src)
	c.checkClock(src)
	c.checkPromises(src)
	if err := src.err(); err != nil {
		return nil, err
	}
	if !o.StoreOnly {
		c.lookUpTargets()
	}
	return c, nil
}

// Warnings lists what is valid but unlikely to be meant.
func (c *Config) Warnings() []string {
	warnings := []string{}
	for name, p := range sorted(c.Providers) {
		if (!c.unlisted || c.routesTo(name)) && p.Credential == OwnKey && p.KeyVariable != "" && p.APIKey == "" {
			warnings = append(warnings, fmt.Sprintf("provider %q has no key: set %s, or give it an api_key", name, p.KeyVariable))
		}
	}
	for _, more := range []func() []string{c.sameAsWarnings, c.currencyWarnings, c.timerWarnings, c.deadlineWarnings, c.sampleWarnings, c.keyWarnings} {
		warnings = append(warnings, more()...)
	}
	if len(c.Keys) > 0 && c.AdminToken == "" {
		warnings = append(warnings, "there are keys but no admin_token, so anyone on this machine can open the dashboard")
	}
	return warnings
}

// routesTo reports whether some route may send prompts to a provider.
func (c *Config) routesTo(provider string) bool {
	for _, r := range c.Routes {
		if slices.ContainsFunc(r.Receivers(), func(t Target) bool { return t.Provider == provider }) {
			return true
		}
	}
	return false
}
