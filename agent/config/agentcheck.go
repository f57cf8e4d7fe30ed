package config

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/nodeward/nodeward/agent/config/kubeletrules"
	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/userdata"
)

func (l *loader) checkAgent(a *AgentSpec, v *shape.Value) {
	a.SandboxImage = strings.TrimSpace(a.SandboxImage)
	if a.SandboxImage != "" && (!isWord(a.SandboxImage, "-._/:@") || strings.Contains(a.SandboxImage, "://")) {
		l.setAside(place(v, "sandboxImage"), "spec.sandboxImage", "is not an image's name, such as registry.example.com/pause:3.10", "")
		a.SandboxImage = ""
	}
	for host, registry := range a.Registries {
		if host != "_default" && !isHost(host) {
			// The key is not shown: as a URL, it may hold a password.
			l.setAside(place(v, "registries", host), "spec.registries", "has a key that is not a host, such as docker.io or example.com:5000, nor _default", "")
			delete(a.Registries, host)
			continue
		}
		a.Registries[host] = l.checkRegistry(registry, v.Get("registries", host), "spec.registries."+host)
	}
	for field, hooks := range map[string]*[]string{"beforeStart": &a.Hooks.BeforeStart, "afterReady": &a.Hooks.AfterReady} {
		*hooks = keep(*hooks, v.Get("hooks", field), func(command *string, v *shape.Value) bool {
			if strings.ContainsRune(*command, 0) {
				l.setAside(v.Place, "spec.hooks."+field, "holds a NUL, which no command can", "")
				return false
			}
			return strings.TrimSpace(*command) != ""
		})
	}
	l.checkSources(a, v.Get("sources"))
	if a.Tags != nil {
		for tag, key := range a.Tags.Labels {
			if err := kubeletrules.CheckLabel(key, ""); err != nil {
				l.setAside(place(v, "tags", "labels", tag), "spec.tags.labels."+tag, fmt.Sprintf("the label %q %v", key, err), "")
				delete(a.Tags.Labels, tag)
			}
		}
	}
	paths := map[string]DriftPolicy{}
	for name, policy := range a.Drift.Paths {
		if clean, ok := cleanPath(name); !ok {
			l.setAside(place(v, "drift", "paths", name), "spec.drift.paths."+name, wantsPath, "")
		} else if _, taken := a.Drift.Paths[clean]; clean == name || !taken {
			paths[clean] = max(policy, paths[clean]) // The same result in any order.
		}
	}
	a.Drift.Paths = paths
	if address := a.Metrics.Address; address != "" && !isListenAddress(address) {
		l.setAside(place(v, "metrics", "address"), "spec.metrics.address", "is not a host and port, such as 127.0.0.1:20280", "")
		a.Metrics.Address = ""
	}
	if b := a.Bootstrap; b != nil && !isWord("0"+b.PauseContainerAccount+b.PauseContainerVersion, "-._") {
		l.refuse(place(v, "bootstrap"), "spec.bootstrap", "has a pause container account or version that cannot be part of an image's name", "")
	}
}

func isListenAddress(address string) bool {
	host, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && isWord("0"+host, "-.:")
}

// checkSources refuses what it cannot fetch, since a source may hold anything.
func (l *loader) checkSources(a *AgentSpec, list *shape.Value) {
	seen := map[string]bool{}
	a.Sources = keep(a.Sources, list, func(uri *string, v *shape.Value) bool {
		*uri = strings.TrimSpace(*uri)
		u, err := url.Parse(*uri)
		if err != nil || !isFetched(*uri) || u.User != nil || shape.HasTemplate(*uri) ||
			u.Scheme == "s3" && (u.Host == "" || len(u.Path) < 2) || strings.Trim(u.Host+u.Path, "/") == "" {
			l.refuseText(v, "spec.sources", "wants s3://bucket/key or ssm:///name", "")
			return false
		}
		repeated := seen[*uri]
		seen[*uri] = true
		return !repeated
	})
}

func (l *loader) checkRegistry(r Registry, v *shape.Value, field string) Registry {
	r.Mirrors = keep(r.Mirrors, v.Get("mirrors"), func(mirror *string, v *shape.Value) (ok bool) {
		if *mirror, ok = webAddress(*mirror); !ok {
			l.setAside(v.Place, field+".mirrors", "wants an https:// or http:// URL, with no credentials in it", "put credentials under auth")
		}
		return ok
	})
	if decoded, err := userdata.DecodeBase64([]byte(r.CA)); err == nil && len(decoded) > 0 {
		r.CA = string(decoded)
	}
	if r.CA != "" && !holdsCertificate([]byte(r.CA)) {
		l.setAside(place(v, "ca"), field+".ca", "is not a certificate in PEM, nor base64 of one", "")
		r.CA = ""
	}
	if r.Auth != nil && (r.Auth.Username == "" || r.Auth.Password == Secret{}) {
		l.setAside(place(v, "auth"), field+".auth", "needs both a username and a password", "")
		r.Auth = nil
	}
	if r.Auth != nil && !l.checkSecret(&r.Auth.Password, v.Get("auth", "password"), field+".auth.password") {
		r.Auth = nil
	}
	return r
}

// checkSecret reports whether a reference can be followed.
func (l *loader) checkSecret(s *Secret, v *shape.Value, field string) (ok bool) {
	var wants string
	switch {
	case s.SSM != "":
		s.SSM = strings.TrimSpace(s.SSM)
		ok, wants = isWord("0"+s.SSM, "-._/:") && s.SSM != "", "ssm wants a parameter's name or ARN"
	case s.KMS != "":
		s.KMS = strings.Join(strings.Fields(s.KMS), "")
		blob, err := userdata.DecodeBase64([]byte(s.KMS))
		ok, wants = err == nil && len(blob) > 0, "kms wants a ciphertext in base64, as aws kms encrypt prints it"
	case s.File != "":
		s.File, ok = cleanPath(s.File)
		wants = "file " + wantsPath
	default:
		return true
	}
	if !ok {
		l.setAside(v.Place, field, wants, "")
	}
	return ok
}
