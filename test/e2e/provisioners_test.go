package e2e

import (
	"encoding/base64"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestProvisioners boots what other tools emit, read from a folder beside the repository.
func TestProvisioners(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	for files, want := range map[string]struct {
		maxPods    int64
		label, dns string
	}{
		"karpenter-al2.mime":                              {110, "karpenter.sh/capacity-type", ""},
		"karpenter-docs-al2.mime":                         {110, "karpenter.sh/nodepool", "10.100.0.10"},
		"karpenter-al2023-script.mime":                    {110, "karpenter.sh/capacity-type", ""},
		"mng-al2.mime":                                    {20, "eks.amazonaws.com/nodegroup", "172.20.0.10"},
		"mng-al2023-header-without-blank-line.mime":       {29, "eks.amazonaws.com/nodegroup", "172.20.0.10"},
		"eksctl-al2-managed-custom-ami.mime":              {58, "kubernetes.io/os", ""},
		"eksctl-al2-managed-max-pods.mime + mng-al2.mime": {142, "eks.amazonaws.com/nodegroup", "172.20.0.10"},
		"eksctl-al2023-self-managed.mime":                 {58, "alpha.eksctl.io/nodegroup-name", "10.100.0.10"},
		"terraform-al2-self-managed.sh":                   {58, "node.kubernetes.io/lifecycle", "172.16.0.10"},
		"terraform-al2023-custom-ami.mime":                {58, "kubernetes.io/os", "192.168.0.10"},
	} {
		t.Run(files, func(t *testing.T) {
			userData := provisionersOutput(t, strings.Split(files, " + "))
			underBothOrders(t, "", func(t *testing.T, order bed.Option) {
				n := bed.Container(t, bed.Installed(), order, bed.UserData(func(*bed.Node) string { return userData }))
				wantBooted(t, n, want.maxPods)
				wantStarts(t, n, 1, 1)
				node := n.WaitReady(t)
				if node.Labels[want.label] == "" {
					t.Errorf("the Node lacks the label %s", want.label)
				}
				for _, taint := range regexp.MustCompile(`karpenter.sh/unregistered`).FindAllString(userData, 1) {
					n.Cluster.Kubectl(t, "taint", "node", n.Name, taint+"-") // It fails unless the taint is there.
				}
				if want.dns != "" {
					n.RunPod(t).Exec(t, "grep 'nameserver "+want.dns+"' /etc/resolv.conf")
				}
			})
		})
	}
}

// provisionersOutput joins samples as EKS joins a launch template's user data with its own,
// and points them to the test's cluster.
func provisionersOutput(t *testing.T, files []string) (text string) {
	t.Helper()
	for i, file := range files {
		data, err := os.ReadFile("../../../shared/userdata/" + file)
		if err != nil {
			t.Skip("no samples in ../shared/userdata")
		}
		if text += string(data); i > 0 {
			text = regexp.MustCompile(`--//--\s*MIME-Version.*\nContent-Type.*\n\n`).ReplaceAllString(text, "")
		}
	}
	cluster := bed.Shared(t)
	for pattern, with := range map[string]string{
		`(B64_CLUSTER_CA=|certificateAuthority: |--b64-cluster-ca ')[\w+/=-]+`:  "${1}" + base64.StdEncoding.EncodeToString(cluster.CA),
		`(API_SERVER_URL=|apiServerEndpoint: |--apiserver-endpoint ')[\w:/.-]+`: "${1}" + cluster.Endpoint,
		`(?m)(^    name: |^/etc/eks/bootstrap.sh '?)[\w-]+`:                     "${1}" + cluster.Name,
		`%s`: "a",
		// cloud-init cannot run a script that names no interpreter.
		`\n\r?\n(date|echo (?:hello|"All))`: "\n\n#!/bin/sh\n$1",
		// kubelet has had no such gate since 1.33.
		`DisableKubeletCloudCredentialProviders`: "GracefulNodeShutdown",
	} {
		text = regexp.MustCompile(pattern).ReplaceAllString(text, with)
	}
	return text
}
