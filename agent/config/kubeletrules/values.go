package kubeletrules

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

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
	within(0, 1_000_000, "tracing.samplingRatePerMillion")
	within(0, math.MaxInt64, "maxOpenFiles")
	within(-1000, 1000, "oomScoreAdj")
	atLeast := func(low time.Duration, fields ...string) {
		for _, field := range fields {
			if v := s.get(field); v.duration() != 0 && v.duration() < low {
				s.refuse(v, fmt.Sprintf("must be 0s, or at least %s", low), "")
			}
		}
	}
	atLeast(time.Second, "shutdownGracePeriod", "shutdownGracePeriodCriticalPods")
	atLeast(time.Millisecond, "cpuCFSQuotaPeriod", "runtimeRequestTimeout")
	atLeast(time.Nanosecond, "imageMinimumGCAge", "imageMaximumGCAge")
	atLeast(time.Nanosecond, "syncFrequency", "nodeStatusUpdateFrequency", "cpuManagerReconcilePeriod")
	if v := s.get("containerLogMonitorInterval"); v.isSet() && v.duration() < 3*time.Second {
		s.refuse(v, "must be at least 3s", "")
	}
	if v := s.get("cpuCFSQuotaPeriod"); v.duration() > time.Second {
		s.refuse(v, "must be from 1ms to 1s", "")
	}
	if v := s.get("crashLoopBackOff.maxContainerRestartPeriod"); v.isSet() && s.release >= 32 && (v.duration() < time.Second || v.duration() > 5*time.Minute) {
		s.refuse(v, "must be from 1s to 5m", "")
	}
	if v := s.get("userNamespaces.idsPerPod"); v.isSet() && s.release >= 33 {
		if n := v.number(0); n <= 0 || n%65536 != 0 || n > math.MaxUint32 {
			s.refuse(v, "must be a multiple of 65536, below 2^32", "")
		}
	}
	if v := s.get("memoryThrottlingFactor"); v.isSet() {
		if factor, _ := strconv.ParseFloat(v.text, 64); factor <= 0 || factor > 1 {
			s.refuse(v, "must be above 0, and at most 1", "")
		}
	}
	// In the config 0 stands for the default, but a flag's is taken at its word.
	for _, field := range []string{"port", "syncFrequency", "runtimeRequestTimeout"} {
		if v := s.get(field); v.field == "flags" && v.number(0) == 0 && v.duration() == 0 {
			s.refuse(v, "must be above 0", "")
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
	s.oneOf(s.get("showHiddenMetricsForVersion"), "1."+strconv.Itoa(s.release-1))
	if s.release >= 33 {
		s.oneOf(s.get("imagePullCredentialsVerificationPolicy"), "NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify")
	}
	if s.release >= 36 {
		s.oneOf(s.get("memoryReservationPolicy"), "None", "TieredReservation")
	}
	if v := s.get("runOnce"); v.isTrue() {
		s.refuse(v, "would make kubelet exit", "remove it")
	}
}
