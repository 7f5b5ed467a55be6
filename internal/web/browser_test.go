package web

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

// markup would show in the document if any of it were not escaped.
const markup = `"'></option></select></title></svg><img id=planted src=/planted><script>console.log(1)</script>`

// busyWeek has every colour, thin and failing cells, and two models. Record r0,
// the newest, has markup and overlong words wherever a stranger's text can go.
func busyWeek() []*record.Record {
	long := strings.Repeat("long", 60)
	records := calls(1, now, func(r *record.Record) {
		r.Route, r.RequestedModel, r.Provider, r.Model, r.Region = markup, markup, long, markup, markup
		r.Outcome, r.Error, r.Reason, r.Session, r.Fingerprint = record.Deadline, markup+long, markup, long, markup
		r.Tags, r.Edits = map[string]string{markup: markup, long: long}, []string{markup}
	})
	records = append(records, calls(1, now.Add(-time.Minute), simulated)...)
	for hour := range week.Steps {
		at := monday.Add(time.Duration(hour) * time.Hour)
		slower := total(1000 * math.Pow(2, float64(hour)))
		records = slices.Concat(records, calls(60, at, slower), calls(hour, at, ending(record.Overloaded)),
			calls(1, at.AddDate(0, 0, 1), slower, func(r *record.Record) { r.Model = "small" }))
	}
	return records
}

var pagePaths = []string{"/", "/?metric=max_gap,tokens_per_s", "/?model=none", "/requests", "/requests/r0", "/requests/r1"}

func TestInChromium(t *testing.T) {
	browser := startChromium(t)
	site := newSite(t, Options{Dropped: func() int64 { return 3 }}, busyWeek())
	for name, test := range map[string]func(*testing.T, *tab){
		"keyboard":       testKeyboard,
		"screen reader":  testScreenReader,
		"light and dark": testLightAndDark,
		"phone":          testPhone,
		"markup":         testMarkupStaysText,
		"policy":         testPolicyStopsScripts,
	} {
		t.Run(name, func(t *testing.T) { test(t, openTab(browser, t, site)) })
	}
	t.Run("analyses", func(t *testing.T) {
		b := openTab(browser, t, newSite(t, withObjectives(t), fortnight(strings.Repeat("long", 60)), calls(1, monday)))
		wantContrast(b, analysisPaths)
		wantEveryWidth(b, analysisPaths)
	})
	t.Run("jobs", func(t *testing.T) {
		b := openTab(browser, t, jobsSite(t, markup+strings.Repeat("long", 60)))
		wantContrast(b, jobPaths)
		wantEveryWidth(b, jobPaths)
		for _, path := range jobPaths {
			if b.visit(path); eval[bool](b, `document.querySelector("#planted, script") !== null`) {
				t.Errorf("%s takes a job's text for markup", path)
			}
		}
	})
	t.Run("evals", func(t *testing.T) { testEvals(t, openTab(browser, t, evalsSite(t, markup+strings.Repeat("long", 60)))) })
	t.Run("empty", func(t *testing.T) { testEmpty(browser, t) })
}

func testEvals(t *testing.T, b *tab) {
	wantContrast(b, evalPaths)
	wantEveryWidth(b, evalPaths)
	for _, path := range evalPaths {
		if b.visit(path); eval[bool](b, `document.querySelector("#planted, script") !== null`) {
			t.Errorf("%s takes an eval's text for markup", path)
		}
	}
	b.do(chromedp.EmulateViewport(320, 844))
	b.visit("/evals/week?limit=1")
	b.shows(".flagged.minor", "peak, cold")
	b.tabTo(".results summary")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows(".results pre", "wrong"+markup)
	wantNoSidewaysScroll(b, "an open result")
}

