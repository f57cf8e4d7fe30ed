package bed

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Busybox is the one image that a node has for pods.
const Busybox = "localhost/busybox:latest"

// Pod is a pod that was seen running.
type Pod struct {
	*corev1.Pod
	node *Node
}

var podsMade atomic.Int32

// RunPod runs an idle busybox pod on the node, with an emptyDir at /data, and waits until it is
// running. Edits change the pod before it is created.
func (n *Node) RunPod(t T, edits ...func(*corev1.Pod)) Pod {
	t.Helper()
	n.Until(t, `ctr -n k8s.io images import $(ctr --version | grep -q ' v\?2\.' && echo --local) /usr/share/bed/busybox.tar`)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", podsMade.Add(1)), Namespace: "default"},
		Spec: corev1.PodSpec{
			NodeName:    n.Name,
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Volumes:     []corev1.Volume{{Name: "data"}},
			Containers: []corev1.Container{{
				Name:            "main",
				Image:           Busybox,
				ImagePullPolicy: corev1.PullIfNotPresent,
				Command:         []string{"sh", "-c", "trap exit TERM; sleep inf & wait"},
				VolumeMounts:    []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
			}},
		},
	}
	for _, edit := range edits {
		edit(pod)
	}
	must(t, n.Cluster.Do(http.MethodPost, "/api/v1/namespaces/"+pod.Namespace+"/pods", pod, pod))
	running := Pod{pod, n}
	running.WaitRunning(t)
	return running
}

// Object returns the pod as the API server has it now.
func (p Pod) Object() (*corev1.Pod, error) {
	var pod corev1.Pod
	return &pod, p.node.Cluster.Do(http.MethodGet, "/api/v1/namespaces/"+p.Namespace+"/pods/"+p.Name, nil, &pod)
}

// WaitRunning waits until the pod's first container runs in the node's present boot, and takes
// that container as the one that [Pod.Exec] and [Pod.Undisturbed] mean.
func (p Pod) WaitRunning(t T) {
	t.Helper()
	Eventually(t, p.node.Patience(), func() error {
		pod, err := p.Object()
		if err != nil {
			return err
		}
		statuses := pod.Status.ContainerStatuses
		if len(statuses) == 0 || statuses[0].State.Running == nil {
			return fmt.Errorf("pod %s is %s: %s %+v", p.Name, pod.Status.Phase, pod.Status.Message, statuses)
		}
		*p.Pod = *pod
		if out, code := p.node.Try(t, p.exec("true")); code != 0 {
			return fmt.Errorf("pod %s has no live container: %s", p.Name, out)
		}
		return nil
	})
}

// Exec runs a shell script in the pod, without the help of kubelet or containerd.
func (p Pod) Exec(t T, script string) string {
	t.Helper()
	return p.node.Run(t, p.exec(script))
}

// Undisturbed fails the test unless the container that was seen running still runs.
func (p Pod) Undisturbed(t T) {
	t.Helper()
	if out, code := p.node.Try(t, p.exec("true")); code != 0 {
		t.Fatalf("the container of pod %s has stopped: %s", p.Name, out)
	}
}

func (p Pod) exec(script string) string {
	id := strings.TrimPrefix(p.Status.ContainerStatuses[0].ContainerID, "containerd://")
	return "runc --root /run/containerd/runc/k8s.io exec " + id + " sh -ec " + Quote(script)
}
