package daemon

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/clock/finding"
	"github.com/hourgate/hourgate/internal/record"
)

// ntpdOptions has the options that the audit depends on, and the command that each belongs to.
var ntpdOptions = map[string]string{
	"step": "tinker", "stepback": "tinker", "stepfwd": "tinker", "stepout": "tinker", "panic": "tinker",
	"maxdist": "tos", "mindist": "tos", "minsane": "tos",
}

var ntpdCommands = []string{"server", "pool", "peer", "refclock", "broadcastclient", "manycastclient", "multicastclient",
	"tinker", "tos", "includefile", "leapfile", "enable", "disable"}

// notNTPd has chrony's words, which people carry over, and what to write instead.
var notNTPd = map[string]string{
	"makestep": "Use `tinker step`.", "maxdistance": "Write `tos maxdist`.", "leapsectz": "Use `leapfile`.",
	"leapsecmode": "Remove it. With -x, ntpd slews a leap second.", "include": "Write `includefile`.", "confdir": "Write `includefile`.",
}

// A setting is a number, and the line that set it, if any did.
type setting struct {
	value float64
	by    directive
}

// ntpdFiles is ntpd's settings.
type ntpdFiles struct {
	reader
	options  map[string]setting
	sources  []directive
	leapfile directive
	disabled directive // the `disable ntp` that is in force
}

func auditNTPd(d *Daemon, found *finding.List, now time.Time) (*Setup, error) {
	if d.file == "" {
		return nil, errors.New("its file is in none of the usual places")
	}
	n := &ntpdFiles{reader: reader{kind: NTPd, root: d.root, found: found}, options: map[string]setting{
		"stepback": {value: 0.128}, "stepfwd": {value: 0.128}, "stepout": {value: 300}, "panic": {value: 1000},
		"maxdist": {value: 1.5}, "mindist": {value: 0.001}, "minsane": {value: 1},
	}}
	n.take = n.takeLine
	line := ntpdLine(d.args)
	if line.has('x') { // the file is read later, so `tinker step` overrides this
		n.set("step", setting{value: 600})
	}
	if err := n.read(d.file); err != nil {
		return nil, err
	}
	main := directive{file: d.file}
	for _, file := range n.inDir(main, beside(main, "ntp.d"), ".conf") { // NTPsec reads these unasked
		if !slices.Contains(n.files, file) {
			n.include(main, file)
		}
	}

	s := &Setup{
		Files: n.files, Sources: judgeSources(&n.reader, n.sources), MaxSlewPPM: 500, ask: [][]string{{"ntpq", "-n", "-c", "rv", "127.0.0.1"}},
		MaxDistanceMS: n.options["maxdist"].value * 1000, MinDistanceMS: record.Some(n.options["mindist"].value * 1000),
	}
	n.judgeSelection()
	if n.disabled.name != "" {
		s.Steps, s.LeapSecond = NoSteering, "ignore"
		found.Add(finding.Warning, "leaves_clock_alone", n.disabled.where(), "With `disable ntp`, ntpd measures the clock's error but never corrects it.",
			"Remove it, unless something else keeps the clock.")
		return s, nil
	}
	n.judgeSteps(s, line)
	// It steps a leap second back only if it would step any other second back.
	s.LeapSecond = "slew"
	if n.options["stepback"].value > 0 && n.options["stepback"].value < 1 {
		s.LeapSecond = "step"
	}
	judgeLeap(found, s, directive{}, n.leapfile, "Start ntpd with -x, which slews it, or use only servers that smear it.")
	n.judgeLeapfile(now)
	return s, nil
}

func (n *ntpdFiles) takeLine(file string, line int, text string) {
	text, _, _ = strings.Cut(text, "#")
	words := strings.Fields(strings.ReplaceAll(text, `"`, ""))
	if len(words) == 0 {
		return
	}
	d := directive{file, line, words[0], words[1:]}
	switch lower := strings.ToLower(d.name); {
	case notNTPd[lower] != "":
		n.bad(d, d.String()+" is chrony's, not ntpd's", notNTPd[lower])
	case ntpdOptions[lower] != "":
		n.bad(d, d.String()+" is an option, not a command", "Write `"+ntpdOptions[lower]+" "+lower+"`.")
	case !slices.Contains(ntpdCommands, lower):
	case lower != d.name:
		n.bad(d, d.String()+" has capital letters", "Write `"+lower+"`: ntpd knows only lower case.")
	default:
		n.takeCommand(d)
	}
}

