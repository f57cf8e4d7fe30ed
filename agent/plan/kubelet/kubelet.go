// Package kubelet plans kubelet's files, at nodeadm's paths and with its values.
package kubelet

import (
	"errors"
	"fmt"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// Where kubelet's files are.
const (
	ConfigPath              = "/etc/kubernetes/kubelet/config.json"
	DropInDir               = "/etc/kubernetes/kubelet/config.json.d"
	DropInPath              = DropInDir + "/40-nodeadm.conf"
	EnvironmentPath         = "/etc/eks/kubelet/environment"
	CAPath                  = "/etc/kubernetes/pki/ca.crt"
	KubeconfigPath          = "/var/lib/kubelet/kubeconfig"
	BootstrapKubeconfigPath = "/var/lib/kubelet/bootstrap-kubeconfig"
	CredentialProviderPath  = "/etc/eks/image-credential-provider/config.json"
)

// planner gathers the plan. Each step that writes a file adds the flags that
// point kubelet to it.
type planner struct {
	cfg   config.Config
	facts facts.Facts
	plan  resource.Plan
	flags map[string]string
}

// Plan returns kubelet's share of the plan. cfg holds the effective cluster.
func Plan(cfg config.Config, f facts.Facts, sockets containerd.Sockets) (resource.Plan, error) {
	p := planner{cfg: cfg, facts: f, flags: map[string]string{}}
	if cluster := cfg.Node.Cluster; cluster.APIServerEndpoint == "" || len(cluster.CertificateAuthority) == 0 {
		if cfg.Agent.Bootstrap == nil {
			return p.plan, errors.New("spec.cluster needs apiServerEndpoint and certificateAuthority")
		}
		p.wait("EKS's description of the cluster " + cluster.Name)
		return p.plan, nil
	}
	dns, nodeIP, err := p.addresses()
	if err != nil {
		return p.plan, err
	}
	if err := errors.Join(p.config(dns, sockets), p.kubeconfig(), p.credentialProvider()); err != nil {
		return p.plan, err
	}
	p.environment(nodeIP)
	return p.plan, nil
}

func (p *planner) wait(what string) { p.plan.Waiting = append(p.plan.Waiting, what) }

func (p *planner) warn(message string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(message, args...))
}

// write plans a file that kubelet loads when it starts.
func (p *planner) write(path string, content []byte, syntax format.Format, live ...format.Key) {
	p.plan.Files = append(p.plan.Files, resource.File{
		Path: path, Content: content, Mode: 0o644, Format: syntax, Readers: []string{resource.Kubelet}, Live: live,
	})
}

func (p *planner) writeJSON(path string, tree config.Tree, live ...format.Key) error {
	content, err := format.JSON.Encode(tree)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	p.write(path, content, format.JSON, live...)
	return nil
}
