package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/hourgate/hourgate/internal/clock/finding"
	"github.com/hourgate/hourgate/internal/record"
)

// chronyForms has an example of each directive that the audit depends on. A
// line must have as many words, and numbers where the example has them.
var chronyForms = map[string][]string{
	"makestep": {"1", "3"}, "maxdistance": {"3"}, "maxslewrate": {"1000"}, "cmdport": {"323"},
	"leapsecmode": {"slew"}, "leapsectz": {"right/UTC"}, "leapseclist": {"FILE"}, "rtcsync": {}, "include": {"FILE"},
}

// notChrony has ntpd's words, which people carry over, and what to write instead.
var notChrony = map[string]string{
	"maxdist":     "Write `maxdistance`.",
	"mindist":     "Remove it: chrony has no such setting.",
	"stepout":     "Remove it: chrony does not wait before a step. `makestep` says when it may make one.",
	"tos":         "Remove it. For `tos maxdist`, write `maxdistance`; `mindist` has no counterpart.",
	"tinker":      "Remove it. For `tinker step`, write `makestep`; `stepout` has no counterpart.",
	"restrict":    "Use `allow` and `deny`.",
	"fudge":       "Use the options of `refclock`.",
	"leapfile":    "Use `leapsectz`.",
	"includefile": "Write `include`.",
}

// takesAnyWords has the directives that take a comment after them for more names, or that are obsolete and never read.
var takesAnyWords = []string{"confdir", "sourcedir", "initstepslew", "dumponexit", "commandkey", "generatecommandkey", "linux_hz", "linux_freq_scale"}

// leadingNumber is what chronyd takes of a word. It drops the rest, so 500ms is 500 s.
var leadingNumber = regexp.MustCompile(`^[-+]?(\d{1,18}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?`)

// chronyFiles is chronyd's settings. Of a directive given twice, the last holds.
type chronyFiles struct {
	reader
	last    map[string]directive
	sources []directive
	socket  string // of commands, if it is not the usual one
}

func auditChrony(d *Daemon, found *finding.List) (*Setup, error) {
	c := &chronyFiles{reader: reader{kind: Chrony, root: d.root, found: found}, last: map[string]directive{}}
	c.take = c.takeLine
	line := chronyLine(d.args)
	switch {
	case len(line.rest) > 0: // directives as arguments replace the file
		for _, text := range line.rest {
			c.takeLine("command line", 0, text)
		}
	case d.file == "":
		return nil, errors.New("its file is in none of the usual places")
	default:
		if err := c.read(d.file); err != nil {
			return nil, err
		}
	}
	s := &Setup{Files: append([]string{}, c.files...), MaxSlewPPM: c.value("maxslewrate", 0, 83_333.333), ask: c.commands()}
	s.Sources = judgeSources(&c.reader, c.sources)
	maxDistance := c.value("maxdistance", 0, 3)
	s.MaxDistanceMS = maxDistance * 1000
	judgeMaxDistance(found, c.last["maxdistance"], "maxdistance", maxDistance, 3)
	if line.has('x') {
		s.Steps, s.LeapSecond = NoSteering, "ignore"
		found.Add(finding.Warning, "leaves_clock_alone", "", "With -x, chronyd measures the clock's error but never corrects it.",
			"That is right in a container, whose host keeps the clock. Elsewhere, remove -x.")
		return s, nil
	}
	c.judgeSteps(s, line.has('R'))
	c.judgeLeap(s)
	if _, ok := c.last["rtcsync"]; !ok && !c.partial {
		found.Add(finding.Note, "no_rtcsync", "", "Without `rtcsync`, chronyd never tells Linux that the clock is synchronised, so whatever asks the kernel hears that it is not.",
			"Add `rtcsync`, unless you use `rtcfile`.")
	}
	return s, nil
}

func isComment(word string) bool { return strings.ContainsAny(word[:1], "!;#%") }

