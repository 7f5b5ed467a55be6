package budget

import (
	"slices"

	"github.com/hourgate/hourgate/internal/catalog"
)

// levels returns the settings that an effort may be given, from most to least.
func (c *Call) levels() []catalog.Setting {
	levels, floor := []catalog.Setting{{}}, slices.Index(catalog.Efforts, c.MinEffort)
	for _, effort := range slices.Backward(c.Dial.Lower) {
		if slices.Index(catalog.Efforts, effort) >= floor {
			levels = append(levels, catalog.Setting{Effort: effort})
		}
	}
	if c.Dial.CanStop && floor < 1 {
		levels = append(levels, catalog.Setting{Off: true})
	}
	return levels
}

// A level needs no more trials after settled calls, or after wellKnown if it nearly fits.
const settled, wellKnown = 20, 300

func (c *Call) effort(r room) (catalog.Setting, string) {
	levels := c.levels()
	if c.After != nil {
		levels = levels[min(len(levels)-1, c.firstBelow(levels, *c.After)):]
	}
	canDegrade := r.z == guarded
	if canDegrade {
		r.z = anyLevel
	}
	i := slices.IndexFunc(levels, func(s catalog.Setting) bool {
		r := r
		if last := len(levels) - 1; canDegrade && last > 0 && levels[last].Off && s == levels[last-1] {
			r.z = lastLevel
		}
		return r.fits(c.Length(s))
	})
	why := r.explain(mostThatFits(r.fits))
	if c.After != nil {
		why += "; a retry thinks less than what failed"
	}
	switch {
	case i < 0:
		return levels[len(levels)-1], why + ", and no less is allowed"
	case i == 0:
		return levels[0], why + c.needs(levels[0], r.z)
	case c.Trial && c.Held == nil && c.isSettled(levels[i]) && c.wantsTrial(r, levels[i-1]) && (canDegrade || c.mayFit(r, levels[i-1])):
		return levels[i-1], why + "; this call is a trial, to learn how long that level thinks"
	}
	return levels[i], why + c.needs(levels[i-1], r.z)
}

// wantsTrial reports whether more calls could show that a level fits. A tail takes many to tell.
func (c *Call) wantsTrial(r room, s catalog.Setting) bool {
	const twoInThree = 0.43
	length := c.Length(s)
	return !c.isSettled(s) || r.answerBy > 0 && length.Samples < wellKnown && r.fits(Spread{Median: length.At(twoInThree)})
}

// mayFit reports whether a level that seems too long may only have been unlucky in its few calls.
func (c *Call) mayFit(r room, s catalog.Setting) bool {
	return r.fits(Tokens(c.Dial.Meaning(s).Tokens())) && r.fits(Spread{Median: c.Length(s).At(lucky)})
}

func (c *Call) isSettled(s catalog.Setting) bool {
	return c.Length(s).Samples >= settled || s.Off && c.Answer.Samples >= settled
}

// firstBelow returns the index of the first level that thinks less than s, or past the last.
func (c *Call) firstBelow(levels []catalog.Setting, s catalog.Setting) int {
	if i := slices.IndexFunc(levels, func(l catalog.Setting) bool { return c.Dial.Meaning(l).Tokens() < s.Tokens() }); i >= 0 {
		return i
	}
	return len(levels)
}
