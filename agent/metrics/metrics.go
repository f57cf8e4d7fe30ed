// Package metrics serves the agent's status to Prometheus and to probes. Every
// series is read off one api.Status, and no label's value is a user's text.
package metrics

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodeward/nodeward/agent/api"
)

// collector is an unchecked prometheus.Collector of the present status.
type collector func() api.Status

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s, e := c(), emitter(out)
	e.node(s)
	e.changes(s)
	e.health(s)
	e.sources(s)
}

type emitter chan<- prometheus.Metric

// emit takes labels as name, value, name, value. A name that ends in _total is a counter's.
func (e emitter) emit(name, help string, value float64, labels ...string) {
	kind, constant := prometheus.GaugeValue, prometheus.Labels{}
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	for pair := range slices.Chunk(labels, 2) {
		constant[pair[0]] = pair[1]
	}
	e <- prometheus.MustNewConstMetric(prometheus.NewDesc("nodeward_"+name, help, nil, constant), kind, value)
}

func (e emitter) node(s api.Status) {
	e.emit("build_info", "The agent's release.", 1, "version", s.Version)
	e.emit("ready", "Whether containerd and kubelet serve, which they also do on a degraded node.", flag(s.Serving()))
	for _, state := range []api.State{api.Ready, api.Waiting, api.Degraded, api.Failed} {
		e.emit("state", "Whether the node is in this state.", flag(s.State == state), "state", string(state))
	}
	for _, kind := range []string{"config", "rejected", "source", "resource", "check", "agent"} {
		e.emit("problems", "Things that are wrong with the node.", count(s.Problems, func(p api.Problem) bool { return p.Kind == kind }), "kind", kind)
	}
	for _, m := range s.Timeline {
		e.emit("boot_phase_seconds", "Time from the agent's first start in this boot to the end of a phase.", m.Time.Sub(s.Timeline[0].Time).Seconds(), "phase", m.Name)
	}
	e.emit("paused", "Whether someone has paused the agent.", flag(!s.PausedUntil.IsZero()))
}

func (e emitter) changes(s api.Status) {
	e.emit("generation", "The number of the last good generation.", float64(s.Generation))
	e.emit("reconciles_total", "Times that files were compared with the plan.", float64(s.Counters.Reconciles))
	e.emit("commits_total", "Changes of config that were committed.", float64(s.Counters.Commits))
	e.emit("rollbacks_total", "Changes of config that failed and were rolled back.", float64(s.Counters.Rollbacks))
	e.emit("config_rejected", "Whether the sources ask for config that was refused or rolled back.", flag(s.Rejected != nil))
	e.emit("pending_changes", "Changes that are not yet in effect.", float64(len(s.Pending)), "until", "boot")
	e.emit("pending_changes", "Changes that are not yet in effect.", flag(s.Change != nil), "until", "applied")
	for _, why := range []string{"report", "paused", "contested"} {
		e.emit("drifted_resources", "Resources that differ from the plan, and were left so.", count(s.Drift, func(d api.Drift) bool { return d.Why == why }), "reason", why)
	}
	// A counter must exist at zero, or its first rise is lost to rate().
	repairs := map[string]uint64{"file": 0, "unit": 0, "mount": 0, "link": 0, "sysctl": 0, "image": 0, "node": 0, "other": 0}
	for kind, n := range s.Counters.Repairs {
		if _, known := repairs[kind]; !known {
			kind = "other"
		}
		repairs[kind] += n
	}
	for kind, n := range repairs {
		e.emit("drift_repairs_total", "Resources that had drifted and were put back.", float64(n), "kind", kind)
	}
	for _, unit := range []string{"containerd", "kubelet", "other"} {
		for _, reason := range []string{"config", "health", "external"} {
			e.emit("restarts_total", "Restarts for config, for health, and by systemd or a person.", float64(s.Counters.Restarts[unit+" "+reason]), "unit", unit, "reason", reason)
		}
	}
}

func (e emitter) health(s api.Status) {
	for _, d := range s.Daemons {
		e.emit("daemon_up", "Whether a daemon serves.", flag(d.Healthy), "daemon", d.Name)
	}
	for _, check := range s.Checks {
		e.emit("health_check_passing", "Whether a health check last passed.", flag(check.Error == ""), "check", check.Name)
	}
	for _, kind := range []string{"SpotInterruption", "AutoScalingTermination", "RebalanceRecommendation", "ScheduledMaintenance"} {
		e.emit("lifecycle_notices", "EC2's notices that are in force.", count(s.Notices, func(n api.Notice) bool { return n.Kind == kind }), "kind", kind)
	}
	if !s.CertificateExpiry.IsZero() {
		e.emit("certificate_expiry_timestamp_seconds", "When the first of kubelet's certificates and the cluster's CA expires.", float64(s.CertificateExpiry.Unix()))
	}
}

func (e emitter) sources(s api.Status) {
	e.emit("imds_errors_total", "Reads of IMDS that failed.", float64(s.Counters.IMDSErrors))
	ages := map[string]time.Duration{}
	for _, source := range s.Sources {
		if kind, _, _ := strings.Cut(strings.ToLower(source.URI), ":"); source.Polled && len(s.Timeline) > 0 {
			if source.Read.IsZero() {
				source.Read = s.Timeline[0].Time
			}
			ages[kind] = max(ages[kind], time.Since(source.Read))
		}
	}
	for kind, age := range ages {
		e.emit("source_staleness_seconds", "Time since the stalest source of a kind was read.", age.Seconds(), "kind", kind)
	}
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

func count[T any](items []T, match func(T) bool) (n float64) {
	for _, item := range items {
		n += flag(match(item))
	}
	return n
}
