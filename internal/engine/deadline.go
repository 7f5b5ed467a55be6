package engine

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A deadline is what a call keeps of one.
type deadline struct {
	given time.Duration
	due   time.Duration // from the arrival

	backup     *leg // at the model to degrade to, while that is still to be tried
	backupPace *budget.Backup
	noBackup   string // why that model cannot take the call
	// givesWay is when the latest attempt gives way to the backup, from the arrival; 0 is never.
	givesWay time.Duration
	// failedLate is the setting of an attempt that failed after much thinking.
	failedLate *catalog.Setting
	tooSlow    bool // a target was put aside for lack of time
}

// startClock gives the call its deadline, if it has one.
func (c *call) startClock() {
	given := cmp.Or(c.req.Deadline, time.Duration(c.route.Deadline))
	if given == 0 || c.req.Operation == "" || c.req.Source == record.Warmup || c.req.Deferral != nil {
		return
	}
	c.rec.DeadlineMS = record.Millis(given)
	c.deadline = &deadline{given: given, due: given - record.FromMillis(c.req.BeforeMS.V)}
}

// left returns the time until the deadline.
func (c *call) left() time.Duration { return c.deadline.due - c.elapsed() }

// inTime reports whether l is worth the time that is left, and else notes why not.
func (c *call) inTime(l *leg) bool {
	if c.deadline == nil {
		return true
	}
	p := l.pace()
	why := cmp.Or(p.Hopeless(), p.Outpaced())
	// A failover is always worth trying, unless it would only repeat lost thinking or use up the backup's time.
	repeats, delays := p.After != nil && !p.Dial.Silent, p.Backup != nil && (p.Known() || p.DegradeAt == 0)
	if len(c.legs) > 0 && (repeats || delays) && !p.Fits(p.Setting) {
		why = cmp.Or(why, "is not likely to finish in the "+story.Span(c.left())+" that is left")
	} else if why == "" || !c.learner.TurnsAway(time.Now(), l.Target) {
		return true
	}
	c.choice.note(l.Target, "%s", why)
	c.deadline.tooSlow = true
	return false
}

// refuseLate ends a call whose deadline cannot be met.
func (c *call) refuseLate(why string) {
	c.Header().Set("X-Should-Retry", "false")
	c.refuse(record.Rejected, wire.Errorf(http.StatusUnprocessableEntity, "deadline_unreachable",
		"the deadline of %s cannot be met: %s. Allow more time, or make it a job with Prefer: respond-async", story.Span(c.deadline.given), why))
}
