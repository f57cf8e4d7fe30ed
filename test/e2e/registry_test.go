package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func TestPullThroughMirror(t *testing.T) {
	t.Parallel()
	wantPullThroughMirror(t, bed.Container)
}

func TestPullThroughMirrorOnMachine(t *testing.T) {
	bed.Soak(t)
	wantPullThroughMirror(t, bed.Machine)
}

// wantPullThroughMirror pulls an image of docker.io's, where nodes have no way to that.
func wantPullThroughMirror(t *testing.T, boot func(bed.T, ...bed.Option) *bed.Node) {
	mirror, parameter := startRegistry(t), "/nodes/"+t.Name()
	bed.Shared(t).Cloud.PutParameter(parameter, registryPassword+"\n")
	n := boot(t, bed.Installed(), bed.AgentConfig(fmt.Sprintf(`
registries:
  docker.io:
    mirrors: ["http://%s", "https://%s"]
    ca: %q
    auth: {username: ci, password: {ssm: %s}}`, bed.Address(), mirror.host, mirror.ca, parameter)))
	n.WaitReady(t)
	n.WaitState(t, "ready")
	n.Expect(t, "journalctl -b -o cat _PID=1 | grep -c ^Reloading.$ || true", "0")
	mirror.push(t, n, "library/hello")
	n.Expect(t, "curl -s -o /dev/null -w '%{http_code}' --cacert /etc/containerd/certs.d/docker.io/ca.crt https://"+mirror.host+"/v2/", "401")

	pod := n.RunPod(t, func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "hello" })
	if got := pod.Exec(t, "cat /pulled"); got != "library/hello" {
		t.Errorf("the pod's image is %q", got)
	}

	daemons := n.Undisturbed(t, "containerd", "kubelet")
	n.WriteFile(t, "/etc/eks/nodeadm.d/quay.yaml", bed.AgentConfigDocument("registries: {quay.io: {mirrors: [https://quay.bed.test]}}"))
	n.Until(t, "grep quay.bed.test /etc/containerd/certs.d/quay.io/hosts.toml")
	n.WaitState(t, "ready")
	daemons(t)

	// An edit gives status, diff and the log a reason to speak of the file.
	n.Run(t, `nodeward pause 1h; sed -i "s|/var/lib/containerd|/edited|" /etc/containerd/config.toml`)
	n.Until(t, "(nodeward diff || true) | tee /run/diff.txt | grep config.toml")
	n.Run(t, "nodeward resume")
	n.Until(t, "grep /var/lib/containerd /etc/containerd/config.toml")
	wantHidden(t, n, "w0rd")
}

// TestMirrorWithPullSecret lets containerd pull through its transfer service, as
// it does for those who keep unpacked layers.
func TestMirrorWithPullSecret(t *testing.T) {
	bed.Soak(t)
	for name, setting := range map[string]string{"default": "", "list": `registry.config_path = "/etc/containerd/certs.d:/etc/docker/certs.d"`} {
		t.Run(name, func(t *testing.T) {
			mirror := startRegistry(t)
			n := bed.Join(t, bed.AgentConfig(fmt.Sprintf(`registries: {docker.io: {mirrors: ["https://%s"], ca: %q}}`, mirror.host, mirror.ca)),
				bed.NodeConfig(fmt.Sprintf("containerd: {config: %q}", "[plugins.'io.containerd.cri.v1.images']\ndiscard_unpacked_layers = false\n"+setting)))
			mirror.push(t, n, "library/hello")
			n.Cluster.Kubectl(t, "create", "secret", "docker-registry", "pull-"+name, "--docker-username=ci", "--docker-password="+registryPassword)
			n.RunPod(t, func(pod *corev1.Pod) {
				pod.Spec.Containers[0].Image, pod.Spec.ImagePullSecrets = "hello", []corev1.LocalObjectReference{{Name: "pull-" + name}}
			})
		})
	}
}

// TestContainerd1 has a fragment in containerd 2's spelling, with inline mirrors,
// and an image without the pause archive.
func TestContainerd1(t *testing.T) {
	t.Parallel()
	mirror := startRegistry(t)
	n := bed.Container(t, bed.Containerd1(), bed.Installed(), bed.Bake("rm /etc/eks/pause.tar"), bed.File("/etc/mirror.crt", mirror.ca),
		bed.NodeConfig(fmt.Sprintf(`
containerd:
  config: |
    [plugins."io.containerd.cri.v1.runtime"]
    max_container_log_line_size = 4321
    [plugins."io.containerd.cri.v1.images".registry]
    mirrors."*".endpoint = ["https://%s"]
    configs.%[1]q.tls.ca_file = "/etc/mirror.crt"`, mirror.host)),
		bed.AgentConfig(fmt.Sprintf("sandboxImage: registry.k8s.io/pause\nregistries: {%q: {auth: {username: ci, password: {kms: %s}}}}",
			mirror.host, fakecloud.Encrypt(registryPassword))))
	mirror.push(t, n, "pause")
	n.WaitReady(t)
	n.Until(t, "ctr -n k8s.io images list name==registry.k8s.io/pause:latest | grep pinned=pinned")
	n.WaitState(t, "ready")
	n.RunPod(t)
	n.Run(t, "containerd --version | grep ' 1\\.'; journalctl -u containerd | grep -q MaxContainerLogLineSize:4321")
	wantHidden(t, n, "w0rd")
}

// wantHidden fails if a secret is in a log, in any output, or in a file that
// someone other than root can read.
func wantHidden(t *testing.T, n *bed.Node, secret string) {
	t.Helper()
	object, err := n.Object()
	if err != nil {
		t.Fatal(err)
	}
	_, metrics := n.Get(t, "/metrics")
	places := map[string]string{
		"the console": n.Console(t), "the Node": object.String(), "the metrics": metrics,
		"Events": n.Cluster.Kubectl(t, "get", "events", "-A", "-o", "json"),
	}
	for _, command := range []string{
		"journalctl --sync; journalctl -o export", "systemctl show '*'; systemctl show-environment", "cat /proc/*/cmdline || true",
		"nodeward status --json", "nodeward diff || true", "nodeward history", "nodeward config dump",
	} {
		places[command] = n.Run(t, command)
	}
	for place, text := range places {
		if i := strings.Index(text, secret); i >= 0 {
			t.Errorf("a secret shows in %s: %q", place, text[max(i-200, 0):i+len(secret)])
		}
	}
	search := "grep -rlsF -D skip " + secret + " /etc /run /tmp /var/tmp /var/log /var/lib/nodeward"
	n.Run(t, "test -n \"$("+search+")\"") // The search does find it, for root.
	n.Expect(t, "setpriv --reuid nobody --regid nogroup --clear-groups "+search+" || true", "")
}
