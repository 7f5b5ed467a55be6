// Package address says where a store is, so that a config can do so without importing the drivers.
package address

// An Address is not for showing, since its URLs may hold passwords.
type Address struct {
	Main    string // a directory for SQLite, or a URL of PostgreSQL
	Records string // a URL of ClickHouse, if records and rollups are kept there
}
