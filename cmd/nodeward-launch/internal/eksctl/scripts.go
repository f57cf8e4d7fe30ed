package eksctl

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/bootstrap"
	"github.com/nodeward/nodeward/agent/config"
)

// The files in which eksctl leaves variables for an overrideBootstrapCommand.
const (
	helperPath = "/var/lib/cloud/scripts/eksctl/bootstrap.helper.sh"
	envPath    = "/etc/eksctl/kubelet.env"
)

// Scripts returns a group's commands in order. As with eksctl, each is a bash
// script of its own, and one that fails does not stop the next.
func (c *Cluster) Scripts(g Group, details config.Cluster) (scripts []string) {
	commands := slices.Clone(g.Commands)
	if !g.overrideIsDocument() {
		commands = append(commands, g.Override)
	}
	if all := strings.Join(commands, "\n"); strings.Contains(all, helperPath) || strings.Contains(all, envPath) {
		commands = slices.Insert(commands, 0, c.writeHelper(g, details))
	}
	for _, command := range commands {
		if strings.TrimSpace(command) == "" {
			continue
		}
		// Any other #! line is a comment to the bash that eksctl runs it with.
		scripts = append(scripts, "#!/bin/bash\n"+strings.TrimPrefix(strings.TrimSuffix(command, "\n"), "#!/bin/bash\n")+"\n")
	}
	return scripts
}

// overrideIsDocument reports whether overrideBootstrapCommand is a NodeConfig,
// which is what eksctl takes there for Amazon Linux 2023.
func (g Group) overrideIsDocument() bool {
	return regexp.MustCompile(`\A(\s*(#.*|---)\n)*\s*(\{\s*)?"?(apiVersion|kind|metadata|spec)"?:`).MatchString(g.Override)
}

// writeHelper returns a command that leaves eksctl's variables where scripts look for them.
func (c *Cluster) writeHelper(g Group, details config.Cluster) string {
	united := map[string]string{}
	maps.Copy(united, g.Labels)
	maps.Copy(united, c.ownLabels(g))
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(united)) {
		if !strings.Contains(united[key], "<") { // Only nodeward can fill in a placeholder.
			pairs = append(pairs, key+"="+united[key])
		}
	}
	labels, taints, maxPods := strings.Join(pairs, ","), strings.Join(g.taints(), ","), ""
	args := "--node-labels=" + labels
	if taints != "" {
		args += " --register-with-taints=" + taints
	}
	if g.MaxPods > 0 {
		maxPods = strconv.Itoa(g.MaxPods)
		args += " --max-pods=" + maxPods
	}
	var text strings.Builder
	fmt.Fprintf(&text, "mkdir -p %s %s\ntee %s >%s <<'END OF VARIABLES'\n", path.Dir(envPath), path.Dir(helperPath), envPath, helperPath)
	for _, v := range [][2]string{
		{"CLUSTER_NAME", details.Name}, {"CLUSTER_ID", details.ID}, {"API_SERVER_URL", details.APIServerEndpoint},
		{"B64_CLUSTER_CA", base64.StdEncoding.EncodeToString(details.CertificateAuthority)},
		{"CLUSTER_DNS", g.ClusterDNS}, {"NODE_LABELS", labels}, {"NODE_TAINTS", taints}, {"MAX_PODS", maxPods},
		{"KUBELET_EXTRA_ARGS", args}, {"CONTAINER_RUNTIME", "containerd"},
		{"KUBELET_CONFIG", bootstrap.KubeletConfigPath},
	} {
		fmt.Fprintf(&text, "%s='%s'\n", v[0], strings.NewReplacer("'", `'\''`, "\n", " ").Replace(v[1]))
	}
	return text.String() + "END OF VARIABLES\n"
}

// missingFromHelper names something of eksctl's helper that the override uses,
// and that writeHelper does not give.
func (g Group) missingFromHelper() string {
	if !strings.Contains(g.Override, helperPath) {
		return ""
	}
	for name := range strings.FieldsSeq("INSTANCE_ID INSTANCE_LIFECYCLE TOKEN KUBELET_ARGS KUBELET_EXTRA_CONFIG TMP_KUBE_CONF get_metadata") {
		uses, sets := regexp.MustCompile(`\$[{(]?`+name+`\b`), regexp.MustCompile(`\b`+name+`(=| ?\(\))`)
		if uses.MatchString(g.Override) && !sets.MatchString(g.Override) {
			return name
		}
	}
	return ""
}
