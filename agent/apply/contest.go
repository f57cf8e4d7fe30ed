package apply

import (
	"slices"
	"time"
)

// Something that needs more than contestLimit repairs in contestWindow has
// another owner. Fighting harder would not win.
const (
	contestLimit  = 5
	contestWindow = 10 * time.Minute
	firstBackOff  = 30 * time.Second
)

// A contest tracks the repairs of one resource.
type contest struct {
	repairs []time.Time
	// pause is the time between repairs. It is zero until there is a contest.
	pause time.Duration
}

// allows reports whether a repair may be made now, and otherwise when. It is
// asked when drift is found.
func (c *contest) allows(now time.Time) (bool, time.Time) {
	if c.pause > 0 && !c.active(now) {
		*c = contest{}
	}
	if c.pause == 0 {
		c.repairs = slices.DeleteFunc(c.repairs, func(t time.Time) bool { return now.Sub(t) >= contestWindow })
		if len(c.repairs) < contestLimit {
			return true, now
		}
		c.pause = firstBackOff
	}
	next := c.repairs[len(c.repairs)-1].Add(c.pause)
	return !now.Before(next), next
}

// repaired counts a repair.
func (c *contest) repaired(now time.Time) {
	if c.pause > 0 {
		c.repairs, c.pause = nil, min(2*c.pause, contestWindow)
	}
	c.repairs = append(c.repairs, now)
}

// active reports whether there is a contest. One ends when a whole window has
// passed in which a repair was allowed and none was needed.
func (c *contest) active(now time.Time) bool {
	return c.pause > 0 && now.Sub(c.repairs[len(c.repairs)-1]) < c.pause+contestWindow
}

// backOff returns how long to wait after so many failures in a row.
func backOff(failures int, first, limit time.Duration) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), limit)
}
