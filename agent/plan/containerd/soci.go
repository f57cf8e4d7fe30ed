package containerd

import (
	"slices"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/resource/format"
)

const sociSocket = "/run/soci-snapshotter-grpc/soci-snapshotter-grpc.sock"

// soci plans FastImagePull, which has the SOCI snapshotter fetch and unpack
// layers side by side. It returns the socket that kubelet must then pull through.
func (p *planner) soci() (socket string) {
	host := p.facts.Host
	// That takes more than a machine below xlarge has to spare.
	small := host.CPUs < 4 || host.Memory > 0 && host.Memory < 7<<30
	if !p.cfg.Node.FeatureGates[config.FastImagePull] || small {
		return ""
	}
	if slices.Contains(host.Missing, facts.SOCI) {
		p.warn("%s is set aside: %s is not installed", config.FastImagePull, facts.SOCI)
		return ""
	}
	images("snapshotter").Set(p.defaults, "soci")
	images("disable_snapshot_annotations").Set(p.defaults, false)
	format.Key{"proxy_plugins", "soci"}.Set(p.defaults, format.Tree{
		"type": "snapshot", "address": sociSocket, "exports": format.Tree{"root": "/var/lib/soci-snapshotter-grpc"},
	})
	settings, _ := format.TOML.Encode(format.Tree{ // Plain values cannot fail.
		"debug":         false,
		"content_store": format.Tree{"type": "containerd"},
		"cri_keychain":  format.Tree{"enable_keychain": true, "image_service_path": p.plan.Socket},
		"pull_modes": format.Tree{"parallel_pull_unpack": format.Tree{
			"enable":                             true,
			"discard_unpacked_layers":            true,
			"concurrent_download_chunk_size":     "16mb",
			"max_concurrent_downloads":           -1,
			"max_concurrent_downloads_per_image": 20,
			"max_concurrent_unpacks":             -1,
			"max_concurrent_unpacks_per_image":   12,
			"decompress_streams":                 format.Tree{"gzip": format.Tree{"path": "/usr/bin/unpigz", "args": []string{"-d", "-c"}}},
		}},
	})
	p.plan.Files = append(p.plan.Files, resource.File{
		Path: "/etc/soci-snapshotter-grpc/config.toml", Content: settings, Mode: 0o644, Format: format.TOML, Readers: []string{facts.SOCI},
	}, resource.File{
		Path:    "/etc/systemd/system/containerd.service.d/10-soci-snapshotter.conf",
		Content: []byte("[Unit]\nRequires=" + facts.SOCI + "\nAfter=" + facts.SOCI + "\n"),
		Mode:    0o644,
	})
	return sociSocket
}
