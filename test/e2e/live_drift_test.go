package e2e

import (
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/resource/format"
	"github.com/nodeward/nodeward/test/bed"
)

// editContainerd rewrites containerd's config whole and in place, as a program that parsed it does.
func (n liveNode) editContainerd(t *testing.T, edit func(format.Tree)) {
	tree, err := format.TOML.Parse([]byte(n.ReadFile(t, liveContainerd)))
	if err != nil {
		t.Fatal(err)
	}
	edit(tree)
	content, err := format.TOML.Encode(tree)
	if err != nil {
		t.Fatal(err)
	}
	n.Run(t, "printf %s "+bed.Quote(string(content))+" >"+liveContainerd)
}

// TestSharedContainerdConfig makes the edits of `nvidia-ctk runtime configure
// --set-as-default --cdi.enabled`, which copies runc's settings to a runtime of its own.
func TestSharedContainerdConfig(t *testing.T) {
	n := joinLive(t)
	cri := func(path ...string) format.Key {
		return append(format.Key{"plugins", "io.containerd.cri.v1.runtime"}, path...)
	}
	runcCgroup := cri("containerd", "runtimes", "runc", "options", "SystemdCgroup")
	kept := func(t *testing.T) {
		n.Until(t, "grep -c 'SystemdCgroup = true' "+liveContainerd+" | grep -x 2")
		n.says(t, "containerd config dump", 0, "default_runtime_name = 'nvidia'", "/usr/local/nvidia/toolkit/nvidia-container-runtime", "/etc/containerd/conf.d/*.toml")
		n.WaitState(t, "ready", "add-on", "nvidia")
	}
	n.step(t, "the toolkit edits, and restarts containerd itself", 1, 0, func(t *testing.T) {
		n.editContainerd(t, func(tree format.Tree) {
			tree["imports"] = []any{"/etc/containerd/conf.d/*.toml"}
			cri("enable_cdi").Set(tree, true)
			cri("containerd", "default_runtime_name").Set(tree, "nvidia")
			cri("containerd", "runtimes", "nvidia").Set(tree, format.Tree{
				"runtime_type": "io.containerd.runc.v2",
				"options":      format.Tree{"BinaryName": "/usr/local/nvidia/toolkit/nvidia-container-runtime", "SystemdCgroup": true},
			})
		})
		n.Run(t, "systemctl restart containerd")
		kept(t)
	})
	n.step(t, "a flipped SystemdCgroup is put back", 0, 0, func(t *testing.T) {
		n.editContainerd(t, func(tree format.Tree) { runcCgroup.Set(tree, false) })
		kept(t)
		n.Run(t, "grep -r 'SystemdCgroup = false' /var/lib/nodeward/overwritten")
	})
	n.step(t, "a removed folder comes back with the edits", 0, 0, func(t *testing.T) {
		n.Run(t, "rm -r /etc/containerd || :") // The agent may be filling it again before rm is done.
		kept(t)
	})
	n.step(t, "a live change keeps them", 1, 0, func(t *testing.T) {
		n.WriteFile(t, liveDropIn, bed.NodeConfigDocument("containerd: {config: \"[debug]\\nlevel = 'warn'\"}"))
		n.says(t, "nodeward reconcile", 0, "containerd restarted")
		n.Run(t, "grep \"level = 'warn'\" "+liveContainerd)
		kept(t)
	})
}

