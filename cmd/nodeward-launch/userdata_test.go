package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/nodeward/nodeward/agent/userdata"
	"github.com/nodeward/nodeward/test/fakecloud"
)

// noise returns text that gzip cannot shrink below size.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func withFile(content string) string {
	return agentHeader + "  host: {files: [{path: /etc/large, content: " + content + "}]}\n"
}

func TestDetailsComeFromEKS(t *testing.T) {
	cloud, want := startCloud(t), checked(t, readFile(t, plain)).Node.Cluster
	args := []string{"userdata", "-f", clusterFile, "--nodegroup", "batch"}
	launch("", args...).refused(t, "No cluster found", "with another -f")

	cloud.Update(func() {
		cloud.Clusters["orchard"] = &fakecloud.Cluster{Endpoint: want.APIServerEndpoint, CA: want.CertificateAuthority, CIDR: want.CIDR, Version: "1.34"}
	})
	equal(t, checked(t, launch("", args...).ok(t)).Node.Cluster, want)
	given := launch(nodeHeader+"  cluster: {apiServerEndpoint: 'https://proxy.example.com'}", append(args, "-f", "-")...).ok(t)
	equal(t, checked(t, given).Node.Cluster.APIServerEndpoint, "https://proxy.example.com")

	calls := cloud.Count("")
	launch("", append(args, "-f", plain)...).ok(t)
	launch(withFile("a"), "userdata", "-f", "-", "--fragment").ok(t)
	launch(withFile("a"), "userdata", "-f", "-").refused(t, "name no cluster")
	equal(t, cloud.Count(""), calls)

	cloud.Update(func() { cloud.Clusters["orchard"].CIDR = "" })
	launch("", args...).refused(t, "cidr: is missing")
}

// A node with nodeadm reads only the first part.
func TestLabelsAndTaintsAreInTheNodeConfig(t *testing.T) {
	parts, err := userdata.Decode([]byte(generate(agentHeader + "  node: {labels: {zone: <zone>}, taints: ['a=b:NoSchedule']}").ok(t)))
	equal(t, err, nil)
	equal(t, []string{parts[0].Type, parts[1].Type}, []string{userdata.NodeConfigType, userdata.AgentConfigType})
	contains(t, string(parts[0].Body), "--node-labels=team=pears\n", "--register-with-taints=a=b:NoSchedule\n")
	contains(t, string(parts[1].Body), "zone: <zone>")
}

func TestRefusals(t *testing.T) {
	const cloudConfig = "#cloud-config\npackages: [jq]\n"
	contains(t, generate(cloudConfig).ok(t), "Content-Type: text/cloud-config\n\n"+cloudConfig)
	generate(cloudConfig, format("ignition")...).refused(t, "use --format mime")
	generate("#cloud-config\nruncmd:\n\t- date\n").refused(t, "stdin:3: is not valid YAML: a tab")
	generate("").refused(t, "stdin: is empty")
	generate("#!/bin/sh\necho \xe9\n").refused(t, "not UTF-8")
	generate(strings.Repeat("#", userdata.MaxSize+1)).refused(t, "larger than the limit")
	generate(nodeHeader+"  kublet: {}").refused(t, "stdin:4: spec.kublet: unknown field")
	generate(withFile("<redacted>")).refused(t, "stdin:4", "redacted")
	generate("#!/bin/sh\n/etc/eks/bootstrap.sh orchard --local-disks raid7\n").refused(t, "script 1:2", "--local-disks")
	generate(withFile("a"), "--nodegroup", "a").refused(t, "needs an eksctl ClusterConfig")
	generate(withFile("a"), "--s3", "bucket/prefix").refused(t, "wants s3://bucket/prefix")
	generate(withFile("a"), "--format", "ignition").refused(t, "--binary-url and --binary-checksum")
	generate(withFile("a"), append(format("ignition"), "--binary-checksum", "abc")...).refused(t, "SHA-256")
	generate(withFile("a"), append(format("ignition"), "--binary-url", "ftp://example.com/a")...).refused(t, "Ignition's validation", "invalid url scheme")
	generate(readFile(t, clusterFile), "--nodegroup", "managed", "--format", "cloud-config").refused(t, "use --format mime")
}

func TestIgnition(t *testing.T) {
	c, _, err := ignition.Parse([]byte(generate(agentHeader+"  host: {cgroups: v1}", format("ignition")...).ok(t)))
	equal(t, err, nil)
	binary, config := c.Storage.Files[0], c.Storage.Files[1]
	equal(t, []string{binary.Path, *binary.Contents.Source, *binary.Contents.Verification.Hash}, []string{"/opt/bin/nodeward", "https://example.com/nodeward", "sha256-" + checksum})
	equal(t, []int{*binary.Mode, *config.Mode}, []int{0o755, 0o600})
	equal(t, slices.Contains(c.KernelArguments.ShouldExist, types.KernelArgument("systemd.unified_cgroup_hierarchy=0")), true)
	contains(t, *c.Systemd.Units[0].Contents, "ExecStart=/opt/bin/nodeward install --config-source file://"+config.Path+"\n")
}

func TestGzipOnlyWhereItIsNeededAndRead(t *testing.T) {
	large := withFile(strings.Repeat("pear", 10_000))
	for _, name := range formats {
		data := generate(large, format(name)...).ok(t)
		equal(t, strings.HasPrefix(data, "\x1f\x8b"), name != "ignition")
		equal(t, len(data) <= 16384, true)
	}
	generate(large, "--fragment").refused(t, "--s3")
	generate(large, "-f", clusterFile, "--nodegroup", "managed").refused(t, "--s3")
}

func TestPointer(t *testing.T) {
	cloud := startCloud(t)
	cloud.PutParameter("/pool", agentHeader+"  node: {labels: {team: plums}}")
	large := withFile(noise(20_000)) + "  sources: ['ssm:///pool']\n---\n" + nodeHeader + "  instance: {environment: {default: {HTTPS_PROXY: 'http://proxy:3128', OTHER: x}}}"
	generate(large).refused(t, "over EC2's limit of 16 KB", "--s3 s3://bucket/prefix")
	generate("#!/bin/sh\n# "+noise(20_000), "--s3", "s3://pools/a").refused(t, "cannot move scripts")
	generate(withFile("small"), "--s3", "s3://pools/a").ok(t)
	equal(t, cloud.Count("s3:"), 0)

	for _, name := range formats {
		data := generate(large, append(format(name), "--s3", "s3://pools/a/")...).ok(t)
		pointer, _ := decoded(t, data)
		object := cloud.Objects[strings.TrimPrefix(pointer.Agent.Sources[0], "s3://")]
		equal(t, pointer.Agent.Sources, []string{fmt.Sprintf("s3://pools/a/%x.yaml", sha256.Sum256(object)), "ssm:///pool"})
		equal(t, pointer.Node.Instance.Environment["default"], map[string]string{"HTTPS_PROXY": "http://proxy:3128"})
		whole, _ := decoded(t, data, "--follow")
		equal(t, whole.Agent.Host.Files[0].Content.Literal, noise(20_000))
		equal(t, whole.Agent.Node.Labels["team"], "plums")
	}
	equal(t, len(cloud.Objects), 1)

	cloud.Inject(fakecloud.Fault{Op: "s3:", Status: http.StatusForbidden})
	generate(large, "--s3", "s3://pools/a").refused(t, "s3:PutObject: AccessDenied")
}
