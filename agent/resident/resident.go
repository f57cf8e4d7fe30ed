// Package resident keeps an agent running as a service: it feeds it the kernel's
// and systemd's events, and serves its status.
package resident

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/cri"
	"github.com/nodeward/nodeward/agent/doctor"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/metrics"
	"github.com/nodeward/nodeward/agent/printable"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
	"github.com/nodeward/nodeward/agent/watch"
)

// service implements agent.Resident. But for Console and Diagnose, only the loop calls it.
type service struct {
	ctx     context.Context // That of the watchers, which start on demand.
	agent   *agent.Agent
	manager *systemd.Client
	runtime *cri.Client

	watchers sync.WaitGroup
	files    *watch.Files
	// watching has the kinds of resource that have a watcher.
	watching map[string]bool
	metrics  *http.Server
}

// Run runs an agent until ctx ends.
func Run(ctx context.Context, options agent.Options, manager *systemd.Client, runtime *cri.Client) error {
	listener, err := api.Listen(api.Socket)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	s := &service{ctx: ctx, manager: manager, runtime: runtime, watching: map[string]bool{}}
	options.Resident = s
	s.agent = agent.New(options)
	manager.Changed = s.agent.UnitChanged
	s.watchers.Go(func() {
		defer stop()
		err = api.Serve(ctx, listener, s.agent)
	})
	s.watchers.Go(func() {
		readAhead("containerd", "kubelet")
		shrink(ctx)
	})
	s.agent.Run(ctx)
	s.Notify(daemon.SdNotifyStopping)
	s.watchers.Wait()
	return err
}

// Watch starts what watchers the plan needs. Without them the agent still looks every minute.
func (s *service) Watch(plan resource.Plan, sources []string, daemonsUp bool) (err error) {
	for _, r := range plan.Resources {
		switch kind := r.ID().Kind(); {
		case s.watching[kind]:
		case kind == "mount":
			s.watch(kind, watch.Mounts)
		case kind == "link":
			s.watch(kind, watch.Links)
		case kind == "image" && daemonsUp:
			s.watch(kind, func(ctx context.Context, wake func()) error {
				s.runtime.WatchImages(ctx, plan.Socket, wake)
				return nil
			})
		}
	}
	if s.files == nil {
		if s.files, err = watch.NewFiles(); err != nil {
			return err
		}
		s.watchers.Go(func() { s.files.Run(s.ctx, s.agent.FileChanged) })
	}
	files := slices.Clone(sources)
	for _, file := range plan.Files {
		files = append(files, file.Path)
	}
	return s.files.Set(files, sources)
}

func (s *service) watch(kind string, watcher func(context.Context, func()) error) {
	s.watching[kind] = true
	s.watchers.Go(func() {
		for s.ctx.Err() == nil {
			if err := watcher(s.ctx, func() { s.agent.Recheck(kind) }); err != nil {
				s.agent.Log.Warn("a watcher has failed", "error", err)
			}
			select {
			case <-s.ctx.Done():
			case <-time.After(time.Minute):
			}
		}
	})
}

func (s *service) Listen(address string) (err error) {
	if s.metrics != nil {
		_ = s.metrics.Close() // It is gone either way.
	}
	s.metrics, err = metrics.Listen(s.ctx, address, metrics.Handler(func() api.Status {
		status, _ := s.agent.Status(s.ctx) // The agent's own never fails.
		return status
	}))
	return err
}

func (s *service) Notify(message string) {
	if _, err := daemon.SdNotify(false, message); err != nil {
		s.agent.Log.Debug("telling systemd", "error", err)
	}
}

func (s *service) Console(text string) {
	console, err := os.OpenFile("/dev/console", os.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_ = console.SetWriteDeadline(time.Now().Add(5 * time.Second)) // A console that cannot be polled does not block either.
		_, err = fmt.Fprintf(console, "\r\nnodeward: %s\r\n", strings.ReplaceAll(printable.Block(text), "\n", "\r\nnodeward: "))
		err = errors.Join(err, console.Close())
	}
	if err != nil {
		s.agent.Log.Debug("writing to the console", "error", err)
	}
}

func (s *service) Diagnose(ctx context.Context, cfg config.Config, f facts.Facts) string {
	report := doctor.Examine(ctx, doctor.Patient{Cloud: s.agent.Cloud, Systemd: s.manager, Facts: f, Running: &cfg})
	if report.Finding == nil {
		return ""
	}
	return report.Finding.String()
}
