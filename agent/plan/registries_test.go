package plan_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	hosts "github.com/containerd/containerd/v2/core/remotes/docker/config"

	"github.com/nodeward/nodeward/agent/config/ctrconfig"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/containerd"
)

// pullsFrom has containerd's own code read the planned files, and returns where
// it would look for a registry's images.
func (b built) pullsFrom(registry string) (urls []string) {
	b.t.Helper()
	root := b.t.TempDir()
	for _, file := range b.Files {
		if path := filepath.Join(root, file.Path); strings.HasPrefix(file.Path, containerd.HostsDir) {
			content := strings.ReplaceAll(string(file.Content), containerd.HostsDir, root+containerd.HostsDir)
			equal(b.t, "making a folder", os.MkdirAll(filepath.Dir(path), 0o700), nil)
			equal(b.t, "writing a file", os.WriteFile(path, []byte(content), 0o600), nil)
		}
	}
	found, err := hosts.ConfigureHosts(b.t.Context(), hosts.HostOptions{HostDir: hosts.HostDirFromRoot(root + containerd.HostsDir)})(registry)
	if err != nil {
		b.t.Fatal(err)
	}
	for _, host := range found {
		urls = append(urls, host.Scheme+"://"+host.Host+host.Path)
	}
	return urls
}

func TestMirrors(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	p := scene{
		node: fragment(`
[plugins."io.containerd.grpc.v1.cri".registry]
mirrors."docker.io".endpoint = ["https://inline.example.com/proxy", "https://z.example.com"]
mirrors."*".endpoint = ["localhost:5000", "https://me:secret@any.example.com"]
configs."inline.example.com".tls.insecure_skip_verify = true`),
		agent: fmt.Sprintf(`
registries:
  docker.io: {mirrors: [https://z.example.com/, "http://a.example.com:5000", https://harbor.example.com/v2/hub], ca: %[1]q}
  "own.example.com:8443": {ca: %[1]q}`, ca),
	}.build(t)
	p.warns("")
	equal(t, "docker.io", p.pullsFrom("docker.io"), []string{
		"https://z.example.com/v2", "http://a.example.com:5000/v2", "https://harbor.example.com/v2/hub",
		"https://inline.example.com/proxy", "https://registry-1.docker.io/v2",
	})
	for _, registry := range []string{"quay.io", "own.example.com:8443"} {
		equal(t, registry, p.pullsFrom(registry), []string{"http://localhost:5000/v2", "https://any.example.com/v2", "https://" + registry + "/v2"})
	}
	equal(t, "the CA", p.text(containerd.HostsDir+"/docker.io/ca.crt"), ca)
	equal(t, "unverified hosts", strings.Count(p.text(containerd.HostsDir+"/docker.io/hosts.toml"), "skip_verify = true"), 1)
	// Anything else beside config_path would kill the CRI plugin.
	equal(t, "config.toml", p.plugin(ctrconfig.Images, "registry"), "map[config_path:/etc/containerd/certs.d]")
}

func TestListOfFoldersIsPulledLocally(t *testing.T) {
	list := fragment(`plugins."io.containerd.grpc.v1.cri".registry.config_path = "/a:/b"`)
	p := scene{node: list, agent: "registries: {quay.io: {mirrors: [https://m.example]}}"}.build(t)
	equal(t, "with a list", p.plugin(ctrconfig.Images, "use_local_image_pull"), "true")
	equal(t, "mirrors are in its first folder", p.has("/a/quay.io/hosts.toml"), true)
	equal(t, "by default", scene{}.build(t).plugin(ctrconfig.Images, "use_local_image_pull"), absent)
}

func TestPasswordGoesToItsHostAlone(t *testing.T) {
	const auth = "auth: {username: ci, password: {ssm: /token}}"
	known := func(f *facts.Facts) { f.Lookups.Secrets = map[string]string{"ssm:/token": "hunter2\n"} }
	for registries, want := range map[string]string{
		"docker.io: {" + auth + "}": "registry-1.docker.io",
		"ghcr.io: {" + auth + "}":   "ghcr.io",
		`docker.io: {mirrors: ["https://m.example.com:5000"], ` + auth + "}":              "m.example.com:5000",
		"docker.io: {mirrors: [https://m.example.com]}, m.example.com: {" + auth + "}":    "m.example.com",
		"docker.io: {mirrors: [https://m.example]}, registry-1.docker.io: {" + auth + "}": "registry-1.docker.io",
	} {
		p := scene{agent: "registries: {" + registries + "}", edit: known}.build(t)
		equal(t, registries, p.plugin(ctrconfig.Images, "registry", "configs"), "map["+want+":map[auth:map[password:hunter2 username:ci]]]")
		for _, file := range p.Files {
			if strings.Contains(string(file.Content), "hunter2") && (!file.Secret || file.Mode != 0o600) {
				t.Errorf("%s shows the password", file.Path)
			}
		}
	}
	scene{agent: "registries: {_default: {" + auth + "}}", edit: known}.build(t).warns("a password is for one host")

	s := scene{agent: "registries: {ghcr.io: {" + auth + "}}"}
	equal(t, "before SSM answers", s.build(t).Waiting, []string{"the secret of registries.ghcr.io.auth"})
	s.edit = func(f *facts.Facts) { f.Lookups.Refused = map[string]string{"ssm:/token": "access denied"} }
	s.build(t).warns("registries.ghcr.io.auth is left out: access denied")
	equal(t, "once SSM refuses", s.build(t).Waiting, nil)
}