func testKeyboard(t *testing.T, b *tab) {
	b.visit("/")
	b.tabTo(`a[href*="percentile=p50"]`)
	b.enter()
	b.tabTo("#model")
	b.do(chromedp.KeyEvent("small"))
	b.tabTo("#tz")
	b.do(chromedp.KeyEvent("Asia/Kol"))
	b.tabTo("button")
	b.enter()
	b.shows(".scope", "Asia/Kolkata")
	b.shows(".map-total header", "p50")
	b.shows(".figures", "Calls\n8\n")

	const cell = ".map-total tbody tr:nth-child(15) td:nth-of-type(2) > span" // Tuesday 09:20 UTC
	b.shows(cell, "1.0")
	b.tabTo("#show-value")
	b.do(chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent(kb.ArrowRight))
	b.shows(cell, "0%")

	b.tabTo(".list a") // past 384 cells
	if style := eval[string](b, "getComputedStyle(document.activeElement).outlineStyle"); style == "none" {
		t.Error("the focus cannot be seen")
	}
	b.enter()
	b.shows("h1", "Began to answer after 800 ms")
}

func testScreenReader(t *testing.T, b *tab) {
	b.visit("/")
	tree, err := chromedp.Call(b.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	b.check(err)
	var heard []string
	for _, node := range tree.Nodes {
		if node.Ignored || node.Role == nil || node.Name == nil {
			continue
		}
		role, name := strings.Trim(string(node.Role.Value), `"`), strings.Trim(string(node.Name.Value), `"`)
		if name == "" && slices.Contains([]string{"link", "combobox", "button", "radio", "image", "columnheader"}, role) {
			t.Errorf("a %s has no name", role)
		}
		heard = append(heard, role+": "+strings.ReplaceAll(name, `\n`, " "))
	}
	for _, want := range []string{
		"columnheader: Mon", "rowheader: 09:00", "combobox: Time zone", "67 calls, 7 failed.", "Thin: only 1 sample.",
		"image: Waiting for first byte 100 ms, Prefill 200 ms",
	} {
		if !slices.ContainsFunc(heard, func(said string) bool { return strings.Contains(said, want) }) {
			t.Errorf("a screen reader never hears %q", want)
		}
	}
}

// colours defines luminance(colour) and behind(element), as WCAG has them.
const colours = `
	const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const rgba = colour => { pen.clearRect(0, 0, 1, 1); pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); return pen.getImageData(0, 0, 1, 1).data };
	const linear = v => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
	const luminance = colour => { const [r, g, b] = rgba(colour); return 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) };
	const behind = e => { const c = getComputedStyle(e).backgroundColor; return rgba(c)[3] ? luminance(c) : behind(e.parentElement) };`

func wantContrast(b *tab, paths []string) {
	t := b.t
	for _, scheme := range []string{"light", "dark"} {
		b.prefer(scheme)
		for _, path := range paths {
			b.visit(path)
			if page := eval[float64](b, "{"+colours+"behind(document.body)}"); (page < 0.5) != (scheme == "dark") {
				t.Errorf("%s, %s: the page's luminance is %.2f", path, scheme, page)
			}
			faint := eval[[]string](b, "{"+colours+`[...document.querySelectorAll("body *")].filter(e => {
				if (!e.checkVisibility() || e.closest(".tip, svg") || ![...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim())) return false;
				const pair = [luminance(getComputedStyle(e).color) + 0.05, behind(e) + 0.05];
				return Math.max(...pair) / Math.min(...pair) < 4.5;
			}).map(e => e.outerHTML.slice(0, 80))}`)
			if len(faint) > 0 {
				t.Errorf("%s, %s: contrast under 4.5 in %q", path, scheme, faint)
			}
		}
	}
}

func testLightAndDark(t *testing.T, b *tab) {
	wantContrast(b, pagePaths)
	for _, scheme := range []string{"light", "dark"} {
		b.prefer(scheme)
		// Lightness alone must tell the steps apart, as it is all that some readers see.
		b.visit("/")
		ramp := eval[[]float64](b, "{"+colours+`[...document.querySelectorAll(".map-total .scale i")].map(e => Math.cbrt(behind(e)))}`)
		if scheme == "light" {
			slices.Reverse(ramp)
		}
		for i := 1; i < week.Steps; i++ {
			if len(ramp) != week.Steps || ramp[i]-ramp[i-1] < 0.04 {
				t.Fatalf("%s: the steps' lightness is %.2f", scheme, ramp)
			}
		}
	}
}

func wantEveryWidth(b *tab, paths []string) {
	for _, width := range []int64{320, 390, 768, 1024} {
		b.do(chromedp.EmulateViewport(width, 844))
		for _, path := range paths {
			b.visit(path)
			eval[any](b, `document.querySelector("details")?.setAttribute("open", ""); null`)
			wantNoSidewaysScroll(b, fmt.Sprint(path, " at ", width))
		}
	}
}

func testPhone(t *testing.T, b *tab) {
	wantEveryWidth(b, pagePaths)
	b.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.visit("/")
	if n := eval[int](b, `[...document.querySelectorAll(".week .value")].filter(e => e.offsetWidth > e.closest("td").clientWidth).length`); n > 0 {
		t.Errorf("%d figures do not fit their cells", n)
	}
	const cell = ".map-total tbody tr:nth-child(17) td"
	b.do(chromedp.Tap(chromedp.CSS(cell)))
	if !eval[bool](b, `{const r = document.querySelector("`+cell+` .tip").getBoundingClientRect();
		r.width > 300 && r.left >= 0 && r.right <= 390 && r.top >= 0 && r.bottom <= innerHeight}`) {
		t.Error("a tap on a cell does not bring its details on screen")
	}

	b.visit("/")
	b.tabTo("summary")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.tabTo("#cache")
	b.do(chromedp.KeyEvent("warm"))
	b.tabTo("button")
	b.enter()
	b.shows("main", "No calls match these filters")
}

func wantNoSidewaysScroll(b *tab, what string) {
	b.t.Helper()
	if over := eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
		b.t.Errorf("%s scrolls sideways by %d px", what, over)
	}
}

