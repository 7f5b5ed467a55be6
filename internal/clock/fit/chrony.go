package fit

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The lines of chrony's logs, as chrony.conf(5) gives them under "log". Their times are UTC.
const (
	chronyTime     = `^\s*(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)`
	chronyFixed    = `\s+(-?\d+\.\d+)`
	chronyExponent = `\s+(-?\d\.\d+e[-+]\d\d)`
)

var (
	// chronyLine matches a line of any of its logs, and chronyBanner the headings that it repeats.
	chronyLine   = regexp.MustCompile(chronyTime + `(?: +[^\s,;|]+){2,}\s*$`)
	chronyBanner = regexp.MustCompile(`^\s*(?:=+\s*$|Date \(UTC\) Time )`)

	// The source, stratum, frequency, skew, offset and, but in old versions, the leap status.
	trackingLine = regexp.MustCompile(chronyTime + `\s+(\S+)\s+(\d+)` + chronyFixed + chronyFixed + chronyExponent + `(?:\s+([N+?-])(?:\s|$)|\s*$)`)
	// The temperature in the sensor's units, and the compensation in ppm.
	tempcompLine = regexp.MustCompile(chronyTime + chronyExponent + chronyExponent + `\s*$`)
)

// localReference is the source that chrony logs when it serves its own clock, and so measures nothing.
const localReference = "127.127.1.1"

// readChrony reads a line of tracking.log or tempcomp.log.
func (f *file) readChrony(line int, text string) error {
	if text == "" || chronyBanner.MatchString(text) {
		return nil
	}
	match := tempcompLine.FindStringSubmatch(text)
	isTempcomp := match != nil
	if !isTempcomp {
		match = trackingLine.FindStringSubmatch(text)
	}
	if match == nil {
		f.Broken(line, 1, "it is not a line of chrony's tracking.log or tempcomp.log")
		return nil
	}
	at, err := time.Parse(time.DateTime, match[1])
	number := func(i int) float64 {
		v, _ := strconv.ParseFloat(match[i], 64) // the pattern has checked it
		return v
	}
	s := blank
	s.at = seconds(at)
	switch {
	case err != nil || at.Year() < 1970 || at.Year() > 2199:
		f.Broken(line, 1, "its time is not valid")
		return nil //nolint:nilerr // the line is counted as broken
	case isTempcomp:
		s.celsius, s.comp = number(2), number(3)
	case match[7] == "?" || number(3) == 0 || match[2] == localReference:
		f.unsynchronised++
		return nil
	default:
		s.ppm, s.skew = number(4), number(5)
	}
	if math.Abs(s.comp) > 2*maxComp {
		f.Broken(line, 1, "its compensation is more than chrony allows")
		return nil
	}
	return f.add(line, s)
}

// isLog reports whether a row is a line of one of chrony's logs, which have no separator and may have no banner.
func isLog(cells []string) bool {
	return len(cells) == 1 && (chronyLine.MatchString(cells[0]) || strings.HasPrefix(cells[0], "Date (UTC) Time "))
}
