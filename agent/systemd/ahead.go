package systemd

import (
	"context"
	"slices"
	"strings"

	sd "github.com/coreos/go-systemd/v22/dbus"
)

// StartAhead starts a unit without waiting for the unit of, which someone else is
// starting. systemd can only ignore all of a unit's dependencies or none. So if
// there is any other, but for a slice, that a start would wait for or act on, this is Start.
func (c *Client) StartAhead(ctx context.Context, unit, of string) error {
	conn, err := c.connect()
	if err != nil {
		return err
	}
	props, err := conn.GetUnitPropertiesContext(ctx, unit)
	if err != nil || slices.Contains(property[[]string](props, "BindsTo"), of) {
		return c.Start(ctx, unit)
	}
	list := func(names ...string) (units []string) {
		for _, name := range names {
			units = append(units, property[[]string](props, name)...)
		}
		return slices.DeleteFunc(units, func(name string) bool { return name == of })
	}
	needed, conflicts := list("Requires", "Requisite", "Wants", "BindsTo"), list("Conflicts", "ConflictedBy")
	others, err := conn.ListUnitsByNamesContext(ctx, slices.Concat(needed, conflicts, list("After")))
	if err != nil {
		return c.Start(ctx, unit)
	}
	for _, other := range others {
		active, isNeeded := other.ActiveState == "active", slices.Contains(needed, other.Name)
		if !active && isNeeded && strings.HasSuffix(other.Name, ".slice") && c.Start(ctx, other.Name) == nil {
			continue // That takes no time.
		}
		if other.JobId != 0 || !active && isNeeded || active && slices.Contains(conflicts, other.Name) {
			return c.Start(ctx, unit)
		}
	}
	return c.job(ctx, "starting", unit, func(conn *sd.Conn, ctx context.Context, unit, _ string, done chan<- string) (int, error) {
		return conn.StartUnitContext(ctx, unit, "ignore-dependencies", done)
	})
}
