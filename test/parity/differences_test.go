package parity

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A difference is a row of docs/migrating.md, and the test of whether a setting
// differs for that reason and by just that much.
type difference struct {
	row     string
	applies func(key string, ours, theirs effect) bool
}

var getToken = regexp.MustCompile(`eks get-token --cluster-name (\S+) --region (\S+)\] command:aws`)

func differences() []difference {
	return []difference{
		{"Credential plugin", func(key string, ours, theirs effect) bool {
			const token = "token --region $2 --cluster-name $1] command:/usr/bin/nodeward"
			return strings.HasSuffix(key, "kubeconfig users") &&
				strings.Replace(ours[key], " --await-kubelet", "", 1) == getToken.ReplaceAllString(theirs[key], token)
		}},
		{"`--config-dir`", func(key string, _, theirs effect) bool { return key == "flag --config-dir" && theirs[key] == "" }},
		{"Taints", func(key string, _, theirs effect) bool { return strings.HasPrefix(key, "taint ") && theirs[key] == "" }},
		{"`maxPodsExpression`", func(key string, ours, theirs effect) bool {
			mebibytes := func(e effect) (n int) {
				n, _ = strconv.Atoi(strings.TrimSuffix(e["kubelet kubeReserved.memory"], "Mi"))
				return n
			}
			return key == "kubelet kubeReserved.memory" && mebibytes(ours) < mebibytes(theirs) &&
				ours[key] == formula(ours["kubelet maxPods"])
		}},
		{"`reservedSystemCPUs`", func(key string, ours, _ effect) bool {
			return strings.HasSuffix(key, "ReservedCgroup") && ours[key] == "" && ours["kubelet reservedSystemCPUs"] != ""
		}},
		{"A short `shutdownGracePeriod`", func(key string, ours, _ effect) bool {
			return key == "kubelet shutdownGracePeriodCriticalPods" && ours[key] == "" && ours["kubelet shutdownGracePeriod"] == "10s"
		}},
		{"containerd's socket", func(key string, ours, _ effect) bool {
			return key == "kubelet containerRuntimeEndpoint" && ours[key] == "unix://"+ours.containerd("grpc.address", `grpc".address`)
		}},
		{"containerd's config version", func(key string, ours, theirs effect) bool { // containerd 2.4 ignores bin_dir.
			return strings.HasSuffix(key, "cni.bin_dirs") && ours[key] == "[/usr/lib/cni]" && theirs[key] == "[/opt/cni/bin]"
		}},
		{"A feature gate that kubelet has dropped", func(key string, ours, _ effect) bool {
			return key == "kubelet featureGates.DisableKubeletCloudCredentialProviders" && ours[key] == ""
		}},
		{"A variable that ends in `\"`", func(key string, ours, theirs effect) bool {
			return strings.HasSuffix(key, "environment.conf") && theirs[key] == strings.ReplaceAll(ours[key], `\""`, `\"`)
		}},
		{"`config_path`", func(key string, ours, theirs effect) bool {
			return strings.HasSuffix(key, ".config_path") && theirs[key] == ours[key]+":/etc/docker/certs.d"
		}},
	}
}

// formula is the memory that is reserved for so many pods.
func formula(pods string) string {
	n, _ := strconv.Atoi(pods)
	return fmt.Sprintf("%dMi", 11*n+255)
}

// containerd returns the setting that has one of these endings.
func (e effect) containerd(endings ...string) string {
	for key, value := range e {
		if value != "" && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) }) {
			return value
		}
	}
	return ""
}

// unlisted returns the settings that differ for no listed reason.
func unlisted(ours, theirs effect) []string {
	both := maps.Clone(ours)
	maps.Copy(both, theirs)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool {
		return ours[key] == theirs[key] || slices.ContainsFunc(differences(), func(d difference) bool { return d.applies(key, ours, theirs) })
	})
}

func TestDifferencesAreDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/migrating.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range differences() {
		if !strings.Contains(string(doc), "\n| "+d.row+" |") {
			t.Errorf("docs/migrating.md has no row for %s", d.row)
		}
	}
}
