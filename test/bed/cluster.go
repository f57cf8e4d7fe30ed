package bed

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nodeward/nodeward/test/fakecloud"
)

// ServiceCIDR is every cluster's range of service addresses.
const ServiceCIDR = "172.20.0.0/16"

// Cluster is a control plane that admits nodes as EKS does, and the fake AWS account around it.
// It has no scheduler or controllers.
type Cluster struct {
	Name     string
	Endpoint string
	CA       []byte // PEM
	Cloud    *fakecloud.Cloud

	dir       string
	token     string // an administrator's
	client    *http.Client
	arguments []string
	apiServer *process
}

var shared struct {
	sync.Mutex
	cluster *Cluster
}

// Shared returns the cluster that nodes join by default. It lasts as long as the process.
func Shared(t T) *Cluster {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.cluster == nil {
		shared.cluster = NewCluster(forever{t})
	}
	return shared.cluster
}

// forever is a test whose things are never cleaned up.
type forever struct{ T }

func (forever) Cleanup(func()) {}

// NewCluster starts a cluster for one test, which may then stop it or break its cloud. That takes
// a few seconds. Nodes join it with [In].
func NewCluster(t T) *Cluster {
	t.Helper()
	address, etcd, etcdPeer := Address(), "http://"+Address(), "http://"+Address()
	cert, key := Certificate(t)
	c := &Cluster{Name: "bed", Endpoint: "https://" + address, CA: cert, dir: tempDir(t, "cluster"), token: rand.Text()}
	webhook := c.startCloud(t)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	c.client = &http.Client{Timeout: 10 * time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	file := func(name, content string) string {
		path := filepath.Join(c.dir, name)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	certFile, keyFile := file("cert.pem", string(cert)), file("key.pem", string(key))
	file("kubeconfig", kubeconfig(c.Endpoint, certFile, c.token))
	_, port, err := net.SplitHostPort(address)
	must(t, err)
	c.arguments = []string{
		Program(t, "kube-apiserver"),
		"--bind-address=" + HostIP, "--advertise-address=" + HostIP, "--secure-port=" + port,
		"--tls-cert-file=" + certFile, "--tls-private-key-file=" + keyFile,
		"--etcd-servers=" + etcd, "--service-cluster-ip-range=" + ServiceCIDR,
		"--service-account-issuer=" + c.Endpoint, "--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile,
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction", "--disable-admission-plugins=ServiceAccount",
		"--token-auth-file=" + file("tokens.csv", c.token+",admin,admin,system:masters\n"),
		"--authentication-token-webhook-config-file=" + file("webhook", kubeconfig(webhook, "", "")),
		"--authentication-token-webhook-version=v1", "--authentication-token-webhook-cache-ttl=1s",
		"--allow-privileged",
	}

	Start(t, Program(t, "etcd"), "--data-dir="+c.dir+"/etcd", "--heartbeat-interval=10", "--election-timeout=100",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+etcdPeer)
	t.Cleanup(c.StopAPIServer)
	c.StartAPIServer(t)
	return c
}

func kubeconfig(server, caFile, token string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "bed",
		"contexts": [{"name": "bed", "context": {"cluster": "bed", "user": "bed"}}],
		"clusters": [{"name": "bed", "cluster": {"server": %q, "certificate-authority": %q}}],
		"users": [{"name": "bed", "user": {"token": %q}}]}`, server, caFile, token)
}

// StopAPIServer takes the API server away, until [Cluster.StartAPIServer].
func (c *Cluster) StopAPIServer() {
	if c.apiServer != nil {
		c.apiServer.kill()
	}
}

// StartAPIServer starts the API server, and waits until it is ready.
func (c *Cluster) StartAPIServer(t T) {
	t.Helper()
	var err error
	c.apiServer, err = spawn(c.dir+"/apiserver.log", c.arguments...)
	must(t, err)
	Eventually(t, 3*time.Minute, func() error {
		c.apiServer.mustRun(t)
		if err := c.Do(http.MethodGet, "/readyz", nil, nil); err != nil {
			return err
		}
		return c.Do(http.MethodGet, "/api/v1/namespaces/default/services/kubernetes", nil, nil)
	})
}
