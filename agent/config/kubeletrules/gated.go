package kubeletrules

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/config/shape"
)

// checkGatedFields finds the fields that need a feature gate which is off.
func (s *settings) checkGatedFields() {
	needs := func(gate string, v setting, used bool) {
		if used && s.isOff(gate) {
			s.refuse(v, "needs the feature gate "+gate, "set "+gate+" to true in featureGates")
		}
	}
	for field, gate := range map[string]string{
		"crashLoopBackOff.maxContainerRestartPeriod": "KubeletCrashLoopBackOffMax",
		"imagePullCredentialsVerificationPolicy":     "KubeletEnsureSecretPulledImages",
		"memorySwap.swapBehavior":                    "NodeSwap",
		"tracing.endpoint":                           "KubeletTracing",
	} {
		needs(gate, s.get(field), s.get(field).text != "")
	}
	v := s.get("cpuCFSQuotaPeriod")
	needs("CustomCPUCFSQuotaPeriod", v, v.isSet() && v.duration() != 100*time.Millisecond)
	v = s.get("imageMaximumGCAge")
	needs("ImageMaximumGCAge", v, v.duration() != 0)
	v = s.get("enableSystemLogQuery")
	needs("NodeLogQuery", v, v.isTrue())
	v = s.get("memoryReservationPolicy")
	needs("MemoryQoS", v, s.release >= 36 && v.text == "TieredReservation")
	v = s.get("memoryThrottlingFactor")
	needs("MemoryQoS", v, s.release >= 37 && v.isSet() && v.text != "0.9")
	for _, v := range s.list("shutdownGracePeriodByPodPriority") {
		needs("GracefulNodeShutdownBasedOnPodPriority", v, true)
	}
	for _, v := range s.entries("defaultPodSysctls") {
		needs("DefaultPodSysctls", v, true)
	}
	for _, format := range []string{"json", "text"} {
		v = s.get("logging.options." + format + ".splitStream")
		needs("LoggingAlphaOptions", v, v.isTrue() && v.field == "flags") // kubelet overwrites the config's value with the flag's.
	}
	// Every node has serverTLSBootstrap unless told otherwise.
	if gate := s.gates["RotateKubeletServerCertificate"]; gate.isFalse() && !s.get("serverTLSBootstrap").isFalse() {
		s.refuse(gate, "cannot be off while serverTLSBootstrap is true", "set that to false too")
	}
}

// The managers' options, with a letter for each release: a for alpha, y for
// beta or stable, - for none.
var (
	cpuOptions = map[string]string{
		"align-by-socket":                  "aaaaaaaa",
		"distribute-cpus-across-cores":     "-aaaaaaa",
		"distribute-cpus-across-numa":      "aaayyyyy",
		"full-pcpus-only":                  "yyyyyyyy",
		"prefer-align-cpus-by-uncorecache": "--aayyyy",
		"strict-cpu-reservation":           "--ayyyyy",
	}
	topologyOptions = map[string]string{
		"max-allowable-numa-nodes":  "-yyyyyyy",
		"prefer-closest-numa-nodes": "yyyyyyyy",
	}
)

func (s *settings) checkPolicyOptions() {
	for name, v := range s.entries("cpuManagerPolicyOptions") {
		if s.get("cpuManagerPolicy").text != "static" {
			s.refuse(v, "needs the cpuManagerPolicy static", "")
		} else if _, err := strconv.ParseBool(v.text); s.checkOption(name, v, cpuOptions) && err != nil {
			s.refuse(v, "wants "+string(shape.Bool), "")
		}
	}
	if policy := s.get("topologyManagerPolicy").text; policy != "" && policy != "none" {
		for name, v := range s.entries("topologyManagerPolicyOptions") {
			s.checkOption(name, v, topologyOptions)
		}
	}
}

// checkOption reports whether an option is known, and can be used.
func (s *settings) checkOption(name string, v setting, options map[string]string) bool {
	states, known := options[name]
	switch {
	case !known && s.release > Newest:
	case !known:
		s.refuse(v, "is not an option that kubelet is known to have", shape.DidYouMean(shape.Nearest(name, slices.Collect(maps.Keys(options)))))
	case at(states, s.release) == '-':
		s.refuse(v, "needs kubelet 1."+strconv.Itoa(Oldest+strings.Count(states, "-")), "")
	case at(states, s.release) == 'a' && s.isOff("CPUManagerPolicyAlphaOptions"):
		s.refuse(v, "needs the feature gate CPUManagerPolicyAlphaOptions", "")
	default:
		return true
	}
	return false
}
