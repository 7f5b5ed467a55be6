package config

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must load on a machine that has no zone files

	"github.com/dustin/go-humanize"
	"github.com/xhit/go-str2duration/v2"
	"golang.org/x/net/http/httpguts"
)

// A Duration is written as Go writes one, with d and w as further units.
type Duration time.Duration

const day = Duration(24 * time.Hour)

// ParseDuration reads a duration that is not negative.
func ParseDuration(text string) (time.Duration, error) {
	d, err := str2duration.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || d < 0 {
		return 0, errors.New("want a duration with a unit, such as 500ms, 30s, 12h, 45d or 6w")
	}
	return d, nil
}

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// A Size is a number of bytes, written such as 32MB or 128MiB.
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, ok := parseBytes(text, 1000, 1<<30)
	if !ok {
		return errors.New("want a size from 1KB to 1GiB, such as 32MB")
	}
	*s = Size(n)
	return nil
}

// parseBytes refuses a comma, which the library would take for a mark of thousands.
func parseBytes(text []byte, least, most uint64) (uint64, bool) {
	n, err := humanize.ParseBytes(string(text))
	return n, err == nil && n >= least && n <= most && !strings.Contains(string(text), ",")
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// A Zone is a time zone, written as its IANA name.
type Zone struct{ *time.Location }

// UnmarshalText reads a zone's name.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.EqualFold(name, "UTC") {
		name = "UTC"
	}
	if z.Location, err = time.LoadLocation(name); err != nil || name == "Local" {
		return errors.New("want an IANA zone name with its capitals, such as UTC, America/New_York or Asia/Kolkata")
	}
	return nil
}

// localZone returns the machine's zone under its IANA name where it has one,
// since time.Local calls itself only "Local".
func localZone(env func(string) (string, bool)) Zone {
	name, set := env("TZ")
	if !set {
		link, _ := os.Readlink("/etc/localtime")
		_, name, _ = strings.Cut(link, "zoneinfo/")
	}
	if loc, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil && name != "" {
		return Zone{loc}
	}
	return Zone{time.Local}
}

// A Target is a model at a provider, written provider/model.
type Target struct{ Provider, Model string }

// UnmarshalText reads a target. The model's own name may hold slashes.
func (t *Target) UnmarshalText(text []byte) error {
	t.Provider, t.Model, _ = strings.Cut(string(text), "/")
	if t.Provider == "" || t.Model == "" {
		return errors.New("want provider/model, such as openai/gpt-5-mini")
	}
	return nil
}

func (t Target) String() string { return t.Provider + "/" + t.Model }

// embeds goes by the model's name alone.
func (t Target) embeds() bool { return strings.Contains(strings.ToLower(t.Model), "embed") }

// A Share is a part of all calls, from 0 to 1.
type Share float64

// UnmarshalText reads 10% or 0.1.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		v /= 100
	}
	if err != nil || !(v >= 0 && v <= 1) {
		return errors.New("want a share from 0% to 100%, such as 10% or 0.1")
	}
	*s = Share(v)
	return nil
}

// parseHTTP reports whether text is a URL that can be dialled. It has no error,
// since one would quote the URL, which may be a secret.
func parseHTTP(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, false
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
	return u, err == nil && port > 0
}

// plainName is what the user may call a provider, a webhook, a schedule or a prompt.
var plainName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`)

const nameRule = "up to 64 letters, digits, dots, dashes and underscores"

// keyword returns the usual spelling of one of some choices: off_peak for Off-Peak.
func keyword(text string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(text))
}

func checkHeaders(src *source, path string, headers map[string]string) {
	for name, value := range sorted(headers) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			src.fail(path+"."+name, "not a valid HTTP header")
		}
	}
}
