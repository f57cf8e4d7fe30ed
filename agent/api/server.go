package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Socket is where the agent listens.
const Socket = "/run/nodeward/agent.sock"

const (
	maxRequest = 8 << 20
	// maxGuests bounds the connections of users other than root, who so cannot
	// crowd root out.
	maxGuests = 64
	ioTimeout = 10 * time.Second
)

// Listen makes the socket, in place of any that a killed agent left.
func Listen(path string) (*net.UnixListener, error) {
	_ = os.Remove(path) // If it stays, listening says so.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(path, 0o666) // Anyone may read the status.
}

// Serve answers for agent until ctx ends.
func Serve(ctx context.Context, listener *net.UnixListener, agent Agent) error {
	mux := http.NewServeMux()
	mux.Handle("GET /status", show(agent.Status))
	mux.Handle("GET /history", show(agent.History))
	mux.Handle("POST /diff", steer(agent.Diff))
	mux.Handle("POST /init", steer(agent.Init))
	mux.Handle("POST /reconcile", steer(agent.Reconcile))
	mux.Handle("POST /rollback", steer(agent.Rollback))
	mux.Handle("POST /pause", steer(agent.Pause))
	mux.Handle("POST /adopt", steer(agent.Adopt))
	server := http.Server{
		Handler: mux, ReadHeaderTimeout: ioTimeout, IdleTimeout: ioTimeout, MaxHeaderBytes: 4 << 10,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			_, isGuest := conn.(guest)
			return context.WithValue(ctx, rootKey{}, !isGuest)
		},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(door{listener, make(chan struct{}, maxGuests)}); ctx.Err() == nil {
		return fmt.Errorf("serving %s: %w", listener.Addr(), err)
	}
	return nil
}

type rootKey struct{}

func show[Reply any](method func(context.Context) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := method(r.Context())
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(ioTimeout))
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // The client has gone.
	}
}

func steer[Request, Reply any](method func(context.Context, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if r.Context().Value(rootKey{}) != true {
			http.Error(w, "only root may do that", http.StatusForbidden)
		} else if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&request); err != nil {
			http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
		} else {
			show(func(ctx context.Context) (Reply, error) { return method(ctx, request) })(w, r)
		}
	}
}

// door tells root from guests, by the kernel's word.
type door struct {
	*net.UnixListener
	guests chan struct{}
}

type guest struct {
	net.Conn
	leave func()
}

func (g guest) Close() error {
	g.leave()
	return g.Conn.Close()
}

func (d door) Accept() (net.Conn, error) {
	for {
		conn, err := d.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if isRoot(conn) {
			return conn, nil
		}
		select {
		case d.guests <- struct{}{}:
			// However slowly a guest sends or reads, its place comes free.
			time.AfterFunc(ioTimeout, func() { _ = conn.Close() })
			return guest{conn, sync.OnceFunc(func() { <-d.guests })}, nil
		default:
			_ = conn.Close()
		}
	}
}

func isRoot(conn *net.UnixConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	return errors.Join(controlErr, err) == nil && peer.Uid == 0
}
