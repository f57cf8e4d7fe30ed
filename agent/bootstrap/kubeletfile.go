package bootstrap

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/userdata"
)

// KubeletConfigPath is where bootstrap.sh has kubelet's config. The Amazon Linux 2
// AMI ships the file, and scripts edit it before they call bootstrap.sh.
const KubeletConfigPath = "/etc/kubernetes/kubelet/kubelet-config.json"

// Stub stands in for that file. AWS's guides add lines after the one with
// apiVersion, so that is not the last.
const Stub = `{
  "apiVersion": "kubelet.config.k8s.io/v1beta1",
  "kind": "KubeletConfiguration"
}
`

// NeedsStub reports whether a script names that file, and calls bootstrap.sh.
// Other nodes are better off without it: scanners take it for kubelet's config.
func NeedsStub(layers []config.Layer) bool {
	mention := func(word string) bool {
		return slices.ContainsFunc(layers, func(layer config.Layer) bool {
			parts, _ := userdata.Decode(layer.Data) // config.Load reports what cannot be read.
			return slices.ContainsFunc(parts, func(p userdata.Part) bool { return p.CloudInit && bytes.Contains(p.Body, []byte(word)) })
		})
	}
	return mention(path.Base(KubeletConfigPath)) && mention(Name)
}

// Edited returns what scripts have made of that file, as a layer with the same lines.
func Edited(content []byte) config.Layer {
	return config.Layer{
		Name: KubeletConfigPath,
		Data: fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "spec": {"kubelet": {"config": %s}}}`, config.NodeAPIVersion, config.NodeKind, content),
	}
}
