package apply

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
)

// Runner checks and applies resources, each on its own goroutine, as soon as
// what it needs holds. It remembers each outcome until told to look again.
type Runner struct {
	Machine *resource.Machine
	Log     *slog.Logger
	// Go runs work on another goroutine, and then its result on the owner's.
	Go func(work func(context.Context) (result func()))
	// Repaired is called for each repair of drift.
	Repaired func(resource.ID)
	// Ended is called with each outcome, and the resource as it was when it began.
	Ended func(r resource.Resource, err error)

	jobs []*job
	byID map[resource.ID]*job
}

type job struct {
	resource.Resource
	needs []resource.ID

	dirty, running bool
	cancel         context.CancelFunc
	// held says that the last run ended well, and with the present resource.
	held bool
	// done says that some run has ended.
	done       bool
	err        error
	since      time.Time // when it began to fail
	failures   int
	retry      time.Time
	drift, why string
	contest    contest
}

// Set replaces the plan. Resources that it changes are run again.
func (r *Runner) Set(resources []resource.Resource) {
	old := r.byID
	r.jobs, r.byID = nil, make(map[resource.ID]*job, len(resources))
	for _, res := range resources {
		j := old[res.ID()]
		if j == nil {
			j = &job{}
		}
		if !reflect.DeepEqual(j.Resource, res) {
			j.Resource, j.dirty, j.held, j.failures = res, true, false, 0
			if daemon, is := res.(resource.Daemon); is && daemon.Replace != "" && j.running {
				j.cancel() // No use waiting for a run that is to be replaced.
			}
		}
		j.needs = slices.Clone(res.When().Needs)
		r.jobs, r.byID[res.ID()] = append(r.jobs, j), j
	}
	for _, j := range r.jobs {
		for _, id := range j.When().Blocks {
			if blocked := r.byID[id]; blocked != nil {
				blocked.needs = append(blocked.needs, j.ID())
			}
		}
	}
	for id, j := range old {
		if j.running && r.byID[id] == nil {
			r.byID[id] = j // Should it come back, it must not run beside itself.
		}
	}
}

// Touch marks the resources that match to be checked again.
func (r *Runner) Touch(match func(resource.ID) bool) {
	for _, j := range r.jobs {
		j.dirty = j.dirty || match(j.ID())
	}
}

// Forgive forgets all contests.
func (r *Runner) Forgive() {
	for _, j := range r.jobs {
		j.contest = contest{}
	}
}

// Advance starts what is due and allowed, and returns when a retry next is.
// While paused, what differs is found and left, be it drift or not.
func (r *Runner) Advance(now time.Time, paused bool, allowed func(resource.Resource) bool) (next time.Time) {
	for _, j := range r.jobs {
		if !j.retry.IsZero() && !now.Before(j.retry) {
			j.dirty, j.retry = true, time.Time{}
		}
		next = Earlier(next, j.retry)
	}
	for _, j := range r.jobs {
		if j.dirty && !j.running && allowed(j.Resource) && !slices.ContainsFunc(j.needs, r.obstructs) && !slices.ContainsFunc(j.When().Follows, r.notBegun) {
			r.start(j, now, paused)
		}
	}
	return next
}

func (r *Runner) obstructs(id resource.ID) bool {
	j := r.byID[id]
	return j != nil && (j.dirty || j.running || j.err != nil && !errors.Is(j.err, resource.ErrSkipped))
}

func (r *Runner) notBegun(id resource.ID) bool { return r.obstructs(id) && !r.byID[id].running }

func (r *Runner) start(j *job, now time.Time, paused bool) {
	j.dirty, j.running, j.retry = false, true, time.Time{}
	res := j.Resource
	// A daemon's ups and downs are not drift: health has its own budget.
	_, isDaemon := res.(resource.Daemon)
	repair := j.held && !isDaemon
	var why string
	var until time.Time
	if trial := j.contest; paused && !isDaemon {
		why = whyPaused
	} else if allowed, next := trial.allows(now); repair && !allowed {
		why, until = whyContested, next
	}
	superseded, cancel := context.WithCancel(context.Background())
	j.cancel = cancel
	r.Go(func(ctx context.Context) func() {
		ctx, end := context.WithCancel(ctx)
		defer end()
		defer context.AfterFunc(superseded, end)()
		change, err := res.Check(ctx, r.Machine)
		if change != nil && err == nil && why == "" {
			err = change.Apply(ctx)
		}
		return func() {
			j.running = false
			if superseded.Err() != nil {
				return
			}
			j.done, j.drift, j.why = true, "", ""
			j.held = err == nil && reflect.DeepEqual(j.Resource, res)
			switch {
			case err != nil:
				r.failed(j, err)
			case change != nil && why != "":
				j.contest.allows(now)
				j.drift, j.why, j.retry = change.Summary, why, until
			case change != nil && repair:
				j.contest.allows(now)
				j.contest.repaired(now)
				r.Log.Warn("repaired", "resource", res.ID(), "drift", change.Summary)
				r.Repaired(res.ID())
			case change != nil:
				r.Log.Info("applied", "resource", res.ID(), "was", change.Summary, "took", time.Since(now).Round(time.Millisecond))
			}
			if err == nil {
				j.err, j.failures = nil, 0
			}
			r.Ended(res, err)
		}
	})
}

func (r *Runner) failed(j *job, err error) {
	if j.err == nil {
		j.since = time.Now()
	}
	j.failures++
	j.err, j.retry = err, time.Now().Add(backOff(j.failures, 250*time.Millisecond, time.Minute))
}
