package plan_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
)

func release(minor int) func(*facts.Facts) {
	return func(f *facts.Facts) { f.Host.Kubelet.Minor = minor }
}

func TestKubeletCommandLine(t *testing.T) {
	p := scene{
		node:  `kubelet: {flags: [--v=4, --node-ip=10.0.0.99, --node-labels=a=b, "--register-with-taints=x:NoSchedule"]}`,
		agent: `node: {labels: {where: <region>.<zone>, what: <instance-type>.<lifecycle>, who: <instance-id>}, taints: ["y=z:NoExecute"]}`,
	}.build(t)
	equal(t, "arguments", p.args(), []string{
		"--cloud-provider=external",
		"--config=/etc/kubernetes/kubelet/config.json",
		"--config-dir=/etc/kubernetes/kubelet/config.json.d",
		"--hostname-override=ip-10-0-0-10.us-west-2.compute.internal",
		"--image-credential-provider-bin-dir=/etc/eks/image-credential-provider",
		"--image-credential-provider-config=/etc/eks/image-credential-provider/config.json",
		"--kubeconfig=/var/lib/kubelet/kubeconfig",
		"--node-labels=a=b,what=m5.large.on-demand,where=us-west-2.us-west-2a,who=i-1234567890abcdef0",
		"--register-with-taints=x:NoSchedule,y=z:NoExecute",
		"--runtime-cgroups=/runtime.slice/containerd.service",
		"--v=4", "--node-ip=10.0.0.99",
	})
	equal(t, "a label of the live Node", p.Labels["where"], "us-west-2.us-west-2a")
}

func TestKubeletConfig(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		key, want string
	}{
		"provider":            {scene{}, "providerID", "aws:///us-west-2a/i-1234567890abcdef0"},
		"DNS":                 {scene{}, "clusterDNS", "[10.100.0.10]"},
		"DNS off zero":        {scene{node: "cluster: {cidr: 10.1.2.128/25}"}, "clusterDNS", "[10.1.2.138]"},
		"DNS over IPv6":       {scene{node: `cluster: {cidr: "fd30:1c53:5f8a::/108"}`}, "clusterDNS", "[fd30:1c53:5f8a::a]"},
		"gates of 1.32":       {scene{edit: release(32)}, "featureGates", "map[RotateKubeletServerCertificate:true]"},
		"gates of 1.33":       {scene{edit: release(33)}, "featureGates", "map[DynamicResourceAllocation:true RotateKubeletServerCertificate:true]"},
		"gates of 1.34":       {scene{}, "featureGates.MutableCSINodeAllocatableCount", "true"},
		"shutdown in 1.33":    {scene{edit: release(33)}, "shutdownGracePeriod", absent},
		"shutdown in 1.34":    {scene{}, "shutdownGracePeriod", "2m30s"},
		"short shutdown":      {scene{node: "kubelet: {config: {shutdownGracePeriod: 10s}}"}, "shutdownGracePeriodCriticalPods", absent},
		"shutdown gated off":  {scene{node: `kubelet: {flags: ["--feature-gates=GracefulNodeShutdown=false"]}`}, "shutdownGracePeriod", absent},
		"reserved cgroup":     {scene{}, "kubeReservedCgroup", "/runtime"},
		"reserved CPUs":       {scene{node: `kubelet: {config: {reservedSystemCPUs: "0"}}`}, "kubeReservedCgroup", absent},
		"containerd's socket": {scene{node: `containerd: {config: "grpc.address = '/run/c.sock'"}`}, "containerRuntimeEndpoint", "unix:///run/c.sock"},
	} {
		equal(t, name, c.build(t).value(kubelet.ConfigPath, strings.Split(c.key, ".")...), c.want)
	}
	p := scene{node: "kubelet: {config: {maxPods: 7}}"}.build(t)
	equal(t, "the drop-in", p.value(kubelet.DropInPath), "map[apiVersion:kubelet.config.k8s.io/v1beta1 kind:KubeletConfiguration maxPods:7]")
}

// What the plan gives kubelet must pass the rules that users' settings must.
func TestEveryReleaseTakesItsDefaults(t *testing.T) {
	for minor := 30; minor <= 37; minor++ {
		p := scene{edit: release(minor)}.build(t)
		flags, _ := json.Marshal(p.args())
		document := fmt.Sprintf(`{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"kubelet": {"flags": %s, "config": %s}}}`,
			flags, p.text(kubelet.ConfigPath))
		options := config.Options{Fragment: true, Kubelet: config.Version{Major: 1, Minor: minor}}
		if result := config.Load([]config.Layer{{Name: "plan", Data: []byte(document)}}, options); len(result.Faults) > 0 || !result.Documents {
			t.Errorf("1.%d: %v", minor, result.Faults)
		}
	}
}

