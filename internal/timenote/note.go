// Package timenote words the note that tells a model the time, and reads what clients say of theirs.
//
// A note is sent again with every later turn, so it speaks of the message that it is on, and stays true.
package timenote

import (
	"fmt"
	"strings"
	"time"
)

// The tags around a note.
const (
	Open  = "<now>"
	Close = "</now>"
)

// A Context is what is known of a call beside the time. All of it may be zero.
type Context struct {
	Zone  *time.Location // the user's
	Event time.Time      // when what the message is about happened
	Asked time.Time      // when it was made, if it is a job
}

// Facts are all that a note is written from. They need a zone.
type Facts struct {
	Context
	Now time.Time
	// Within is how long after Now a provider's batch may take to run the call, or 0.
	Within time.Duration
	// Doubt is why the clock is not trusted, or "".
	Doubt string
}

// A Note is a text, with what the next needs to know so as not to repeat it. The zero Note is none.
type Note struct {
	Text      string
	At, Event time.Time
	Day       string // the date and zone whose "today" the conversation has been told
	Warned    bool
}

// freshFor is how long a note serves a tool loop.
const freshFor = 5 * time.Minute

// Outdates reports whether a model that has only had the last note would be misled.
func (f Facts) Outdates(last Note) bool {
	age := f.Now.Sub(last.At)
	return age < 0 || age >= freshFor || !f.Asked.IsZero() || f.day() != last.Day ||
		f.Doubt != "" && !last.Warned || !f.Event.IsZero() && !f.Event.Equal(last.Event)
}

// Write returns the note that follows the last one in a conversation.
func (f Facts) Write(last Note) Note {
	var says []string
	say := func(format string, args ...any) { says = append(says, fmt.Sprintf(format, args...)) }
	if f.Asked.IsZero() {
		say("Sent %s.", f.zoned(f.Now))
	} else {
		say("Asked %s, and queued as a job. %s.", f.zoned(f.Asked), f.running())
	}
	if f.day() != last.Day {
		today := dayOf(f.said())
		say(`In this message "today" is %v, and "yesterday" is %v.`, today, dayOf(today.start.Add(-time.Second)))
	}
	if !f.Event.IsZero() {
		say("The event's time is %s, %s.", f.local(f.Event), f.age())
	}
	if f.Doubt != "" && last.Warned {
		say("Warning: the clock is still not trusted.")
	} else if f.Doubt != "" {
		say("Warning: the clock that gave this time is not trusted, so it may be wrong (%s).", plain(f.Doubt))
	}
	return Note{Text: Open + strings.Join(says, " ") + Close, At: f.Now.Round(0), Event: f.Event, Day: f.day(), Warned: f.Doubt != ""}
}

// said returns when the user spoke, which is what "today" counts from.
func (f Facts) said() time.Time {
	if f.Asked.IsZero() {
		return f.Now.In(f.Zone)
	}
	return f.Asked.In(f.Zone)
}

func (f Facts) day() string { return f.said().Format(time.DateOnly) + " " + f.Zone.String() }

// local stops at the minute, so that a retry mostly has the same bytes.
func (f Facts) local(t time.Time) string {
	return t.In(f.Zone).Format("Monday 2006-01-02 15:04 UTC-07:00")
}

// zoned adds the zone's name, if that says more than its offset.
func (f Facts) zoned(t time.Time) string {
	if name := f.Zone.String(); name != "Local" && !strings.HasPrefix(name, "UTC") {
		return f.local(t) + " (" + name + ")"
	}
	return f.local(t)
}

func (f Facts) running() string {
	when := f.local(f.Now)
	if waited := f.Now.Sub(f.Asked); waited >= 0 { // else the clock has been set back
		when += ", " + span(waited) + " later"
	}
	if f.Within == 0 {
		return "Run " + when
	}
	return fmt.Sprintf("Handed to a batch %s. It is run at an unknown time in the %s after that, by %s",
		when, span(f.Within), f.local(f.Now.Add(f.Within)))
}

func (f Facts) age() string {
	anchor := "this message"
	if f.Within > 0 {
		anchor = "the handover"
	} else if !f.Asked.IsZero() {
		anchor = "the run"
	}
	age := f.Now.Sub(f.Event)
	if age < 0 {
		return "in the future: " + span(-age) + " after " + anchor
	}
	return span(age) + " ago as of " + anchor
}

// span writes a duration in its two largest units, rounded down.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	count := func(n time.Duration, unit string) string {
		if n != 1 {
			unit += "s"
		}
		return fmt.Sprintf("%d %s", int64(n), unit)
	}
	two := func(large string, rest time.Duration, unit string) string {
		if rest == 0 {
			return large
		}
		return large + " " + count(rest, unit)
	}
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < time.Hour:
		return count(d/time.Minute, "minute")
	case d < 2*day:
		return two(count(d/time.Hour, "hour"), d%time.Hour/time.Minute, "minute")
	}
	return two(count(d/day, "day"), d%day/time.Hour, "hour")
}

// plain keeps a reason short, on one line and inside the tags.
func plain(reason string) string {
	reason = strings.Join(strings.Fields(strings.NewReplacer("<", " ", ">", " ").Replace(reason)), " ")
	return fmt.Sprintf("%.200s", strings.TrimSuffix(reason, "."))
}
