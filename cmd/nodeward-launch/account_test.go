package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/preflight"
	"github.com/nodeward/nodeward/test/fakecloud"
)

const (
	role       = "arn:aws:iam::111122223333:role/path/node"
	parameters = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/"
	a, b, c, d = "us-west-2a", "us-west-2b", "us-west-2c", "us-west-2d"
)

// startAccount returns an account whose replies have two items a page. EKS
// does not support its zone c.
func startAccount(t testing.TB) *fakecloud.Cloud {
	cloud := startCloud(t)
	api := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	api.Config.ErrorLog = log.New(io.Discard, "", 0)
	api.StartTLS()
	t.Cleanup(api.Close)
	cloud.Clusters["orchard"] = &fakecloud.Cluster{
		Endpoint: api.URL, CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}),
		CIDR: "172.20.0.0/16", Version: "1.34", AccessEntries: map[string]string{role: "EC2_LINUX", role + "2": "STANDARD"},
	}
	cloud.Catalog = fakecloud.Catalog{
		PageSize: 2,
		Regions:  []string{"us-east-1", "us-west-2"},
		Zones: []fakecloud.Zone{
			{Name: a}, {Name: b}, {Name: c, ID: "use1-az3"}, {Name: d}, {Name: "us-west-2e", State: "impaired"},
			{Name: "us-west-2-lax-1a", Type: "local-zone"}, {Name: "us-west-2-den-1a", Type: "local-zone", OptIn: "not-opted-in"},
		},
		Types: []fakecloud.Offer{
			{Name: "m5.large", Architecture: "x86_64", Zones: []string{a, b, c, d, "us-west-2e", "us-west-2-lax-1a"}},
			{Name: "m7g.large", Architecture: "arm64", Zones: []string{a, b, d}},
			{Name: "g5.xlarge", Architecture: "x86_64", GPUs: []string{"NVIDIA"}, Zones: []string{b, c, d}},
			{Name: "p5.48xlarge", Architecture: "x86_64", GPUs: []string{"NVIDIA"}, EFA: true, Zones: []string{a}},
		},
		Images: []fakecloud.Image{
			{ID: "ami-x86", Name: "amazon-eks-node-al2023-x86_64-standard-1.34-v1", Owner: "amazon", Architecture: "x86_64", Created: "2026-01"},
			{ID: "ami-older", Name: "amazon-eks-node-al2023-x86_64-standard-1.34-v0", Owner: "amazon", Architecture: "x86_64", Created: "2025-01"},
			{ID: "ami-newest", Name: "amazon-eks-node-al2023-x86_64-standard-1.34-v2", Owner: "amazon", Architecture: "x86_64", Created: "2026-02"},
			{ID: "ami-stranger", Name: "amazon-eks-node-al2023-x86_64-standard-1.34-v3", Architecture: "x86_64", Created: "2026-03"},
			{ID: "ami-arm", Name: "amazon-eks-node-al2023-arm64-standard-1.34-v1", Architecture: "arm64"},
			{ID: "ami-nvidia", Name: "amazon-eks-node-al2023-x86_64-nvidia-1.34-v1", Architecture: "x86_64"},
			{ID: "ami-ubuntu", Name: "ubuntu-eks/k8s_1.34/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-1", Owner: "099720109477", Architecture: "x86_64"},
			{ID: "ami-ahead", Name: "amazon-eks-node-al2023-x86_64-standard-1.35-v1", Architecture: "x86_64"},
			{ID: "ami-pending", Architecture: "x86_64", State: "pending"},
		},
		Subnets:   map[string]string{"subnet-a": a, "subnet-b": b},
		Templates: map[string][]fakecloud.Template{"lt-1": {{Image: "ami-arm", Type: "m7g.large", IMDSTags: "enabled"}}},
	}
	for variant, id := range map[string]string{"x86_64/standard": "ami-x86", "arm64/standard": "ami-arm", "x86_64/nvidia": "ami-nvidia"} {
		cloud.PutParameter(parameters+variant+"/recommended/image_id", id)
	}
	cloud.PutParameter("/aws/service/eks/optimized-ami/1.34/amazon-linux-2-gpu/recommended/image_id", "ami-nvidia")
	cloud.PutParameter("/aws/service/canonical/ubuntu/eks-pro/22.04/1.34/stable/current/arm64/hvm/ebs-gp2/ami-id", "ami-arm")
	return cloud
}

// checklist runs preflight, and returns lines of "check status: detail".
func checklist(t *testing.T, file string, args ...string) string {
	t.Helper()
	o := launch(file, append([]string{"preflight", "-f", "-", "--json"}, args...)...)
	var lines strings.Builder
	for _, check := range fromJSON[preflight.Report](t, o.out).Checks {
		fmt.Fprintf(&lines, "%s %s: %s\n", check.Name, check.Status, check.Detail)
	}
	equal(t, o.code == 1, strings.Contains(lines.String(), " fail: "))
	return lines.String()
}

func oneGroup(fields string) string {
	return eksctlHeader + "nodeGroups: [{name: g, " + fields + "}]\n"
}

// manyGroups has three types, three AMIs and one role among its groups.
func manyGroups(n int) string {
	text := eksctlHeader + "nodeGroups:\n"
	for i := range n {
		text += fmt.Sprintf("- {name: g%d, instanceType: %s, labels: {n: '%[1]d'}, iam: {instanceRoleARN: '%[3]s'}}\n", i, []string{"m5.large", "m7g.large", "g5.xlarge"}[i%3], role)
	}
	return text
}