func (c *chronyFiles) takeLine(file string, line int, text string) {
	words := strings.Fields(text)
	if len(words) == 0 || isComment(words[0]) {
		return
	}
	d := directive{file, line, strings.ToLower(words[0]), words[1:]}
	if !c.valid(d) {
		return
	}
	switch d.name {
	case "server", "pool", "peer", "refclock":
		c.sources = append(c.sources, d)
	case "include":
		c.includePattern(d)
	case "confdir":
		c.includeDirs(d, ".conf")
	case "sourcedir":
		c.includeDirs(d, ".sources")
	case "bindcmdaddress":
		if len(d.args) == 1 && strings.HasPrefix(d.args[0], "/") {
			c.socket = d.args[0]
		}
	default:
		c.last[d.name] = d
	}
}

func (c *chronyFiles) valid(d directive) bool {
	form, audited := chronyForms[d.name]
	example := "Write it as in " + directive{name: d.name, args: form}.String() + "."
	switch {
	case notChrony[d.name] != "":
		c.bad(d, d.String()+" is ntpd's, not chrony's", notChrony[d.name])
	case slices.ContainsFunc(d.args, isComment) && !slices.Contains(takesAnyWords, d.name):
		c.bad(d, d.String()+" has a comment after it, which chrony does not allow", "Put the comment on a line of its own.")
		d.args = d.args[:slices.IndexFunc(d.args, isComment)]
		c.takeLine(d.file, d.line, d.name+" "+strings.Join(d.args, " ")) // what was meant is still worth judging
	case !audited:
		return !c.misspelt(d)
	case len(d.args) != len(form):
		c.bad(d, d.String()+" has the wrong number of values", example)
	case d.name == "leapsecmode" && !slices.Contains([]string{"system", "step", "slew", "ignore"}, strings.ToLower(d.args[0])):
		c.bad(d, d.String()+" names no mode", "Choose from system, step, slew and ignore.")
	default:
		return c.validNumbers(d, form, example)
	}
	return false
}

func (c *chronyFiles) misspelt(d directive) bool {
	for _, name := range []string{"makestep", "maxdistance", "maxslewrate", "leapsecmode"} {
		if len(d.name) <= len(name)+2 && levenshtein.ComputeDistance(d.name, name) <= 2 {
			c.bad(d, d.String()+" is no directive", "Write `"+name+"`.")
			return true
		}
	}
	return false
}

func (c *chronyFiles) validNumbers(d directive, form []string, example string) bool {
	for i, arg := range d.args {
		switch digits := leadingNumber.FindString(arg); {
		case !leadingNumber.MatchString(form[i]) || digits == arg:
		case digits == "" || i < len(d.args)-1:
			c.bad(d, d.String()+" has a value that is not a plain number", example)
			return false
		case c.badLines < maxBadLines:
			c.badLines++
			c.found.Add(finding.Warning, "bad_line", d.where(), fmt.Sprintf("chronyd reads %.40q in %s as %.40s, and drops the rest.", arg, d, digits), example)
		}
	}
	return true
}

// value returns a number of a directive, or otherwise if there is no such line.
func (c *chronyFiles) value(name string, i int, otherwise float64) float64 {
	d, ok := c.last[name]
	if !ok {
		return otherwise
	}
	v, _ := strconv.ParseFloat(leadingNumber.FindString(d.args[i]), 64) // valid has seen it
	return v
}

// path guesses at a relative one, which chronyd takes from the directory in which it was started.
func (c *chronyFiles) path(d directive, path string) string {
	if !filepath.IsAbs(path) && c.badLines < maxBadLines {
		c.badLines++
		c.found.Add(finding.Note, "relative_include", d.where(), "chronyd looks for "+d.String()+" from its working directory. The audit looked beside the file.", "Give the whole path.")
	}
	return beside(d, path)
}

func (c *chronyFiles) includePattern(d directive) {
	if !c.try(d) {
		return
	}
	needed := c.root + c.path(d, d.args[0])
	matches, _ := filepath.Glob(needed) // a bad pattern matches nothing
	// A pattern need not match, but its directory must be there.
	for strings.ContainsAny(needed, "*?[") {
		needed = filepath.Dir(needed)
	}
	if _, err := os.Stat(needed); err != nil && len(matches) == 0 {
		c.unread(d, fmt.Errorf("%w, and chronyd does not start without it", err))
	}
	for i := range matches {
		matches[i] = strings.TrimPrefix(matches[i], c.root)
	}
	c.include(d, matches...)
}

