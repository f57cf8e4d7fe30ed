// Command demo boots a node on this machine, with no AWS account, and shows what nodeward does.
package main

import (
	"fmt"
	"strings"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func main() { bed.Enter(func() int { return perform(tour) }) }

func tour(s *stage) {
	s.scene("A cluster", "etcd and kube-apiserver are real; only AWS is a fake. Nothing here has a route out.")
	cluster := bed.Shared(s)
	kubectl := func(args string) { s.show("kubectl "+args, cluster.Kubectl(s, strings.Fields(args)...)) }
	kubectl("get namespaces")

	s.scene("An instance", "It has systemd, containerd and kubelet, none of them set up, and the user data that nodeadm takes.")
	node := bed.Container(s)
	run := func(script string) { s.show("node# "+script, node.Run(s, script)) }
	s.show("user data", shorten(cluster.NodeConfig()))

	s.scene("It joins", "The agent writes the daemons' files, starts them, and stays.")
	node.InstallPackage(s)
	s.show("node# dpkg -i nodeward.deb", "")
	s.timed("Ready", func() {
		run("systemctl start nodeward")
		node.WaitReady(s)
	})
	kubectl("get nodes")

	s.scene("A pod runs", "")
	var pod bed.Pod
	s.timed("Running", func() { pod = node.RunPod(s) })
	kubectl("get pods")
	daemons := node.Undisturbed(s, "containerd", "kubelet")

	s.scene("A broken file heals", "kubelet would not survive its next restart with this config.")
	const config = "/etc/kubernetes/kubelet/config.json"
	whole := node.Run(s, "sha256sum "+config)
	s.timed("Healed", func() {
		run("echo oops >" + config)
		node.Until(s, "sha256sum --check <<<"+bed.Quote(whole))
	})
	run("head -n 4 " + config)
	run("journalctl -o cat -u nodeward -n 1")

	s.scene("A tag becomes a label", "The agent polls the instance's tags.")
	s.timed("Labelled", func() {
		s.show("tag "+node.ID+" with nodeward:label:team=payments", "")
		node.Update(func(i *fakecloud.Instance) { i.Tags["nodeward:label:team"] = "payments" })
		node.WaitLabel(s, "tags.nodeward.dev/team", "payments")
	})
	kubectl("get nodes -L tags.nodeward.dev/team")

	daemons(s)
	pod.Undisturbed(s)
	s.scene("Nothing was restarted", "Not kubelet, not containerd, not the pod. The node and the cluster go with this process.")
	run("nodeward status")
}

// shorten cuts lines that would wrap.
func shorten(text string) string {
	var short strings.Builder
	for line := range strings.Lines(text) {
		if len(line) > 72 {
			line = fmt.Sprintf("%.68s...\n", line)
		}
		short.WriteString(line)
	}
	return short.String()
}
