package parity

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodeward/nodeward/test/bed"
)

// TestSamples takes what Karpenter, Terraform, eksctl and managed node groups
// emit. Those are other people's files, kept beside the checkout.
func TestSamples(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/userdata/*.*")
	if len(paths) == 0 {
		t.Skip("there is no shared/userdata beside the checkout")
	}
	t.Parallel()
	s, compared := newStage(t), 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if text := string(data); !strings.Contains(text, "kind: NodeConfig") || !strings.Contains(text, "apiServerEndpoint") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			if !s.compare(t, s.filledIn(string(data))) {
				t.Skip("nodeadm does not boot from it")
			}
			compared++
		})
	}
	if t.Logf("compared %d samples", compared); compared == 0 {
		t.Error("nodeadm took no sample")
	}
}

// filledIn replaces a sample's placeholders, and keeps its servers from being asked.
func (s stage) filledIn(sample string) launch {
	sample = strings.NewReplacer("%s", "example", "boundary=//", `boundary="//"`).Replace(sample)
	sample = regexp.MustCompile(`certificateAuthority: \S+`).ReplaceAllString(sample, "certificateAuthority: "+s.ca())
	sample = regexp.MustCompile(`apiServerEndpoint: \S+`).ReplaceAllString(sample, "apiServerEndpoint: https://"+bed.HostName)
	l := ordinary(sample)
	if strings.Contains(sample, "_PROXY") { // With this name, EC2 need not be called through the proxy.
		l.dropIn = bed.NodeConfigDocument("featureGates: {InstanceIdNodeName: true}")
	}
	return l
}