func TestNodeName(t *testing.T) {
	unknown := func(f *facts.Facts) { f.Lookups.PrivateDNSName = "" }
	equal(t, "by default", scene{}.build(t).NodeName, "ip-10-0-0-10.us-west-2.compute.internal")
	equal(t, "with the gate", scene{node: "featureGates: {InstanceIdNodeName: true}", edit: unknown}.build(t).NodeName, "i-1234567890abcdef0")
	equal(t, "by flag", scene{node: "kubelet: {flags: [--hostname-override=Mine]}", edit: unknown}.build(t).NodeName, "mine")
}

func TestNodeAddressFollowsServices(t *testing.T) {
	s := scene{node: `cluster: {cidr: "fd30::/108"}`}
	equal(t, "IPv6", slices.Contains(s.build(t).args(), "--node-ip=2001:db8::10"), true)
	s.edit = func(f *facts.Facts) { f.Instance.IPv6 = netip.Addr{} }
	if _, err := plan.Build(s.load(t)); err == nil || !strings.Contains(err.Error(), "no IPv6 address") {
		t.Errorf("with no IPv6 address: %v", err)
	}
}

func TestGPULabel(t *testing.T) {
	for minor, want := range map[int]string{34: "", 35: "true"} {
		p := scene{edit: func(f *facts.Facts) { f.Host.NvidiaGPU, f.Host.Kubelet.Minor = true, minor }}.build(t)
		equal(t, fmt.Sprint("1.", minor), p.Labels["nvidia.com/gpu.present"], want)
	}
}

func TestKubeconfig(t *testing.T) {
	user := func(command, cluster string) string {
		return "[map[name:kubelet user:map[exec:map[apiVersion:client.authentication.k8s.io/v1beta1 " +
			"args:[token --region us-west-2 --cluster-name " + cluster + "] command:" + command + "]]]]"
	}
	equal(t, "packaged", scene{}.build(t).value(kubelet.KubeconfigPath, "users"), user("/usr/bin/nodeward", "blue --await-kubelet"))
	elsewhere := scene{edit: func(f *facts.Facts) { f.Host.Agent = "/opt/bin/nodeward" }}
	equal(t, "installed", elsewhere.build(t).value(kubelet.KubeconfigPath, "users"), user("/opt/bin/nodeward", "blue --await-kubelet"))

	outpost := scene{node: "cluster: {enableOutpost: true, id: abc}"}
	equal(t, "an Outpost waits", outpost.build(t).Waiting, []string{"the addresses of api.example.com"})
	addrs := []netip.Addr{netip.MustParseAddr("10.0.0.5")}
	outpost.edit = func(f *facts.Facts) { f.Lookups.APIServerAddrs = addrs }
	p := outpost.build(t)
	equal(t, "on an Outpost", p.value(kubelet.BootstrapKubeconfigPath, "users"), user("/usr/bin/nodeward", "abc"))
	equal(t, "kubelet's own kubeconfig is planned", p.has(kubelet.KubeconfigPath), false)
	equal(t, "/etc/hosts", all[resource.HostName](p)[0].Addrs, addrs)
}

func TestCredentialProvider(t *testing.T) {
	moved := scene{node: "instance: {environment: {default: {ECR_CREDENTIAL_PROVIDER_BIN_PATH: /opt/ecr/helper}}}"}.build(t)
	equal(t, "its folder", slices.Contains(moved.args(), "--image-credential-provider-bin-dir=/opt/ecr"), true)
	equal(t, "its name", strings.Contains(moved.text(kubelet.CredentialProviderPath), `"name": "helper"`), true)

	missing := scene{edit: func(f *facts.Facts) { f.Host.Missing = []string{facts.CredentialProvider} }}.build(t)
	missing.warns("cannot pull from ECR")
	equal(t, "flags that kubelet would die of", strings.Contains(missing.text(kubelet.EnvironmentPath), "credential"), false)
}

func TestBootstrapScript(t *testing.T) {
	cfg, f := scene{node: "kubelet: {config: {podPidsLimit: 9}}", agent: "bootstrap: {noMaxPods: true}"}.load(t)
	cfg.Node.Cluster = config.Cluster{Name: "blue"}
	p, err := plan.Build(cfg, f)
	equal(t, "before DescribeCluster", fmt.Sprint(p.Waiting, err), "[EKS's description of the cluster blue] <nil>")

	f.Lookups.Cluster = &config.Cluster{APIServerEndpoint: "https://described.example.com", CertificateAuthority: []byte("CA")}
	for vpc, dns := range map[string]string{"10.0.0.0/16": "[172.20.0.10]", "192.168.0.0/16": "[10.100.0.10]"} {
		f.Instance.VPCCIDRs = []netip.Prefix{netip.MustParsePrefix(vpc)}
		if p, err = plan.Build(cfg, f); err != nil {
			t.Fatal(err)
		}
		equal(t, "DNS in "+vpc, built{p, t}.value(bootstrap.KubeletConfigPath, "clusterDNS"), dns)
	}
	equal(t, "the CA", built{p, t}.text(kubelet.CAPath), "CA")
	equal(t, "maxPods", built{p, t}.value(bootstrap.KubeletConfigPath, "maxPods"), absent)
	equal(t, "the user's setting", built{p, t}.value(bootstrap.KubeletConfigPath, "podPidsLimit"), "9")
}
