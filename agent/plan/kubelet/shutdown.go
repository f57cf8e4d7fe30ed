package kubelet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource/format"
)

const (
	gate         = "GracefulNodeShutdown"
	gracePeriod  = "shutdownGracePeriod"
	criticalPart = "shutdownGracePeriodCriticalPods"
	byPriority   = "shutdownGracePeriodByPodPriority"
)

// shutdownDefaults turns graceful shutdown on from 1.34, as far as that agrees
// with the user's settings: kubelet dies of periods given in both forms, of a
// critical part that is longer than the whole, and of any with the gate off.
func shutdownDefaults(user config.Kubelet, version config.Version) config.Tree {
	const whole, critical = 150 * time.Second, 30 * time.Second
	if steps, _ := user.Config[byPriority].([]any); len(steps) > 0 || !version.AtLeast(1, 34) {
		return nil
	}
	if (format.Key{"featureGates", gate}).Get(user.Config) == false ||
		slices.ContainsFunc(user.Flags, func(flag string) bool { return strings.Contains(flag, gate+"=false") }) {
		return nil
	}
	if period, err := time.ParseDuration(Declared(user, gracePeriod, "")); err == nil && period < critical {
		return nil
	}
	return config.Tree{gracePeriod: whole.String(), criticalPart: critical.String()}
}

// ShutdownDelay returns for how long kubelet will want to hold up a shutdown.
func ShutdownDelay(user config.Kubelet, version config.Version) time.Duration {
	settings := config.Tree{}
	format.Merge(settings, shutdownDefaults(user, version))
	format.Merge(settings, user.Config)
	delay, _ := time.ParseDuration(fmt.Sprint(settings[gracePeriod]))
	steps, _ := settings[byPriority].([]any)
	for _, step := range steps {
		step, _ := step.(config.Tree)
		seconds, _ := strconv.Atoi(fmt.Sprint(step["shutdownGracePeriodSeconds"]))
		delay += time.Duration(seconds) * time.Second
	}
	return delay
}
