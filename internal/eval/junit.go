package eval

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/trial"
)

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Cases []junitCase `xml:"testcase"`
	}
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Seconds string        `xml:"time,attr"`
		Failure *junitProblem `xml:"failure"`
		Error   *junitProblem `xml:"error"`
		Out     string        `xml:"system-out"`
	}
	junitProblem struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// WriteJUnit writes a run's results as JUnit's XML, with a test suite for each variant.
func WriteJUnit(w io.Writer, run *trial.Run, results []*trial.Result) error {
	all := junitSuites{junitCounts: junitCounts{Name: run.Suite}}
	suites := map[trial.Variant]*junitSuite{}
	for _, r := range results {
		s := suites[r.Variant]
		if s == nil {
			s = &junitSuite{junitCounts: junitCounts{Name: joined(r.Variant.Provider, r.Variant.Effort, r.Variant.Prompt)}}
			suites[r.Variant], all.Suites = s, append(all.Suites, s)
		}
		s.Cases = append(s.Cases, caseOf(r, s.Name))
		for _, counts := range []*junitCounts{&all.junitCounts, &s.junitCounts} {
			counts.add(r.Verdict)
		}
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (c *junitCounts) add(v trial.Verdict) {
	c.Tests++
	switch v {
	case trial.Fail:
		c.Failures++
	case trial.Error:
		c.Errors++
	case trial.Pass:
	}
}

func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func caseOf(r *trial.Result, class string) junitCase {
	at := &r.Conditions
	c := junitCase{
		Name: fmt.Sprintf("%s #%d", joined(r.Name, string(at.Want)), r.Number), Class: class, Seconds: fmt.Sprintf("%.3f", at.TotalMS.V/1000),
		Out: joined(at.At.Format("2006-01-02T15:04:05Z"), at.Target, string(at.Band), string(at.Cache), at.Fingerprint, at.Effort),
	}
	if at.Simulated {
		c.Out += ", simulated"
	}
	for _, check := range r.Checks {
		if check.Judge != "" {
			c.Out += fmt.Sprintf("\n%s is the opinion of a model, %s", check.Type, check.Judge)
		}
	}
	switch problem := (&junitProblem{r.Reason, r.Output}); r.Verdict {
	case trial.Fail:
		c.Failure = problem
	case trial.Error:
		c.Error = problem
	case trial.Pass:
	}
	return c
}
