package kubeletrules

import (
	"cmp"
	"fmt"
	"time"
)

// checkClashes finds the values that are each valid, but not together or not
// with kubelet's defaults.
func (s *settings) checkClashes() {
	high, low := s.get("imageGCHighThresholdPercent"), s.get("imageGCLowThresholdPercent")
	if h, l := high.number(85), low.number(80); l >= h {
		if high.text == "" {
			s.refuse(low, fmt.Sprintf("is %d, but must be below imageGCHighThresholdPercent, whose default is %d", l, h), "raise that too")
		} else if low.text == "" {
			s.refuse(high, fmt.Sprintf("is %d, but must be above imageGCLowThresholdPercent, whose default is %d", h, l), "lower that too")
		} else {
			s.refuse(high, fmt.Sprintf("is %d, but must be above imageGCLowThresholdPercent, which is %d", h, l), "")
		}
	}
	youngest := cmp.Or(s.get("imageMinimumGCAge").duration(), 2*time.Minute)
	if oldest := s.get("imageMaximumGCAge"); oldest.duration() > 0 && oldest.duration() <= youngest {
		s.refuse(oldest, fmt.Sprintf("must be above imageMinimumGCAge, which is %s", youngest), "")
	}
	whole, critical := s.get("shutdownGracePeriod"), s.get("shutdownGracePeriodCriticalPods")
	if whole.text != "" && critical.duration() > whole.duration() {
		s.refuse(critical, "must not be above shutdownGracePeriod, of which it is a part", "")
	}
	if whole.duration() > 0 && len(s.list("shutdownGracePeriodByPodPriority")) > 0 {
		s.refuse(whole, "cannot be set together with shutdownGracePeriodByPodPriority", "keep one of the two")
	}
	if pulls := s.get("maxParallelImagePulls"); pulls.number(1) > 1 && s.get("serializeImagePulls").text == "true" {
		s.refuse(pulls, "cannot be above 1 while serializeImagePulls is true", "set serializeImagePulls to false")
	}
	if cpus := s.get("reservedSystemCPUs"); cpus.text != "" && s.get("systemReservedCgroup").text+s.get("kubeReservedCgroup").text != "" {
		s.refuse(cpus, "cannot be set together with systemReservedCgroup or kubeReservedCgroup", "remove those")
	}
	if policy := s.get("memoryManagerPolicy"); policy.text == "Static" && len(s.list("reservedMemory")) == 0 {
		s.refuse(policy, "is Static, which needs reservedMemory", "reserve kubeReserved, systemReserved and evictionHard's memory there")
	}
	periods := s.entries("evictionSoftGracePeriod")
	for signal, v := range s.entries("evictionSoft") {
		// kubelet drops a threshold of 0% or 100% before it looks for a period.
		if _, ok := periods[signal]; !ok && v.text != "0%" && v.text != "100%" {
			s.refuse(v, "has no grace period", "add "+signal+" to evictionSoftGracePeriod")
		}
	}
}
