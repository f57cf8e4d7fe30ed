package bed

import (
	"encoding/base64"
	"fmt"
	"strings"
)

type mimePart struct{ contentType, body string }

// NodeConfigDocument returns a whole NodeConfig with the given YAML as its spec.
func NodeConfigDocument(spec string) string {
	return document("node.eks.aws/v1alpha1", "NodeConfig", spec)
}

// AgentConfigDocument returns a whole AgentConfig with the given YAML as its spec.
func AgentConfigDocument(spec string) string {
	return document("nodeward.dev/v1alpha1", "AgentConfig", spec)
}

func document(apiVersion, kind, spec string) string {
	spec = strings.ReplaceAll(strings.Trim(spec, "\n"), "\n", "\n  ")
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nspec:\n  %s\n", apiVersion, kind, spec)
}

// NodeConfig returns the document that joins a node to the cluster, and says nothing else.
// It is a node's user data, or the first part of it.
func (c *Cluster) NodeConfig() string {
	return NodeConfigDocument(fmt.Sprintf(
		"cluster:\n  name: %s\n  apiServerEndpoint: %s\n  certificateAuthority: %s\n  cidr: %s",
		c.Name, c.Endpoint, base64.StdEncoding.EncodeToString(c.CA), ServiceCIDR))
}

// NodeConfig adds a NodeConfig with the given spec to the user data.
func NodeConfig(spec string) Option {
	return Part("application/node.eks.aws", NodeConfigDocument(spec))
}

// AgentConfig adds an AgentConfig with the given spec to the user data.
func AgentConfig(spec string) Option { return Part("application/nodeward", AgentConfigDocument(spec)) }

// Script adds a bash script to the user data, and enables cloud-init to run it.
func Script(script string) Option {
	return func(l *launch) {
		Part("text/x-shellscript", "#!/bin/bash\n"+script)(l)
		CloudInit()(l)
	}
}

// Part adds a MIME part to the user data.
func Part(contentType, body string) Option {
	return func(l *launch) { l.parts = append(l.parts, mimePart{contentType, body}) }
}

// UserData replaces the whole user data with what build returns.
func UserData(build func(*Node) string) Option { return func(l *launch) { l.userData = build } }

func (l *launch) buildUserData(n *Node) string {
	if l.userData != nil {
		return l.userData(n)
	}
	if len(l.parts) == 0 && !l.cloudInit {
		return n.Cluster.NodeConfig()
	}
	var mime strings.Builder
	mime.WriteString("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"BOUNDARY\"\n\n")
	for _, part := range append([]mimePart{{"application/node.eks.aws", n.Cluster.NodeConfig()}}, l.parts...) {
		fmt.Fprintf(&mime, "--BOUNDARY\nContent-Type: %s\n\n%s\n", part.contentType, part.body)
	}
	return mime.String() + "--BOUNDARY--\n"
}
