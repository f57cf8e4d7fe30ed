package parity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

func TestRandomConfigs(t *testing.T) {
	t.Parallel()
	seeds := 15
	if bed.Soaking() {
		seeds = 200
	}
	for name, options := range map[string][]bed.Option{"containerd1": {bed.Containerd1()}, "containerd2": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, options...)
			for seed := range seeds {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					l := dice{rand.New(rand.NewPCG(uint64(seed), uint64(len(options))))}.launch(s.ca(), options == nil)
					if !s.compare(t, l) || t.Failed() {
						t.Errorf("for %+v", l)
					}
				})
			}
		})
	}
}

type dice struct{ *rand.Rand }

func (d dice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

// some joins about a third of the choices, in any order.
func (d dice) some(separator string, choices ...string) string {
	var taken []string
	for _, i := range d.Perm(len(choices)) {
		if d.IntN(3) == 0 {
			taken = append(taken, choices[i])
		}
	}
	return strings.Join(taken, separator)
}

// launch makes user data of one to three documents, which overlap.
func (d dice) launch(ca string, containerd2 bool) launch {
	specs := []string{fmt.Sprintf("cluster: {name: c%d, apiServerEndpoint: %q, certificateAuthority: %s, cidr: %q%s}",
		d.IntN(99), "https://"+bed.HostName, ca, d.one("10.100.0.0/16", "172.20.0.0/16", "192.168.4.0/22", "fd30:1c53:5f8a::/108"),
		d.one("", "", "", ", enableOutpost: true, id: abc"))}
	version3 := containerd2 && d.IntN(2) == 0
	for range 1 + d.IntN(2) {
		specs = append(specs, d.kubelet()+d.containerd(version3)+d.instance())
	}
	mime := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n"
	for _, spec := range specs {
		mime += "--B\nContent-Type: application/node.eks.aws\n\n" + bed.NodeConfigDocument(spec) + "\n"
	}
	cpus := []int{1, 2, 4, 8, 48, 192}[d.IntN(6)]
	return launch{
		userData: mime + "--B--\n", instanceType: d.one("t3.medium", "m5.large", "c7g.4xlarge", "p4d.24xlarge", "p5.48xlarge", "m4.xlarge"),
		kubeletMinor: 30 + d.IntN(8), cpus: cpus, gibibytes: 64, nvidia: d.IntN(4) == 0,
	}
}

func (d dice) kubelet() string {
	return fmt.Sprintf("kubelet: {config: {%s}, flags: [%s], maxPodsExpression: %q}\nfeatureGates: {%s}\n",
		d.some(", ",
			fmt.Sprint("maxPods: ", 10+d.IntN(200)), "clusterDNS: [169.254.20.10, 10.0.0.2]", "serializeImagePulls: "+d.one("true", "false"),
			"evictionHard: {"+d.one("memory.available: 5%", "imagefs.available: 15%")+"}", "systemReserved: {"+d.one("cpu: 50m", "memory: 1Gi")+"}",
			"kubeReserved: {cpu: 1}", "featureGates: {KubeletInUserNamespace: false}", "logging: {verbosity: 4}",
			"shutdownGracePeriod: "+d.one("10s", "5m"), `reservedSystemCPUs: "0"`, "authorization: {webhook: {cacheAuthorizedTTL: 1m}}",
			"registerWithTaints: [{key: "+d.one("a", "b")+", effect: NoExecute}]"),
		d.some(", ",
			"--v="+d.one("1", "5"), `"--node-labels=team=`+d.one("red", "blue")+`,tier=1"`, `'--node-labels "x=y"'`, "--hostname-override=own",
			`"--register-with-taints=gpu=yes:NoSchedule"`, "--node-ip=10.9.9.9", `'--eviction-soft-grace-period="memory.available=1m"'`),
		d.one("", "", "max_pods - 1", "(default_enis - 1) * (ips_per_eni - 1) + 2", "max_pods < 110 ? 110 : max_pods"),
		d.some(", ", "InstanceIdNodeName: "+d.one("true", "false"), "FastImagePull: true"))
}

func (d dice) containerd(version3 bool) string {
	runtime, images, pull := `plugins."io.containerd.grpc.v1.cri"`, `plugins."io.containerd.grpc.v1.cri".containerd`, `plugins."io.containerd.grpc.v1.cri"`
	if version3 {
		runtime, images, pull = `plugins."io.containerd.cri.v1.runtime"`, `plugins."io.containerd.cri.v1.images"`, `plugins."io.containerd.cri.v1.images"`
	}
	fragment := runtime + ".max_container_log_line_size = " + d.one("1024", "-1") + "\n" + d.some("\n",
		"oom_score = -999", "debug.level = 'warn'", "metrics.address = '127.0.0.1:1338'", "root = '/data/containerd'",
		images+".discard_unpacked_layers = false", pull+".max_concurrent_downloads = 9", runtime+".enable_selinux = false",
		runtime+".cni.bin_dir = '/usr/lib/cni'", runtime+".containerd.runtimes.kata.runtime_type = 'io.containerd.kata.v2'",
		runtime+".containerd.runtimes.runc.options.NoNewKeyring = true")
	return fmt.Sprintf("containerd: {%s}\n", d.some(", ", fmt.Sprintf("config: %q", fragment),
		"baseRuntimeSpec: {process: {"+d.one("rlimits: [{type: RLIMIT_NOFILE, soft: 1024, hard: 1024}]", "oomScoreAdj: 5")+"}}"))
}

func (d dice) instance() string {
	variables := func() string { return d.some(", ", "A: "+d.one("one", "two"), `B: '50% of "it"'`, `C: 'a\b $c'`) }
	return fmt.Sprintf("instance: {%s}", d.some(", ",
		fmt.Sprintf("environment: {default: {%s}, kubelet: {%s}}", variables(), variables()),
		"network: {"+d.one("domains: [a.example, b.example]", "nameservers: ["+bed.HostIP+"]")+"}"))
}
