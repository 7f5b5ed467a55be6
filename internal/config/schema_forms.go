package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// The patterns keep to what JavaScript and Go read alike.
const (
	variablePattern = `(^|[^$])\$\{[A-Za-z_]\w*\}`
	numberPattern   = `\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`
	durationPattern = `\+?(0|(\d[\d .]*|\.[\d ]+)([nNuUµμmM]?[sS]|[mMhHdDwW]) *)+`
	clockPattern    = `\d\d?(:[0-5]\d)?(:00)? ?([aApP][mM])?`
	datePattern     = `\d{4}[-/]\d\d?[-/]\d\d?`
	throughPattern  = `\s*(\.\.|–|—|-|\s[tT][oO]\s)\s*`
)

// forms says how each kind of single value is written, by the name of its Go type or its note's form.
func forms() map[string]*shape {
	truth := written(anyCase("true", "false", "yes", "no", "on", "off", "y", "n", ""))
	truth.Type = append(truth.Type, "boolean")
	whole := written(`\+?\d+`)
	whole.Type, whole.Minimum = append(whole.Type, "integer"), new(0.0)
	identities := []string{KeyAuth}
	for _, cloud := range sorted(catalog.Clouds) {
		identities = append(identities, cloud.Identity)
	}
	return map[string]*shape{
		"string":  {Type: []string{"string", "number", "boolean", "null"}},
		"bool":    truth,
		"int64":   whole,
		"float64": written(numberPattern).orNumber(0, 1e9),

		"Duration":   written(durationPattern, "500ms", "30s", "12h", "45d").orNumber(0, 0),
		"Limit":      written(durationPattern, "800ms", "30s", "2m"),
		"HopLimit":   written(durationPattern+"|"+anyCase("none"), "60s", "none").orNumber(0, 0),
		"Size":       written(`[\d.]+ *([kKmMgGtT][iI]?)?[bB]?`, "64KiB", "32MB").orNumber(1000, 1<<30),
		"Memory":     written(`[\d.]+ *([kKmMgGtT][iI]?)?[bB]?`, "256MiB", "2GiB").orNumber(1e6, 1<<40),
		"Share":      written(numberPattern+` *%?`, "10%").orNumber(0, 1),
		"SLOTarget":  written(numberPattern+` *%?`, "95%", "99.9%").orNumber(0.1, 100),
		"Percentile": written(`[pP]?`+numberPattern+` *%?`, "p95").orNumber(50, 99.9),
		"SlowFactor": written(numberPattern+` *[xX×]?`, "2x").orNumber(1.2, 100),
		"Allowance":  written(`\$? *\+?[\d.][\d .]*([kKM]|[eE][-+]?\d+)? */ *(`+anyCase(slices.Concat(periodNames...)...)+`)`, "600/m", "2M/h", "50/d"),

		"Target":    written(`[^/]+/.+`),
		"Server":    {Type: []string{"string", "number", "boolean", "null"}, Examples: []string{"HOST:123"}},
		"Zone":      written(`([A-Za-z][\w+/-]*)?`, "UTC", "America/New_York"),
		"URL":       written(`([hH][tT][tT][pP][sS]?://.+)?`),
		"Currency":  written(`([A-Za-z]{3})?`, "USD", "EUR", "CNY"),
		"TimeOfDay": written(clockPattern, "18:00", "6:30pm").orNumber(0, 24),
		"Hours":     written(clockPattern+throughPattern+clockPattern, "9:00-17:00"),
		"Dates":     written(datePattern + "(" + throughPattern + datePattern + ")?"),
		"Days":      written(`[A-Za-z]{2}[A-Za-z\s,.–—-]*`, "mon-fri", "weekend", "holidays"),

		"Auth":          choice(identities...),
		"CacheKind":     choice(catalog.Automatic, catalog.Marked),
		"CapField":      choice("max_tokens", "max_completion_tokens"),
		"Dialect":       choice(dialects.Names...),
		"Effort":        choice(catalog.Efforts...),
		"Habit":         choice(catalog.Thinks, catalog.Answers, catalog.Unable),
		"HopKind":       choice(slices.Sorted(hopKinds)...),
		"Kind":          choice(allKinds()...),
		"Lane":          choice(record.Lanes...),
		"LogFormat":     choice("text", "json"),
		"LogLevel":      choice("debug", "info", "warn", "warning", "error"),
		"Returns":       choice(catalog.ReturnsText, catalog.ReturnsSignature, catalog.ReturnsBound),
		"Strategy":      choice(Adaptive, Ordered),
		"Switch":        choice(catalog.Disabled, catalog.BetweenTools, catalog.ZeroBudget, catalog.EnableThinking, catalog.TemplateSwitch),
		"SyncRule":      choice(SyncAuto, SyncRequired, SyncIgnored),
		"WebhookFormat": choice(StandardWebhook, SlackWebhook),
		"When":          choice(catalog.Always, catalog.Unthinking, catalog.Never),
	}
}

// written is a value that fits a pattern, or holds a variable, or is left blank.
func written(pattern string, examples ...string) *shape {
	return &shape{Type: []string{"string", "null"}, Pattern: `^\s*(` + pattern + `)\s*$|` + variablePattern, Examples: examples}
}

func (s *shape) orNumber(least, most float64) *shape {
	s.Type, s.Minimum, s.Maximum = append(s.Type, "number"), &least, &most
	return s
}

// choice has its words for an editor to offer, and a pattern for their other spellings.
func choice[T ~string](words ...T) *shape {
	var enum []string
	for _, word := range words {
		enum = append(enum, string(word))
	}
	return &shape{AnyOf: []*shape{{Enum: enum}, written(anyCase(append(enum, "")...))}}
}

// anyCase returns a pattern of words in any letter case, for which JSON Schema has no flag.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for _, r := range strings.Join(words, "|") {
		switch {
		case unicode.IsLower(r):
			pattern.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
		case r == '_':
			pattern.WriteString("[_ -]")
		default:
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}
