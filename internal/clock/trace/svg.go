package trace

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The picture's measures, in pixels.
const (
	pageWidth  = 1000
	margin     = 24
	plotRight  = pageWidth - 2*margin
	lineHeight = 18
	lineLength = 140 // characters
)

const (
	drawnRows = 20
	shades    = 8
	// bandBuckets of a histogram make one band of a map: half a doubling.
	bandBuckets = 2
)

const style = `<style>
svg { font: 12px system-ui, sans-serif; }
.page { fill: #fff; } .well { fill: #f1efec; } text { fill: #625d6b; } .title, .heading { fill: #1c1922; font-weight: 600; }
.title { font-size: 18px; } .heading { font-size: 14px; } .end { text-anchor: end; } .middle { text-anchor: middle; }
rect { shape-rendering: crispEdges; }
.s0 { fill: #fbd9a5; } .s1 { fill: #f8b56e; } .s2 { fill: #f08c58; } .s3 { fill: #dd635a; }
.s4 { fill: #ba4568; } .s5 { fill: #8e3072; } .s6 { fill: #5f2068; } .s7 { fill: #32154e; }
@media (prefers-color-scheme: dark) {
.page { fill: #18161e; } .well { fill: #211f29; } text { fill: #a5a0b1; } .title, .heading { fill: #efedf3; }
.s0 { fill: #432a63; } .s1 { fill: #672873; } .s2 { fill: #8e3072; } .s3 { fill: #ba4568; }
.s4 { fill: #dd635a; } .s5 { fill: #f08c58; } .s6 { fill: #f8b56e; } .s7 { fill: #fde7c3; }
}
</style>`

// A heatMap is a grid of counts. An empty label is not drawn.
type heatMap struct {
	title        string
	left, height float64  // where the grid starts, and of a row
	rows         []string // from the top
	columns      []string // each at its column's left edge
	cell         func(row, column int) (calls uint64, where string)
}

// A canvas is a picture that is drawn from the top down.
type canvas struct {
	bytes.Buffer
	y float64
}

// SVG draws how long calls took: by process and clock, and for each probe as time went on.
func (r *Result) SVG() []byte {
	c := canvas{y: margin}
	c.line("title", "Calls of clock_gettime")
	c.line("", r.Headline())
	if len(r.Rows) > 0 {
		c.draw(r.byRow())
	}
	for i, probe := range Probes {
		if r.timeline.seen[i].total() > 0 {
			c.draw(r.byTime(i, probe))
		}
	}
	c.y += lineHeight
	for _, note := range slices.Concat(r.Findings, r.Limits) {
		c.paragraph(note)
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2].0f" viewBox="0 0 %[1]d %[2].0f" role="img">`+
		"\n<title>Calls of clock_gettime</title>\n%[3]s\n"+`<rect class="page" width="100%%" height="100%%"/>`+"\n%[4]s</svg>\n",
		pageWidth, c.y+margin, style, c.Bytes())
}

// Headline says what was traced, and for how long.
func (r *Result) Headline() string {
	target := "the machine"
	if r.PID != nil {
		target = fmt.Sprintf("process %d", *r.PID)
	}
	text := fmt.Sprintf("Traced %s for %s, and saw %s.", target, Nanos(r.DurationMS*1e6), count(r.Calls, "call"))
	if r.Clocksource != "" {
		text += " The clocksource is " + r.Clocksource + "."
	}
	return text
}

func (r *Result) byRow() heatMap {
	rows := r.Rows[:min(len(r.Rows), drawnRows)]
	m := heatMap{title: "By process and clock, against the time that a call took", left: 410, height: lineHeight}
	if len(rows) < len(r.Rows) {
		m.title += fmt.Sprintf(" (the busiest %d of %d)", len(rows), len(r.Rows))
	}
	var all histogram
	for i := range rows {
		row := &rows[i]
		all.add(&row.times)
		m.rows = append(m.rows, fmt.Sprintf("%s %d · %s · %s", row.Process, row.PID, row.Clock, row.Probe))
	}
	low, bands := all.bands()
	m.columns = labels(bands, 8, func(i int) string { return Nanos(floor((low + i) * bandBuckets)) })
	m.cell = func(row, column int) (uint64, string) { return rows[row].times.band(low + column) }
	return m
}

