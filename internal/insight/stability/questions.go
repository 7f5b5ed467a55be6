package stability

import (
	"fmt"
	"slices"

	"github.com/hourgate/hourgate/internal/insight/story"
)

// An asker gathers the questions about one target.
type asker struct {
	name string
	// histories has its traffic first, which is what is asked about if it has a say.
	histories []*Target
	checks    []Check
	questions []Question
}

// A sameQuestion is put to a provider once, however many of its models raise it.
type sameQuestion struct{ provider, text string }

func (r *Result) askers() (askers []*asker) {
	for _, targets := range [][]Target{r.Targets, r.Probes} {
		for i := range targets {
			t := &targets[i]
			if at := slices.IndexFunc(askers, func(a *asker) bool { return a.name == t.Name }); at >= 0 {
				askers[at].histories = append(askers[at].histories, t)
			} else {
				askers = append(askers, &asker{name: t.Name, histories: []*Target{t}})
			}
		}
	}
	return askers
}

func (r *Result) questions() []Question {
	all, asked := []Question{}, map[sameQuestion][]string{}
	var keys []sameQuestion
	for _, a := range r.askers() {
		a.checks = slices.DeleteFunc(slices.Clone(r.Promises), func(c Check) bool { return c.Target != a.name })
		a.aboutBreaches()
		a.aboutSignals()
		a.aboutSpeeds()
		a.aboutUnseen()
		for _, q := range a.questions {
			key := sameQuestion{a.histories[0].Provider, q.Question}
			if asked[key] = append(asked[key], q.Target); len(asked[key]) == 1 {
				all, keys = append(all, q), append(keys, key)
			}
		}
	}
	for i, key := range keys {
		all[i].Target = list(asked[key], "and")
	}
	// Those of several targets go last, and together.
	first := map[string]int{}
	for i, q := range slices.Backward(all) {
		first[q.Target] = i + len(all)*oneIf(len(asked[keys[i]]) > 1)
	}
	slices.SortStableFunc(all, func(a, b Question) int { return first[a.Target] - first[b.Target] })
	return all
}

func (a *asker) ask(subject Subject, format string, args ...any) {
	a.questions = append(a.questions, Question{a.name, subject, fmt.Sprintf(format, args...)})
}

func (a *asker) promised(subject Subject) bool {
	return slices.ContainsFunc(a.checks, func(c Check) bool { return c.Subject == subject })
}

// signal returns the history of a subject, if any call reported it. Of several,
// it takes the first in which something happened.
func (a *asker) signal(subject Subject) (found *Signal) {
	for _, t := range a.histories {
		for i, s := range t.Signals {
			if s.Subject == subject && (found == nil || found.Pattern == Steady && s.Pattern != Steady) {
				found = &t.Signals[i]
			}
		}
	}
	return found
}

func (a *asker) aboutBreaches() {
	for _, c := range a.checks {
		if c.Verdict == Broken {
			a.ask(c.Subject, "You promised the %s would be %s, and %s did not meet that. Why, and what is the remedy?",
				c.Subject.Words(), c.Promised, c.misses())
		}
	}
}

func (a *asker) aboutSignals() {
	for _, subject := range []Subject{ServedModel, Fingerprint, ServiceTier, Region, Answer} {
		s := a.signal(subject)
		if s == nil || subject == Region && a.histories[0].ownRegion {
			continue
		}
		if len(s.Switches) > 0 {
			a.ask(subject, "%s. What changed, was it announced, and can we pin what we had?", s.switchWords(s.Switches[len(s.Switches)-1]))
		}
		if s.Tested == "" {
			continue
		}
		when := ""
		if loads := following(s.Load); len(loads) > 0 && loads[0].Driver == HourOfDay {
			when = "around " + story.Clock(loads[0].HighHour.V) + s.Values[0].LastSeen.V.Format(" MST")
		} else if len(loads) > 0 && loads[0].High.V > loads[0].Low.V {
			when = "under load"
		}
		switch {
		case subject == Answer && when != "":
			a.ask(subject, "At temperature 0, one prompt gets other answers most often %s. Is that batching alone, or do other weights or hardware serve then?", when)
		case subject == Answer:
			a.ask(subject, "At temperature 0, one prompt got %d different answers. Is there a mode that repeats exactly?", s.Distinct)
		case when != "":
			a.ask(subject, "The %s %s is commonest %s. Is it an overflow pool, does it differ in weights, precision or limits, and can we opt out?",
				subject.Words(), s.Tested, when)
		default:
			a.ask(subject, "Some calls have the %s %s. How does it differ from the usual one, and what decides which we get?", subject.Words(), s.Tested)
		}
	}
}

func (a *asker) aboutSpeeds() {
	hourly := false
	for _, s := range a.histories[0].Speeds {
		for _, c := range slices.Backward(s.Changes) {
			if c.Kind != Incident && c.Kind != Mix {
				from := date(c.At)
				if c.Kind == Step {
					from = minute(c.At) + c.At.Format(" MST")
				}
				a.ask(s.Subject, "From %s the %s of like calls became %s. What changed on your side, and will it stay?", from, s.Subject.Words(), c.words(s.Subject))
				break
			}
		}
		if l := s.Load[0]; l.Verdict == Follows && !hourly && !a.promised(s.Subject) {
			hourly = true
			a.ask(s.Subject, "The %s ranges from %s to %s with the hour of the day. What speed do you commit to at your peak?",
				s.Subject.Words(), s.Subject.figure(l.Low.V), s.Subject.figure(l.High.V))
		}
	}
}

// aboutUnseen asks what no call could show, and whether what held is promised.
func (a *asker) aboutUnseen() {
	var unreported, unpromised []string
	for _, subject := range named {
		switch s := a.signal(subject); {
		case s == nil, subject == Region && a.histories[0].ownRegion:
			unreported = append(unreported, subject.Words())
		case s.Pattern == Steady && !a.promised(subject):
			unpromised = append(unpromised, subject.Words())
		}
	}
	if len(unreported) > 0 {
		a.ask("", "Our records have no word from you on the %s. Can that change under load, and how would we know?", list(unreported, "or"))
	}
	if len(unpromised) > 0 {
		a.ask("", "We saw no change in the %s. Do you commit to that, and how much notice do you give?", list(unpromised, "or"))
	}
	if a.signal(Answer) == nil && !a.promised(Answer) {
		a.ask(Answer, "We have compared no answers. Do the weights, precision and thinking limits stay the same at all hours?")
	}
}
