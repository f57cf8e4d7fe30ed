package host

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
)

// resolver plans instance.network.
func (p *planner) resolver() {
	content := []string{"[Resolve]"}
	if servers := p.cfg.Node.Instance.Network.Nameservers; len(servers) > 0 {
		content = append(content, "DNS="+words(servers...))
	}
	if domains := p.cfg.Node.Instance.Network.Domains; len(domains) > 0 {
		content = append(content, "Domains="+words(domains...))
	}
	if len(content) > 1 {
		p.write(resource.File{
			Path: "/run/systemd/resolved.conf.d/40-eks.conf", Content: lines(content...), Reloads: []string{"systemd-resolved.service"},
		})
	}
}

// words joins texts into one line, whatever white space they hold.
func words(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

// logind lets kubelet hold up a shutdown for its whole grace period. kubelet
// tries that itself with 99-kubelet.conf, and loses to any package's drop-in
// whose name starts with a letter.
func (p *planner) logind() {
	if delay := kubelet.ShutdownDelay(p.cfg.Node.Kubelet, p.facts.Host.Kubelet); delay > 0 {
		p.write(resource.File{
			Path:    "/etc/systemd/logind.conf.d/zz-nodeward.conf",
			Content: lines("[Login]", fmt.Sprintf("InhibitDelayMaxSec=%.0f", math.Ceil(delay.Seconds()))),
		})
		// Once containerd runs, the boot is far enough for the system bus to be there.
		p.add(resource.ShutdownDelay{Order: resource.Order{Phase: resource.Run, Needs: unitIDs(resource.Containerd)}, AtLeast: delay})
	}
}

// leftovers plans the removal of what describes the last boot's containers.
// kubelet dies of a checkpoint from another policy or another set of CPUs.
func (p *planner) leftovers() {
	root := cmp.Or(kubelet.Declared(p.cfg.Node.Kubelet, "", "--root-dir"), "/var/lib/kubelet")
	p.add(resource.Leftovers{
		Order: resource.Order{Phase: resource.Run, Needs: p.planned("mount"), Blocks: unitIDs(resource.Kubelet)},
		Paths: []string{root + "/cpu_manager_state", root + "/memory_manager_state", "/var/lib/cni/results"},
		Tasks: containerd.TaskDir(p.cfg),
	})
}

// ssh lets in whoever has a certificate from one of the user's authorities.
func (p *planner) ssh() {
	const keysPath = "/etc/ssh/nodeward_user_ca.pub"
	keys := p.cfg.Agent.Host.SSH.TrustedUserCAKeys
	if len(keys) == 0 {
		return
	}
	p.write(resource.File{Path: keysPath, Content: lines(keys...)}) // sshd reads it at each login.
	p.write(resource.File{
		Path:    "/etc/ssh/sshd_config.d/40-nodeward.conf",
		Content: lines("TrustedUserCAKeys " + keysPath),
		Reloads: []string{"sshd.service", "ssh.service"}, // Amazon Linux's name, and Debian's.
	})
}

func (p *planner) ssmAgent() {
	if on := p.cfg.Agent.Host.SSMAgent; on != nil {
		p.add(resource.Unit{Order: resource.Order{Phase: resource.Run}, Name: "amazon-ssm-agent.service", Enable: *on, Off: !*on, Optional: true})
	}
}
