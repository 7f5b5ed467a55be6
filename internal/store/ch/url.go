package ch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const (
	defaultDatabase = "hourgate"
	dialTimeout     = 5 * time.Second
)

// No error quotes the URL, whose password may be anywhere in one that is misspelt.
var (
	errBadURL     = errors.New("want a URL like clickhouse://USER:PASSWORD@HOST:9000/DATABASE, with any @ / ? # or % in the password percent-encoded")
	errBadSetting = errors.New("the URL's settings may be secure, skip_verify (both true or false), ca_file, tls_server_name and dial_timeout (as 5s)")
)

var (
	// An @ anywhere but at the end of the user and password means that part of a password would be read as a host or a database.
	plainURL  = regexp.MustCompile(`^clickhouse://([^@/?#]*@)?[^@#]*$`)
	plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,127}$`)
)

// A Location is a database on a server.
type Location struct {
	Name     string // its URL with no user, password or settings
	database string
	options  clickhouse.Options
}

// Parse reads a URL. It dials nothing.
func Parse(text string) (*Location, error) {
	u, err := url.Parse(text)
	if err != nil || !plainURL.MatchString(text) || u.Hostname() == "" {
		return nil, errBadURL
	}
	if strings.Contains(u.Host, ",") {
		return nil, errors.New("name one server: a write must see the one before it")
	}
	l := &Location{database: cmp.Or(strings.Trim(u.Path, "/"), defaultDatabase)}
	if !plainName.MatchString(l.database) {
		return nil, errors.New("the database's name may have letters, digits, underscores and hyphens")
	}
	if err := l.set(u.RawQuery); err != nil {
		return nil, err
	}
	port := u.Port()
	switch {
	case port == "8123" || port == "8443":
		return nil, errors.New("that is ClickHouse's port for HTTP; use its native one, which is 9000, or 9440 with ?secure=true")
	case port == "" && l.options.TLS != nil:
		port = "9440"
	case port == "":
		port = "9000"
	}
	host := net.JoinHostPort(u.Hostname(), port)
	password, _ := u.User.Password()
	l.Name = "clickhouse://" + host + "/" + l.database
	l.options.Addr, l.options.Auth = []string{host}, clickhouse.Auth{Username: u.User.Username(), Password: password}
	return l, nil
}

func (l *Location) set(query string) error {
	settings, err := url.ParseQuery(query)
	if err != nil {
		return errBadSetting
	}
	var secure, forTLS bool
	config := new(tls.Config)
	l.options.DialTimeout = dialTimeout
	for name := range settings {
		switch value := settings.Get(name); name {
		case "secure":
			secure, err = strconv.ParseBool(cmp.Or(value, "true"))
		case "skip_verify":
			config.InsecureSkipVerify, err = strconv.ParseBool(cmp.Or(value, "true"))
			forTLS = forTLS || config.InsecureSkipVerify
		case "tls_server_name":
			config.ServerName, forTLS = value, true
		case "ca_file":
			if config.RootCAs, err = readRoots(value); err != nil {
				return fmt.Errorf("ca_file: %w", err)
			}
			forTLS = true
		case "dial_timeout":
			l.options.DialTimeout, err = time.ParseDuration(value)
		default:
			return errBadSetting
		}
		if err != nil || l.options.DialTimeout <= 0 {
			return errBadSetting
		}
	}
	if secure {
		l.options.TLS = config
	} else if forTLS {
		return errors.New("the URL has a setting of TLS, and needs secure=true too")
	}
	return nil
}

func readRoots(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("it holds no certificate in PEM")
	}
	return roots, nil
}
