package kubeletrules

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodeward/nodeward/agent/config/shape"
)

var (
	cpuList = pattern(`^\d+(-\d+)?(,\d+(-\d+)?)*$`)
	// namespacedSysctl matches the names and patterns that a pod can be allowed to set.
	namespacedSysctl = pattern(`^((net|user|fs[./]mqueue)[./][-_./a-z0-9]*\*?|kernel[./](sem|domainname|(shm|msg)[_a-z]*\*?))$`)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// checkSyntax finds the strings that kubelet cannot parse.
func (s *settings) checkSyntax() {
	if v := s.get("podLogsDir"); v.text != "" && (!path.IsAbs(v.text) || path.Clean(v.text) != v.text) {
		s.refuse(v, "must be an absolute path in its shortest form", "")
	}
	for _, v := range append(s.list("clusterDNS"), s.get("address"), s.get("healthzBindAddress")) {
		if _, err := netip.ParseAddr(v.text); err != nil && v.text != "" {
			s.refuse(v, fmt.Sprintf("holds %q, which is not an IP address", v.text), "give one address an item")
		}
	}
	if v := s.get("reservedSystemCPUs"); v.text != "" && !cpuList().MatchString(v.text) {
		s.refuse(v, "wants a list of CPUs such as 0-1,4", "")
	}
	for _, v := range s.list("allowedUnsafeSysctls") {
		if !namespacedSysctl().MatchString(v.text) {
			s.refuse(v, fmt.Sprintf("holds %q, which is not a sysctl that each pod has its own of", v.text), "set it for the node, in an AgentConfig's host.sysctls")
		}
	}
	for _, v := range s.list("tlsCipherSuites") {
		if suites := cipherSuites(); !slices.Contains(suites, v.text) {
			s.refuse(v, fmt.Sprintf("holds %q, which is not a cipher suite", v.text), shape.DidYouMean(shape.Nearest(v.text, suites)))
		}
	}
	// It is a duration or a count of nanoseconds.
	if v := s.config.Get("logging", "flushFrequency"); v != nil {
		_, isCount := v.Scalar.(int64)
		if _, err := time.ParseDuration(v.Text()); err != nil && !isCount {
			s.refuse(setting{Place: v.Place, field: "config.logging.flushFrequency"}, "wants "+string(shape.Duration), "")
		}
	}
}

var cipherSuites = sync.OnceValue(func() (names []string) {
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		names = append(names, suite.Name)
		if strings.HasSuffix(suite.Name, "WITH_CHACHA20_POLY1305_SHA256") {
			names = append(names, strings.TrimSuffix(suite.Name, "_SHA256")) // Go's older name.
		}
	}
	return names
})
