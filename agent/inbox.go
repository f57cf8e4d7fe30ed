package agent

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
)

const (
	// fileLull lets whoever is writing a managed file finish.
	fileLull = 20 * time.Millisecond
	// dropInLull makes one change of a burst of them.
	dropInLull = 500 * time.Millisecond
)

// inbox collects events for the next step. However many come, it holds each once.
type inbox struct {
	bell chan struct{}

	mu sync.Mutex
	events
}

type events struct {
	paths, units, kinds map[string]bool
	requests            []*request
}

func (i *inbox) put(add func(*events)) {
	i.mu.Lock()
	if i.paths == nil {
		i.paths, i.units, i.kinds = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	add(&i.events)
	i.mu.Unlock()
	select {
	case i.bell <- struct{}{}:
	default:
	}
}

func (i *inbox) take() (taken events) {
	i.mu.Lock()
	defer i.mu.Unlock()
	taken, i.events = i.events, events{}
	return taken
}

// FileChanged says that something happened to a path, or with "" to any.
func (a *Agent) FileChanged(path string) { a.inbox.put(func(e *events) { e.paths[path] = true }) }

// UnitChanged says that something happened to a unit, or with "" to any.
func (a *Agent) UnitChanged(name string) {
	// Every pod makes and removes several of these.
	if !slices.Contains([]string{".scope", ".slice", ".device", ".mount"}, filepath.Ext(name)) {
		a.inbox.put(func(e *events) { e.units[name] = true })
	}
}

// Recheck says that resources of this kind may have drifted.
func (a *Agent) Recheck(kind string) { a.inbox.put(func(e *events) { e.kinds[kind] = true }) }

func (a *Agent) readInbox() {
	events := a.inbox.take()
	a.requests = append(a.requests, events.requests...)
	for name, u := range a.units {
		if events.units[name] || events.units[""] {
			u.known, u.asked = false, false
		}
	}
	a.runner.Touch(func(id resource.ID) bool {
		return events.kinds[id.Kind()] || id.Kind() == "unit" && (events.units[""] || events.units[id.Name()])
	})
	if events.paths[""] {
		a.rewatch = true
		a.renewWatches() // Before anything is read, or a change just after that would be missed.
	}
	for path := range events.paths {
		lull := dropInLull
		if path == "" && !a.store.Boot.Live {
			lull = 0 // The folders that the boot itself makes must not hold it up.
		}
		for uri, f := range a.feeds {
			if watched, local := source.Path(uri); local && concerns(path, filepath.Clean(watched)) {
				f.pokeAt(a.now.Add(lull))
			}
		}
		if len(a.changedPaths) == 0 {
			a.changedPaths, a.lullEnds = map[string]bool{}, a.now.Add(fileLull)
		}
		a.changedPaths[path] = true
	}
}

// concerns reports whether an event at path may have changed a source. A folder
// that Kubernetes projects changes by a swap of its link ..data.
func concerns(path, local string) bool {
	inFolder := filepath.Dir(path) == local && (source.IsDropIn(path) || filepath.Base(path) == "..data")
	return path == "" || path == local || inFolder
}