// includeDirs reads files in the order of their names. Of two with one name, that of the earlier directory holds.
func (c *chronyFiles) includeDirs(d directive, suffix string) {
	byName := map[string]string{}
	for _, dir := range slices.Backward(d.args) {
		for _, file := range c.inDir(d, c.path(d, dir), suffix) {
			byName[filepath.Base(file)] = file
		}
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[name])
	}
	c.include(d, files...)
}

// commands try the socket, which only root may open, and then the port on loopback.
func (c *chronyFiles) commands() (commands [][]string) {
	if c.socket != "/" {
		commands = append(commands, []string{"chronyc", "-c", "-h", c.root + cmp.Or(c.socket, "/var/run/chrony/chronyd.sock"), "tracking"})
	}
	if port := int(c.value("cmdport", 0, 323)); port != 0 {
		commands = append(commands, []string{"chronyc", "-c", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "tracking"})
	}
	return commands
}

func (c *chronyFiles) judgeSteps(s *Setup, restarted bool) {
	const fewUpdates = 100 // at the usual polls, more than these last for hours
	d, threshold, limit := c.last["makestep"], max(0, c.value("makestep", 0, 0)), int64(c.value("makestep", 1, 0))
	_, stepsFirst := c.last["initstepslew"]
	const onlyAtStart = "Write `makestep 1 3`, which steps only in the first three updates, or remove the line, so that it always slews."
	s.StepThresholdMS = record.Some(threshold * 1000)
	switch {
	case limit < 0 && threshold == 0:
		s.Steps = EveryTime
		c.found.Add(finding.Problem, "steps_always", d.where(), d.String()+" does not turn stepping off: it makes chronyd step the clock at every correction.", onlyAtStart)
	case limit < 0 || limit > fewUpdates && !restarted:
		s.Steps = AnyTime
		c.found.Add(finding.Warning, "steps_any_time", d.where(),
			fmt.Sprintf("%s lets chronyd step the clock, backwards too, while programs run, whenever it is more than %s off.", d, inSeconds(threshold)),
			onlyAtStart+" Keep it on a machine that is often suspended.")
	case limit > 0 && !restarted:
		s.Steps = AtStart
	case stepsFirst && !restarted:
		s.Steps, s.StepThresholdMS = AtStart, record.Opt[float64]{}
	default:
		s.Steps, s.StepThresholdMS = Never, record.Opt[float64]{}
		c.found.Add(finding.Note, "never_steps", d.where(),
			fmt.Sprintf("chronyd slews and never steps, so each second of error, even at boot, takes at least %.0f s to correct.", 1e6/s.MaxSlewPPM),
			"To be right soon after boot, have `makestep 1 3`, and start chronyd without -R.")
	}
	if s.MaxSlewPPM > 10_000 && s.Steps != EveryTime {
		c.found.Add(finding.Note, "fast_slew", c.last["maxslewrate"].where(),
			fmt.Sprintf("While chronyd corrects a large error, measured durations can be wrong by up to %.1f%%.", min(s.MaxSlewPPM, 100_000)/1e4),
			"`maxslewrate 1000` keeps that to 0.1%, and takes 17 minutes for each second of error.")
	}
}

func (c *chronyFiles) judgeLeap(s *Setup) {
	d := c.last["leapsecmode"]
	s.LeapSecond = "step"
	if len(d.args) == 1 && !strings.EqualFold(d.args[0], "system") {
		s.LeapSecond = strings.ToLower(d.args[0])
	}
	table, ok := c.last["leapsectz"]
	if !ok {
		table = c.last["leapseclist"]
	}
	judgeLeap(c.found, s, d, table, "Add `leapsecmode slew`, which spreads it over seconds.")
}
