// Package pg lets the store's SQL, which is written for SQLite, run on PostgreSQL. It is
// a thin driver over pgx that numbers and types parameters, respells a few words, and
// escapes the bytes that PostgreSQL's text cannot hold.
package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hourgate/hourgate/internal/store/silence"
)

const (
	connectTimeout = 5 * time.Second
	defaultSchema  = "hourgate"
)

// ErrBadURL never quotes the URL, whose password may be anywhere in one that is misspelt.
var ErrBadURL = errors.New("want a URL like postgres://USER:PASSWORD@HOST:5432/DATABASE, with any @ / ? # or % in the password percent-encoded")

// IsURL reports whether where is meant as a URL of PostgreSQL.
func IsURL(where string) bool {
	return strings.HasPrefix(where, "postgres://") || strings.HasPrefix(where, "postgresql://")
}

// A Server is a schema in a database.
type Server struct {
	Name    string // its URL with no user, password or settings
	Schema  string
	config  *pgx.ConnConfig
	silence silence.Memory

	probing  chan struct{} // held by whoever asks if the server still answers
	probedAt time.Time
}

var (
	// An @ anywhere but at the end of the user and password means that part of a password would be read as a host or a database.
	plainURL  = regexp.MustCompile(`^\w+://([^@/?#]*@)?[^@]*$`)
	plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)
)

// Parse reads a URL as libpq does. It dials nothing.
func Parse(url string) (*Server, error) {
	if !IsURL(url) || !plainURL.MatchString(url) {
		return nil, ErrBadURL
	}
	config, err := pgx.ParseConfig(url)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("read a file that the URL names: %w", unread)
	} else if err != nil {
		return nil, fmt.Errorf("%w, and with settings that libpq knows", ErrBadURL)
	}
	s := &Server{config: config, probing: make(chan struct{}, 1), Schema: cmp.Or(config.RuntimeParams["search_path"], defaultSchema)}
	if !plainName.MatchString(s.Schema) {
		return nil, errors.New("search_path must name one schema, in lower-case letters, digits and underscores")
	}
	s.Name = "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
	if s.Schema != defaultSchema {
		s.Name += "?search_path=" + s.Schema
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	s.silence.Limit = config.ConnectTimeout
	settings := config.RuntimeParams
	// These tune libpq's own sockets, and the server would refuse them. Go keeps connections alive by itself.
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout", "sslcompression", "fallback_application_name"} {
		delete(settings, name)
	}
	if settings["gssencmode"] != "require" {
		delete(settings, "gssencmode")
	}
	if strings.Contains(settings["options"], "search_path") && settings["search_path"] == "" { // it would be overruled
		return nil, errors.New("name the schema with search_path=NAME in the URL, and not in options or PGOPTIONS")
	}
	settings["client_encoding"], settings["application_name"] = "UTF8", cmp.Or(settings["application_name"], "hourgate")
	pooled, err := strconv.ParseBool(cmp.Or(settings["pgbouncer"], "false"))
	if err != nil {
		return nil, errors.New("pgbouncer must be true or false")
	}
	if delete(settings, "pgbouncer"); pooled {
		// Each transaction may get another session, so none can hold a setting or a prepared statement.
		delete(settings, "search_path")
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	} else {
		settings["search_path"] = `"` + s.Schema + `"`
		settings["jit"] = "off" // compiling would take longer than any of the store's statements
	}
	return s, nil
}

func code(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// IsDiskFull reports whether err is the server's for want of room.
func IsDiskFull(err error) bool { return code(err) == "53100" }

// IsDenied reports whether err is for want of a right.
func IsDenied(err error) bool { return code(err) == "42501" }

// IsLocked reports whether err is that of a wait for a lock that took too long.
func IsLocked(err error) bool { return code(err) == "55P03" }

// PgBouncer has one code for all of its errors. These are the ones that last.
var poolerRefusal = regexp.MustCompile(`authentication failed|no such (database|user)|unsupported startup parameter|SSL required|login rejected`)

// IsDown reports whether err may pass with no change to the URL: the server cannot be
// reached, is starting or stopping, or has no connection to spare. A wrong password is not such.
func IsDown(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		c := refusal.Code
		return strings.HasPrefix(c, "08") && !poolerRefusal.MatchString(refusal.Message) || strings.HasPrefix(c, "57") || c == "53300"
	}
	_, network := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	return network || lookup || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