// takeCommand takes one of ntpdCommands.
func (n *ntpdFiles) takeCommand(d directive) {
	switch d.name {
	case "tinker", "tos":
		n.takeOptions(d)
	case "enable":
		if slices.Contains(d.args, "ntp") {
			n.disabled = directive{}
		}
	case "disable":
		if slices.Contains(d.args, "ntp") {
			n.disabled = d
		}
	case "includefile", "leapfile":
		n.takePath(d)
	default:
		n.sources = append(n.sources, d)
	}
}

func (n *ntpdFiles) takePath(d directive) {
	switch {
	case len(d.args) == 0:
		n.bad(d, d.String()+" names no file", "Give its path.")
	case d.name == "leapfile":
		n.leapfile = d
	default:
		path := beside(d, d.args[0])
		if info, err := os.Stat(n.root + path); err == nil && info.IsDir() {
			n.include(d, n.inDir(d, path, ".conf")...)
		} else {
			n.include(d, path)
		}
	}
}

// takeOptions reads pairs of a name and a number, up to the first that is wrong.
func (n *ntpdFiles) takeOptions(d directive) {
	for pair := range slices.Chunk(d.args, 2) {
		name := strings.ToLower(pair[0])
		v, isNumber := number(pair[len(pair)-1])
		switch command := ntpdOptions[name]; {
		case command == "" && notNTPd[name] == "":
			continue
		case command == "":
			n.bad(d, d.String()+" has an option of chrony's", notNTPd[name])
		case command != d.name:
			n.bad(d, d.String()+" has an option of another command", "Write `"+command+" "+name+"`.")
		case name != pair[0]:
			n.bad(d, d.String()+" has capital letters", "Write `"+name+"`: ntpd knows only lower case.")
		case !isNumber:
			n.bad(d, d.String()+" gives `"+name+"` no plain number", "Give a number, with a point for a fraction and no unit. Times are in seconds.")
		default:
			n.set(name, setting{v, d})
			continue
		}
		return
	}
}

func (n *ntpdFiles) set(name string, s setting) {
	n.options[name] = s
	if name == "step" {
		n.options["stepback"], n.options["stepfwd"] = s, s
	}
}

func (n *ntpdFiles) judgeSelection() {
	maxdist, mindist, minsane := n.options["maxdist"], n.options["mindist"], n.options["minsane"]
	judgeMaxDistance(n.found, maxdist.by, "tos maxdist", maxdist.value, 1.5)
	const restore = "Remove `tos mindist`, for the default of 0.001 s. Raise it only for a reference clock whose messages jitter around its pulse."
	switch {
	case mindist.value >= maxdist.value && mindist.by.name != "":
		n.found.Add(finding.Problem, "mindist", mindist.by.where(),
			fmt.Sprintf("`mindist` is %s and `maxdist` %s, so no source can be near enough to be used.", inSeconds(mindist.value), inSeconds(maxdist.value)), restore)
	case mindist.value > 0.01:
		n.found.Add(finding.Warning, "mindist", mindist.by.where(),
			fmt.Sprintf("With a `mindist` of %s, sources that differ by about that much still seem to agree, so a wrong one is not cast out.", inSeconds(mindist.value)), restore)
	case mindist.value < 0.001:
		n.found.Add(finding.Note, "mindist", mindist.by.where(),
			fmt.Sprintf("With a `mindist` of %s, near sources may fail to agree, and ntpd hops between them.", inSeconds(mindist.value)), restore)
	}
	if len(n.sources) > 0 && !n.partial && !slices.ContainsFunc(n.sources, findsMore) && minsane.value > float64(len(n.sources)) {
		n.found.Add(finding.Problem, "minsane", minsane.by.where(),
			fmt.Sprintf("ntpd waits for %.0f sources to agree, but has only %d, so it never sets the clock.", minsane.value, len(n.sources)), "Add servers, or lower `tos minsane`.")
	}
}

