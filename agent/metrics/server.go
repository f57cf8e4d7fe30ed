package metrics

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/nodeward/nodeward/agent/api"
)

// DefaultAddress is reachable only from the node, and from pods on its network.
const DefaultAddress = "127.0.0.1:20280"

const (
	maxConnections = 64
	maxScrapes     = 8
	timeout        = 5 * time.Second
	// stuckAfter is several times the longest that the loop sleeps.
	stuckAfter = time.Minute
)

// Handler serves /metrics, /healthz and /readyz, and no way to steer.
func Handler(status func() api.Status) http.Handler {
	// Nothing is set up for a scrape until there is one.
	scrape := sync.OnceValue(func() http.Handler {
		registry := prometheus.NewRegistry()
		registry.MustRegister(collector(status), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		// A compressor takes more memory than all that it would save.
		return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: maxScrapes})
	})
	answer := func(w http.ResponseWriter, ok bool, text string) {
		if !ok {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = fmt.Fprintln(w, text) // The client has gone.
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) { scrape().ServeHTTP(w, r) })
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if time.Since(status().Time) < stuckAfter {
			answer(w, true, "ok")
		} else {
			answer(w, false, "the loop is stuck")
		}
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		s := status()
		answer(w, s.Serving(), string(s.State))
	})
	return mux
}

// Listen serves handler at address, or at the default, until the result is closed.
func Listen(ctx context.Context, address string, handler http.Handler) (*http.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(address, DefaultAddress))
	if err != nil {
		return nil, fmt.Errorf("serving metrics: %w", err)
	}
	server := &http.Server{
		Handler: handler, ConnState: new(connections).track,
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: timeout, MaxHeaderBytes: 4 << 10,
	}
	go func() { _ = server.Serve(listener) }() // It ends when closed.
	return server, nil
}

// connections bounds those that are open by closing the oldest. If new ones had
// to wait instead, slow clients would keep a probe out.
type connections struct {
	mu   sync.Mutex
	open []net.Conn
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch state {
	case http.StateClosed:
		c.open = slices.DeleteFunc(c.open, func(open net.Conn) bool { return open == conn })
	case http.StateNew:
		c.open = append(c.open, conn)
		if len(c.open) > maxConnections {
			_ = c.open[0].Close() // It is gone either way.
			c.open = slices.Delete(c.open, 0, 1)
		}
	}
}
