package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"
)

// Log says what the server logs, and how.
type Log struct {
	Level  LogLevel  `yaml:"level"`
	Format LogFormat `yaml:"format" reload:"restart"`
}

// A LogLevel is the least that is logged. The zero value is info.
type LogLevel slog.Level

// UnmarshalText reads a level's name.
func (l *LogLevel) UnmarshalText(text []byte) error {
	level, known := map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
	}[strings.ToLower(string(text))]
	if *l = LogLevel(level); !known {
		return errors.New("want debug, info, warn or error")
	}
	return nil
}

// A LogFormat is how a line of the log is written.
type LogFormat uint8

// The formats of the log.
const (
	TextLog LogFormat = iota
	JSONLog
)

// UnmarshalText reads a format's name.
func (f *LogFormat) UnmarshalText(text []byte) error {
	format, known := map[string]LogFormat{"text": TextLog, "json": JSONLog}[strings.ToLower(string(text))]
	if *f = format; !known {
		return errors.New("want text or json")
	}
	return nil
}

// Reload says when the file is read again, beside on SIGHUP.
type Reload struct {
	Watch bool `yaml:"watch"` // whenever it changes
}

// Shutdown says how the server stops. Both times count from the signal.
type Shutdown struct {
	Delay Duration `yaml:"delay"` // for which readiness fails, while new calls are still taken
	Drain Duration `yaml:"drain"` // after which open calls are cut
}

const (
	// DefaultDrain is under the 30 s after which most supervisors kill.
	DefaultDrain = 25 * time.Second
	// defaultDelay is for a server that may have a load balancer in front.
	defaultDelay = Duration(5 * time.Second)
)

func (c *Config) completeShutdown(src *source) {
	s := &c.Shutdown
	if _, loopback := CheckListen(c.Listen); !loopback && src.lines["shutdown.delay"] == 0 {
		s.Delay = min(defaultDelay, s.Drain/2)
	}
	if s.Delay > s.Drain {
		src.fail("shutdown.delay", "is longer than shutdown.drain (%s), which also counts from the signal", time.Duration(s.Drain))
	}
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
