package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Jobs say how deferred work is run and kept.
type Jobs struct {
	Concurrency int64    `yaml:"concurrency"` // direct calls at once, at each provider
	MaxTries    int64    `yaml:"max_tries"`
	Timeout     Duration `yaml:"timeout"` // of one direct call
	MaxWaiting  int64    `yaml:"max_waiting"`
	KeepBodies  Duration `yaml:"keep_bodies"` // from a job's end
	Poll        Duration `yaml:"poll"`        // for what other processes have added
	// Notify names the webhooks that hear of an end, unless the job names one.
	Notify []string `yaml:"notify"`
}

func defaultJobs() Jobs {
	return Jobs{
		Concurrency: 16, MaxTries: 8, Timeout: Duration(time.Hour), MaxWaiting: 2_000_000,
		KeepBodies: 7 * day, Poll: Duration(2 * time.Second),
	}
}

func (c *Config) checkJobs(src *source) {
	j := &c.Jobs
	for _, rule := range []struct {
		key, want string
		holds     bool
	}{
		{"concurrency", "from 1 to 4096", j.Concurrency >= 1 && j.Concurrency <= 4096},
		{"max_tries", "from 1 to 100", j.MaxTries >= 1 && j.MaxTries <= 100},
		{"timeout", "from 1s to 24h", j.Timeout >= Duration(time.Second) && j.Timeout <= day},
		{"max_waiting", "1 or more", j.MaxWaiting >= 1},
		{"keep_bodies", "1s or more", j.KeepBodies >= Duration(time.Second)},
		{"poll", "from 100ms to 1m", j.Poll >= Duration(100*time.Millisecond) && j.Poll <= Duration(time.Minute)},
	} {
		if !rule.holds {
			src.fail("jobs."+rule.key, "want %s", rule.want)
		}
	}
	for _, name := range j.Notify {
		if err := c.CheckJobWebhook(name); err != nil {
			src.fail("jobs.notify", "%v", err)
		}
	}
	if !src.has("jobs.notify") {
		for name := range sorted(c.Webhooks) {
			if c.CheckJobWebhook(name) == nil {
				j.Notify = append(j.Notify, name)
			}
		}
	}
	j.Notify = slices.Compact(slices.Sorted(slices.Values(j.Notify)))
}

// keepReceivers notes which webhooks sign their messages, in a load that reads no secret.
func (c *Config) keepReceivers(src *source) {
	for name, w := range c.Webhooks {
		if w.Format = WebhookFormat(strings.ToLower(string(w.Format))); src.has("webhooks." + name + ".secret") {
			w.Key = []byte{}
		}
		c.Webhooks[name] = w
	}
}

// CheckOwner says why jobs cannot belong to the key of a name, if they cannot. They may belong to none.
func (c *Config) CheckOwner(name string) error {
	if _, known := c.Keys[name]; !known && name != "" { // it may be a secret, so it is not quoted
		return fmt.Errorf("want the name of a key in the config%s", Suggest(name, maps.Keys(c.Keys)))
	}
	return nil
}

// CheckJobWebhook says why the webhook of a name cannot hear of jobs, if it cannot.
func (c *Config) CheckJobWebhook(name string) error {
	switch hook, known := c.Webhooks[name]; {
	case !known:
		return fmt.Errorf("%.64q is not the name of a webhook in the config", name)
	case hook.Key == nil || hook.Format == SlackWebhook:
		return fmt.Errorf("webhook %q cannot hear of jobs: it needs a secret, and the standard format", name)
	}
	return nil
}
