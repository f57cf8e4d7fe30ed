package plan_test

import (
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

func runtimeRelease(major, minor int) func(*facts.Facts) {
	return func(f *facts.Facts) { f.Host.Containerd = config.Version{Major: major, Minor: minor} }
}

func fragment(toml string) string { return fmt.Sprintf("containerd: {config: %q}", toml) }

func (b built) plugin(id string, key ...string) string {
	b.t.Helper()
	return b.value(containerd.ConfigPath, ctrconfig.Plugin(id, key...)...)
}

func TestFragmentHasItsEffectInEveryRelease(t *testing.T) {
	mixture := fragment(`
plugins."io.containerd.grpc.v1.cri".systemd_cgroup = true
[plugins."io.containerd.grpc.v1.cri".containerd]
discard_unpacked_layers = false
[plugins."io.containerd.cri.v1.runtime"]
max_container_log_line_size = 99`)

	p := scene{node: mixture, edit: runtimeRelease(1, 7)}.build(t)
	equal(t, "1.7", []string{
		p.value(containerd.ConfigPath, "version"), p.plugin(ctrconfig.CRI, "containerd", "discard_unpacked_layers"),
		p.plugin(ctrconfig.CRI, "max_container_log_line_size"), p.plugin(ctrconfig.CRI, "sandbox_image"),
		p.plugin(ctrconfig.CRI, "registry", "config_path"), p.plugin(ctrconfig.Runtime),
	}, []string{"2", "false", "99", "localhost/kubernetes/pause:latest", "/etc/containerd/certs.d:/etc/docker/certs.d", absent})

	for minor, version := range map[int]string{1: "3", 2: "3", 3: "4", 4: "4"} {
		p := scene{node: mixture, edit: runtimeRelease(2, minor)}.build(t)
		equal(t, fmt.Sprint("2.", minor), []string{
			p.value(containerd.ConfigPath, "version"), p.plugin(ctrconfig.Images, "discard_unpacked_layers"),
			p.plugin(ctrconfig.Runtime, "max_container_log_line_size"), p.plugin(ctrconfig.Images, "registry", "config_path"), p.plugin(ctrconfig.CRI),
		}, []string{version, "false", "99", "/etc/containerd/certs.d", absent})
	}
}

func TestAddOnsMayChangeOnlyUndeclaredDefaults(t *testing.T) {
	yields := scene{node: fragment(`plugins."io.containerd.grpc.v1.cri".containerd.snapshotter = "native"`)}.build(t).file(containerd.ConfigPath).Yields
	for want, key := range map[bool]format.Key{
		true:  ctrconfig.Plugin(ctrconfig.Runtime, "containerd", "default_runtime_name"),
		false: ctrconfig.Plugin(ctrconfig.Images, "snapshotter"),
	} {
		equal(t, key.String(), key.Under(yields...), want)
	}
}

func TestDefaultRuntime(t *testing.T) {
	for want, edit := range map[string]func(*facts.Facts){
		"runc /usr/sbin/runc":                      nil,
		"runc " + absent:                           func(f *facts.Facts) { f.Host.Missing = []string{facts.Runc} },
		"nvidia /usr/bin/nvidia-container-runtime": func(f *facts.Facts) { f.Host.NvidiaRuntime = true },
	} {
		p := scene{edit: edit}.build(t)
		name := p.plugin(ctrconfig.Runtime, "containerd", "default_runtime_name")
		equal(t, "runtime", name+" "+p.plugin(ctrconfig.Runtime, "containerd", "runtimes", name, "options", "BinaryName"), want)
	}
	equal(t, "CDI in 1.31", scene{edit: release(31)}.build(t).plugin(ctrconfig.Runtime, "enable_cdi"), "false")
	equal(t, "CDI in 1.32", scene{edit: release(32)}.build(t).plugin(ctrconfig.Runtime, "enable_cdi"), "true")
}

func TestRuntimeSpec(t *testing.T) {
	p := scene{node: "containerd: {baseRuntimeSpec: {process: {rlimits: [{type: RLIMIT_MEMLOCK, soft: 18446744073709551615, hard: 1}]}}}"}.build(t)
	equal(t, "limits", p.value(containerd.RuntimeSpecPath, "process", "rlimits"), "[map[hard:1 soft:18446744073709551615 type:RLIMIT_MEMLOCK]]")
	equal(t, "the rest", p.value(containerd.RuntimeSpecPath, "process", "cwd"), "/")
	equal(t, "mode", p.file(containerd.RuntimeSpecPath).Mode, 0o644)
	p = scene{node: `containerd: {baseRuntimeSpec: {process: {env: ["https_proxy=http://me:secret@proxy"]}}}`}.build(t)
	equal(t, "mode with a password", p.file(containerd.RuntimeSpecPath).Mode, fs.FileMode(0o600))
}

func TestFastImagePull(t *testing.T) {
	const gate = "featureGates: {FastImagePull: true}"
	p := scene{node: gate, edit: machine("m5.xlarge", 4, 15000)}.build(t)
	equal(t, "snapshotter", p.plugin(ctrconfig.Images, "snapshotter"), "soci")
	equal(t, "kubelet pulls from", p.value(kubelet.ConfigPath, "imageServiceEndpoint"), "unix:///run/soci-snapshotter-grpc/soci-snapshotter-grpc.sock")
	equal(t, "the pause image is unpacked in", all[resource.Image](p)[0].Snapshotter, "soci")
	equal(t, "containerd's drop-in", p.text("/etc/systemd/system/containerd.service.d/10-soci-snapshotter.conf"),
		"[Unit]\nRequires=soci-snapshotter.service\nAfter=soci-snapshotter.service\n")

	equal(t, "on a small machine", scene{node: gate}.build(t).Files, scene{}.build(t).Files)
	p = scene{node: gate, edit: func(f *facts.Facts) { f.Host.CPUs, f.Host.Missing = 4, []string{facts.SOCI} }}.build(t)
	equal(t, "snapshotter without SOCI", p.plugin(ctrconfig.Images, "snapshotter"), absent)
	p.warns("soci-snapshotter.service is not installed")
}

func TestPauseImage(t *testing.T) {
	in := func(region, domain string, traits ...string) scene {
		return scene{edit: func(f *facts.Facts) {
			f.Host.PauseArchive, f.Instance.Region, f.Instance.Domain, f.Host.FIPS = false, region, domain, slices.Contains(traits, "FIPS")
			if slices.Contains(traits, "IPv6 only") {
				f.Instance.IPv4 = netip.Addr{}
			}
		}, node: `cluster: {cidr: "fd00::/108"}`}
	}
	own := in("us-west-2", "amazonaws.com")
	own.agent = "sandboxImage: example.com:5000/pause"
	for want, s := range map[string]scene{
		"localhost/kubernetes/pause:latest /etc/eks/pause.tar": {agent: own.agent},
		"example.com:5000/pause:latest":                        own,
		"registry.k8s.io/pause:3.9":                            {node: fragment(`plugins."io.containerd.grpc.v1.cri".sandbox_image = "registry.k8s.io/pause:3.9"`)},

		"602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/pause:3.10":          in("eu-west-1", "amazonaws.com", "FIPS"),
		"602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/pause:3.10":          in("xx-new-1", "amazonaws.com"),
		"602401143452.dkr-ecr.us-east-2.on.aws/eks/pause:3.10":                 in("us-east-2", "amazonaws.com", "IPv6 only"),
		"877085696533.dkr.ecr.af-south-1.amazonaws.com/eks/pause:3.10":         in("af-south-1", "amazonaws.com"),
		"918309763551.dkr.ecr.cn-north-1.amazonaws.com.cn/eks/pause:3.10":      in("cn-north-1", "amazonaws.com.cn"),
		"151742754352.dkr.ecr-fips.us-gov-east-1.amazonaws.com/eks/pause:3.10": in("us-gov-east-1", "amazonaws.com", "FIPS"),
		"187977181151.dkr.ecr.us-isob-east-1.sc2s.sgov.gov/eks/pause:3.10":     in("us-isob-east-1", "sc2s.sgov.gov", "FIPS"),
		"877088126301.dkr.ecr.eusc-de-east-1.amazonaws.eu/eks/pause:3.10":      in("eusc-de-east-1", "amazonaws.eu"),
	} {
		p := s.build(t)
		image := all[resource.Image](p)[0]
		equal(t, "the image", strings.TrimSpace(image.Name+" "+image.Archive), want)
		equal(t, "containerd's name for it", p.plugin(ctrconfig.Images, "pinned_images", "sandbox"), image.Name)
	}
}

func TestCgroups(t *testing.T) {
	const declared = "host: {cgroups: v2}"
	systemdCgroup := []string{"containerd", "runtimes", "runc", "options", "SystemdCgroup"}
	p := scene{agent: declared, node: "kubelet: {config: {cgroupDriver: cgroupfs}}"}.build(t)
	equal(t, "label", p.Labels, map[string]string{"nodeward.dev/cgroups": "v2"})
	equal(t, "containerd follows kubelet", p.plugin(ctrconfig.Runtime, systemdCgroup...), "false")

	cgroupfs := fragment(ctrconfig.Plugin(ctrconfig.Runtime, systemdCgroup...).String() + " = false")
	equal(t, "kubelet follows containerd", scene{agent: declared, node: cgroupfs}.build(t).value(kubelet.DropInPath, "cgroupDriver"), "cgroupfs")
	scene{agent: declared, node: cgroupfs + "\nkubelet: {config: {cgroupDriver: systemd}}"}.build(t).warns("set only one")

	old := func(f *facts.Facts) { f.Host.Cgroups, f.Host.Kubelet.Minor = "v1", 35 }
	scene{edit: old}.build(t).warns("set host.cgroups to v1")
	p = scene{agent: declared, edit: old}.build(t)
	p.warns("systemd.unified_cgroup_hierarchy=1")
	equal(t, "label and failCgroupV1", p.Labels["nodeward.dev/cgroups"]+" "+p.value(kubelet.DropInPath, "failCgroupV1"), "v1 false")
}
