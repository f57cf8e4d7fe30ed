package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/bed"
)

const (
	registryPassword = `pa$$ "w0rd" 100%#`
	registryUsers    = "ci:$2b$04$LyujUAwBjRPDy9fVvs4D/u9ietv7fayUnWh1a0patroeNo1iCp4wm\n"
)

// registry is Debian's docker-registry, with a certificate of its own and one user.
type registry struct {
	host, ca string
	client   *http.Client
}

func startRegistry(t *testing.T) registry {
	t.Helper()
	dir, host := t.TempDir(), bed.Address()
	cert, key := bed.Certificate(t)
	settings := fmt.Sprintf(`{version: 0.1, storage: {inmemory: {}}, auth: {htpasswd: {realm: bed, path: %s/users}},
 http: {addr: %q, tls: {certificate: %[1]s/cert, key: %[1]s/key}}}`, dir, host)
	for name, content := range map[string][]byte{"cert": cert, "key": key, "users": []byte(registryUsers), "config.yml": []byte(settings)} {
		if err := os.WriteFile(dir+"/"+name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	bed.Start(t, bed.Program(t, "docker-registry"), "serve", dir+"/config.yml")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	r := registry{host, string(cert), &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	bed.Eventually(t, time.Minute, func() error {
		_, err := r.send(http.MethodGet, "https://"+host+"/v2/", "")
		return err
	})
	return r
}

// push makes name:latest of the node's busybox and a layer that no node has, in
// which /pulled holds the name.
func (r registry) push(t *testing.T, n *bed.Node, name string) {
	t.Helper()
	var own bytes.Buffer
	archive := tar.NewWriter(&own)
	err := archive.WriteHeader(&tar.Header{Name: "pulled", Mode: 0o644, Size: int64(len(name))})
	_, writeErr := archive.Write([]byte(name))
	err = errors.Join(err, writeErr, archive.Close())
	n.Run(t, "tar -C /var/tmp -xf /usr/share/bed/busybox.tar layer.tar")
	base := n.ReadFile(t, "/var/tmp/layer.tar")

	api := "https://" + r.host + "/v2/" + name
	digest := func(blob string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(blob))) }
	upload := func(kind, blob string) (descriptor string) {
		location, startErr := r.send(http.MethodPost, api+"/blobs/uploads/", "")
		_, putErr := r.send(http.MethodPut, location+"&digest="+digest(blob), blob)
		err = errors.Join(err, startErr, putErr)
		return fmt.Sprintf(`{"mediaType": "application/vnd.oci.image.%s", "digest": %q, "size": %d}`, kind, digest(blob), len(blob))
	}
	config := fmt.Sprintf(`{"architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": [%q, %q]},
		"config": {"Env": ["PATH=/bin"], "Cmd": ["sh", "-c", "trap exit TERM; sleep inf & wait"]}}`, digest(base), digest(own.String()))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "config": %s, "layers": [%s, %s]}`,
		upload("config.v1+json", config), upload("layer.v1.tar", base), upload("layer.v1.tar", own.String()))
	if _, putErr := r.send(http.MethodPut, api+"/manifests/latest", manifest); errors.Join(err, putErr) != nil {
		t.Fatal(errors.Join(err, putErr))
	}
}

func (r registry) send(method, url, body string) (location string, err error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.SetBasicAuth("ci", registryPassword)
	if strings.Contains(url, "/manifests/") {
		request.Header.Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
	}
	response, err := r.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return response.Header.Get("Location"), nil
}
