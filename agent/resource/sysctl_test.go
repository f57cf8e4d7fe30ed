package resource_test

import (
	"testing"

	"github.com/nodeward/nodeward/agent/resource"
)

const somaxconn = "/proc/sys/net/core/somaxconn"

func declaredSysctl(value string) resource.Sysctl {
	return resource.Sysctl{Name: "net.core.somaxconn", Value: value, Optional: true, Undo: true}
}

func TestSysctlThatLeavesThePlanIsRestored(t *testing.T) {
	h := newHost(t, somaxconn, "128\n")
	h.settle(declaredSysctl("1"), declaredSysctl("2"), resource.FormerSysctls{Except: []string{"net.core.somaxconn"}})
	h.holds(somaxconn, "2")
	h.reboot() // sysctl.d sets the value, as if it had never been another.
	h.settle(declaredSysctl("2"), resource.FormerSysctls{})
	h.holds(somaxconn, "128")
}

func TestSysctlThatAnotherSetSinceStays(t *testing.T) {
	h := newHost(t, somaxconn, "128\n")
	h.settle(declaredSysctl("1"))
	h.write(somaxconn, "7\n")
	h.settle(resource.FormerSysctls{})
	h.holds(somaxconn, "7")
}

func TestSysctlNames(t *testing.T) {
	const vlan = "/proc/sys/net/ipv4/conf/eth0.100/forwarding"
	h := newHost(t, vlan, "0\n", "/proc/sys/net/ipv4/tcp_rmem", "1\t2\t3\n")
	h.settle(resource.Sysctl{Name: resource.SysctlName("net/ipv4/conf/eth0.100/forwarding"), Value: "1", Undo: true})
	h.holds(vlan, "1")
	h.settle(resource.FormerSysctls{}, resource.Sysctl{Name: "net.ipv4.tcp_rmem", Value: "1 2 3"})
	h.holds(vlan, "0")
	h.holds("/proc/sys/net/ipv4/tcp_rmem", "1\t2\t3")
	h.fails(declaredSysctl("1"), "the kernel has no sysctl net.core.somaxconn", true)
	h.fails(resource.Sysctl{Name: "net.//.//.x"}, "is not the name of a sysctl", false)
}

func TestSysctlDefaultsOnlyRaiseAndOnlyOnce(t *testing.T) {
	const ports = "/proc/sys/net/ipv4/ip_local_reserved_ports"
	h := newHost(t, "/proc/sys/a/low", "1", "/proc/sys/a/high", "9", "/proc/sys/a/chosen", "1", ports, "80",
		"/etc/sysctl.d/own.conf", "#a.low = 1\n-a/chosen = 1\n")
	defaults := resource.SysctlDefaults{Values: map[string]string{"a.low": "5", "a.high": "5", "a.chosen": "5", "a.none": "5", resource.ReservedPorts: "443"}}
	h.settle(defaults)
	for path, want := range map[string]string{"/proc/sys/a/low": "5", "/proc/sys/a/high": "9", "/proc/sys/a/chosen": "1", ports: "80,443"} {
		h.holds(path, want)
	}
	h.write("/proc/sys/a/low", "2")
	h.settle(defaults)
	h.holds("/proc/sys/a/low", "2")
}