func (r *Result) byTime(i int, probe Probe) heatMap {
	t := &r.timeline
	low, bands := t.seen[i].bands()
	m := heatMap{title: fmt.Sprintf("The %s probe: the time that a call took, as the trace went on", probe), left: 80, height: 180 / float64(bands)}
	since := func(column int) string { return Nanos(float64(column) * float64(t.width())) }
	m.rows = labels(bands, 8, func(i int) string { return Nanos(floor((low + i) * bandBuckets)) })
	slices.Reverse(m.rows)
	m.columns = labels(len(t.columns), 10, since)
	m.columns[0] = "start"
	m.cell = func(row, column int) (uint64, string) {
		calls, took := t.columns[column][i].band(low + bands - 1 - row)
		return calls, took + ", at " + since(column)
	}
	return m
}

// bands returns the first of a histogram's bands that has calls, and how many reach to the last. It must have a call.
func (h *histogram) bands() (low, n int) {
	first, last := slices.IndexFunc(h[:], func(calls uint64) bool { return calls > 0 }), buckets-1
	for h[last] == 0 {
		last--
	}
	const least = 6 // so that one band does not fill a map
	low = min(first/bandBuckets, buckets/bandBuckets-least)
	return low, max(last/bandBuckets-low+1, least)
}

func (h *histogram) band(i int) (calls uint64, took string) {
	from, to := i*bandBuckets, (i+1)*bandBuckets
	for _, n := range h[from:to] {
		calls += n
	}
	return calls, Nanos(floor(from)) + " to " + Nanos(floor(to))
}

// labels names at most the given number of n places, evenly.
func labels(n, most int, name func(int) string) []string {
	names := make([]string, n)
	for i := 0; i < n; i += (n + most - 1) / most {
		names[i] = name(i)
	}
	return names
}

func (c *canvas) draw(m heatMap) {
	var most uint64
	for row := range m.rows {
		for column := range m.columns {
			calls, _ := m.cell(row, column)
			most = max(most, calls)
		}
	}
	c.y += lineHeight
	c.line("heading", m.title)
	c.legend(most)
	c.y += lineHeight / 2
	width := (plotRight - m.left) / float64(len(m.columns))
	c.rect("well", m.left, c.y, plotRight-m.left, m.height*float64(len(m.rows)), "")
	for row, name := range m.rows {
		c.text("end", m.left-8, c.y+m.height/2+4, name)
		for column := range m.columns {
			if calls, where := m.cell(row, column); calls > 0 {
				// Counts span many powers of ten, and the rare slow call must still show.
				shade := math.Round((shades - 1) * math.Log(float64(calls)) / math.Log(float64(max(most, 2))))
				c.rect(fmt.Sprint("s", shade), m.left+width*float64(column), c.y, width, m.height, count(calls, "call")+": "+where)
			}
		}
		c.y += m.height
	}
	c.y += lineHeight
	for column, name := range m.columns {
		c.text("middle", m.left+width*float64(column), c.y, name)
	}
}

// legend ends the line that was last written.
func (c *canvas) legend(most uint64) {
	const swatch, left = 14, plotRight - 200
	c.text("end", left-6, c.y, "1")
	for shade := range shades {
		c.rect(fmt.Sprint("s", shade), float64(left+shade*swatch), c.y-10, swatch, 12, "")
	}
	c.text("", left+shades*swatch+6, c.y, count(max(most, 2), "call"))
}

func (c *canvas) paragraph(text string) {
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && len(line)+len(word) > lineLength {
			c.line("", line)
			line = ""
		}
		line += word + " "
	}
	c.line("", line)
	c.y += lineHeight / 3
}

func (c *canvas) line(class, text string) {
	c.y += lineHeight
	c.text(class, margin, c.y, strings.TrimSpace(text))
}

func (c *canvas) text(class string, x, y float64, text string) {
	if text != "" {
		fmt.Fprintf(c, `<text class="%s" x="%.1f" y="%.1f">%s</text>`+"\n", class, x, y, escape(text))
	}
}

func (c *canvas) rect(class string, x, y, width, height float64, tip string) {
	if tip != "" {
		tip = "<title>" + escape(tip) + "</title>"
	}
	fmt.Fprintf(c, `<rect class="%s" x="%.2f" y="%.2f" width="%.2f" height="%.2f">%s</rect>`+"\n", class, x, y, width, height, tip)
}

// escape also replaces what XML cannot hold, as a process may give itself any bytes for a name.
func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a builder does not fail
	return escaped.String()
}
