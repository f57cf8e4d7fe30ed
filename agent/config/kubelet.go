package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/maxpods"
	"github.com/nodeward/nodeward/agent/config/shape"
)

// written is a label or a taint, and where it was asked for.
type written[T any] struct {
	shape.Place
	field string
	value T
}

type label struct{ key, value string }

// checkKubelet normalises the flags, and leaves out what kubelet would die of.
func (l *loader) checkKubelet(c *Config, v, node *shape.Value) {
	kubelet := &c.Node.Kubelet
	checked := kubeletrules.Check(v.Get("config"), v.Get("flags").List(), l.opts.Kubelet.Minor)
	for _, p := range checked.Problems {
		p.Field = "spec.kubelet." + p.Field
		l.add(p.Problem, p.Fatal)
	}
	gates, _ := kubelet.Config["featureGates"].(Tree)
	for _, name := range checked.BadGates {
		delete(gates, name)
	}
	l.takeNode(c, checked.Flags, v, node)
}

// checkExpression begins the check, and returns what ends it. CEL's parser takes
// as long to set up as all other checks take, so it does that beside them.
func (l *loader) checkExpression(kubelet *Kubelet, v *shape.Value) (finish func()) {
	if kubelet.MaxPodsExpression == "" {
		return func() {}
	}
	checked := make(chan error, 1)
	go func(expression string) { checked <- maxpods.Check(expression) }(kubelet.MaxPodsExpression)
	return func() {
		if err := <-checked; err != nil {
			l.setAside(place(v, "maxPodsExpression"), "spec.kubelet.maxPodsExpression", err.Error(), "")
			kubelet.MaxPodsExpression = ""
		}
	}
}

// takeNode moves labels and taints, wherever they were written, to the Node.
func (l *loader) takeNode(c *Config, flags []kubeletrules.Flag, v, node *shape.Value) {
	kubelet := &c.Node.Kubelet
	var labels []written[label]
	var taints []written[kubeletrules.Taint]
	for _, item := range v.Get("config", "registerWithTaints").List() {
		for name, member := range item.Map() {
			if !slices.Contains([]string{"key", "value", "effect", "timeAdded"}, name) {
				l.refuse(member.Place, "spec.kubelet.config.registerWithTaints", "has a taint with more than key, value and effect", "")
			}
		}
		taint := kubeletrules.Taint{Key: item.Get("key").Text(), Value: item.Get("value").Text(), Effect: item.Get("effect").Text()}
		taints = append(taints, written[kubeletrules.Taint]{item.Place, "spec.kubelet.config.registerWithTaints", taint})
	}
	delete(kubelet.Config, "registerWithTaints")
	kubelet.Flags = nil
	for _, f := range flags {
		switch f.Name {
		case kubeletrules.LabelsFlag:
			for _, item := range kubeletrules.Items(f.Value) {
				key, value, ok := strings.Cut(item, "=")
				if !ok && !shape.HasTemplate(item) {
					l.add(shape.Problem{Place: f.Place, Field: "spec.kubelet.flags", Message: fmt.Sprintf("the label %q has no value", item), Suggestion: "write key=value", Lost: item}, false)
					continue
				}
				labels = append(labels, written[label]{f.Place, "spec.kubelet.flags", label{strings.TrimSpace(key), strings.TrimSpace(value)}})
			}
		case kubeletrules.TaintsFlag:
			for _, item := range kubeletrules.Items(f.Value) {
				taints = append(taints, written[kubeletrules.Taint]{f.Place, "spec.kubelet.flags", kubeletrules.ParseTaint(item)})
			}
		default:
			kubelet.Flags = append(kubelet.Flags, f.String())
		}
	}
	for key, value := range node.Get("labels").Map() {
		labels = append(labels, written[label]{value.Place, "spec.node.labels", label{key, value.Text()}})
	}
	for _, item := range node.Get("taints").List() {
		taints = append(taints, written[kubeletrules.Taint]{item.Place, "spec.node.taints", kubeletrules.ParseTaint(strings.TrimSpace(item.Text()))})
	}
	c.Agent.Node.Labels, c.Agent.Node.Taints = l.uniteLabels(labels), l.uniteTaints(taints)
}

func byDocument[T any](a, b written[T]) int { return cmp.Compare(a.Document, b.Document) }

// uniteLabels lets the last document to set a label win.
func (l *loader) uniteLabels(labels []written[label]) map[string]string {
	slices.SortStableFunc(labels, byDocument)
	sample := strings.NewReplacer("<zone>", "x", "<region>", "x", "<instance-id>", "x", "<instance-type>", "x", "<lifecycle>", "x")
	united := make(map[string]string, len(labels))
	for _, w := range labels {
		key, value := w.value.key, w.value.value
		err := kubeletrules.CheckLabel(key, sample.Replace(value))
		if err == nil {
			united[key] = value
			continue
		}
		p := shape.Problem{Place: w.Place, Field: w.field, Message: fmt.Sprintf("the label %q %v", key+"="+value, err), Lost: value}
		if role, ok := strings.CutPrefix(key, "node-role.kubernetes.io/"); ok {
			p.Suggestion = "use node.kubernetes.io/role=" + role + ", or label the Node from inside the cluster"
		} else if strings.Contains(value, "<") {
			p.Suggestion = "the placeholders are <zone>, <region>, <instance-id>, <instance-type> and <lifecycle>"
		}
		l.add(p, false)
	}
	return united
}

// uniteTaints keeps every taint. A Node takes one value for a key and effect:
// the last document's.
func (l *loader) uniteTaints(taints []written[kubeletrules.Taint]) (united []string) {
	slices.SortStableFunc(taints, byDocument)
	index := map[kubeletrules.Taint]int{}
	for _, w := range taints {
		if err := w.value.Check(); err != nil {
			l.refuse(w.Place, w.field, fmt.Sprintf("the taint %q %v", strings.TrimSuffix(w.value.String(), ":"), err), "")
			continue
		}
		identity := kubeletrules.Taint{Key: w.value.Key, Effect: w.value.Effect}
		if i, ok := index[identity]; ok {
			united[i] = w.value.String()
		} else {
			index[identity], united = len(united), append(united, w.value.String())
		}
	}
	return united
}
