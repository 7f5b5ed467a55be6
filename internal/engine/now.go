package engine

import (
	"cmp"
	"time"

	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/timenote"
)

// Notebooks returns, by route, the notes of the time that conversations have been sent.
func (e *Engine) Notebooks() map[string]*promptcache.Notebook { return e.notebooks }

// tellTime has every attempt of the call made from one request with the time in it. Routing,
// samples and warm-ups go on seeing the client's own.
func (c *call) tellTime() {
	facts := timenote.Facts{Context: c.req.When, Now: c.req.Arrived}
	facts.Zone = cmp.Or(facts.Zone, c.opts.Config.Timezone.Location, time.UTC)
	if c.opts.ClockDoubt != nil {
		facts.Doubt = c.opts.ClockDoubt()
	}
	if d := c.req.Deferral; d != nil {
		facts.Within = d.Within
	}
	if c.page = c.notebooks[c.rec.Route].Tell(&c.req.Request, c.rec, facts); c.page != nil {
		c.source.Request = c.page.Request
	}
}

func (c *call) timeEdits() []string {
	if c.page == nil {
		return nil
	}
	return c.page.Edits
}
