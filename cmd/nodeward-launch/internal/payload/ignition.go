package payload

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	ignition "github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/nodeward/nodeward/agent/config"
)

const (
	binaryPath = "/opt/bin/nodeward"
	// configPath takes the place of user data, which on Flatcar is Ignition's.
	configPath    = scriptFolder + "config.yaml"
	installedPath = scriptFolder + "installed"
)

// Binary says where Ignition gets nodeward.
type Binary struct {
	URL string
	// Checksum is SHA-256 or SHA-512 in hex.
	Checksum string
}

func (b Binary) resource() (types.Resource, error) {
	if b.URL == "" || b.Checksum == "" {
		return types.Resource{}, errors.New("the format ignition needs --binary-url and --binary-checksum, to install nodeward")
	}
	if u, err := url.Parse(b.URL); err != nil || u.User != nil || u.Host == "" {
		return types.Resource{}, errors.New("--binary-url wants an https://, http:// or s3:// URL with no credentials in it")
	}
	digits := strings.ToLower(strings.TrimSpace(b.Checksum[strings.IndexAny(b.Checksum, ":-")+1:]))
	sum, err := hex.DecodeString(digits)
	if err != nil || len(sum) != 32 && len(sum) != 64 {
		return types.Resource{}, errors.New("--binary-checksum wants a SHA-256 or SHA-512 in hex, as sha256sum prints it")
	}
	return types.Resource{Source: &b.URL, Verification: types.Verification{Hash: new(fmt.Sprintf("sha%d-%s", 8*len(sum), digits))}}, nil
}

// ignition writes spec 3.3, the first with kernel arguments.
func (p Payload) ignition(binary Binary) ([]byte, error) {
	source, err := binary.resource()
	if err != nil {
		return nil, err
	}
	text, err := config.Dump(p.Config)
	if err != nil {
		return nil, err
	}
	scripts, err := scriptFiles(p.Scripts, Ignition)
	if err != nil {
		return nil, err
	}
	files := []types.File{ignitionFile(binaryPath, 0o755, source), ignitionFile(configPath, 0o600, inline(string(text)))}
	for _, script := range scripts {
		if strings.Contains(script.Body, "/etc/eks/bootstrap.sh") {
			return nil, errors.New("a script that calls /etc/eks/bootstrap.sh is not supported on Flatcar; say the same in a NodeConfig")
		}
		files = append(files, ignitionFile(script.Path, 0o700, inline(script.Body)))
	}
	out, err := json.Marshal(types.Config{
		Ignition:        types.Ignition{Version: types.MaxVersion.String()},
		KernelArguments: kernelArguments(p.Config.Agent.Host.Cgroups),
		Storage:         types.Storage{Files: files},
		Systemd:         types.Systemd{Units: []types.Unit{{Name: "nodeward-install.service", Enabled: new(true), Contents: new(installUnit(scripts))}}},
	})
	if err != nil {
		return nil, err
	}
	if _, report, err := ignition.Parse(out); err != nil || len(report.Entries) > 0 {
		return nil, errors.Join(fmt.Errorf("the output fails Ignition's validation: %s", strings.TrimSpace(report.String())), err)
	}
	return append(out, '\n'), nil
}

func ignitionFile(path string, mode int, contents types.Resource) types.File {
	return types.File{Node: types.Node{Path: path, Overwrite: new(true)}, FileEmbedded1: types.FileEmbedded1{Mode: &mode, Contents: contents}}
}

// inline gzips a file where that helps: Ignition on EC2 takes no gzip around the whole.
func inline(text string) (r types.Resource) {
	data := []byte(text)
	if packed := compress(data); len(packed) < len(data) {
		data, r.Compression = packed, new("gzip")
	}
	r.Source = new("data:;base64," + base64.StdEncoding.EncodeToString(data))
	return r
}

func kernelArguments(cgroups string) types.KernelArguments {
	// From release 256, systemd ignores the first two without the third.
	v1 := []types.KernelArgument{"systemd.unified_cgroup_hierarchy=0", "systemd.legacy_systemd_cgroup_controller", "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1"}
	v2 := []types.KernelArgument{"systemd.unified_cgroup_hierarchy=1"}
	return map[string]types.KernelArguments{"v1": {ShouldExist: v1, ShouldNotExist: v2}, "v2": {ShouldExist: v2, ShouldNotExist: v1}}[cgroups]
}

// installUnit does cloud-init's job: once, it runs each script whatever became
// of the one before.
func installUnit(scripts []Part) string {
	var run strings.Builder
	for _, script := range scripts {
		run.WriteString("ExecStart=-" + script.Path + "\n")
	}
	return `[Unit]
Description=Install nodeward
ConditionPathExists=!` + installedPath + `
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
` + run.String() + `ExecStart=` + binaryPath + ` install --config-source file://` + configPath + `
ExecStart=systemctl start --no-block nodeward.service
ExecStart=touch ` + installedPath + `

[Install]
WantedBy=multi-user.target
`
}
