package kubelet

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/plan/containerd"
	"github.com/nodeward/nodeward/agent/resource/format"
)

// config plans the config file and the drop-in that holds the user's part. The
// drop-in is there even when empty: kubelet dies if --config-dir is missing,
// and the flag is what makes other people's drop-ins count.
func (p *planner) config(dns netip.Addr, sockets containerd.Sockets) error {
	path, main, dropIn := ConfigPath, defaults(), header()
	p.flags["--config-dir"] = DropInDir
	if p.cfg.Agent.Bootstrap != nil {
		path = bootstrap.KubeletConfigPath
	}
	p.flags["--config"] = path

	pods, known := p.pods()
	if !known {
		p.wait("EC2's limits for the instance type " + p.facts.Instance.Type)
		return nil
	}
	if p.cfg.Agent.Bootstrap == nil || !p.cfg.Agent.Bootstrap.NoMaxPods {
		main["maxPods"] = pods
	}
	main["kubeReserved"] = reserved(pods, p.facts.Host.CPUs)
	// kubelet refuses reserved cgroups beside reserved CPUs.
	if Declared(p.cfg.Node.Kubelet, "reservedSystemCPUs", "--reserved-cpus") == "" {
		main["kubeReservedCgroup"], main["systemReservedCgroup"] = "/runtime", "/system"
	}
	if dns.IsValid() {
		main["clusterDNS"] = []string{dns.String()}
	}
	main["providerID"] = fmt.Sprintf("aws:///%s/%s", p.facts.Instance.Zone, p.facts.Instance.ID)
	main["containerRuntimeEndpoint"] = "unix://" + sockets.Runtime
	if sockets.Images != "" {
		main["imageServiceEndpoint"] = "unix://" + sockets.Images
	}
	main["featureGates"] = featureGates(p.facts.Host.Kubelet)
	format.Merge(main, shutdownDefaults(p.cfg.Node.Kubelet, p.facts.Host.Kubelet))

	if p.cfg.Agent.Bootstrap != nil {
		// Scripts written for bootstrap.sh edit the main file, and expect the last word.
		format.Merge(main, p.cfg.Node.Kubelet.Config)
	} else {
		format.Merge(dropIn, p.cfg.Node.Kubelet.Config)
	}
	taints := format.Key{"registerWithTaints"}
	return errors.Join(p.writeJSON(path, main, taints), p.writeJSON(DropInPath, dropIn, taints))
}

func header() config.Tree {
	return config.Tree{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
}

// defaults are what EKS gives every kubelet.
func defaults() config.Tree {
	tree := header()
	format.Merge(tree, config.Tree{
		"address": "0.0.0.0",
		"authentication": config.Tree{
			"anonymous": config.Tree{"enabled": false},
			"webhook":   config.Tree{"enabled": true, "cacheTTL": "2m0s"},
			"x509":      config.Tree{"clientCAFile": CAPath},
		},
		"authorization": config.Tree{
			"mode":    "Webhook",
			"webhook": config.Tree{"cacheAuthorizedTTL": "5m0s", "cacheUnauthorizedTTL": "30s"},
		},
		"cgroupDriver":          "systemd",
		"cgroupRoot":            "/",
		"clusterDomain":         "cluster.local",
		"evictionHard":          config.Tree{"memory.available": "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"},
		"hairpinMode":           "hairpin-veth",
		"logging":               config.Tree{"verbosity": 2},
		"protectKernelDefaults": true,
		"readOnlyPort":          0,
		"serializeImagePulls":   false,
		"serverTLSBootstrap":    true,
		"tlsCipherSuites": []string{
			"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
			"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
			"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
			"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
			"TLS_RSA_WITH_AES_128_GCM_SHA256", "TLS_RSA_WITH_AES_256_GCM_SHA384",
		},
	})
	return tree
}

func featureGates(version config.Version) config.Tree {
	gates := config.Tree{"RotateKubeletServerCertificate": true}
	if version.AtLeast(1, 38) { // The rest are on for good, and kubelet dies of a gate that it has dropped.
		return gates
	}
	if version.AtLeast(1, 33) {
		gates["DynamicResourceAllocation"] = true
	}
	if version.AtLeast(1, 34) {
		gates["MutableCSINodeAllocatableCount"] = true
	}
	return gates
}
