package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodeward/nodeward/agent/config/shape"
)

func (l *loader) checkHost(h *Host, v *shape.Value) {
	for name, value := range h.Sysctls {
		h.Sysctls[name] = strings.TrimSpace(value)
		var message string
		switch {
		case !isWord(name, "-._/") || !strings.ContainsAny(name, "./") || strings.Contains(strings.ReplaceAll(name, "/", ".")+".", ".."):
			message = "is not a sysctl's name, such as net.core.somaxconn"
		case strings.ContainsFunc(h.Sysctls[name], func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
			message = "holds a line break or another control character"
		default:
			continue
		}
		l.setAside(place(v, "sysctls", name), "spec.host.sysctls."+name, message, "")
		delete(h.Sysctls, name)
	}
	modules := map[string]bool{}
	h.Modules = keep(h.Modules, v.Get("modules"), func(name *string, v *shape.Value) bool {
		if !isWord(*name, "-_") {
			l.setAside(v.Place, "spec.host.modules", strconv.Quote(*name)+" is not a kernel module's name", "")
			return false
		}
		repeated := modules[*name]
		modules[*name] = true
		return !repeated
	})
	h.SSH.TrustedUserCAKeys = keep(h.SSH.TrustedUserCAKeys, v.Get("ssh", "trustedUserCAKeys"), func(key *string, v *shape.Value) bool {
		*key = strings.TrimSpace(*key)
		words := strings.Fields(*key)
		ok := len(words) >= 2 && strings.HasPrefix(words[1], "AAAA") && !strings.ContainsFunc(*key, unicode.IsControl)
		if !ok {
			l.setAside(v.Place, "spec.host.ssh.trustedUserCAKeys", `wants a public key on one line, such as "ssh-ed25519 AAAA..."`, "")
		}
		return ok
	})
	h.Units = keepLast(l, h.Units, v.Get("units"), "spec.host.units", l.checkUnit)
	h.Files = keepLast(l, h.Files, v.Get("files"), "spec.host.files", l.checkFile)
	h.Volumes = keepLast(l, h.Volumes, v.Get("volumes"), "spec.host.volumes", l.checkVolume)
	l.checkCollisions(h, v)
}

// keepLast keeps the items to which check gives a name. A later document's
// item replaces an earlier one of its name; within a document that is a fault.
func keepLast[T any](l *loader, items []T, list *shape.Value, field string, check func(*T, *shape.Value) (name string)) (kept []T) {
	type seen struct{ index, document int }
	names := map[string]seen{}
	for i, item := range items {
		v := list.Items[i]
		name := check(&item, v)
		if name == "" {
			continue
		}
		earlier, repeated := names[name]
		if !repeated {
			earlier.index, kept = len(kept), append(kept, item)
		} else if earlier.document == v.Document {
			l.setAside(v.Place, field, fmt.Sprintf("%q is listed twice, and only the last one counts", name), "keep one")
		}
		kept[earlier.index], names[name] = item, seen{earlier.index, v.Document}
	}
	return kept
}
