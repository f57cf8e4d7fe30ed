package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/userdata"
)

// Documents returns a NodeConfig, and an AgentConfig for what that cannot say.
// It checks only what the flags' syntax needs; config.Load checks the rest.
func (o Options) Documents(readFile func(path string) ([]byte, error)) ([]byte, error) {
	c := config.Config{Agent: config.AgentSpec{Bootstrap: &config.Bootstrap{}}}
	if err := errors.Join(o.cluster(&c), o.kubelet(&c), o.containerd(&c, readFile), o.host(&c)); err != nil {
		return nil, err
	}
	return config.Dump(c)
}

// get drops the carriage return that a script saved on Windows leaves on its last word.
func (o Options) get(flag string) string { return strings.TrimSpace(o.values[flag]) }

// is reads a switch as bootstrap.sh does: any word but "true" is false.
func (o Options) is(flag, unset string) bool {
	return strings.EqualFold(cmp.Or(o.get(flag), unset), "true")
}

func (o Options) cluster(c *config.Config) error {
	var errs []error
	family, cidr := strings.ToLower(o.get("ip-family")), o.get("service-ipv4-cidr")
	switch v6 := o.get("service-ipv6-cidr"); {
	case family != "" && family != "ipv4" && family != "ipv6":
		errs = append(errs, fmt.Errorf("--ip-family is %q: want ipv4 or ipv6", family))
	case family == "ipv4" && v6 != "":
		errs = append(errs, errors.New("--service-ipv6-cidr needs --ip-family ipv6"))
	case family == "ipv6" || v6 != "":
		family, cidr = "ipv6", v6
	}
	ca, err := userdata.DecodeBase64([]byte(o.get("b64-cluster-ca")))
	if err != nil {
		errs = append(errs, errors.New("--b64-cluster-ca is not base64: take it from aws eks describe-cluster"))
	}
	c.Node.Cluster = config.Cluster{
		Name:                 strings.TrimSpace(o.Cluster),
		APIServerEndpoint:    o.get("apiserver-endpoint"),
		CertificateAuthority: ca,
		CIDR:                 cidr,
		EnableOutpost:        o.is("enable-local-outpost", "false"),
		ID:                   o.get("cluster-id"),
	}
	c.Agent.Bootstrap.IPFamily = family
	return errors.Join(errs...)
}

func (o Options) kubelet(c *config.Config) (err error) {
	c.Agent.Bootstrap.NoMaxPods = !o.is("use-max-pods", "true")
	if addresses := strings.Fields(strings.ReplaceAll(o.get("dns-cluster-ip"), ",", " ")); len(addresses) > 0 {
		c.Node.Kubelet.Config = config.Tree{"clusterDNS": addresses}
	}
	if c.Node.Kubelet.Flags, err = kubeletrules.Split(o.get("kubelet-extra-args")); err != nil {
		return fmt.Errorf("--kubelet-extra-args %w", err)
	}
	return nil
}

func (o Options) containerd(c *config.Config, readFile func(string) ([]byte, error)) error {
	b := c.Agent.Bootstrap
	b.PauseContainerAccount, b.PauseContainerVersion = o.get("pause-container-account"), o.get("pause-container-version")
	if o.pauseImage != "" {
		c.Agent.SandboxImage = o.pauseImage + ":" + cmp.Or(b.PauseContainerVersion, "3.5")
	}
	if runtime := o.get("container-runtime"); runtime != "" && runtime != "containerd" {
		return fmt.Errorf("--container-runtime is %q, but kubelet has had only containerd since 1.24: remove the flag", runtime)
	}
	path := o.get("containerd-config-file")
	if path == "" {
		return nil
	}
	data, err := readFile(path)
	if err != nil {
		return fmt.Errorf("reading --containerd-config-file: %w", err)
	}
	var text strings.Builder
	for line := range strings.Lines(string(data)) {
		// bootstrap.sh fills this placeholder in with what is the default here.
		if !strings.Contains(line, "SANDBOX_IMAGE") {
			text.WriteString(line)
		}
	}
	c.Node.Containerd.Config = text.String()
	return nil
}

func (o Options) host(c *config.Config) error {
	disks := strings.ToLower(o.get("local-disks"))
	strategy, ok := map[string]config.Strategy{"": "", "none": "", "raid0": config.RAID0, "raid10": config.RAID10, "mount": config.Mount}[disks]
	c.Node.Instance.LocalStorage.Strategy = strategy
	if !ok {
		return fmt.Errorf("--local-disks is %q: want raid0, raid10 or mount", disks)
	}
	return nil
}
