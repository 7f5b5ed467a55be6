package advise

import (
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/insight/story"
)

// A Result says what to change, and why nothing else is advised.
type Result struct {
	*source.Scope
	Zone     string    `json:"timezone"`
	Requests int64     `json:"requests"`
	From     time.Time `json:"from,omitzero"` // the first call's time, and the last's
	Until    time.Time `json:"until,omitzero"`

	Headline string    `json:"headline"`
	Advice   []Advice  `json:"advice"` // best first
	NoAdvice []Silence `json:"no_advice"`
	Notes    []string  `json:"notes"`
}

// A Kind is a sort of advice.
type Kind string

// The kinds.
const (
	DeadTarget   Kind = "dead_target"
	Backup       Kind = "backup"
	Defer        Kind = "defer"
	CachePrefix  Kind = "cache_prefix"
	StablePrefix Kind = "stable_prefix"
	TrimContext  Kind = "trim_context"
	FirstHop     Kind = "first_hop"
	Deadline     Kind = "deadline"
	SLOLimits    Kind = "slo_limits"
	HopCuts      Kind = "hop"
	EvalHours    Kind = "eval_hours"
)

// An Advice is one change to one route, or to the calls of one model.
type Advice struct {
	Kind     Kind     `json:"kind"`
	Subject  string   `json:"subject"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Saving   Saving   `json:"saving"`
	Also     []Saving `json:"also"`

	How     string `json:"how"`
	Change  string `json:"change"` // to paste
	PasteIn Place  `json:"paste_in"`

	// Impact ranks it: about the share of all cost or all waiting that it saves.
	Impact    float64 `json:"impact"`
	Simulated bool    `json:"simulated"`
}

// Savings returns all of a's, the main one first.
func (a *Advice) Savings() []Saving { return append([]Saving{a.Saving}, a.Also...) }

// A Place is where a change goes.
type Place string

// The places.
const (
	InConfig  Place = "config"
	InHeaders Place = "headers"
	InShell   Place = "shell"
)

// A Saving is how much lower a measure would have been, over the calls that were read.
type Saving struct {
	Measure     string   `json:"measure"`
	Unit        Unit     `json:"unit"`
	Before      float64  `json:"before"`
	Low         float64  `json:"low"`
	High        float64  `json:"high"`
	Text        string   `json:"text"`
	Assumptions []string `json:"assumptions"`

	scope string  // which calls it is of, if the summary leaves that in doubt
	reach float64 // the calls whose time it is of; a saving in calls needs none
	paper bool    // it changes what is known, and not what users meet
}

// A Unit is that of a saving.
type Unit string

// The units.
const (
	USD    Unit = "usd"
	MS     Unit = "ms"
	Calls  Unit = "calls"
	Tokens Unit = "tokens" // for models with no price
)

// A Silence says why the calls support no advice of some kind.
type Silence struct {
	Kind   Kind   `json:"kind"`
	Topic  string `json:"topic"`
	Reason string `json:"reason"`
	// Notable is set if something is amiss, though the calls cannot say what to do.
	Notable bool `json:"notable"`
}

// settle keeps the range in order and within what there was, and words it.
func (s *Saving) settle() {
	places, write := 0, func(v float64) string { return story.Count(figure.Whole(v)) }
	switch s.Unit {
	case USD:
		places, write = 6, story.Dollars
	case MS:
		write = story.Duration
	case Calls, Tokens:
	}
	s.Before = figure.Round(s.Before, places)
	s.High = figure.Round(min(max(s.High, 0), s.Before), places)
	s.Low = figure.Round(min(max(s.Low, 0), s.High), places)

	amount, share := write(s.Low)+" to "+write(s.High), s.percent(s.Low)+" to "+s.percent(s.High)
	if s.Low == 0 {
		amount, share = "up to "+write(s.High), s.percent(s.High)
	} else if write(s.Low) == write(s.High) {
		amount, share = "about "+write(s.High), s.percent(s.High)
	}
	if s.Unit == USD || s.Unit == MS {
		s.Text = fmt.Sprintf("%s off a %s of %s%s (%s)", amount, s.Measure, write(s.Before), s.scope, share)
	} else {
		s.Text = fmt.Sprintf("%s of %s %s%s (%s)", amount, write(s.Before), s.Measure, s.scope, share)
	}
}

func (s *Saving) percent(part float64) string { return fmt.Sprintf("%.0f%%", 100*part/s.Before) }

func counted(n float64, noun string) string { return story.Plural(figure.Whole(n), noun) }
