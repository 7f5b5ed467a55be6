package web

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/advise"
)

var advisePage = analysis[*advise.Result]{
	name: "advise", heading: "What should change?",
	run: func(s *server, q *query, sel *selection) (*advise.Result, error) {
		r, err := s.advise(q, sel)
		sel.Scope.Sampled = err == nil && r.Sampled
		return r, err
	},
	draw: func(_ *query, page *sheet, r *advise.Result) {
		page.Note = "A saving is worked out on the calls of this range, and is no promise for others. Nothing is changed until you paste it."
		page.add(panel{Finding: &finding{Headline: r.Headline, Sentences: each(r.Notes, unticked)}})
		for _, a := range adviceCards(r.Advice) {
			page.add(panel{Advice: a})
		}
		page.add(panel{Table: &table{
			Title: "No advice on", Head: []string{"Topic", "Why"}, Prose: true,
			Rows: each(r.NoAdvice, func(s advise.Silence) tableRow {
				return tableRow{link{Label: s.Topic}, cells(unticked(s.Reason))}
			}),
		}})
	},
}

type adviceCard struct {
	advise.Advice
	Rank int
}

func adviceCards(all []advise.Advice) (cards []*adviceCard) {
	for i, a := range all {
		cards = append(cards, &adviceCard{a, i + 1})
	}
	return cards
}

// A phrase is a part of a sentence that is inside backticks, or outside them.
type phrase struct {
	Text string
	Code bool
}

func ticked(sentence string) (phrases []phrase) {
	for i, text := range strings.Split(sentence, "`") {
		phrases = append(phrases, phrase{text, i%2 == 1})
	}
	return phrases
}

var spacedUnit = regexp.MustCompile(`(\d) (ms|s|min|h)\b`)

// unbroken keeps each time on one line with its unit.
func unbroken(text string) string { return spacedUnit.ReplaceAllString(text, "$1\u00a0$2") }

func unticked(sentence string) string { return strings.ReplaceAll(sentence, "`", "") }

// adviceBudget is less than other pages', since the first page waits for it.
const adviceBudget = 40_000

// advise is to be called in the analyses' turn.
func (s *server) advise(q *query, sel *selection) (*advise.Result, error) {
	if r := s.advice.recall(q); r != nil {
		return r, nil
	}
	calls, scope, began := *sel.Set, *sel.Scope, time.Now()
	calls.Scope, calls.Budget = &scope, adviceBudget // advice takes in other kinds of call, as evidence
	r, err := advise.Run(q.context(), &calls, advise.Options{Config: s.Config, Zone: q.zone, Asked: q.filter})
	if err == nil {
		s.advice.keep(q, r, time.Since(began))
	}
	return r, err
}

// topAdvice returns the advice for the first page, which waits for other analyses only if it must.
func (s *server) topAdvice(q *query, sel *selection) (*advise.Result, error) {
	if r := s.advice.recall(q); r != nil {
		return r, nil
	}
	done, err := s.awaitTurn(q)
	if err != nil {
		return nil, err
	}
	defer done()
	return s.advise(q, sel)
}

// An adviceMemo keeps each result for as long as makes its cost negligible: a moment
// for a new store, whose advice changes quickly, and some minutes for a large one.
type adviceMemo struct {
	mu   sync.Mutex
	kept map[string]keptAdvice // by the filters
}

type keptAdvice struct {
	*advise.Result
	until time.Time
}

func filtersOf(q *query) string { return fmt.Sprintf("%q", each(filterParams, q.values.Get)) }

func (m *adviceMemo) recall(q *query) *advise.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	if kept := m.kept[filtersOf(q)]; q.now.Before(kept.until) {
		return kept.Result
	}
	return nil
}

func (m *adviceMemo) keep(q *query, r *advise.Result, took time.Duration) {
	const trifle, times, longest, most = 50 * time.Millisecond, 1000, 15 * time.Minute, 32
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.kept) == 0 || len(m.kept) >= most {
		m.kept = map[string]keptAdvice{}
	}
	if took >= trifle && r.Requests >= 1000 {
		m.kept[filtersOf(q)] = keptAdvice{r, q.now.Add(min(times*took, longest))}
	}
}
