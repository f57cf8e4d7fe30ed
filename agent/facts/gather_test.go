package facts

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// image returns a root with these files.
func image(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestInstanceIsWholeOrAbsent(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	want := Instance{
		ID: fake.Default.ID, Type: "m4.xlarge", Region: "us-west-2", Zone: "us-west-2a", Domain: "amazonaws.com", Lifecycle: "on-demand",
		MAC: fake.Default.NICs[0].MAC, IPv4: netip.MustParseAddr("10.0.0.10"), VPCCIDRs: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/16")},
	}
	if got, err := GatherInstance(t.Context(), cloud.New("")); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for _, fault := range []fakecloud.Fault{{Status: 401}, {Status: 404}, {Status: 429}, {Status: 500}, {Empty: true}, {Stall: true}, {Cut: true}} {
		for _, fault.Op = range []string{"imds:dynamic/", "imds:meta-data/mac", "imds:meta-data/local-ipv4"} {
			mend := fake.Inject(fault)
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			if got, err := GatherInstance(ctx, cloud.New("")); err == nil || !reflect.DeepEqual(got, Instance{}) {
				t.Errorf("under %+v got %+v, %v", fault, got, err)
			}
			cancel()
			mend()
		}
	}
}

func TestIPv6OnlyInstance(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	first := netip.MustParseAddr("2001:db8::9")
	fake.Update(func() {
		nic := &fake.Default.NICs[0]
		nic.IPv4, nic.VPC, nic.IPv6 = nil, nil, []netip.Addr{first, netip.MustParseAddr("2001:db8::1")}
	})
	if got, err := GatherInstance(t.Context(), cloud.New("")); err != nil || got.IPv4.IsValid() || got.IPv6 != first {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestHost(t *testing.T) {
	root := image(t, map[string]string{
		"proc/meminfo": "MemTotal:        2048 kB\nMemFree: 1 kB\n", "sys/devices/system/cpu/online": "0-3,8\n",
		"sys/fs/cgroup/cgroup.controllers": "", "sys/bus/pci/devices/0000:00:1e.0/vendor": "0x10de\n",
		"sys/devices/virtual/dmi/id/board_asset_tag": "i-0abc\n",
		"etc/eks/kubelet-version.txt":                "Kubernetes v1.33.5-eks-113cf36\n",
		"opt/bin/nodeward":                           "", "usr/sbin/runc": "",
		"usr/bin/kubelet":    "#!/bin/sh\necho Kubernetes v1.34.1",
		"usr/bin/containerd": "#!/bin/sh\necho containerd github.com/containerd/containerd/v2 v2.1.4 75cb2b7",
	})
	want := Host{
		Kubelet: config.Version{Major: 1, Minor: 33, Patch: 5}, Containerd: config.Version{Major: 2, Minor: 1, Patch: 4},
		CPUs: 5, Memory: 2 << 20, Cgroups: "v2", NvidiaGPU: true,
		Agent: "/opt/bin/nodeward", Missing: []string{CredentialProvider, SOCI},
	}
	if got, err := GatherHost(t.Context(), root); err != nil || !reflect.DeepEqual(got, want) || AssetTag(root) != "i-0abc" {
		t.Fatalf("got %+v, %v, on %q", got, err, AssetTag(root))
	}

	if err := os.Chtimes(root+"/etc/eks/kubelet-version.txt", time.Time{}, time.Now().Add(-24*time.Hour)); err != nil {
		t.Fatal(err)
	}
	if got, _ := GatherHost(t.Context(), root); got.Kubelet.Minor != 34 {
		t.Errorf("a replaced kubelet is taken for %v", got.Kubelet)
	}
	if _, err := GatherHost(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "kubelet is not installed") {
		t.Errorf("an empty image gives %v", err)
	}
}

func TestLookAsksOnlyForWhatItLacks(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	name := fake.Default.PrivateDNSName
	fake.Update(func() {
		fake.Default.PrivateDNSName = ""
		fake.InstanceTypes["z9.new"] = fakecloud.InstanceType{ENIs: []int{8, 4}, DefaultCard: 1, IPv4PerENI: 30}
	})
	fake.PutParameter("/token", "one")
	root := image(t, map[string]string{"etc/key": "filed"})
	var cfg config.Config
	cfg.Agent.Host.Files = []config.File{
		{Content: config.Secret{SSM: "/token"}}, {Content: config.Secret{File: "/etc/key"}}, {Content: config.Secret{SSM: "/absent"}},
	}
	client, instance := cloud.New(root), Instance{ID: fake.Default.ID, Type: "z9.new"}

	got, err := Look(t.Context(), client, root, cfg, instance, Lookups{})
	want := Lookups{
		Limits: &Limits{ENIs: 4, IPv4PerENI: 30}, LimitsOf: "z9.new",
		Secrets: map[string]string{"ssm:/token": "one", "file:/etc/key": "filed"}, Refused: map[string]string{"ssm:/absent": "ParameterNotFound"},
	}
	if err == nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}

	fake.Update(func() { fake.Default.PrivateDNSName = name })
	fake.PutParameter("/absent", "late")
	got, err = Look(t.Context(), client, root, cfg, instance, got)
	if err != nil || got.PrivateDNSName != name || got.Refused != nil || fake.Count("ec2:DescribeInstanceTypes") != 1 || fake.Count("ssm:") != 3 {
		t.Fatalf("got %+v, %v, after %d calls to SSM", got, err, fake.Count("ssm:"))
	}

	fake.PutParameter("/token", "two")
	if got, err = RefreshSecrets(t.Context(), client, root, cfg, got); err != nil || got.Secrets["ssm:/token"] != "two" {
		t.Fatalf("a rotated secret gives %+v, %v", got, err)
	}
	fake.Inject(fakecloud.Fault{Op: "ssm:", Status: 403})
	if kept, err := RefreshSecrets(t.Context(), client, root, cfg, got); err == nil || !reflect.DeepEqual(kept.Secrets, got.Secrets) {
		t.Fatalf("with SSM refusing, got %+v, %v", kept, err)
	}
}
