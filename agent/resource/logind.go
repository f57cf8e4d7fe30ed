package resource

import (
	"context"
	"fmt"
	"syscall"
	"time"
)

// ShutdownDelay is the running logind's leave to hold up a shutdown for this
// long. Without it kubelet stops no pod gracefully, and says so only in its log.
// A File sets the limit; this sees to it, once a boot, that the limit is in force.
type ShutdownDelay struct {
	Order
	AtLeast time.Duration
}

// logindPatience covers a logind that is started by the first call to it.
const logindPatience = 30 * time.Second

// ID implements Resource.
func (ShutdownDelay) ID() ID { return "logind:shutdown-delay" }

// Check implements Resource.
func (d ShutdownDelay) Check(_ context.Context, m *Machine) (*Change, error) {
	seen := marker("logind", d.AtLeast.String())
	if m.marked(seen) {
		return nil, nil
	}
	return &Change{Summary: "not confirmed in this boot", Apply: func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, logindPatience)
		defer cancel()
		if err := d.enforce(ctx, m); err != nil {
			return fmt.Errorf("%w: pods will not be stopped gracefully at shutdown: %w", ErrSkipped, err)
		}
		return m.mark(seen)
	}}, nil
}

func (d ShutdownDelay) enforce(ctx context.Context, m *Machine) error {
	const remedy = "run dbus and systemd-logind, or set kubelet's shutdownGracePeriod to 0s"
	bus, err := m.systemBus(ctx)
	if err != nil {
		return fmt.Errorf("reaching logind: %w: %s", err, remedy)
	}
	defer bus.Close()

	// logind does not say when it has read its config, so it is asked a few times.
	for pause := time.Duration(0); ; pause = 2*pause + time.Millisecond {
		var micros uint64
		err := bus.Object("org.freedesktop.login1", "/org/freedesktop/login1").
			StoreProperty("org.freedesktop.login1.Manager.InhibitDelayMaxUSec", &micros)
		switch {
		case err != nil:
			return fmt.Errorf("asking logind: %w: %s", err, remedy)
		case micros >= uint64(d.AtLeast.Microseconds()):
			return nil
		case pause > time.Second:
			return fmt.Errorf("logind allows %d s, and kubelet needs %v: remove the lower InhibitDelayMaxSec "+
				"that `systemd-analyze cat-config systemd/logind.conf` shows last", micros/1e6, d.AtLeast)
		case pause == 0:
			err := bus.Object("org.freedesktop.systemd1", "/org/freedesktop/systemd1").
				Call("org.freedesktop.systemd1.Manager.KillUnit", 0, "systemd-logind.service", "main", int32(syscall.SIGHUP)).Err
			if err != nil {
				return fmt.Errorf("making logind read its config: %w", err)
			}
		}
		time.Sleep(pause)
	}
}
