package config

import (
	"errors"
	"log/slog"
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
	if _, loopback := CheckListen(c.Listen); !loopback && !src.has("shutdown.delay") {
		s.Delay = min(defaultDelay, s.Drain/2)
	}
	if s.Delay > s.Drain {
		src.fail("shutdown.delay", "is longer than shutdown.drain (%s), which also counts from the signal", time.Duration(s.Drain))
	}
}
