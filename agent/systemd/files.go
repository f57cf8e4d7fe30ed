package systemd

import (
	"context"
	"fmt"
)

// Enable makes a unit start at boot.
func (c *Client) Enable(ctx context.Context, unit string) error {
	return c.call("enabling "+unit, func(conn *session) error {
		_, _, err := conn.EnableUnitFilesContext(ctx, []string{unit}, false, false)
		return err
	})
}

// Disable undoes Enable.
func (c *Client) Disable(ctx context.Context, unit string) error {
	return c.call("disabling "+unit, func(conn *session) error {
		_, err := conn.DisableUnitFilesContext(ctx, []string{unit}, false)
		return err
	})
}

// Unmask lifts a unit's masks, in /etc and in /run, and has systemd load it.
func (c *Client) Unmask(ctx context.Context, unit string) error {
	return c.call("unmasking "+unit, func(conn *session) error {
		for _, runtime := range []bool{false, true} {
			if _, err := conn.UnmaskUnitFilesContext(ctx, []string{unit}, runtime); err != nil {
				return err
			}
		}
		return conn.ReloadContext(ctx)
	})
}

// DaemonReload makes systemd read its unit files again. It can cut running
// containers off from their devices, so call it only when a unit changed.
func (c *Client) DaemonReload(ctx context.Context) error {
	return c.call("reloading systemd", func(conn *session) error { return conn.ReloadContext(ctx) })
}

func (c *Client) call(doing string, f func(*session) error) error {
	conn, err := c.connect()
	if err != nil {
		return err
	}
	if err := f(conn); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
