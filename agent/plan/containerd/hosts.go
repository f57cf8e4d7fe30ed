package containerd

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
)

// hostsFile is one registry's hosts.toml. containerd tries the mirrors in
// order, and then the registry itself.
type hostsFile struct {
	tls     ctrconfig.TLS
	mirrors []mirror
}

type mirror struct {
	url url.URL
	// wholePath says that the path is the API's root, so that /v2 is not added.
	wholePath bool
	tls       ctrconfig.TLS
}

// parseMirror reads an address as containerd does: with no scheme it is HTTPS,
// but on loopback, and credentials in it count for nothing.
func parseMirror(address string) mirror {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "https", address
	}
	host, path, _ := strings.Cut(strings.TrimRight(rest[strings.LastIndexByte(rest, '@')+1:], "/"), "/")
	if path != "" {
		path = "/" + path
	}
	u := url.URL{Scheme: scheme, Host: host, Path: path}
	if addr, _ := netip.ParseAddr(u.Hostname()); !hasScheme && (addr.IsLoopback() || u.Hostname() == "localhost") {
		u.Scheme = "http"
	}
	return mirror{url: u, wholePath: strings.Contains(path, "/v2/")}
}

type hostSettings struct {
	Capabilities []string   `toml:"capabilities,omitempty"`
	OverridePath bool       `toml:"override_path,omitempty"`
	CA           string     `toml:"ca,omitempty"`
	Client       [][]string `toml:"client,omitempty"`
	SkipVerify   bool       `toml:"skip_verify,omitempty"`
}

func settingsOf(tls ctrconfig.TLS) hostSettings {
	settings := hostSettings{CA: tls.CA, SkipVerify: tls.SkipVerify}
	if tls.Cert != "" {
		settings.Client = [][]string{{tls.Cert, tls.Key}}
	}
	return settings
}

// encode writes a table at a time, since their order counts.
func (h hostsFile) encode() []byte {
	out, _ := toml.Marshal(settingsOf(h.tls)) // Plain values cannot fail.
	out = append(out, "[host]\n"...)          // containerd 1 wants it even when empty.
	written := map[url.URL]bool{}
	for _, m := range h.mirrors {
		if written[m.url] {
			continue
		}
		written[m.url] = true
		var settings hostSettings
		if m.url.Scheme != "http" { // Given a CA, containerd would try HTTPS first.
			settings = settingsOf(m.tls)
		}
		settings.Capabilities, settings.OverridePath = []string{"pull", "resolve"}, m.wholePath
		table, _ := toml.Marshal(map[string]hostSettings{m.url.String(): settings})
		out = append(append(out, "\n[host."...), table[1:]...)
	}
	return out
}
