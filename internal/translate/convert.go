package translate

import (
	"fmt"
	"strings"

	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A conversion adapts the neutral form of a request to a target, so that the
// writer of its dialect has only to spell it.
type conversion struct {
	*fitting
	*neutral.Request
	aliases map[string]neutral.Alias
	// opening stands for the conversation, since some providers' call IDs recur.
	opening uint64
}

func (f *fitting) translate() (Plan, error) {
	c := conversion{fitting: f, Request: dialects.ReadRequest(f.src.Request), aliases: map[string]neutral.Alias{}}
	for _, step := range []func(){
		c.tidyTurns, c.pairResults, c.placeSystem, c.fitContext, c.fitThoughts, c.nameCalls, c.fitTools, c.fitFormat,
		c.fitCap, c.fitThinking, c.fitChoice, c.fitPrefill, c.fitSampling, c.fitExtras, c.fitMarks, c.fitResults,
	} {
		step()
		if c.Unfit != nil {
			return Plan{}, c.Unfit
		}
	}
	out, err := dialects.WriteRequest(c.Request, f.dialect, &f.to)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Request: out, Header: c.header(), Query: c.query(), lesson: f.lesson}
	plan.Edits = append([]string{fmt.Sprintf("translated: %s to %s", c.From, f.dialect)}, c.Edits...)
	key, opening, issuer := strings.Clone(f.src.Key), c.opening, f.issuer
	plan.Reply = dialects.Translate(&neutral.Brief{
		Client: f.src.Request, Query: f.src.Query, Provider: f.dialect, Model: f.to.Model, Issuer: issuer, Tools: c.aliases,
		Keep: func(callID string, thoughts []neutral.Thought) { f.keep(key, opening, callID, issuer, thoughts) },
	})
	f.sealing.Store(true)
	return plan, nil
}

func (c *conversion) fitContext() {
	c.checkContext(&c.Notes, func() int64 { return textBytes(c.Request) })
}
