package budget

import (
	"cmp"
	"fmt"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/story"
)

func tokens(n int64) string { return story.Count(n) + " tokens" }

// explain says how much thinking the room holds, and the pace on which that rests.
func (r room) explain(thinking int64) string {
	p, basis := r.At(0), "with a margin, at the present"
	if r.Rate.Samples == 0 {
		basis = "at an assumed"
	}
	return fmt.Sprintf("%s buys %s of thinking %s %s a second, %s of prefill and %s of answer",
		story.Span(r.end), tokens(max(thinking, 0)), basis, tokens(int64(p.Rate)), story.Span(p.Prefill), story.Count(p.Answer))
}

// needs says how long a level thinks.
func (c *Call) needs(s catalog.Setting, z float64) string {
	length, verb := c.Length(s), "takes"
	if s.Off {
		return ""
	}
	if length.Samples == 0 {
		verb = "is taken to need"
	}
	return fmt.Sprintf("; %s effort %s up to %s", cmp.Or(c.Dial.Meaning(s).Effort, "its own"), verb, story.Count(int64(length.At(z))))
}
