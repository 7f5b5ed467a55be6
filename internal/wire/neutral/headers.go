package neutral

import "net/http"

// Headers are those of a dialect's requests. Their names are in canonical form.
type Headers struct {
	// Key is the one that carries a key. If it is "", the key is a bearer token.
	Key string
	// AlsoBearer, if set, reports whether a kind of provider is sent the key both ways, in a request with h.
	AlsoBearer func(kind string, h http.Header) bool
	// Needed are sent with a translated request, and with a probe.
	Needed map[string]string
	// Own start the names that mean nothing in another dialect, and that a translation drops.
	Own []string
	// Signs are sent only by its clients. They tell the dialect where the path does not.
	Signs []string
}

// Authorize puts a key in h, for a kind of provider.
func (d *Headers) Authorize(h http.Header, key, kind string) {
	if d.Key != "" {
		h[d.Key] = []string{key}
	}
	if d.Key == "" || d.AlsoBearer != nil && d.AlsoBearer(kind, h) {
		h["Authorization"] = []string{"Bearer " + key}
	}
}

// SetNeeded puts the needed headers in h.
func (d *Headers) SetNeeded(h http.Header) {
	for name, value := range d.Needed {
		h[name] = []string{value}
	}
}
