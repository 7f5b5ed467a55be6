package suite

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
)

// plain returns a scalar as text.
func (l *loader) plain(n *node) string {
	if n.is(mapKind) || n.is(listKind) {
		l.fail(n, "want text")
	}
	if n == nil {
		return ""
	}
	return n.text
}

var (
	envTag     = regexp.MustCompile(`\{\{-?\s*env(?:\.(\w+)|\[['"](\w+)['"]\])\s*(\|[^{}]*)?-?\}\}`)
	secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)`)
)

// text returns a scalar as text, with each {{ env.NAME }} filled in.
func (l *loader) text(n *node) string {
	return envTag.ReplaceAllStringFunc(l.plain(n), func(tag string) string {
		parts := envTag.FindStringSubmatch(tag)
		name := parts[1] + parts[2]
		if secretName.MatchString(name) {
			l.fail(n, "env.%s looks like a secret, and a suite is stored with its results", name)
			return ""
		}
		vars := Vars{}
		if value, set := l.env(name); set {
			vars["env"] = []byte(object(name, quote(value)))
		} else if parts[3] == "" {
			l.fail(n, "the environment has no %s", name)
		}
		text, err := Render(tag, vars)
		if err != nil {
			l.fail(n, "%v", err)
		}
		return text
	})
}

// filled returns n with the environment filled in at any depth.
func (l *loader) filled(n *node) *node {
	if n.is(textKind) {
		return textAt(n.place, l.text(n))
	}
	return n.rebuilt(l.filled)
}

// ownFilled is filled for what is in the suite's own file. Tests from elsewhere are data, and cannot read the environment.
func (l *loader) ownFilled(n *node) *node {
	if n.file != l.path {
		return n
	}
	return l.filled(n)
}

func (l *loader) number(n *node) record.Opt[float64] {
	if n.absent() {
		return record.Opt[float64]{}
	}
	v, err := strconv.ParseFloat(strings.TrimSpace(n.text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || v < 0 {
		l.fail(n, "want a number that is not negative, and not %.40q", n.text)
		return record.Opt[float64]{}
	}
	return record.Some(v)
}

func (l *loader) count(n *node) int {
	v := l.number(n).V
	if v != math.Trunc(v) || v > maxCount {
		l.fail(n, "want a whole number up to %d", maxCount)
		return 0
	}
	return int(v)
}
