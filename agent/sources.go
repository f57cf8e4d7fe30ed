package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/source"
)

// sourceState is what the sources of config hold.
type sourceState struct {
	feeds map[string]*feed
	// named are the sources that config itself names.
	named []string

	tagPoller *source.Tags
	tagTask   task
	// tags is nil while they are unknown.
	tags map[string]string
	// tagConfig is the config that says which tags matter.
	tagConfig config.Config
}

// A feed is one source, and what it held when it was last read.
type feed struct {
	task
	layers []config.Layer
}

// base returns the layers that come first. One without Data stands for the
// source that it names.
func (a *Agent) base() []config.Layer {
	if given := a.store.State.Given; len(given) > 0 && !a.identified.IsZero() {
		return given
	}
	return standIns(a.Sources...)
}

func standIns(uris ...string) (layers []config.Layer) {
	for _, uri := range uris {
		layers = append(layers, config.Layer{Name: uri})
	}
	return layers
}

// sourceURIs lists the sources in use, in order.
func (a *Agent) sourceURIs() (uris []string) {
	for _, layer := range slices.Concat(a.base(), standIns(a.named...), standIns(source.DropIns)) {
		if layer.Data == nil && !slices.Contains(uris, layer.Name) {
			uris = append(uris, layer.Name)
		}
	}
	return uris
}

func (a *Agent) readSources() {
	uris := a.sourceURIs()
	maps.DeleteFunc(a.feeds, func(uri string, _ *feed) bool { return !slices.Contains(uris, uri) })
	for _, uri := range uris {
		if a.feeds[uri] == nil {
			a.feeds[uri], a.rewatch = &feed{}, true
			a.renewWatches() // Before the first read, or a change just after it would be missed.
		}
		f, p := a.feeds[uri], nearby
		if source.Shared(uri) {
			p = faraway
		}
		// User data changes only while an instance is stopped, and seldom to none.
		expected := uri == source.UserData && len(a.store.State.Sources[uri]) > 0 && (a.store.Boot.Live || !a.failedFor(&f.task, outageGrace))
		a.run(&f.task, p, func(ctx context.Context) (func(), error) {
			layers, err := a.read(ctx, uri)
			if err == nil && expected && len(layers) == 0 {
				err = errors.New("IMDS has no user data, and had some before")
			}
			if err != nil {
				return nil, err
			}
			return func() { a.feed(uri, f, layers) }, nil
		})
	}
}

func (a *Agent) feed(uri string, f *feed, layers []config.Layer) {
	if source.Shared(uri) {
		f.after(source.NextPoll(uri))
	} else if uri == source.UserData && len(layers) == 0 {
		f.after(min(time.Second+a.now.Sub(a.started)/2, time.Hour)) // A 404 can be a passing fault.
	}
	// After a poke, what was read may be the first half of a change.
	if f.fresh && !reflect.DeepEqual(layers, f.layers) {
		f.layers, a.candidate = layers, nil
	}
}

func (a *Agent) read(ctx context.Context, uri string) ([]config.Layer, error) {
	path, local := source.Path(uri)
	if !local {
		return source.Read(ctx, a.Cloud, uri)
	}
	layers, err := source.Read(ctx, nil, a.Machine.Path(path))
	if uri == source.DropIns && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, layer := range layers {
		if beingWritten(layer.Name) {
			return nil, fmt.Errorf("%s is still open for writing", layer.Name)
		}
	}
	return layers, err
}

// beingWritten asks the kernel, which refuses a read lease on such a file.
func beingWritten(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}

// expand replaces each stand-in by its source's layers. If one of those cannot be
// had yet, it returns that source.
func (a *Agent) expand(layers []config.Layer) (expanded []config.Layer, missing string) {
	for _, layer := range layers {
		held, ok := []config.Layer{layer}, true
		if layer.Data == nil {
			held, ok = a.held(layer.Name)
		}
		if !ok {
			return nil, layer.Name
		}
		expanded = append(expanded, held...)
	}
	return expanded, ""
}

// held returns what a source holds. The last copy serves for one that is far away and down.
func (a *Agent) held(uri string) (layers []config.Layer, ok bool) {
	f := a.feeds[uri]
	if f == nil {
		a.again()
		return nil, false
	}
	if _, local := source.Path(uri); local {
		return f.layers, f.fresh && f.err == nil
	}
	stored, have := a.store.State.Sources[uri]
	if f.succeeded.IsZero() || !f.fresh && f.layers == nil {
		return stored, have && a.failedFor(&f.task, outageGrace)
	}
	if !have || !reflect.DeepEqual(stored, f.layers) {
		a.store.State.Sources[uri], a.unsaved = f.layers, true
	}
	return f.layers, true
}
