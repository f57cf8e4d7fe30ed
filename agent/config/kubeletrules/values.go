package kubeletrules

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeward/nodeward/agent/config/shape"
)

func (s *settings) checkRanges() {
	within := func(low, high int64, fields ...string) {
		for _, field := range fields {
			if v := s.get(field); v.number(low) < low || v.number(low) > high {
				s.refuse(v, fmt.Sprintf("must be from %d to %d", low, high), "")
			}
		}
	}
	within(0, math.MaxInt32, "eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS", "maxPods", "podsPerCore",
		"registryBurst", "registryPullQPS", "nodeLeaseDurationSeconds")
	within(1, math.MaxInt32, "maxParallelImagePulls", "containerLogMaxWorkers")
	within(2, math.MaxInt32, "containerLogMaxFiles")
	within(-1, math.MaxInt32, "nodeStatusMaxImages")
	within(0, 65535, "port", "healthzPort", "readOnlyPort")
	within(0, 100, "imageGCHighThresholdPercent", "imageGCLowThresholdPercent")
	within(0, 31, "iptablesDropBit", "iptablesMasqueradeBit")
	within(-1000, 1000, "oomScoreAdj")
	atLeast := func(low time.Duration, fields ...string) {
		for _, field := range fields {
			if v := s.get(field); v.duration() != 0 && v.duration() < low {
				s.refuse(v, fmt.Sprintf("must be 0s, or at least %s", low), "")
			}
		}
	}
	atLeast(time.Second, "shutdownGracePeriod", "shutdownGracePeriodCriticalPods")
	atLeast(time.Millisecond, "cpuCFSQuotaPeriod")
	atLeast(time.Nanosecond, "imageMinimumGCAge", "imageMaximumGCAge")
	atLeast(3*time.Second, "containerLogMonitorInterval")
	if v := s.get("podLogsDir"); v.text != "" && (!path.IsAbs(v.text) || path.Clean(v.text) != v.text) {
		s.refuse(v, "must be an absolute path in its shortest form", "")
	}
	for _, v := range s.list("clusterDNS") {
		if _, err := netip.ParseAddr(v.text); err != nil {
			s.refuse(v, fmt.Sprintf("holds %q, which is not an IP address", v.text), "give one address an item")
		}
	}
}

func (s *settings) oneOf(v setting, choices ...string) {
	if v.text != "" && !slices.Contains(choices, v.text) {
		s.refuse(v, "must be one of "+strings.Join(choices, ", "), shape.DidYouMean(shape.Nearest(v.text, choices)))
	}
}

func (s *settings) checkChoices() {
	s.oneOf(s.get("apiVersion"), "kubelet.config.k8s.io/v1beta1")
	s.oneOf(s.get("kind"), "KubeletConfiguration")
	s.oneOf(s.get("authorization.mode"), "AlwaysAllow", "Webhook")
	s.oneOf(s.get("cgroupDriver"), "systemd", "cgroupfs")
	s.oneOf(s.get("configMapAndSecretChangeDetectionStrategy"), "Get", "Cache", "Watch")
	s.oneOf(s.get("cpuManagerPolicy"), "none", "static")
	s.oneOf(s.get("hairpinMode"), "promiscuous-bridge", "hairpin-veth", "none")
	s.oneOf(s.get("logging.format"), "text", "json")
	s.oneOf(s.get("memoryManagerPolicy"), "None", "Static")
	s.oneOf(s.get("memorySwap.swapBehavior"), "NoSwap", "LimitedSwap")
	s.oneOf(s.get("tlsMinVersion"), "VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")
	s.oneOf(s.get("topologyManagerPolicy"), "none", "best-effort", "restricted", "single-numa-node")
	s.oneOf(s.get("topologyManagerScope"), "container", "pod")
	for _, v := range s.list("enforceNodeAllocatable") {
		s.oneOf(v, "none", "pods", "system-reserved", "kube-reserved", "system-reserved-compressible", "kube-reserved-compressible")
	}
}

func (s *settings) checkResources() {
	each := func(field string, keys []string, check func(setting)) {
		entries := s.entries(field)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if slices.Contains(keys, key) {
				check(entries[key])
			} else {
				s.refuse(entries[key], "is not one of "+strings.Join(keys, ", "), shape.DidYouMean(shape.Nearest(key, keys)))
			}
		}
	}
	quantity := func(v setting) {
		// A long exponent would take ParseQuantity minutes.
		_, exponent, _ := strings.Cut(strings.ToLower(v.text), "e")
		if len(exponent) <= 3 && len(v.text) <= 64 {
			if q, err := resource.ParseQuantity(v.text); err == nil && q.Sign() >= 0 {
				return
			}
		}
		s.refuse(v, "wants a quantity such as 100m, 512Mi or 1Gi", "")
	}
	threshold := func(v setting) {
		number, isPercentage := strings.CutSuffix(v.text, "%")
		if !isPercentage {
			quantity(v)
		} else if p, err := strconv.ParseFloat(number, 32); err != nil || p < 0 || p > 100 {
			s.refuse(v, "wants a percentage from 0% to 100%", "")
		}
	}
	resources := []string{"cpu", "memory", "ephemeral-storage", "pid"}
	signals := []string{"memory.available", "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree",
		"imagefs.available", "imagefs.inodesFree", "containerfs.available", "containerfs.inodesFree", "pid.available"}
	each("kubeReserved", resources, quantity)
	each("systemReserved", resources, quantity)
	each("evictionHard", signals, threshold)
	each("evictionSoft", signals, threshold)
	each("evictionMinimumReclaim", signals, threshold)
	each("evictionSoftGracePeriod", signals, func(v setting) {
		if d, err := time.ParseDuration(v.text); err != nil || d < 0 {
			s.refuse(v, "wants "+string(shape.Duration), "")
		}
	})
	if v := s.get("containerLogMaxSize"); v.text != "" {
		quantity(v)
	}
}
