package e2e

import (
	"fmt"
	"strings"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_3"

	"github.com/nodeward/nodeward/test/bed"
)

// The bed has no Flatcar, so this writes the files and enables the unit in
// Ignition's place. From there on, all is as it would be.
func TestLaunchedIgnitionInstallsNodeward(t *testing.T) {
	t.Parallel()
	var data string
	node := bed.Container(t, bed.Bake("dpkg -x "+bed.PackagePath+" /var/tmp/download"), bed.UserData(func(n *bed.Node) string {
		data = workstation(n.CloudURL).run(t, fmt.Sprintf(launchClusterFile, n.Cluster.Name), "userdata", "-f", "-",
			"--format", "ignition", "--binary-url", "https://example.com/nodeward", "--binary-checksum", strings.Repeat("0", 64))
		return data
	}))
	config, _, err := ignition.Parse([]byte(data))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range config.Storage.Files {
		content := "cat /var/tmp/download/usr/bin/nodeward"
		if encoded, ok := strings.CutPrefix(*file.Contents.Source, "data:;base64,"); ok {
			content = "base64 -d <<<" + encoded
		}
		if file.Contents.Compression != nil {
			content += " | gunzip"
		}
		node.Run(t, fmt.Sprintf("%s | install -D -m %o /dev/stdin %s", content, *file.Mode, file.Path))
	}
	unit := config.Systemd.Units[0]
	node.WriteFile(t, "/etc/systemd/system/"+unit.Name, *unit.Contents)
	node.Run(t, "systemctl enable --now "+unit.Name)
	joinedAsAsked(t, node)
	node.Until(t, "/opt/bin/nodeward status")

	node.Reboot(t)
	node.Until(t, "/opt/bin/nodeward status")
	joinedAsAsked(t, node)
}
