package ch

import (
	"strconv"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for url, want := range map[string]string{
		"clickhouse://db": "clickhouse://db:9000/hourgate",
		"clickhouse://me:SECRET@db/my-logs/?secure=true": "clickhouse://db:9440/my-logs",
		"clickhouse://me:SECRET%40%2F@[::1]:19000/a":     "clickhouse://[::1]:19000/a",
		"clickhouse://me:SECRET@x@db":                    "percent-encoded",
		"clickhouse://me:1/SECRET@db":                    "percent-encoded",
		"clickhouse://me:1#SECRET@db":                    "percent-encoded",
		"clickhouse://me:SECRET":                         "want a URL",
		"clickhouse:///a":                                "want a URL",
		"https://me:SECRET@db":                           "want a URL",
		"clickhouse://db:8123":                           "port for HTTP",
		"clickhouse://a,b":                               "one server",
		"clickhouse://db/a`b":                            "letters",
		"clickhouse://db?password=SECRET":                "settings may be",
		"clickhouse://db?secure=SECRET":                  "settings may be",
		"clickhouse://db?dial_timeout=0s":                "settings may be",
		"clickhouse://db?skip_verify=true":               "needs secure=true",
		"clickhouse://db?secure&ca_file=absent.pem":      "absent.pem",
		"clickhouse://db?secure&ca_file=url_test.go":     "no certificate",
	} {
		var got string
		if at, err := Parse(url); err != nil {
			got = err.Error()
		} else {
			got = at.Name
		}
		if !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
			t.Errorf("%s: got %q, want %q and no password", url, got, want)
		}
	}
}

func FuzzParse_NeverShowsThePassword(f *testing.F) {
	for _, around := range []string{"", "@", "/", "?a=", "#", "%", ":", "1/", "[", "?ca_file="} {
		f.Add(around, around)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		at, err := Parse("clickhouse://me:" + before + "SECRET" + after + "@db/a")
		if err != nil && strings.Contains(err.Error(), "SECRET") || err == nil && at.Name != "clickhouse://db:9000/a" {
			t.Errorf("got %v and %v", at, err)
		}
	})
}

func FuzzBind_TextStaysText(f *testing.F) {
	f.Add(`'); DROP TABLE $.records; -- ? \` + "\x00\xff")
	f.Fuzz(func(t *testing.T, text string) {
		sql := New(&Location{}, nil, false).bind(`?`, Condition{`?`, []any{[]string{text}}})
		inside := sql[1 : len(sql)-1]
		if got, err := strconv.Unquote(`"` + inside + `"`); err != nil || got != text || strings.ContainsAny(inside, "'` \n") {
			t.Errorf("%q became %s", text, sql)
		}
	})
}
