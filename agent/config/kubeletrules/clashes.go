package kubeletrules

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// checkClashes finds the values that are each valid, but not together or not
// with kubelet's defaults.
func (s *settings) checkClashes() {
	high, low := s.get("imageGCHighThresholdPercent"), s.get("imageGCLowThresholdPercent")
	if h, l := high.number(85), low.number(80); l >= h {
		switch {
		case high.text == "":
			s.refuse(low, fmt.Sprintf("is %d, but must be below imageGCHighThresholdPercent, whose default is %d", l, h), "raise that too")
		case low.text == "":
			s.refuse(high, fmt.Sprintf("is %d, but must be above imageGCLowThresholdPercent, whose default is %d", h, l), "lower that too")
		default:
			s.refuse(high, fmt.Sprintf("is %d, but must be above imageGCLowThresholdPercent, which is %d", h, l), "")
		}
	}
	youngest := cmp.Or(s.get("imageMinimumGCAge").duration(), 2*time.Minute)
	if oldest := s.get("imageMaximumGCAge"); oldest.duration() > 0 && oldest.duration() <= youngest {
		s.refuse(oldest, fmt.Sprintf("must be above imageMinimumGCAge, which is %s", youngest), "")
	}
	if pulls := s.get("maxParallelImagePulls"); pulls.number(1) > 1 && s.get("serializeImagePulls").isTrue() {
		s.refuse(pulls, "cannot be above 1 while serializeImagePulls is true", "set serializeImagePulls to false")
	}
	if cpus := s.get("reservedSystemCPUs"); cpus.text != "" && s.get("systemReservedCgroup").text+s.get("kubeReservedCgroup").text != "" {
		s.refuse(cpus, "cannot be set together with systemReservedCgroup or kubeReservedCgroup", "remove those")
	}
	if policy := s.get("memoryManagerPolicy"); policy.text == "Static" && len(s.list("reservedMemory")) == 0 {
		s.refuse(policy, "is Static, which needs reservedMemory", "reserve kubeReserved, systemReserved and evictionHard's memory there")
	}
	if query := s.get("enableSystemLogQuery"); query.isTrue() && s.get("enableSystemLogHandler").isFalse() {
		s.refuse(query, "needs enableSystemLogHandler", "")
	}
	if root := s.get("cgroupRoot"); root.isSet() && root.text == "" && s.get("systemCgroups").text != "" {
		s.refuse(root, "cannot be empty while systemCgroups is set", "")
	}
	if modules := s.list("logging.vmodule"); len(modules) > 0 && s.get("logging.format").text == "json" {
		s.refuse(modules[0], "works only with the text format", "")
	}
	allowed := s.list("preloadedImagesVerificationAllowlist")
	if len(allowed) > 0 && s.release >= 33 && s.get("imagePullCredentialsVerificationPolicy").text != "NeverVerifyAllowlistedImages" {
		s.refuse(allowed[0], "needs the imagePullCredentialsVerificationPolicy NeverVerifyAllowlistedImages", "")
	}
	periods := s.entries("evictionSoftGracePeriod")
	for signal, v := range s.entries("evictionSoft") {
		// kubelet drops a threshold of 0% or 100% before it looks for a period.
		if _, ok := periods[signal]; !ok && v.text != "0%" && v.text != "100%" {
			s.refuse(v, "has no grace period", "add "+signal+" to evictionSoftGracePeriod")
		}
	}
}

// checkShutdown knows that from 1.34 on, a node gets a period of 150s where that fits.
func (s *settings) checkShutdown() {
	whole, critical := s.get("shutdownGracePeriod"), s.get("shutdownGracePeriodCriticalPods")
	byPriority := len(s.list("shutdownGracePeriodByPodPriority")) > 0
	period, gate := whole.duration(), s.gates["GracefulNodeShutdown"]
	if !whole.isSet() && !byPriority && !gate.isFalse() && s.release >= 34 {
		period = 150 * time.Second
	}
	if critical.duration() > period {
		s.refuse(critical, fmt.Sprintf("must not be above shutdownGracePeriod, which is %s and includes it", period), "")
	}
	if period > 0 && byPriority {
		s.refuse(whole, "cannot be set together with shutdownGracePeriodByPodPriority", "keep one of the two")
	}
	if gate.isFalse() && period > 0 {
		s.refuse(gate, fmt.Sprintf("cannot be off while shutdownGracePeriod is %s", period), "set that to 0s")
	}
}

func (s *settings) checkEnforcement() {
	choices := []string{"none", "pods", "system-reserved", "kube-reserved"}
	if s.release >= 32 {
		choices = append(choices, "system-reserved-compressible", "kube-reserved-compressible")
	}
	const field = "enforceNodeAllocatable"
	items := s.list(field)
	enforces := !s.get(field).isSet() && s.config.Get(field).List() == nil // The default is pods.
	seen := map[string]bool{}
	for _, v := range items {
		s.oneOf(v, choices...)
		what, isReserved := strings.CutSuffix(strings.TrimSuffix(v.text, "-compressible"), "-reserved")
		switch cgroup := s.get(what + "ReservedCgroup"); {
		case v.text == "none" && len(items) > 1:
			s.refuse(v, "cannot hold none beside other items", "")
		case seen[what] && s.release >= 31:
			s.refuse(v, "names "+what+" twice", "")
		case isReserved && cgroup.text == "" && (cgroup.isSet() || s.get("reservedSystemCPUs").text != ""):
			s.refuse(v, "holds "+v.text+", which needs "+what+"ReservedCgroup and cannot go with reservedSystemCPUs", "")
		}
		seen[what], enforces = true, enforces || v.text != "none" || s.release < 31
	}
	if perQOS := s.get("cgroupsPerQOS"); perQOS.isFalse() && enforces {
		s.refuse(perQOS, "must be true unless enforceNodeAllocatable is empty", "set that to []")
	}
}
