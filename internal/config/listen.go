package config

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// TLS names the files with which the listeners speak HTTPS.
type TLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// IsLoopback reports whether a host name or address stays on this machine.
func IsLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// CheckListen reports whether addr is a host and a port, and stays on this machine.
func CheckListen(addr string) (valid, loopback bool) {
	host, port, err := net.SplitHostPort(addr)
	_, badPort := strconv.ParseUint(port, 10, 16)
	return err == nil && badPort == nil, IsLoopback(host)
}

func (c *Config) checkAccess(src *source) {
	path := "listen"
	if src.Listen != "" {
		path = "--listen"
	}
	switch valid, loopback := CheckListen(c.Listen); {
	case !valid:
		src.fail(path, "want a host and a port, such as %s", DefaultListen)
	case !loopback && (len(c.Keys) == 0 || c.AdminToken == ""):
		src.fail(path, "%s is open to other machines, so the config needs both keys and an admin_token; "+
			"or listen on loopback, such as %s", c.Listen, DefaultListen)
	}
	c.checkListeners(src)
}

func (c *Config) checkListeners(src *source) {
	if c.AdminListen != "" || src.has("admin_listen") {
		switch valid, loopback := CheckListen(c.AdminListen); {
		case !valid:
			src.fail("admin_listen", "want a host and a port, such as 127.0.0.1:8485")
		case c.AdminListen == c.Listen && !strings.HasSuffix(c.Listen, ":0"):
			src.fail("admin_listen", "is the same as listen; leave it out to serve everything on one port")
		case !loopback && c.AdminToken == "":
			src.fail("admin_listen", "%s is open to other machines, so the config needs an admin_token", c.AdminListen)
		}
	}
	if src.has("tls") && (c.TLS.Cert == "" || c.TLS.Key == "") {
		src.fail("tls", "want both cert and key, each the path of a PEM file")
	}
	for _, file := range []*string{&c.TLS.Cert, &c.TLS.Key} {
		if strings.Contains(*file, "-----BEGIN") { // an error about such a path would print the key
			src.fail("tls", "want the paths of PEM files, not what they hold")
		}
		*file = src.beside(*file)
	}
}

// isOwn reports whether u leads to the address on which Hourgate listens.
func (c *Config) isOwn(u *url.URL) bool {
	host, port, _ := net.SplitHostPort(c.Listen) // checkAccess reports a bad one
	unspecified := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	alias := func(host string) string {
		if unspecified(host) || strings.EqualFold(host, "localhost") {
			return "127.0.0.1"
		}
		return strings.ToLower(host)
	}
	return u.Port() == port && (alias(u.Hostname()) == alias(host) || unspecified(host) && IsLoopback(u.Hostname()))
}
