package bed

import (
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
)

// Object returns the node's Node, or an error while there is none.
func (n *Node) Object() (*corev1.Node, error) {
	var node corev1.Node
	return &node, n.Cluster.Do(http.MethodGet, "/api/v1/nodes/"+n.Name, nil, &node)
}

// WaitObject waits until check accepts the node's Node, and returns that.
func (n *Node) WaitObject(t T, check func(*corev1.Node) error) (node *corev1.Node) {
	t.Helper()
	Eventually(t, n.Patience(), func() (err error) {
		if node, err = n.Object(); err != nil {
			return err
		}
		return check(node)
	})
	return node
}

// WaitReady waits until the kubelet of the present boot has reported the Node as Ready.
func (n *Node) WaitReady(t T) *corev1.Node {
	t.Helper()
	boot := n.Run(t, "cat /proc/sys/kernel/random/boot_id")
	return n.WaitObject(t, func(node *corev1.Node) error {
		if node.Status.NodeInfo.BootID != boot {
			return fmt.Errorf("%s has not reported since it booted", n.Name)
		}
		if ready := Condition(node, corev1.NodeReady); ready.Status != corev1.ConditionTrue {
			return fmt.Errorf("%s is not Ready: %s", n.Name, ready.Message)
		}
		return nil
	})
}

// WaitLabel waits until the Node has a label with this value, or for "" until it lacks it.
func (n *Node) WaitLabel(t T, key, value string) {
	t.Helper()
	n.WaitObject(t, func(node *corev1.Node) error {
		if got := node.Labels[key]; got != value {
			return fmt.Errorf("label %s is %q, want %q", key, got, value)
		}
		return nil
	})
}

// Condition returns one of a Node's conditions, or the zero value.
func Condition(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.NodeCondition{}
}
