package ctrconfig

import (
	"slices"

	"github.com/nodeward/nodeward/agent/resource/format"
)

// Inline is the registry config that containerd refuses beside a config_path,
// and that therefore has to become hosts.toml files.
type Inline struct {
	// Mirrors maps a registry, or "*" for any other, to endpoints.
	Mirrors map[string][]string
	// TLS maps a host to how it is dialled.
	TLS map[string]TLS
}

// TLS names files on the node.
type TLS struct {
	CA, Cert, Key string
	SkipVerify    bool
}

// CutInline takes the inline mirrors and TLS settings out of config.
// Credentials stay: hosts.toml has no place for them.
func CutInline(config Config) Inline {
	inline := Inline{Mirrors: map[string][]string{}, TLS: map[string]TLS{}}
	for host := range table(config, Plugin(Images, "registry", "mirrors")) {
		endpoints, _ := Plugin(Images, "registry", "mirrors", host, "endpoint").Get(config).([]any)
		for _, endpoint := range endpoints {
			if endpoint, ok := endpoint.(string); ok {
				inline.Mirrors[host] = append(inline.Mirrors[host], endpoint)
			}
		}
	}
	Plugin(Images, "registry", "mirrors").Set(config, nil)
	for host := range table(config, Plugin(Images, "registry", "configs")) {
		key := Plugin(Images, "registry", "configs", host, "tls")
		settings := table(config, key)
		file := func(name string) string { path, _ := settings[name].(string); return path }
		tls := TLS{file("ca_file"), file("cert_file"), file("key_file"), settings["insecure_skip_verify"] == true}
		if tls != (TLS{}) {
			inline.TLS[host] = tls
		}
		key.Set(config, nil)
	}
	return inline
}

// Secrets returns the registry credentials in a fragment.
func Secrets(fragment string) []string {
	config, _ := Parse(fragment) // What cannot be read is never written.
	return Credentials(config)
}

// Credentials returns the registry passwords and tokens in config.
func Credentials(config Config) []string {
	var secrets []string
	registry := table(config, Plugin(Images, "registry"))
	for _, key := range format.Changed(nil, registry) {
		value := key.Get(registry)
		if list, _ := value.([]any); len(list) > 0 {
			value = list[0]
		}
		name := key[len(key)-1]
		if text, _ := value.(string); text != "" &&
			slices.Contains([]string{"password", "auth", "identitytoken", "authorization", "Authorization"}, name) {
			secrets = append(secrets, text)
		}
	}
	return secrets
}
