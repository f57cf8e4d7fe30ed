package e2e

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/test/bed"
)

// TestNodeIdentity checks the agent's requests against a real API server's
// rules for nodes. There is no kubelet, so an evicted pod stays, as terminating.
func TestNodeIdentity(t *testing.T) {
	cluster := bed.Shared(t)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", bed.Serve(t, cluster.Cloud))
	name, ctx := cluster.Cloud.Default.PrivateDNSName, t.Context()
	client := kube.New(config.Cluster{Name: cluster.Name, APIServerEndpoint: cluster.Endpoint, CertificateAuthority: cluster.CA}, name, cloud.New(t.TempDir()))
	type object = map[string]any
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	admin := func(method, path string, body any) { t.Helper(); check(cluster.Do(method, path, body, nil)) }
	node := func() (n corev1.Node) { check(cluster.Do(http.MethodGet, "/api/v1/nodes/"+name, nil, &n)); return n }

	check(client.Ping(ctx))
	if _, err := client.LeaseRenewed(ctx); !errors.Is(err, kube.ErrNotRegistered) || !errors.Is(client.Registered(ctx), kube.ErrNotRegistered) {
		t.Fatalf("before registration: %v", err)
	}
	admin(http.MethodPost, "/api/v1/nodes", object{
		"metadata": object{"name": name, "labels": object{"theirs": "1"}}, "status": object{"conditions": []object{{"type": "Ready", "status": "True"}}},
	})
	defer admin(http.MethodDelete, "/api/v1/nodes/"+name, nil)

	change, err := resource.NodeLabels{Labels: map[string]string{"node-role.kubernetes.io/x": "", "ours": "1"}}.Check(ctx, &resource.Machine{Node: client})
	check(err)
	if err, labels := change.Apply(ctx), node().Labels; !errors.Is(err, resource.ErrSkipped) || len(labels) != 2 || labels["ours"] != "1" {
		t.Errorf("with a forbidden label: %v, %v", labels, err)
	}

	condition := kube.Condition{Type: "Example", Status: true, Reason: "Because"}
	check(errors.Join(client.SetGeneration(ctx, "7"), client.SetCondition(ctx, condition), client.Event(ctx, kube.Warning, "Something", "happened")))
	before := node()
	check(client.SetCondition(ctx, condition))
	if n := node(); len(n.Status.Conditions) != 2 || n.Annotations[kube.GenerationAnnotation] != "7" || n.ResourceVersion != before.ResourceVersion {
		t.Errorf("after reporting: %+v", n)
	}
	if described := cluster.Kubectl(t, "describe", "node", name); !strings.Contains(described, "happened") {
		t.Errorf("kubectl does not show the Event:\n%s", described)
	}

	for _, theirs := range []bool{false, true} {
		admin(http.MethodPatch, "/api/v1/nodes/"+name, object{"spec": object{"unschedulable": theirs}})
		check(client.Cordon(ctx, "Test"))
		cordoned := node().Spec.Unschedulable
		check(client.Uncordon(ctx))
		if n := node(); !cordoned || n.Spec.Unschedulable != theirs || n.Annotations[kube.CordonAnnotation] != "" {
			t.Errorf("with another's cordon %v: cordoned %v, then %+v", theirs, cordoned, n)
		}
	}

	const pods = "/api/v1/namespaces/kube-public/pods"
	for pod, owner := range map[string]string{"plain": "ReplicaSet", "daemon": "DaemonSet", "guarded": "ReplicaSet"} {
		admin(http.MethodPost, pods, object{
			"metadata": object{"name": pod, "labels": object{"app": pod}, "ownerReferences": []object{{"apiVersion": "apps/v1", "kind": owner, "name": "x", "uid": "x"}}},
			"spec":     object{"nodeName": name, "containers": []object{{"name": "main", "image": "none"}}},
		})
		defer admin(http.MethodDelete, pods+"/"+pod+"?gracePeriodSeconds=0", nil)
		admin(http.MethodPatch, pods+"/"+pod+"/status", object{"status": object{"phase": "Running", "conditions": []object{{"type": "Ready", "status": "True"}}}})
	}
	const budgets = "/apis/policy/v1/namespaces/kube-public/poddisruptionbudgets"
	admin(http.MethodPost, budgets, object{"metadata": object{"name": "guard"}, "spec": object{"minAvailable": 1, "selector": object{"matchLabels": object{"app": "guarded"}}}})
	defer admin(http.MethodDelete, budgets+"/guard", nil)
	left, err := client.Drain(ctx)
	leaving := cluster.Kubectl(t, "-n", "kube-public", "get", "pods", "-o", "jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}")
	if left != 2 || kube.Code(err) != http.StatusTooManyRequests || leaving != "plain" {
		t.Errorf("the drain left %d pods, with %v; leaving: %s", left, err, leaving)
	}
}
