package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// The limits of a query.
const (
	maxQueryBytes = 16 << 10
	maxValueBytes = 1024
	maxLimit      = 1000
	defaultLimit  = 50
)

// filterParams are the parameters that every page of figures takes.
var filterParams = []string{"route", "provider", "model", "region", "cache", "operation", "source", "simulated", "since", "until", "tz"}

// A query is a request with its parameters checked. What the reader left out
// is zero, unless it has one default everywhere.
type query struct {
	request *http.Request
	values  url.Values // those that are not empty
	now     time.Time

	filter     store.Filter
	zone       *time.Location
	metrics    []record.Metric
	percentile week.Percentile
	outcome    record.Outcome
	before     string
	limit      int
	usualRange *option // of its page
}

func (q *query) context() context.Context { return q.request.Context() }

func badParam(name, format string, args ...any) *problem {
	return &problem{status: http.StatusBadRequest, Param: name, Message: fmt.Sprintf(format, args...)}
}

// parseQuery refuses a parameter that is not accepted, rather than ignore it:
// a mistyped filter would pass off everything as the part that was asked for.
func parseQuery(r *http.Request, accepted []string, zone *time.Location, now time.Time) (*query, error) {
	if len(r.URL.RawQuery) > maxQueryBytes {
		return nil, badParam("", "The query is longer than %d bytes.", maxQueryBytes)
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, badParam("", "The query cannot be read: %v.", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch given := values[name]; {
		case !slices.Contains(accepted, name):
			return nil, badParam(name, "There is no parameter %.60q here. This address takes %s.", name, listOf(accepted, "and"))
		case len(given) > 1:
			return nil, badParam(name, "%s is given more than once.", name)
		case len(given[0]) > maxValueBytes:
			return nil, badParam(name, "%s is longer than %d bytes.", name, maxValueBytes)
		case given[0] == "": // a form sends "any" this way
			delete(values, name)
		}
	}
	q := &query{
		request: r, values: values, now: now, zone: zone, before: values.Get("before"),
		metrics: metricPairs[0].metrics, percentile: week.P95, limit: defaultLimit,
	}
	f := &q.filter
	f.Route, f.Provider, f.Model, f.Region = values.Get("route"), values.Get("provider"), values.Get("model"), values.Get("region")
	for _, err := range []error{
		read(q, "tz", &q.zone, loadZone), // first, as dates are read in it
		read(q, "since", &f.Since, q.parseTime),
		read(q, "until", &f.Until, q.parseTime),
		read(q, "cache", &f.Cache, oneOf(caches)),
		read(q, "operation", &f.Operation, oneOf(record.Operations)),
		read(q, "source", &f.Source, oneOf(record.Sources)),
		read(q, "simulated", &f.Simulated, parseFlag),
		read(q, "metric", &q.metrics, parseMetrics),
		read(q, "percentile", &q.percentile, oneOf(week.Percentiles)),
		read(q, "outcome", &q.outcome, oneOf(record.Outcomes)),
		read(q, "limit", &q.limit, within(strconv.Atoi, 1, maxLimit, fmt.Sprint("a number from 1 to ", maxLimit))),
	} {
		if err != nil {
			return nil, err
		}
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return nil, badParam("since", "since must be earlier than until.")
	}
	return q, nil
}

// read sets *to if the parameter is given. The error of parse is what it wants.
func read[T any](q *query, name string, to *T, parse func(string) (T, error)) error {
	if !q.values.Has(name) {
		return nil
	}
	v, wanted := parse(q.values.Get(name))
	if wanted != nil {
		return badParam(name, "%s must be %v, not %.60q.", name, wanted, q.values.Get(name))
	}
	*to = v
	return nil
}

var caches = []record.Cache{record.Warm, record.Cold}

func oneOf[T any](choices []T) func(string) (T, error) {
	return func(text string) (none T, _ error) {
		for _, choice := range choices {
			if fmt.Sprint(choice) == text {
				return choice, nil
			}
		}
		return none, errors.New(listOf(choices, "or"))
	}
}

// listOf writes "a, b or c".
func listOf[T any](items []T, conjunction string) string {
	if len(items) == 0 {
		return "none"
	}
	return story.List(each(items, func(item T) string { return fmt.Sprint(item) }), conjunction)
}

func parseFlag(text string) (record.Opt[bool], error) {
	v, err := oneOf([]bool{true, false})(text)
	return record.Some(v), err
}

// within returns a parser that takes only values from least to most.
func within[T cmp.Ordered](parse func(string) (T, error), least, most T, wanted string) func(string) (T, error) {
	return func(text string) (T, error) {
		v, err := parse(text)
		if err == nil && v >= least && v <= most {
			return v, nil
		}
		return v, errors.New(wanted)
	}
}

func parseMetrics(text string) (metrics []record.Metric, _ error) {
	for name := range strings.SplitSeq(text, ",") {
		m, err := oneOf(record.Metrics)(name)
		if err != nil || slices.Contains(metrics, m) {
			return nil, fmt.Errorf("%s, or several of them with commas between", listOf(record.Metrics, "or"))
		}
		metrics = append(metrics, m)
	}
	return metrics, nil
}

func (q *query) parseTime(text string) (time.Time, error) {
	t, err := config.ParseTime(text, q.now, q.zone)
	// An offset's "+" that was not escaped in the URL arrives as a space.
	if i := strings.LastIndexByte(text, ' '); err != nil && i >= 0 {
		t, err = config.ParseTime(text[:i]+"+"+text[i+1:], q.now, q.zone)
	}
	if err != nil {
		return t, errors.New(config.TimeForms)
	}
	return t, nil
}

// linkTo returns a link to path that keeps the filters, with changes: pairs of
// a name and a value, where an empty value removes the parameter.
func (q *query) linkTo(path string, changes ...string) string {
	kept := url.Values{}
	for _, name := range filterParams {
		kept.Set(name, q.values.Get(name))
	}
	return buildLink(path, kept, changes...)
}

// linkWith is linkTo for the same page, and keeps every parameter.
func (q *query) linkWith(changes ...string) string {
	return buildLink(q.request.URL.Path, maps.Clone(q.values), changes...)
}

// linkInZone is linkTo for a page that takes no filter of calls, and keeps only the zone.
func (q *query) linkInZone(path string, params ...string) string {
	return buildLink(path, url.Values{"tz": {q.values.Get("tz")}}, params...)
}

// buildLink alters values.
func buildLink(path string, values url.Values, changes ...string) string {
	for change := range slices.Chunk(changes, 2) {
		values.Set(change[0], change[1])
	}
	maps.DeleteFunc(values, func(_ string, v []string) bool { return v[0] == "" })
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}