func testMarkupStaysText(t *testing.T, b *tab) {
	filtered := "?" + url.Values{"model": {markup}, "route": {markup}, "region": {markup}}.Encode()
	for path, selectors := range map[string][]string{
		"/":                    {".list .target", "#model", "#route"},
		"/" + filtered:         {".list .target", "#model :checked", "#region :checked"},
		"/requests" + filtered: {".list .target"},
		"/requests/r0":         {".attempt q", ".story:not(.finding *)", ".facts section:last-child dt", ".facts section:last-child dd"},
	} {
		b.visit(path)
		for _, selector := range selectors {
			b.shows(selector, markup)
		}
		if n := eval[int](b, `document.querySelectorAll("#planted, script").length`); n > 0 {
			t.Errorf("%s: markup became %d elements", path, n)
		}
	}
	// A refusal quotes what was typed. Its status is the browser's only complaint.
	b.visit("/?tz=" + url.QueryEscape("<img id=planted>"))
	b.shows("main", `not "<img id=planted>"`)
	for _, complaint := range b.takeComplaints() {
		if !strings.Contains(complaint, "status of 400") {
			t.Error(complaint)
		}
	}
}

// This also shows that a tab hears the complaints that the other tests rule out.
func testPolicyStopsScripts(t *testing.T, b *tab) {
	b.visit("/")
	eval[any](b, `document.body.append(Object.assign(document.createElement("script"), {text: "document.title = 'ran'"})); null`)
	if eval[string](b, "document.title") == "ran" {
		t.Error("an inline script ran")
	}
	if got := b.takeComplaints(); len(got) != 1 || !strings.Contains(got[0], "Content Security Policy") {
		t.Errorf("the browser's complaints are %q", got)
	}
}

func testEmpty(browser context.Context, t *testing.T) {
	b := openTab(browser, t, newSite(t, Options{ExampleModel: markup}))
	b.do(chromedp.EmulateViewport(390, 844))
	b.visit("/")
	b.shows("pre", "curl -N "+b.origin+"/v1/chat/completions")
	wantNoSidewaysScroll(b, "the empty page")
	if !eval[bool](b, `document.querySelector(".brand img").naturalWidth > 0`) {
		t.Error("the icon did not load")
	}
}
