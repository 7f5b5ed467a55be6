package cache

import (
	"cmp"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// A Result says how well the providers' prompt caches were used.
type Result struct {
	Headline  string   `json:"headline"`
	Notes     []string `json:"notes"`
	Simulated bool     `json:"simulated"`
	Zone      string   `json:"timezone"`
	Figures
	// LostUSD is the most that cold calls paid for prefixes that a warm cache would have held.
	LostUSD  record.Opt[float64] `json:"lost_usd"`
	Hours    []Figures           `json:"hours"`    // of the day
	Changing []Churn             `json:"changing"` // the dearest first
	Prefixes []Prefix            `json:"prefixes"` // the busiest
}

// Figures are those of some answered calls whose provider said how much it had cached.
type Figures struct {
	Requests    int64               `json:"requests"`
	HitRate     record.Opt[float64] `json:"hit_rate"`     // the share that were warm
	CachedShare record.Opt[float64] `json:"cached_share"` // of their input tokens
	// These are of the first token, between calls that are alike but for the cache.
	WarmMS    record.Opt[float64] `json:"warm_ms"`
	PenaltyMS record.Opt[float64] `json:"cold_penalty_ms"`
}

// A Prefix is one set of tools and system prompt, on one route.
type Prefix struct {
	Hash  string `json:"prefix_hash"`
	Route string `json:"route"` // or the model that was asked for, if there was none
	Key   string `json:"key"`   // the first by name, of those that sent it
	// Tokens is the least that a warm call read, or else the smallest input.
	Tokens int64     `json:"tokens"`
	First  time.Time `json:"first,omitzero"`
	Last   time.Time `json:"last,omitzero"`
	Figures
	LostUSD record.Opt[float64] `json:"lost_usd"`
	Hours   []Figures           `json:"hours"`
}

// Name returns the route and the start of the hash.
func (p *Prefix) Name() string {
	hash := []rune(p.Hash)
	return p.Route + " " + string(hash[:min(len(hash), 8)])
}

// A Churn is a caller's many prefixes, none of which stays warm.
type Churn struct {
	Route   string `json:"route"`
	Key     string `json:"key"`
	Kind    Kind   `json:"kind"`
	Summary string `json:"summary"`
	Remedy  string `json:"remedy"`

	Prefixes int64               `json:"prefixes"`
	PerHour  record.Opt[float64] `json:"new_per_hour"`
	Tokens   int64               `json:"tokens"` // of the median one
	Requests int64               `json:"requests"`
	Share    float64             `json:"share"` // of the caller's requests
	Cold     int64               `json:"cold"`
	LostUSD  record.Opt[float64] `json:"lost_usd"`
	Examples []string            `json:"examples"` // the IDs of two calls, with different prefixes

	Hashes map[string]bool `json:"-"` // of all its prefixes
}

// Name returns the route, and the key if there is one.
func (c *Churn) Name() string {
	if c.Key == "" {
		return c.Route
	}
	return c.Route + " (key " + c.Key + ")"
}

// A Kind says why a caller's prefixes do not stay warm.
type Kind string

// The kinds of churn.
const (
	Changing  Kind = "changing"  // most are gone within an hour
	Scattered Kind = "scattered" // they come back, but too seldom
)

// nameOf returns what a user calls the destination of a call.
func nameOf(r *record.Record) string { return cmp.Or(r.Route, r.RequestedModel, r.Model, "unknown") }
