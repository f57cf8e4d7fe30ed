package parity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// effect is a node's configuration as its daemons understand it: each setting's
// value, under a name such as "kubelet maxPods".
type effect map[string]string

// printAll has containerd itself say what it makes of its config.
const printAll = `
containerd config dump >/run/containerd.toml 2>/dev/null
shopt -s nullglob
for file in /run/containerd.toml /etc/containerd/*.json /etc/soci*/*.toml /etc/eks/kubelet/* /etc/eks/image-*/*.json \
	/etc/kubernetes/{pki/*,kubelet/*.json,kubelet/*.d/*} /var/lib/kubelet/*kubeconfig /etc/hosts /run/systemd/resolved.conf.d*/* \
	/etc/systemd/{system.conf.d,system/*service.d}/{env,10-soci}*.conf; do
	printf '\0%s\0' "$file"; cat "$file"
done`

func (s stage) effect(t *testing.T) effect {
	t.Helper()
	files, e := map[string]string{}, effect{}
	for pair := range slices.Chunk(strings.Split(s.Run(t, printAll), "\x00")[1:], 2) {
		files[pair[0]] = pair[1]
	}
	take := func(path string, syntax format.Format) format.Tree {
		tree, err := syntax.Parse([]byte(files[path]))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		delete(files, path)
		return tree
	}
	const dropIn = "/etc/kubernetes/kubelet/config.json.d/40-nodeadm.conf"
	kubelet := take("/etc/kubernetes/kubelet/config.json", format.JSON)
	if files[dropIn] != "" {
		format.Merge(kubelet, take(dropIn, format.JSON))
	}
	args, _ := format.SplitArgs(format.ParseEnvironment(files["/etc/eks/kubelet/environment"])["NODEADM_KUBELET_ARGS"])
	e.addKubelet(kubelet, args)
	delete(files, "/etc/eks/kubelet/environment")
	e.add("containerd", take("/run/containerd.toml", format.TOML))

	for path, content := range files {
		switch {
		case strings.HasSuffix(path, ".json"), strings.HasSuffix(path, "kubeconfig"):
			e.add(path, take(path, format.JSON))
		case strings.HasSuffix(path, ".toml"):
			e.add(path, take(path, format.TOML))
		default: // Neither the order of these files' lines counts, nor blank ones.
			lines := strings.FieldsFunc(content, func(r rune) bool { return r == '\n' })
			slices.Sort(lines)
			e[path] = strings.Join(slices.Compact(lines), "\n")
		}
	}
	return e
}

func (e effect) add(name string, tree format.Tree) {
	for _, key := range format.Changed(nil, tree) {
		e[name+" "+key.String()] = fmt.Sprint(key.Get(tree))
	}
}

// addKubelet reads flags as kubelet does: labels add up, and of any other flag
// the last counts. Taints by flag displace those in the config.
func (e effect) addKubelet(config format.Tree, args []string) {
	var taints []string
	listed, _ := config["registerWithTaints"].([]any)
	for _, taint := range listed {
		field := func(name string) string { text, _ := taint.(format.Tree)[name].(string); return text }
		taints = append(taints, field("key")+"="+field("value")+":"+field("effect"))
	}
	delete(config, "registerWithTaints")
	e.add("kubelet", config)

	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			value = args[i]
		}
		switch name {
		case "--node-labels":
			for label := range strings.SplitSeq(value, ",") {
				key, value, _ := strings.Cut(label, "=")
				e["label "+key] = "=" + value
			}
		case "--register-with-taints":
			taints = strings.Split(value, ",")
		default:
			e["flag "+name] = "=" + value
		}
	}
	for _, taint := range taints {
		e["taint "+strings.Replace(taint, "=:", ":", 1)] = "set"
	}
}
