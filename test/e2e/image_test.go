package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/nodeward/nodeward/test/bed"
	"github.com/nodeward/nodeward/test/fakecloud"
)

const archivedPause = "localhost/kubernetes/pause:latest"

func waitPinned(t *testing.T, n *bed.Node, name string) {
	t.Helper()
	n.Until(t, "ctr -n k8s.io images list name=="+name+" | grep -F io.cri-containerd.pinned=pinned")
	n.Until(t, "ctr -n k8s.io images check name=="+name+" | grep -w true")
}

func TestPauseImageComesBack(t *testing.T) {
	t.Parallel()
	comesBack := func(t *testing.T, options ...bed.Option) {
		n := bed.Join(t, options...)
		waitPinned(t, n, archivedPause)
		daemons := n.Undisturbed(t, "kubelet", "containerd")
		n.Run(t, "ctr -n k8s.io images remove --sync $(ctr -n k8s.io images list -q)")
		removed := time.Now()
		waitPinned(t, n, archivedPause)
		t.Logf("back after %v", time.Since(removed))
		n.RunPod(t)
		daemons(t)
	}
	t.Run("containerd 2", func(t *testing.T) { comesBack(t) })
	t.Run("another snapshotter", func(t *testing.T) {
		bed.Soak(t)
		n := bed.Join(t, bed.NodeConfig(`containerd: {config: "[plugins.'io.containerd.cri.v1.images']\nsnapshotter = 'native'"}`))
		n.Until(t, "ctr -n k8s.io images check --snapshotter native name=="+archivedPause+" | grep -w true")
	})
	t.Run("containerd 1", func(t *testing.T) { bed.Soak(t); comesBack(t, bed.Containerd1()) })
}

// servePause makes a registry's files of the archive that was moved to /var/pause.tar.
func servePause(t *testing.T, n *bed.Node) http.HandlerFunc {
	blobs := map[string]string{}
	describe := func(file, mediaType string) map[string]any {
		content := n.ReadFile(t, n.Run(t, "tar -C /tmp -xf /var/pause.tar; echo /tmp/"+file))
		blobs[digest.FromString(content).String()] = content
		return map[string]any{"mediaType": "application/vnd.oci.image." + mediaType, "digest": digest.FromString(content), "size": len(content)}
	}
	manifest, _ := json.Marshal(map[string]any{
		"schemaVersion": 2, "config": describe("config.json", "config.v1+json"), "layers": []any{describe("layer.tar", "layer.v1.tar")},
	})
	return func(w http.ResponseWriter, r *http.Request) {
		content := blobs[path.Base(r.URL.Path)]
		if strings.Contains(r.URL.Path, "/manifests/") {
			content = string(manifest)
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

func TestPauseImageComesFromECR(t *testing.T) {
	bed.Soak(t)
	t.Parallel()
	challenge := func(w http.ResponseWriter) {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
	var mirrorAsked, mirrorTold atomic.Bool
	mirror := bed.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mirrorAsked.Store(true)
		mirrorTold.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		challenge(w)
	}))
	// The registry's name leads to the bed, and on the standard port, since the login is for that name alone.
	const host = "602401143452.dkr.ecr.us-west-2.amazonaws.com"
	n := bed.Container(t, bed.Bake("mv /etc/eks/pause.tar /var"),
		bed.File("/etc/containerd/certs.d/"+host+"/hosts.toml", fmt.Sprintf("server = 'http://%s'\n[host.%q]\n", host, mirror)))
	n.Run(t, "echo "+bed.HostIP+" "+host+" >>/etc/hosts")
	listener, err := net.Listen("tcp", bed.HostIP+":80")
	if err != nil {
		t.Fatal(err)
	}
	serve := servePause(t, n)
	ecr := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == fakecloud.ECRPassword {
			serve(w, r)
		} else {
			challenge(w)
		}
	})}}
	ecr.Start()
	defer ecr.Close()

	n.InstallPackage(t)
	n.Run(t, "systemctl start nodeward")
	waitPinned(t, n, n.Until(t, "ctr -n k8s.io images list -q 2>/dev/null | grep '^"+host+"/eks/pause:'"))
	n.RunPod(t)
	if !mirrorAsked.Load() || mirrorTold.Load() {
		t.Errorf("the mirror was asked: %v, and was sent a password: %v", mirrorAsked.Load(), mirrorTold.Load())
	}
}
