package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
)

// Reload says when the file is read again, beside on SIGHUP.
type Reload struct {
	Watch bool `yaml:"watch"` // whenever it changes
}

// A Digest stands for the text of a config.
type Digest [sha256.Size]byte

// DigestOf returns the digest of a config's text.
func DigestOf(text []byte) Digest { return sha256.Sum256(text) }

// Digest returns that of the text that [Load] read.
func (c *Config) Digest() Digest { return c.digest }

// CheckSuccessor says why a server that runs with c cannot change to next, or returns nil.
func (c *Config) CheckSuccessor(next *Config) error {
	var faults []error
	for _, key := range needRestart(reflect.ValueOf(*c), reflect.ValueOf(*next), "") {
		faults = append(faults, fmt.Errorf("%s: a change to this needs a restart", key))
	}
	// The start of a file is often a valid config. It must not open a gateway that was closed, nor bring in other providers.
	lost := func(key string, gone bool) {
		if gone {
			faults = append(faults, fmt.Errorf("%s: is gone, as if the file were cut short; to do without it, restart", key))
		}
	}
	lost("keys", len(c.Keys) > 0 && len(next.Keys) == 0)
	lost("admin_token", c.AdminToken != "" && next.AdminToken == "")
	lost("metrics_token", c.MetricsToken != "" && next.MetricsToken == "" && next.AdminToken == "")
	lost("providers", !c.unlisted && next.unlisted)
	return errors.Join(faults...)
}

// needRestart lists the keys that are tagged reload:"restart", and differ between two structs.
func needRestart(a, b reflect.Value, parent string) (keys []string) {
	for i := range a.NumField() {
		field := a.Type().Field(i)
		switch key := parent + field.Tag.Get("yaml"); {
		case key == parent:
		case field.Tag.Get("reload") == "restart":
			if !reflect.DeepEqual(a.Field(i).Interface(), b.Field(i).Interface()) {
				keys = append(keys, key)
			}
		case field.Type.Kind() == reflect.Struct:
			keys = append(keys, needRestart(a.Field(i), b.Field(i), key+".")...)
		}
	}
	return keys
}
