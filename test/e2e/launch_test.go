package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeward/nodeward/test/bed"
)

// workstation runs the nodeward-launch that the bed has built, against one AWS endpoint.
type workstation string

func (w workstation) try(stdin string, args ...string) (out, messages string, err error) {
	cmd := exec.Command("../../bin/nodeward-launch", args...)
	cmd.Env = []string{
		"AWS_ENDPOINT_URL=" + string(w), "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:1",
		"AWS_ACCESS_KEY_ID=AKIAOPERATOR", "AWS_SECRET_ACCESS_KEY=secret", "AWS_REGION=us-west-2",
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	return string(stdout), stderr.String(), err
}

func (w workstation) run(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	out, messages, err := w.try(stdin, args...)
	if err != nil {
		t.Fatalf("nodeward-launch %s: %v\n%s%s", strings.Join(args, " "), err, out, messages)
	}
	return out
}

func launchFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// launchAgentConfig has a secret, and a file with the given content.
func launchAgentConfig(content string) string {
	return bed.AgentConfigDocument(`
host:
  files:
    - {path: /etc/launch/key, mode: "0600", content: hunter2}
    - {path: /etc/launch/bulk, content: "` + content + `"}`)
}

// incompressible is too large for user data, even with gzip.
func incompressible() string {
	data := make([]byte, 20_000)
	_, _ = rand.Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

const launchClusterFile = `
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: %s, region: us-west-2}
nodeGroups:
  - name: batch
    labels: {team: pears}
    taints: {dedicated: "batch:NoSchedule"}
    maxPodsPerNode: 17
    preBootstrapCommands:
      - echo "kubelet is $(systemctl is-active kubelet)" >>/var/tmp/commands; false
      - echo 'süß 梨' >>/var/tmp/commands
`

// joinedAsAsked checks a node against launchClusterFile.
func joinedAsAsked(t *testing.T, node *bed.Node) {
	t.Helper()
	object := node.WaitReady(t)
	taint := corev1.Taint{Key: "dedicated", Value: "batch", Effect: corev1.TaintEffectNoSchedule}
	if object.Labels["team"] != "pears" || object.Labels["alpha.eksctl.io/nodegroup-name"] != "batch" ||
		!slices.Contains(object.Spec.Taints, taint) || object.Status.Capacity.Pods().Value() != 17 {
		t.Errorf("the Node has the labels %v, the taints %v and room for %v pods", object.Labels, object.Spec.Taints, object.Status.Capacity.Pods())
	}
	node.Expect(t, "cat /var/tmp/commands", "kubelet is inactive\nsüß 梨")
}

func TestLaunchedNodesJoin(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, format, bulk string
		soak               bool
	}{
		{"mime", "mime", "grüß 梨", false},
		{"cloud-config with a pointer", "cloud-config", incompressible(), false},
		{"mime with a pointer", "mime", incompressible(), true},
		{"cloud-config", "cloud-config", "grüß 梨", true},
		{"mime in gzip", "mime", strings.Repeat("pear", 10_000), true},
		{"cloud-config in gzip", "cloud-config", strings.Repeat("pear", 10_000), true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.soak {
				bed.Soak(t)
			}
			t.Parallel()
			node := bed.Join(t, bed.CloudInit(), bed.UserData(func(n *bed.Node) string {
				data := workstation(n.CloudURL).run(t, fmt.Sprintf(launchClusterFile, n.Cluster.Name), "userdata", "--format", test.format,
					"-f", "-", "-f", launchFile(t, launchAgentConfig(test.bulk)), "--s3", "s3://pools/batch", "--kms-key", "alias/nodes")
				if strings.Contains(data, "hunter2") || strings.Contains(data, "s3://pools/batch/") != strings.Contains(test.name, "pointer") {
					t.Fatalf("the user data has the secret, or the wrong form:\n%s", data)
				}
				return data
			}))
			joinedAsAsked(t, node)
			node.WaitState(t, "ready")
			node.Expect(t, "stat -c %a /etc/launch/key; cat /etc/launch/key", "600\nhunter2")
			node.Expect(t, "cat /etc/launch/bulk", test.bulk)
		})
	}
}

// One launch template serves a stock AMI too, which skips the AgentConfig.
func TestLaunchedMIMESuitsNodeadm(t *testing.T) {
	t.Parallel()
	node := bed.Container(t, bed.Nodeadm(t), bed.CloudInit(), bed.UserData(func(n *bed.Node) string {
		return workstation(n.CloudURL).run(t, fmt.Sprintf(launchClusterFile, n.Cluster.Name), "userdata",
			"-f", "-", "-f", launchFile(t, launchAgentConfig("grüß 梨")), "--kms-key", "alias/nodes")
	}))
	node.Until(t, "test -e /var/lib/cloud/instance/boot-finished")
	node.Run(t, "nodeadm init")
	joinedAsAsked(t, node)
}

func TestLaunchBuildsForMacOS(t *testing.T) {
	bed.Soak(t) // It compiles the AWS SDK again.
	bed.Host(t, "env", "GOOS=darwin", "GOARCH=arm64", "go", "build", "-o", os.DevNull, "../../cmd/nodeward-launch")
}

func TestLaunchedExamplesPassConfigCheck(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/userdata/clusterconfig/*.yaml")
	if len(paths) == 0 {
		t.Skip("no samples in ../shared/userdata")
	}
	t.Parallel()
	node := bed.Container(t, bed.Bake("dpkg -x "+bed.PackagePath+" /opt/nodeward"))
	offline, details := workstation("http://127.0.0.1:1"), launchFile(t, node.Cluster.NodeConfig())
	for _, path := range paths {
		_, messages, _ := offline.try("", "userdata", "-f", path, "-f", details)
		_, groups, _ := strings.Cut(strings.TrimSpace(messages), "--nodegroup: ")
		for group := range strings.SplitSeq(groups, ", ") {
			node.WriteFile(t, "/run/user-data", offline.run(t, "", "userdata", "-f", path, "-f", details, "--nodegroup", group))
			t.Logf("%s %s: %s", filepath.Base(path), group, node.Run(t, "/opt/nodeward/usr/bin/nodeward config check /run/user-data"))
		}
	}
}

// The override is the one that eksctl asks of a custom Amazon Linux 2 AMI.
func TestLaunchedOverrideCallsBootstrap(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	node := bed.Join(t, bed.CloudInit(), bed.UserData(func(n *bed.Node) string {
		return workstation(n.CloudURL).run(t, fmt.Sprintf(launchClusterFile, n.Cluster.Name)+`    amiFamily: AmazonLinux2
    overrideBootstrapCommand: |
      #!/bin/bash
      source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh
      /etc/eks/bootstrap.sh "$CLUSTER_NAME" --apiserver-endpoint "$API_SERVER_URL" --b64-cluster-ca "$B64_CLUSTER_CA" \
        --kubelet-extra-args "--node-labels=$NODE_LABELS,by=script --register-with-taints=$NODE_TAINTS"
`, "userdata", "-f", "-")
	}))
	joinedAsAsked(t, node)
	node.WaitLabel(t, "by", "script")
	node.WaitLabel(t, "alpha.eksctl.io/instance-id", node.ID)
}
