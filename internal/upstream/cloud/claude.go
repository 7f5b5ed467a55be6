package cloud

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/wire"
)

// firstVersion is the anthropic-version for which each cloud has a name of its own.
const firstVersion = "2023-06-01"

// moveVersion puts the API's version in the body, where both clouds read it.
func moveVersion(h http.Header, body *splice, cloudsFirst string) {
	version := h.Get("Anthropic-Version")
	h.Del("Anthropic-Version")
	if version == "" || version == firstVersion {
		version = cloudsFirst
	}
	if body.Raw("anthropic_version") == nil {
		body.set("anthropic_version", wire.JSON(version))
	}
}

// takeBetas removes the beta flags from h, and returns those that may be sent.
func (s *Service) takeBetas(h http.Header, body *splice, more ...string) (kept []string) {
	dropped := false
	for flag := range strings.SplitSeq(strings.Join(slices.Concat(h["Anthropic-Beta"], more), ","), ",") {
		switch flag = strings.TrimSpace(flag); {
		case flag == "", slices.Contains(kept, flag):
		case slices.ContainsFunc(s.DropBetas, func(pattern string) bool { return match.Match(flag, pattern) }):
			dropped = true
		case len(kept) < maxBetas:
			kept = append(kept, flag)
		default:
			dropped = true
		}
	}
	h.Del("Anthropic-Beta")
	if dropped {
		body.edits = append(body.edits, "dropped_betas")
	}
	return kept
}

// maxBetas is several times as many flags as there are.
const maxBetas = 256

// gaps are the words in which a cloud refuses a field, a tool or a source that
// Anthropic may take. What each lacks changes by the month, so its own word decides.
var gaps = regexp.MustCompile(`Extra inputs are not permitted|does not match any of the expected tags|sources are not supported`)

// notHere opens the message of such a refusal.
const notHere = "this cloud does not take all of the request: "

// markGap tells a gap in the cloud from a mistake of the caller's, in an error of the Messages dialect.
func markGap(status int, data []byte) []byte {
	message := gjson.GetBytes(data, "error.message").Str
	if status != http.StatusBadRequest || !gaps.MatchString(message) {
		return data
	}
	if marked, err := sjson.SetBytes(data, "error.message", notHere+message); err == nil {
		return marked
	}
	return data
}

// LacksFeature reports whether a fault is over a beta flag or another feature, which another target may have.
func LacksFeature(f *wire.Fault) bool {
	return strings.HasPrefix(f.Message, notHere) ||
		strings.Contains(f.Message, "invalid beta flag") || strings.Contains(f.Message, "for the `anthropic-beta` header")
}
