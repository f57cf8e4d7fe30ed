package health

import (
	"slices"
	"time"
)

// A unit is restarted for its health at most budget times in a window, each time
// after twice the pause of the time before.
const (
	budget     = 5
	window     = time.Hour
	firstPause = 30 * time.Second
)

// Spend takes one restart from the budget of a unit that has had these, and
// returns the new list. If the budget allows none now, it says when it will.
func Spend(restarts []time.Time, now time.Time) (_ []time.Time, wait time.Duration) {
	// A time in the future is from before the clock was set back.
	restarts = slices.DeleteFunc(slices.Clone(restarts), func(t time.Time) bool { return t.After(now) || now.Sub(t) >= window })
	if n := len(restarts); n >= budget {
		wait = restarts[0].Add(window).Sub(now)
	} else if n > 0 {
		wait = restarts[n-1].Add(firstPause << (n - 1)).Sub(now)
	}
	if wait > 0 {
		return restarts, wait
	}
	return append(restarts, now), 0
}