func TestDrift(t *testing.T) {
	const theirs = "/etc/example.conf"
	n := joinLive(t, bed.File(theirs, "the image's"), bed.AgentConfig(`
host: {sysctls: {net.core.somaxconn: "4321"}, units: [{name: example.service, content: "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n"}]}
drift: {paths: {/etc/containerd/base-runtime-spec.json: report, /etc/eks/image-credential-provider/config.json: ignore}}`))
	whole := func(t *testing.T) {
		n.Until(t, "test ! -L "+liveKubelet+" && stat -c %U:%a "+liveKubelet+" | grep -x root:644 && grep -q 'maxPods\": 58' "+liveKubelet)
	}
	n.step(t, "owner, link and folder", 0, 0, func(t *testing.T) {
		for _, damage := range []string{"chown nobody", "ln -sf /etc/hostname", "rm -r /etc/kubernetes || :"} {
			n.Run(t, damage+" "+liveKubelet)
			whole(t)
		}
		n.waitEvent(t, "DriftRepaired")
	})
	n.step(t, "another layout is no drift", 0, 0, func(t *testing.T) {
		n.Expect(t, "sed -i 's/^ *//' "+liveKubelet+"; nodeward reconcile >/dev/null; grep -c '^ ' "+liveKubelet+" || true", "0")
	})
	n.step(t, "report and ignore", 0, 0, func(t *testing.T) {
		const paths = "/etc/containerd/base-runtime-spec.json /etc/eks/image-credential-provider/config.json"
		n.Run(t, "chmod 600 "+paths+"; nodeward reconcile")
		n.Expect(t, "stat -c %a "+paths, "600\n600")
		if drift := n.status(t).Drift; len(drift) != 1 || drift[0].Why != "report" {
			t.Errorf("drift %+v, want one that is reported", drift)
		}
		n.Run(t, "chmod 644 "+paths)
	})
	n.step(t, "units and sysctls", 0, 0, func(t *testing.T) {
		n.Run(t, "echo 5 >/proc/sys/net/core/somaxconn; systemctl disable example; systemctl mask kubelet; nodeward reconcile")
		n.Expect(t, "cat /proc/sys/net/core/somaxconn; systemctl is-enabled example kubelet", "4321\nenabled\nstatic")
	})
	n.step(t, "a unit that has ended is not run again", 0, 0, func(t *testing.T) {
		once := bed.AgentConfigDocument(`host: {units: [{name: once.service, content: "[Service]\nType=oneshot\nExecStart=sh -c 'echo ran >>/root/once'\n"}]}`)
		for _, want := range []string{"ran", "ran\nran"} {
			n.WriteFile(t, liveDropIn, once)
			n.Until(t, "nodeward reconcile && [ \"$(cat /root/once)\" = "+bed.Quote(want)+" ]")
			n.Expect(t, "{ nodeward reconcile; sleep 0.5; rm "+liveDropIn+"; nodeward reconcile; } >/dev/null; cat /root/once", want)
		}
	})
	n.step(t, "a file is given back as it was", 0, 0, func(t *testing.T) {
		n.WriteFile(t, liveDropIn, bed.AgentConfigDocument("host: {files: [{path: "+theirs+", content: ours}]}"))
		n.Expect(t, "nodeward reconcile >/dev/null; cat "+theirs, "ours")
		n.Expect(t, "rm "+liveDropIn+"; nodeward reconcile >/dev/null; cat "+theirs, "the image's")
	})
	n.step(t, "a writer that fights", 0, 0, func(t *testing.T) {
		n.Run(t, "for i in $(seq 20); do sed -i 's/maxPods\": .*,/maxPods\": 7,/' "+liveKubelet+"; sleep 0.1; done")
		n.WaitState(t, "degraded", "contested")
		n.Run(t, "nodeward reconcile")
		whole(t)
	})
	n.step(t, "pause and adopt", 0, 1, func(t *testing.T) {
		n.Run(t, "nodeward pause 10m; sed -i 's/maxPods\": 58/maxPods\": 41/' "+liveKubelet)
		n.WaitState(t, "ready", `"why": "paused"`)
		n.says(t, "nodeward diff", 1, `-    "maxPods": 41`)
		n.Run(t, "nodeward adopt "+liveKubelet+"; nodeward resume")
		n.wantMaxPods(t, 41)
		n.says(t, "nodeward diff", 0, "adopted", `+    "maxPods": 41`)
	})
	n.step(t, "a stopped unit stays stopped", 0, 1, func(t *testing.T) {
		n.Run(t, "systemctl stop kubelet")
		n.WaitState(t, "failed", "stopped by someone")
		n.says(t, "systemctl restart nodeward; nodeward reconcile", 1, "stopped by someone")
		n.Run(t, "systemctl start kubelet")
		n.WaitState(t, "ready")
	})
}

func TestFrozenDaemons(t *testing.T) {
	bed.Soak(t)
	n := joinLive(t)
	for unit, starts := range map[string][2]int{"containerd": {1, 0}, "kubelet": {0, 1}} {
		n.step(t, unit, starts[0], starts[1], func(t *testing.T) {
			before, began := n.Invocation(t, unit), time.Now()
			n.Run(t, "systemctl kill --kill-whom main -s STOP "+unit)
			n.Until(t, "[ $(systemctl show -P InvocationID "+unit+") != "+before+" ] && nodeward status")
			t.Logf("replaced and serving after %v", time.Since(began))
		})
	}
	n.waitEvent(t, "DaemonRestarted")
}

func TestSharedSource(t *testing.T) {
	put := func(n *bed.Node, tier string) {
		n.Cluster.Cloud.Update(func() {
			n.Cluster.Cloud.Objects["live/pool.yaml"] = []byte(bed.AgentConfigDocument("node: {labels: {example.com/tier: " + tier + "}}"))
		})
	}
	n := joinLive(t, bed.AgentConfig("{sources: ['s3://live/pool.yaml'], restarts: {spread: 1000h}}"), bed.BeforeBoot(func(n *bed.Node) { put(n, "gold") }))
	n.WaitLabel(t, "example.com/tier", "gold")
	n.step(t, "a change waits for its turn, unless asked for", 0, 0, func(t *testing.T) {
		put(n.Node, "lead")
		n.Run(t, "systemctl restart nodeward") // In place of a minute's wait for the next poll.
		n.WaitState(t, "ready", "turn", `"generation": 1`)
		n.says(t, "nodeward diff", 1, "example.com/tier=lead")
		n.says(t, "nodeward reconcile", 0, "generation 2 is applied")
		n.WaitLabel(t, "example.com/tier", "lead")
	})
}
