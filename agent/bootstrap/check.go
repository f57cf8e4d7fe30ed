package bootstrap

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/userdata"
)

// CheckScripts returns the faults in what boot scripts pass to bootstrap.sh, as
// far as that can be read without running them.
func CheckScripts(layers []config.Layer, opts config.Options) (faults config.Faults) {
	for _, layer := range layers {
		parts, _ := userdata.Decode(layer.Data) // config.Load reports what cannot be read.
		for _, part := range parts {
			if !part.CloudInit || !bytes.Contains(part.Body, []byte(Name)) {
				continue
			}
			for _, c := range findCalls(part.Body) {
				for _, f := range checkCall(c.args, opts) {
					f.Source, f.Part, f.Line = layer.Name, part.Number, part.Line+c.line-1
					f.Field = strings.TrimSpace(Name + " " + flagFor(f.Field))
					faults = append(faults, f)
				}
			}
		}
	}
	return faults
}

func checkCall(args []string, opts config.Options) (faults config.Faults) {
	o, err := Parse(args, func(string) string { return "" })
	if err != nil {
		return config.Faults{{Message: err.Error(), Fatal: true}}
	}
	for _, flag := range o.Ignored {
		if !strings.Contains(flag, computed) {
			faults = append(faults, config.Fault{Message: Unknown(flag)})
		}
	}
	if strings.Contains(o.Cluster, computed) {
		o.Cluster = "computed"
	}
	for name, value := range o.values {
		if strings.Contains(value, computed) {
			delete(o.values, name)
		}
	}
	documents, err := o.Documents(func(string) ([]byte, error) { return nil, nil }) // The file is the node's.
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			faults = append(faults, config.Fault{Message: strings.TrimSpace(line), Fatal: true})
		}
		return faults
	}
	opts.Fragment, opts.Profile = true, ""
	return slices.Concat(faults, config.Load([]config.Layer{{Name: Name, Data: documents}}, opts).Faults)
}

// Unknown words the warning for one of Options.Ignored.
func Unknown(flag string) string {
	if kubeletrules.IsFlag(strings.TrimPrefix(flag, "--")) {
		return fmt.Sprintf("%s is kubelet's flag, and is ignored here: put it inside the quotes of --kubelet-extra-args", flag)
	}
	return fmt.Sprintf("%s is not a flag of bootstrap.sh, and is ignored", flag)
}

// flagFor returns the flag that a field of the documents comes from.
func flagFor(field string) string {
	return map[string]string{
		"spec.cluster.name":                 "CLUSTER",
		"spec.cluster.id":                   "--cluster-id",
		"spec.cluster.apiServerEndpoint":    "--apiserver-endpoint",
		"spec.cluster.certificateAuthority": "--b64-cluster-ca",
		"spec.cluster.cidr":                 "--service-ipv4-cidr or --service-ipv6-cidr",
		"spec.kubelet.config.clusterDNS":    "--dns-cluster-ip",
		"spec.kubelet.flags":                "--kubelet-extra-args",
	}[field]
}
