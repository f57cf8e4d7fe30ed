// Package systemd is a thin client of the service manager.
//
// It talks to systemd's private socket, not to the system bus: that socket is
// there before dbus starts, outlives dbus's restarts, and costs one hop less.
package systemd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	sd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// ErrAway says that systemd could not be asked, as while it re-executes. That says
// nothing of any unit.
var ErrAway = errors.New("systemd is away")

const greetingTimeout = 10 * time.Second

// Client connects on first use, and again when systemd has been re-executed.
type Client struct {
	// Changed, if set, is called with a unit's name whenever its state changes,
	// and with "" when the connection is lost. It must not block.
	Changed func(unit string)

	mu      sync.Mutex
	current *session
}

// A session is one connection. Its context ends when the connection does.
type session struct {
	*sd.Conn
	ctx context.Context // go-systemd ties a connection to a context.
	end context.CancelFunc
}

func (c *Client) connect() (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && c.current.ctx.Err() == nil {
		return c.current, nil
	}
	ctx, end := context.WithCancel(context.Background())
	// go-systemd dials twice. Once will do, and halves what systemd has to send.
	conn, err := sd.NewConnection(sync.OnceValues(func() (*dbus.Conn, error) { return c.dial(ctx, end) }))
	if err != nil {
		end()
		return nil, fmt.Errorf("%w: %w", ErrAway, err)
	}
	c.current = &session{conn, ctx, end}
	context.AfterFunc(ctx, func() { c.changed("") })
	return c.current, nil
}

// away marks a call's error as ErrAway, unless it is systemd's answer.
func away(err error) error {
	if _, answered := errors.AsType[dbus.Error](err); answered {
		return err
	}
	return fmt.Errorf("%w: %w", ErrAway, err)
}

func (c *Client) dial(ctx context.Context, lost func()) (*dbus.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "unix", "/run/systemd/private")
	if err != nil {
		return nil, err
	}
	conn, err := dbus.NewConn(newSieve(socket, c.changed), dbus.WithContext(ctx))
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	// The kernel takes the connection even while systemd is not there to answer.
	_ = socket.SetDeadline(time.Now().Add(greetingTimeout))
	if err := conn.Auth([]dbus.Auth{dbus.AuthExternal("0")}); err != nil {
		return nil, err
	}
	context.AfterFunc(conn.Context(), lost)
	return conn, socket.SetDeadline(time.Time{})
}

func (c *Client) changed(unit string) {
	if c.Changed != nil {
		c.Changed(unit)
	}
}

// Close ends the connection.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.end()
	}
}
