package web

import (
	"fmt"
	"html/template"
	"io"
	"time"

	"github.com/hourgate/hourgate/internal/insight/report"
)

// maxDetailed is how many series a file draws in full. Each takes about 80 KB.
const maxDetailed = 24

// A wholeFile stands in for the layout, and carries its own style.
type wholeFile struct {
	Title, Footer string
	Style         template.CSS
	Body          any
}

func newFile(title string, body any, version string, now time.Time) *wholeFile {
	return &wholeFile{title, fmt.Sprintf("Made by Hourgate %s on %s.", version, now.Format("2 January 2006")), template.CSS(assets["style.css"].body), body}
}

// WriteReport writes r as one page that needs no server, script or other file.
func WriteReport(w io.Writer, r *report.Result, version string, now time.Time) error {
	file := struct {
		Lead     *lead
		Summary  *sheet
		Sections []*sheet
		Note     string
	}{
		Lead: &lead{
			Heading: "Does latency follow the clock?", Simulated: r.Simulated,
			Scope: fmt.Sprintf("%s. Hours are in %s.", describeCalls(r.Scope, "")+daysOf(r), r.Timezone),
		},
		Summary: new(sheet), Note: rhythmMethod,
	}
	var rows []tableRow
	for i, s := range rhythmsFirst(r) {
		row := tableRow{link{Label: s.Name()}, verdictCells(s)}
		if i < maxDetailed && (s.Samples > 0 || i == 0) {
			row.URL = fmt.Sprint("#series-", len(file.Sections))
			section := new(sheet)
			drawSeries(section, r, s)
			file.Sections = append(file.Sections, section)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		file.Summary.add(panel{Finding: &finding{Headline: r.Summary}})
	}
	summary := verdictTable(r, rows)
	if len(rows) == 1 {
		summary.Title = "Summary" // its own sentence follows at once
	}
	file.Summary.add(panel{Table: summary})
	return parsePages()["standalone"].ExecuteTemplate(w, "file", newFile(file.Lead.Heading, file, version, now))
}

// daysOf says which days a report covers, since its reader did not choose them.
func daysOf(r *report.Result) string {
	if r.First.IsZero() {
		return ""
	}
	first, last := r.First.Format("2 Jan 2006"), r.Last.Format("2 Jan 2006")
	if first == last {
		return ", on " + first
	}
	return ", " + first + " to " + last
}
