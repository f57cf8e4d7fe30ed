package apply

import (
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
)

// Outcome is how a resource stands.
type Outcome struct {
	// Done says that it has been run, and Err how that last ended.
	Done bool
	Err  error
	// Since is when it began to fail.
	Since time.Time
	// Busy says that it is being run, or waits to be.
	Busy bool
}

// Outcome returns how a resource stands. One that is not planned is done.
func (r *Runner) Outcome(id resource.ID) Outcome {
	j := r.byID[id]
	if j == nil {
		return Outcome{Done: true}
	}
	return Outcome{j.done, j.err, j.since, j.dirty || j.running}
}

// Obstacle returns the resource that id is, in the end, waiting for: id
// itself, if nothing stands in its way.
func (r *Runner) Obstacle(id resource.ID) resource.ID {
	for range r.jobs { // Bounded, even if a plan had a cycle.
		j := r.byID[id]
		if j == nil || j.running {
			break
		}
		i := slices.IndexFunc(j.needs, r.obstructs)
		if i < 0 {
			break
		}
		id = j.needs[i]
	}
	return id
}

// Working lists the resources that are being run.
func (r *Runner) Working() (ids []resource.ID) {
	for _, j := range r.jobs {
		if j.running {
			ids = append(ids, j.ID())
		}
	}
	return ids
}
