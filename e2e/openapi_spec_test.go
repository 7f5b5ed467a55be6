package e2e

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// An apiClient holds every exchange with a gateway to deploy/openapi.yaml.
type apiClient struct {
	t        *testing.T
	base     string
	doc      map[string]any
	schemas  *jsonschema.Compiler
	patterns map[string]*regexp.Regexp // by path
	answered map[string]bool           // the operations that have succeeded
}

func newAPIClient(t *testing.T, base string) *apiClient {
	t.Helper()
	c := &apiClient{t: t, base: base, schemas: jsonschema.NewCompiler(), patterns: map[string]*regexp.Regexp{}, answered: map[string]bool{}}
	text, err := os.ReadFile("../deploy/openapi.yaml")
	check(t, err)
	check(t, yaml.Unmarshal(text, &c.doc))
	closeObjects(c.at("components", "schemas"))
	c.schemas.AssertFormat()
	check(t, c.schemas.AddResource("openapi.json", c.doc))
	for path := range c.at("paths") {
		c.patterns[path] = regexp.MustCompile("^" + strings.NewReplacer("{id}", "[^/]+", "{model}", "[^:]+").Replace(path) + "$")
	}
	return c
}

// closeObjects makes a field that is not described a fault. The file itself leaves room for later ones.
func closeObjects(v any) {
	switch v := v.(type) {
	case map[string]any:
		if v["type"] == "object" && v["properties"] != nil {
			v["additionalProperties"] = false
		}
		closeObjects(slices.Collect(maps.Values(v)))
	case []any:
		for _, item := range v {
			closeObjects(item)
		}
	}
}

func (c *apiClient) at(keys ...string) map[string]any {
	node := c.doc
	for _, key := range keys {
		node, _ = node[key].(map[string]any)
	}
	return node
}

// follow returns the place of what is at keys, which may be a reference.
func (c *apiClient) follow(keys ...string) []string {
	if ref, ok := c.at(keys...)["$ref"].(string); ok {
		return strings.Split(ref, "/")[1:]
	}
	return keys
}

// operation returns the described path that takes a request, or "". One with no parameter comes first.
func (c *apiClient) operation(method, path string) string {
	for _, described := range slices.Sorted(maps.Keys(c.patterns)) {
		if c.patterns[described].MatchString(path) && c.at("paths", described, strings.ToLower(method)) != nil {
			return described
		}
	}
	return ""
}

// fits checks a body against the content that is described at a place.
func (c *apiClient) fits(what string, place []string, contentType string, body []byte) {
	c.t.Helper()
	media, _, _ := mime.ParseMediaType(contentType)
	if place = append(slices.Clip(place), "content", media); c.at(place...) == nil {
		c.t.Errorf("%s: the type %q is not described", what, media)
		return
	}
	documents := map[string][][]byte{"application/json": {body}, "application/jsonl": slices.Collect(bytes.Lines(body))}[media]
	for _, document := range documents {
		pointer := []string{"openapi.json#"}
		for _, key := range place {
			pointer = append(pointer, url.PathEscape(strings.ReplaceAll(key, "/", "~1")))
		}
		schema, err := c.schemas.Compile(strings.Join(pointer, "/") + "/schema")
		check(c.t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
		check(c.t, err)
		if err := schema.Validate(value); err != nil {
			c.t.Errorf("%s: %.2000v", what, err)
		}
	}
}

// send makes a request, such as "GET /healthz". Headers are pairs of a name and a value.
func (c *apiClient) send(request, body string, headers ...string) (*http.Request, int, http.Header, []byte) {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body))
	check(c.t, err)
	req.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := http.DefaultClient.Do(req)
	check(c.t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	check(c.t, err)
	return req, resp.StatusCode, resp.Header, reply
}

// expect is send, for a reply of some status that is as the file describes it.
func (c *apiClient) expect(want int, request, body string, headers ...string) gjson.Result {
	c.t.Helper()
	req, status, header, reply := c.send(request, body, headers...)
	path := c.operation(req.Method, req.URL.Path)
	if path == "" || status != want {
		c.t.Fatalf("%s is described as %q, and got %d, want %d: %.300s", request, path, status, want, reply)
	}
	operation := []string{"paths", path, strings.ToLower(req.Method)}
	place := c.follow(slices.Concat(operation, []string{"responses", strconv.Itoa(status)})...)
	if status < 300 {
		if c.answered[operation[2]+" "+path] = true; body != "" {
			c.fits(request+", the request", c.follow(append(operation, "requestBody")...), req.Header.Get("Content-Type"), []byte(body))
		}
	} else if c.at(place...) == nil {
		place = c.follow(append(operation, "responses", "default")...)
	}
	c.fits(fmt.Sprint(request, ", ", status), place, header.Get("Content-Type"), reply)
	return gjson.ParseBytes(reply)
}

// readAnalyses asks for each path under /api/v1 that needs no ID. The query goes to those that filter calls.
func (c *apiClient) readAnalyses(query string, headers ...string) {
	c.t.Helper()
	for _, path := range slices.Sorted(maps.Keys(c.patterns)) {
		if !strings.HasPrefix(path, "/api/v1/") || strings.Contains(path, "{") {
			continue
		}
		if strings.Contains(fmt.Sprint(c.at("paths", path, "get")["parameters"]), "parameters/source") {
			path += query
		}
		c.expect(http.StatusOK, "GET "+path, "", headers...)
	}
}

// readListed asks for the first few items of a list under /api/v1, of which there must be one.
func (c *apiClient) readListed(list, ids string, headers ...string) {
	c.t.Helper()
	found := c.expect(http.StatusOK, "GET /api/v1/"+list+"?limit=5", "", headers...).Get(list + ".#." + ids).Array()
	if len(found) == 0 {
		c.t.Errorf("there are no %s", list)
	}
	for _, id := range found {
		c.expect(http.StatusOK, "GET /api/v1/"+list+"/"+id.String(), "", headers...)
	}
}
