package kubeletrules

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeward/nodeward/agent/config/shape"
)

const nameRule = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"

// CheckLabel says why kubelet may not put the label on its Node.
func CheckLabel(key, value string) error {
	if err := checkPair(key, value); err != nil {
		return err
	}
	if isReserved(key) {
		return errors.New("is in a namespace that kubelet may not set: of kubernetes.io and k8s.io, only node.kubernetes.io and kubelet.kubernetes.io are open to it")
	}
	return nil
}

func checkPair(key, value string) error {
	switch {
	case shape.HasTemplate(key + "=" + value):
		return errors.New(shape.Unexpanded)
	case len(validation.IsQualifiedName(key)) > 0:
		return errors.New("has an invalid key: after an optional lower-case domain and '/', it takes " + nameRule)
	case len(validation.IsValidLabelValue(value)) > 0:
		return errors.New("has an invalid value: it takes " + nameRule)
	}
	return nil
}

func isReserved(key string) bool {
	switch key {
	case "kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch",
		"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
		"failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region",
		"beta.kubernetes.io/instance-type", "beta.kubernetes.io/os", "beta.kubernetes.io/arch":
		return false
	}
	namespace, _, found := strings.Cut(key, "/")
	in := func(domain string) bool { return strings.HasSuffix("."+namespace, "."+domain) }
	return found && (in("kubernetes.io") || in("k8s.io")) && !in("node.kubernetes.io") && !in("kubelet.kubernetes.io")
}

// Taint is a taint of a Node.
type Taint struct{ Key, Value, Effect string }

// ParseTaint splits key[=value]:effect. It checks nothing.
func ParseTaint(text string) Taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return Taint{key, value, effect}
}

func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + t.Effect
	}
	return t.Key + "=" + t.Value + ":" + t.Effect
}

// Check says why a Node cannot register with the taint.
func (t Taint) Check() error {
	if err := checkPair(t.Key, t.Value); err != nil {
		return err
	}
	switch t.Effect {
	case "NoSchedule", "PreferNoSchedule", "NoExecute":
		return nil
	}
	return fmt.Errorf("has the effect %q: write key[=value]:effect with NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
}

// MentionsTaint reports whether text seems to hold a taint, however misspelt
// the key or flag around it.
func MentionsTaint(text string) bool {
	text = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(text))
	return strings.Contains(text, "noschedule") || strings.Contains(text, "noexecute")
}
