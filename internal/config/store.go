package config

import (
	"cmp"
	"strings"

	"github.com/hourgate/hourgate/internal/address"
)

// Store says where history, jobs and alerts are kept, if not in the data directory.
type Store struct {
	URL     string `yaml:"url"`     // of PostgreSQL; it may hold a password
	Records string `yaml:"records"` // of ClickHouse, for records and rollups; so may this
}

// StoreAt returns where the store is. It is not for showing.
func (c *Config) StoreAt() address.Address {
	return address.Address{Main: cmp.Or(c.Store.URL, c.Data), Records: c.Store.Records}
}

func (c *Config) checkStore(src *source) {
	// An empty one, as from a variable, must not quietly give each replica a store of its own.
	scheme, _, found := strings.Cut(c.Store.URL, "://")
	if src.has("store.url") && (!found || scheme != "postgres" && scheme != "postgresql") {
		src.fail("store.url", "want a URL like postgres://USER:PASSWORD@HOST:5432/DATABASE; for SQLite, leave it out and set data")
	}
	if src.has("store.records") && !strings.HasPrefix(c.Store.Records, "clickhouse://") {
		src.fail("store.records", "want a URL like clickhouse://USER:PASSWORD@HOST:9000/DATABASE; to keep records with the rest, leave it out")
	}
}
