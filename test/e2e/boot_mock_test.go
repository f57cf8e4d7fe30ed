package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

// TestAmazonsMetadataMock boots a node whose IMDS is AWS's own mock, lest the agent depend on a
// habit of this project's fake.
func TestAmazonsMetadataMock(t *testing.T) {
	t.Parallel()
	address := bed.Address()
	n := bed.Join(t,
		bed.File("/etc/systemd/system/service.d/mock.conf", "[Service]\nEnvironment=AWS_EC2_METADATA_SERVICE_ENDPOINT=http://"+address+"\n"),
		bed.BeforeBoot(func(n *bed.Node) { startMetadataMock(t, n, address) }))

	// The zone is the mock's own.
	if got, want := n.WaitReady(t).Spec.ProviderID, "aws:///us-east-1f/"+n.ID; got != want {
		t.Errorf("provider ID %q, want %q", got, want)
	}
	n.WaitLabel(t, "tags.nodeward.dev/mock", "test-tag")
	n.WaitState(t, "ready")
}

// startMetadataMock leaves the mock its defaults, but for what the node's cluster must recognize.
func startMetadataMock(t *testing.T, n *bed.Node, address string) {
	type object = map[string]any
	key, secret, token := n.Instance.Credentials()
	config, err := json.Marshal(object{
		"metadata": object{
			"paths": object{"tags-instance-test": "/latest/meta-data/tags/instance/nodeward:label:mock"},
			"values": object{
				"instance-id": n.ID, "local-ipv4": n.IP,
				"iam-security-credentials": object{
					"Code": "Success", "AccessKeyId": key, "SecretAccessKey": secret, "Token": token,
					"Expiration": time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
				},
			},
		},
		"dynamic": object{"values": object{"instance-identity-document": object{
			"instanceId": n.ID, "privateIp": n.IP, "instanceType": "m4.xlarge", "region": "us-east-1", "availabilityZone": "us-east-1f",
		}}},
		"userdata": object{"values": object{"userdata": n.Instance.UserData}},
	})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "mock.json")
	if err := os.WriteFile(file, config, 0o600); err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(address)
	bed.Start(t, bed.Program(t, "ec2-metadata-mock"), "--config-file", file, "--imdsv2", "--hostname", host, "--port", port,
		"--mock-delay-sec=3600", "--rebalance-delay-sec=3600", "--asg-termination-delay-sec=3600")
	bed.Eventually(t, time.Minute, func() error {
		reply, err := http.Get("http://" + address)
		if err != nil {
			return err
		}
		return reply.Body.Close()
	})
}
