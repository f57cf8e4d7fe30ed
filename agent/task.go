package agent

import (
	"context"
	"math/rand/v2"
	"time"
)

// A task is background work that is done once, or again and again. The zero
// task is due.
type task struct {
	running bool
	// due is when to run next, unless the task rests.
	due   time.Time
	rests bool
	// fresh says that a run has ended which began after the last poke.
	fresh, poked bool

	err error
	// failing is when the failures in a row began, and succeeded when a run last worked.
	failing, succeeded time.Time
}

// A pace says when a task runs again.
type pace struct {
	// every is the time between runs that work. With none, the task then rests.
	every time.Duration
	// After a failure the wait is retry, and a share of the time for which the task
	// has been failing, up to limit. So a short outage costs little more than itself.
	retry, limit time.Duration
	share        float64
	timeout      time.Duration
}

var (
	// nearby is for this machine and its IMDS, which a boot asks before the network is up.
	nearby = pace{retry: 20 * time.Millisecond, share: 0.1, limit: 30 * time.Second, timeout: time.Minute}
	// faraway is for services that a whole fleet shares.
	faraway = pace{retry: 250 * time.Millisecond, share: 0.5, limit: 5 * time.Minute, timeout: time.Minute}
)

func (p pace) repeated(every time.Duration) pace {
	p.every, p.limit = every, min(p.limit, every)
	return p
}

// poke asks for a run at once, or when the present one has ended.
func (t *task) poke() { t.pokeAt(time.Time{}) }

func (t *task) pokeAt(due time.Time) { t.due, t.rests, t.fresh, t.poked = due, false, false, true }

// after sets the time of the next run. A task's result may call it.
func (t *task) after(d time.Duration) {
	if !t.poked {
		t.due, t.rests = time.Now().Add(d), false
	}
}

// failedFor reports whether the task has been failing for at least d.
func (a *Agent) failedFor(t *task, d time.Duration) bool {
	return t.err != nil && a.reached(t.failing.Add(d))
}

// run starts work if the task is due. Its result, if any, runs on the loop's
// goroutine, with an error too. Work must not touch the agent's state.
func (a *Agent) run(t *task, p pace, work func(context.Context) (result func(), err error)) {
	if t.running || t.rests || !a.reached(t.due) {
		return
	}
	t.running, t.poked = true, false
	began := a.now
	a.spawn(func(ctx context.Context) func() {
		ctx, cancel := context.WithTimeout(ctx, p.timeout)
		defer cancel()
		result, err := work(ctx)
		return func() {
			t.end(p, began, a.now, err)
			if result != nil {
				result()
			}
		}
	})
}

func (t *task) end(p pace, began, now time.Time, err error) {
	if err == nil {
		t.succeeded = now
	} else if t.err == nil {
		t.failing = began
	}
	t.running, t.fresh, t.err = false, !t.poked, err
	if t.poked {
		return
	}
	t.due, t.rests = now.Add(p.every), p.every == 0
	if err != nil {
		wait := min(p.retry+time.Duration(p.share*float64(now.Sub(t.failing))), p.limit)
		t.after(wait/2 + rand.N(wait))
	}
}