func (n *ntpdFiles) judgeSteps(s *Setup, line commandLine) {
	step, way := n.options["stepback"], "step the clock, backwards too,"
	if forwards := n.options["stepfwd"]; step.value == 0 || step.value >= 600 && forwards.value > 0 && forwards.value < step.value {
		step, way = forwards, "step the clock forwards"
	}
	stepout, limit := n.options["stepout"], n.options["panic"]
	s.Steps, s.StepThresholdMS, s.StepoutMS = AnyTime, record.Some(step.value*1000), record.Some(stepout.value*1000)
	const slowly = "At 500 ppm, each second of error takes 33 minutes to correct."
	const setFirst = "See that the clock is right before programs start, as with -G."
	switch {
	case step.value == 0:
		s.Steps, s.StepThresholdMS, s.StepoutMS = Never, record.Opt[float64]{}, record.Opt[float64]{}
		if line.has('G') {
			s.Steps = AtStart
		}
		n.found.Add(finding.Note, "never_steps", step.by.where(), "Once it runs, ntpd slews and never steps. "+slowly, setFirst)
	case step.value >= 600:
		n.found.Add(finding.Note, "steps_when_far", step.by.where(), fmt.Sprintf("ntpd slews errors of up to %s, and still steps larger ones. %s", inSeconds(step.value), slowly),
			setFirst+" `tinker step 0` turns stepping off.")
	default:
		n.found.Add(finding.Warning, "steps_any_time", step.by.where(),
			fmt.Sprintf("ntpd will %s while programs run, once it has been more than %s off for %s.", way, inSeconds(step.value), inSeconds(stepout.value)),
			"Start it with -x and no `tinker step`, which raises that to 600 s, or write `tinker step 0`, which turns stepping off. "+slowly)
	}
	const restore = "Remove `tinker stepout`. The default is 300 s, or 900 s in older versions."
	switch {
	case step.value == 0:
	case stepout.value < 120: // two of the shortest usual polls
		n.found.Add(finding.Warning, "stepout", stepout.by.where(),
			fmt.Sprintf("With a `stepout` of %s, a short burst of congestion is enough to make ntpd step the clock.", inSeconds(stepout.value)), restore)
	case stepout.value > 900:
		n.found.Add(finding.Warning, "stepout", stepout.by.where(),
			fmt.Sprintf("With a `stepout` of %s, a clock that is more than %s off stays wrong for that long.", inSeconds(stepout.value), inSeconds(step.value)), restore)
	}
	if limit.value == 0 {
		n.found.Add(finding.Note, "no_panic", limit.by.where(), "With `tinker panic 0`, ntpd follows its servers however far off they seem.",
			"That suits a machine that is suspended or moved. Give it at least three sources, so that one wrong server is outvoted.")
	}
}

// judgeLeapfile reads the list's line of expiry, which counts seconds from 1900.
func (n *ntpdFiles) judgeLeapfile(now time.Time) {
	if n.leapfile.name == "" {
		return
	}
	const from1900, remedy = 2_208_988_800, "Update the tzdata package, or fetch a new leap-seconds.list."
	path := beside(n.leapfile, n.leapfile.args[0])
	var text string
	if info, err := os.Stat(n.root + path); err == nil && info.Mode().IsRegular() {
		text, _ = n.text(path) // one that cannot be read has no expiry
	}
	_, line, _ := strings.Cut("\n"+text, "\n#@")
	var seconds int64
	if _, err := fmt.Sscan(line, &seconds); err != nil {
		n.found.Add(finding.Note, "leapfile", n.leapfile.where(), fmt.Sprintf("%s is not a readable list of leap seconds, so ntpd learns of them only from its servers.", path), remedy)
	} else if expiry := time.Unix(seconds-from1900, 0).UTC(); expiry.Before(now) {
		n.found.Add(finding.Warning, "leapfile", n.leapfile.where(), "The list of leap seconds expired on "+expiry.Format(time.DateOnly)+".", remedy)
	}
}
