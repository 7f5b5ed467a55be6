package config

import (
	"cmp"
	"net/url"
)

// Observe configures telemetry.
type Observe struct {
	Metrics *bool   `yaml:"metrics"`
	Traces  *Traces `yaml:"traces"` // nil if no spans are sent
}

// ServesMetrics reports whether there is a /metrics, as there is by default.
func (o Observe) ServesMetrics() bool { return o.Metrics == nil || *o.Metrics }

// Traces says where spans go. No OTEL_ variable is read: a platform may set
// them for every process, and Hourgate dials only what its config names.
type Traces struct {
	Endpoint    string            `yaml:"endpoint"`
	Headers     map[string]string `yaml:"headers"`
	Sample      *Share            `yaml:"sample"` // of the calls that bring no traceparent
	ServiceName string            `yaml:"service_name"`
	Resource    map[string]string `yaml:"resource"` // further attributes of this gateway

	URL *url.URL `yaml:"-"`
}

func (c *Config) checkObserve(src *source) {
	t := c.Observe.Traces
	if t == nil {
		return
	}
	t.ServiceName = cmp.Or(t.ServiceName, "hourgate")
	if t.Sample == nil {
		t.Sample = new(Share(1))
	}
	checkHeaders(src, "observe.traces.headers", t.Headers)

	const path, example = "observe.traces.endpoint", "http://127.0.0.1:4318"
	switch u, ok := parseHTTP(t.Endpoint); {
	case !ok:
		src.fail(path, "want the URL of a collector that takes OTLP over HTTP, such as %s", example)
	case u.User != nil:
		src.fail(path, "put the credential in headers, not in the URL")
	case c.isOwn(u):
		src.fail(path, "this is Hourgate's own address; want a collector's, such as %s", example)
	case u.Port() == "4317" && u.Path == "":
		src.fail(path, "4317 is the port of OTLP over gRPC, and spans go over HTTP, most often to 4318; "+
			"if this one does take HTTP, add /v1/traces")
	default:
		if t.URL = u; u.Path == "" || u.Path == "/" {
			u.Path = "/v1/traces"
		}
	}
}
