package stability

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
)

// maxListed is how many values, switches or changes the sentences name.
const maxListed = 5

// Words returns the subject as a sentence names it.
func (s Subject) Words() string {
	switch s {
	case TokensPerS:
		return "output rate"
	case Total:
		return "total time"
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

func (s Subject) figure(v float64) string { return story.Value(record.Metric(s), v) }

func minute(t time.Time) string { return t.Format("2006-01-02 15:04") }
func date(t time.Time) string   { return t.Format(time.DateOnly) }
func dayCount(n int) string     { return story.Plural(n, "day") }

// list names the first few items, and counts the rest.
func list(items []string, conjunction string) string { return story.Few(items, maxListed, conjunction) }

// latest keeps the last sentences, and says how many came before.
func latest(sentences []string) []string {
	if early := len(sentences) - maxListed; early > 1 {
		return append([]string{fmt.Sprintf("%d earlier changes are not listed here.", early)}, sentences[early:]...)
	}
	return sentences
}

func (s *Signal) words() string {
	if s.Subject == Answer {
		return fmt.Sprintf("answer to probe %q", s.Probe)
	}
	return s.Subject.Words()
}

func (s *Signal) switchWords(w Switch) string {
	if s.Subject == Answer {
		return fmt.Sprintf("The usual %s changed on %s", s.words(), minute(w.At))
	}
	return fmt.Sprintf("The %s switched from %s to %s on %s", s.words(), list(w.From, "and"), list(w.To, "and"), minute(w.At))
}

// signalFindings describes a signal, given the values that never led it.
func (h *history) signalFindings(s *Signal, beside []value, days int) []string {
	calls := story.Plural(s.Calls, "call")
	switch {
	case s.Pattern == Steady && s.Subject == Answer:
		return []string{fmt.Sprintf("The %s was the same in %s.", s.words(), calls)}
	case s.Pattern == Steady && s.Subject == Region && !h.imported:
		return []string{fmt.Sprintf("The region is %s by your config. The provider's own word is not on record.", s.Values[0].Value)}
	case s.Pattern == Steady:
		return []string{fmt.Sprintf("The %s stayed %s.", s.words(), s.Values[0].Value)}
	case s.Pattern == Unknown:
		return []string{fmt.Sprintf("The %s took %d values, but the calls have no times.", s.words(), s.Distinct)}
	}
	var found []string
	for _, w := range s.Switches {
		if w.Lasting {
			found = append(found, s.switchWords(w)+".")
		} else {
			found = append(found, s.switchWords(w)+", and has not yet lasted three days.")
		}
	}
	found = latest(found)
	if len(beside) == 0 {
		return found
	}
	var weight float64
	var names []string
	for _, v := range beside {
		weight += v.weight
		names = append(names, v.name+" ("+story.Percent(v.weight/float64(s.Calls))+" of calls"+h.span(v)+")")
	}
	if s.Subject == Answer {
		found = append(found, fmt.Sprintf("The %s was not the usual one in %s of %s on %s, with %s in all.", s.words(),
			story.Percent(weight/float64(s.Calls)), calls, dayCount(days), story.Plural(s.Distinct, "text")))
		return append(found, loadFindings("The share of other answers", s.Load, story.Percent)...)
	}
	lead := fmt.Sprintf("The %s alternates, with no lasting switch: beside %s came ", s.words(), s.usual(beside))
	if s.Pattern == Switched {
		lead = "Beside these came "
	}
	found = append(found, lead+list(names, "and")+".")
	return append(found, loadFindings("The share of "+s.Tested, s.Load, story.Percent)...)
}

func (s *Signal) usual(beside []value) string {
	for _, v := range s.Values {
		if !slices.ContainsFunc(beside, func(b value) bool { return b.name == v.Value }) {
			return v.Value
		}
	}
	return "the usual one"
}

// span says when a value was seen, if that was not throughout.
func (h *history) span(v value) (words string) {
	const slack = 3 // days
	if v.First.IsZero() {
		return ""
	}
	first, last := hourAt(v.First, h.zone).day(), hourAt(v.Last, h.zone).day()
	if first == last && len(h.calendar) > 1 {
		return ", only on " + first.String()
	}
	if first > h.calendar[0]+slack {
		words += " from " + first.String()
	}
	if last < h.calendar[len(h.calendar)-1]-slack {
		words += " until " + last.String()
	}
	return words
}

var driverWords = map[Driver]string{
	HourOfDay: "the hour of the day", SlowHours: "the provider's slow hours", OwnVolume: "your own volume",
}

// loadFindings says what follows load, and by how much.
func loadFindings(what string, loads []Load, figure func(float64) string) (found []string) {
	var unrelated []string
	days := 0
	for _, l := range loads {
		high, low := figure(l.High.V), figure(l.Low.V)
		days = max(days, l.Days)
		switch {
		case l.Verdict == NoSign:
			unrelated = append(unrelated, driverWords[l.Driver])
		case l.Verdict == TooFewDays:
		case l.Driver == HourOfDay:
			found = append(found, fmt.Sprintf("%s follows the hour: %s around %s, and %s around %s (%s).",
				what, high, story.Clock(l.HighHour.V), low, story.Clock(l.LowHour.V), dayCount(l.Days)))
		case l.Driver == SlowHours:
			found = append(found, fmt.Sprintf("%s is %s in the provider's slower hours, and %s in its faster.", what, high, low))
		default:
			found = append(found, fmt.Sprintf("%s is %s in your busier hours, and %s in your quieter.", what, high, low))
		}
		if len(found) > 0 {
			what = "It"
		}
	}
	switch {
	case len(unrelated) > 0:
		return append(found, fmt.Sprintf("%s shows no sign of following %s.", what, list(unrelated, "or")))
	case len(found) == 0 && days > 0:
		return []string{fmt.Sprintf("%s varied within %s, too few to tell whether it follows load.", what, dayCount(days))}
	}
	return found
}

func (c *Change) words(subject Subject) string {
	direction := "faster"
	if c.Slower {
		direction = "slower"
	}
	return fmt.Sprintf("%s %s, from %s to %s", story.Times(max(c.After/c.Before, c.Before/c.After)), direction,
		subject.figure(c.Before), subject.figure(c.After))
}

func (c *Change) sentence(subject Subject) string {
	when, size := "on "+date(c.At), c.words(subject)
	if c.Until.Valid && date(c.Until.V) != date(c.At) {
		when = "between " + date(c.At) + " and " + date(c.Until.V)
	}
	switch c.Kind {
	case Step:
		return fmt.Sprintf("It stepped on %s: %s, for like calls.", minute(c.At), size)
	case Drift:
		return fmt.Sprintf("It drifted %s, with no clear step: %s.", when, size)
	case Incident:
		spell := "a good spell"
		if c.Slower {
			spell = "an incident"
		}
		return fmt.Sprintf("It had %s %s, which passed: %s.", spell, when, size)
	case Recent:
		return fmt.Sprintf("It changed %s, too recently to tell a step from an incident: %s.", when, size)
	}
	return fmt.Sprintf("It changed %s with the mix of your calls, so the provider may not have: %s.", when, size)
}

func speedFindings(s *Speed, days int) []string {
	lead := fmt.Sprintf("The %s is typically %s", s.Subject.Words(), s.Subject.figure(s.Typical))
	switch s.Pattern {
	case Unknown:
		lead += fmt.Sprintf(". Finding a step takes %d days with calls, and it has %d", 2*stepDays, days)
	case Steady:
		lead += ", with no step for like calls in " + dayCount(days)
	}
	var changes []string
	for _, c := range s.Changes {
		changes = append(changes, c.sentence(s.Subject))
	}
	loads := loadFindings("It", s.Load, s.Subject.figure)
	if s.Pattern == Unknown && s.Load[0].Verdict == TooFewDays {
		loads = nil // the lead has said so
	}
	return slices.Concat([]string{lead + "."}, latest(changes), loads)
}
