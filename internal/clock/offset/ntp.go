package offset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/beevik/ntp"
)

// The shortest times between two polls of one server.
const (
	MinInterval         = 2 * time.Second // servers that limit their clients refuse less
	MinLoopbackInterval = 10 * time.Millisecond
)

const (
	longestWait  = 2 * time.Second // for a reply
	shortestWait = 250 * time.Millisecond
	firstPause   = time.Minute // after a server asks for fewer polls; it doubles each time
	longestPause = 4 * time.Hour
	// forgetAfter is the run of failures after which a server's name is looked up again.
	forgetAfter = 16
)

// Why a poll gave no sample.
var (
	ErrSilent         = errors.New("no answer")
	ErrUnsynchronized = errors.New("the server is not synchronised itself")
	ErrTooOften       = errors.New("the server asks to be polled less often")
	ErrDenied         = errors.New("the server refuses this client")
)

// A Server is where an NTP server listens. There is no default one.
type Server struct {
	Host string
	Port uint16
}

// ParseServer reads HOST or HOST:PORT.
func ParseServer(text string) (Server, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), "123"
	}
	name := host // which in an IP address is only its zone
	if ip, err := netip.ParseAddr(host); err == nil {
		name = ip.Zone()
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 || host == "" || len(name) > 253 || strings.ContainsFunc(name, notInName) {
		return Server{}, fmt.Errorf("%.80q is no NTP server's address; want HOST or HOST:PORT", text)
	}
	return Server{strings.ToLower(host), uint16(number)}, nil
}

func notInName(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_", r)
}

// UnmarshalText is ParseServer.
func (s *Server) UnmarshalText(text []byte) (err error) {
	*s, err = ParseServer(string(text))
	return err
}

func (s Server) String() string { return net.JoinHostPort(s.Host, strconv.Itoa(int(s.Port))) }

// MinInterval is the shortest time that may pass between two polls of s.
func (s Server) MinInterval() time.Duration {
	if ip, err := netip.ParseAddr(s.Host); s.Host == "localhost" || err == nil && ip.IsLoopback() {
		return MinLoopbackInterval
	}
	return MinInterval
}

// A Reply is a sample, and what the server says of itself.
type Reply struct {
	Sample
	Stratum int
	// Distance bounds the error of this one sample: half of the way to the
	// reference clock and back, and the dispersion gathered on it.
	Distance time.Duration
	Leap     int // 1 or -1 if the server announces a leap second
}

// A Client polls one server. Only Server need be set. It is not safe for concurrent use.
type Client struct {
	Server Server
	// Dial replaces the network, if it is set.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// address is the one that last answered. A pool's name stands for other
	// servers at each look-up, and their offsets do not belong in one filter.
	address  string
	failures int
	slowest  time.Duration
	denied   error
	pause    time.Duration
	resume   time.Time
}

// Poll takes one sample. It obeys a kiss-of-death: after ErrDenied it never
// sends again, and after ErrTooOften not for a while. The caller keeps to the
// server's MinInterval.
func (c *Client) Poll(ctx context.Context) (Reply, error) {
	if c.denied != nil {
		return Reply{}, c.denied
	}
	if time.Now().Before(c.resume) {
		return Reply{}, ErrTooOften
	}
	r, address, err := c.query(ctx)
	if err == nil {
		err = c.refusal(r)
	}
	if err != nil {
		if c.failures++; c.failures >= forgetAfter {
			c.address = ""
		}
		return Reply{}, err
	}
	c.address, c.failures, c.slowest = address, 0, max(c.slowest, r.RTT)
	reply := Reply{Sample: Sample{time.Now().Add(-r.RTT / 2), r.ClockOffset, r.RTT}, Stratum: int(r.Stratum), Distance: r.RootDistance}
	switch r.Leap {
	case ntp.LeapAddSecond:
		reply.Leap = 1
	case ntp.LeapDelSecond:
		reply.Leap = -1
	}
	return reply, nil
}

func (c *Client) query(ctx context.Context) (*ntp.Response, string, error) {
	dial := c.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	}
	// UDP cannot tell which of a name's addresses listens, and IPv4 is the likelier.
	address := cmp.Or(c.address, c.Server.String())
	conn, err := dial(ctx, "udp4", address)
	if err != nil {
		conn, err = dial(ctx, "udp", address)
	}
	if err != nil {
		return nil, "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	// Lost packets should not hold up the quick polls of a server on loopback.
	wait := longestWait
	if c.Server.MinInterval() < longestWait {
		wait = min(wait, max(shortestWait, 10*c.slowest)<<min(c.failures, 3))
	}
	r, err := ntp.QueryWithOptions(c.Server.String(), ntp.QueryOptions{
		Timeout: wait,
		Dialer:  func(_, _ string) (net.Conn, error) { return conn, nil },
	})
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("%w in %v", ErrSilent, wait)
	case errors.Is(err, syscall.ECONNREFUSED):
		err = fmt.Errorf("%w: nothing listens on that port", ErrSilent)
	case err != nil:
		err = fmt.Errorf("no valid NTP reply: %w", err)
	}
	return r, conn.RemoteAddr().String(), err
}

// refusal says why a reply must not be used, by RFC 5905, sections 7.3 and 7.4.
func (c *Client) refusal(r *ntp.Response) error {
	const unsynchronizedStratum, maxDispersion = 16, 16 * time.Second
	switch {
	case r.KissCode == "DENY" || r.KissCode == "RSTR":
		c.denied = fmt.Errorf("%w (kiss-of-death %s)", ErrDenied, r.KissCode)
		return c.denied
	case r.KissCode == "RATE":
		c.pause = min(longestPause, max(firstPause, 2*c.pause))
		c.resume = time.Now().Add(c.pause)
		return fmt.Errorf("%w (kiss-of-death RATE)", ErrTooOften)
	case r.IsKissOfDeath() || r.Leap == ntp.LeapNotInSync || r.Stratum >= unsynchronizedStratum || r.RootDelay/2+r.RootDispersion >= maxDispersion:
		return ErrUnsynchronized
	}
	return nil
}
