package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Webhook receives alerts. Its URL is as secret as its key: Slack's needs no other.
type Webhook struct {
	URL    string        `yaml:"url"`
	Secret string        `yaml:"secret"`
	Format WebhookFormat `yaml:"format"`

	Key []byte `yaml:"-"` // signs messages; nil if there is no secret
}

// A WebhookFormat is the form of a message's body.
type WebhookFormat string

// The formats.
const (
	StandardWebhook WebhookFormat = "standard"
	SlackWebhook    WebhookFormat = "slack"
)

// Alerts say what is watched, and who is told.
type Alerts struct {
	To         []string   `yaml:"to"` // names of webhooks; by default, all
	Burn       bool       `yaml:"burn"`
	Slow       bool       `yaml:"slow"`
	SlowFactor SlowFactor `yaml:"slow_factor"`
	Clock      bool       `yaml:"clock"`
}

// A SlowFactor is how many times its usual wait makes a target slow.
type SlowFactor float64

// UnmarshalText reads 2 or 2x.
func (f *SlowFactor) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(strings.TrimRight(string(text), "xX× "), 64)
	if err != nil || !(v >= 1.2 && v <= 100) {
		return errors.New("want how many times the usual wait is slow, from 1.2 to 100")
	}
	*f = SlowFactor(v)
	return nil
}

const (
	defaultSlowFactor = 2
	maxWebhooks       = 100
)

func (c *Config) checkAlerts(src *source) {
	if len(c.Webhooks) > maxWebhooks {
		src.fail("webhooks", "there are more than the limit of %d", maxWebhooks)
	}
	for name, w := range sorted(c.Webhooks) {
		if !plainName.MatchString(name) { // it may be a misplaced URL, so it is not quoted
			src.failAt(src.lines["webhooks."+name], "webhooks", "a webhook's name is "+nameRule+", as in ops: {url: …}")
			delete(c.Webhooks, name)
			continue
		}
		w.complete(src, "webhooks."+name)
		c.Webhooks[name] = w
	}
	c.completeAlerts(src)
}

func (c *Config) completeAlerts(src *source) {
	a := &c.Alerts
	unset := func(key string) bool { return !src.has("alerts." + key) }
	if unset("to") {
		a.To = slices.Collect(maps.Keys(c.Webhooks))
	}
	a.To = slices.Compact(slices.Sorted(slices.Values(a.To)))
	for _, name := range a.To {
		if _, known := c.Webhooks[name]; !known && plainName.MatchString(name) {
			src.fail("alerts.to", "unknown webhook %q%s", name, Suggest(name, maps.Keys(c.Webhooks)))
		} else if !known {
			src.fail("alerts.to", "want names from under webhooks; a URL goes there")
		}
	}
	a.Burn, a.Clock = a.Burn || unset("burn"), a.Clock || unset("clock")
	// A gateway with no SLO and nobody to tell spends nothing on watching.
	a.Slow = a.Slow || unset("slow") && (len(a.To) > 0 || len(c.SLOs()) > 0 || !unset("slow_factor"))
	a.SlowFactor = cmp.Or(a.SlowFactor, defaultSlowFactor)
}

func (w *Webhook) complete(src *source, path string) {
	u, ok := parseHTTP(w.URL)
	if !ok {
		src.fail(path+".url", "want a URL that starts with http:// or https://, with a valid host and port")
		return
	}
	usual := StandardWebhook
	if strings.EqualFold(u.Hostname(), "hooks.slack.com") {
		usual = SlackWebhook
	}
	w.Format = cmp.Or(WebhookFormat(strings.ToLower(string(w.Format))), usual)
	if w.Format != StandardWebhook && w.Format != SlackWebhook {
		src.fail(path+".format", "choose from %s, %s", StandardWebhook, SlackWebhook)
	}
	switch encoded, prefixed := strings.CutPrefix(w.Secret, "whsec_"); {
	case prefixed:
		var err error
		w.Key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if err != nil || len(w.Key) == 0 {
			src.fail(path+".secret", "what follows whsec_ is not base64")
		}
	case w.Secret != "":
		w.Key = []byte(w.Secret)
	case src.has(path + ".secret"):
		src.fail(path+".secret", "is empty; leave it out to send messages unsigned")
	}
}
