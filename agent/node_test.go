package agent_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeward/nodeward/agent"
	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
	"github.com/nodeward/nodeward/test/fakecloud"
)

const (
	dropIn         = source.DropIns + "/50-test.yaml"
	kubeletConfig  = "/etc/kubernetes/kubelet/config.json"
	kubeletDropIn  = "/etc/kubernetes/kubelet/config.json.d/40-nodeadm.conf"
	containerdTOML = "/etc/containerd/config.toml"
)

// A node is an agent on a folder, in a bubble of fake time.
type node struct {
	*testing.T
	*agent.Agent
	cloud   *fakecloud.Cloud
	manager *manager
	around  *surroundings
	// disk is the folder, and link the agent's way to it, which a kill cuts.
	disk, link string
	dial       cloud.Dial
	stop       func()
	// fuse kills the agent when it has counted down, by one for each line logged.
	fuse atomic.Int64
	kill func()
}

// simulate runs test on a node that is off.
func simulate(t *testing.T, test func(*node)) {
	fakecloud.Start(t) // For the environment: the node dials a cloud of its own.
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		n := &node{T: t, cloud: fakecloud.New(), around: &surroundings{labels: map[string]string{}}, disk: dir + "/disk", link: dir + "/root", stop: func() {}}
		n.manager = &manager{root: n.disk, units: map[string]*run{}, asked: map[string]int{}, changed: func(string) {}}
		n.cloud.Default.UserData = []byte(clusterConfig())
		n.install()
		listener := pipes{make(chan net.Conn), make(chan struct{})}
		server := http.Server{Handler: n.cloud}
		n.dial = listener.dial
		go func() { _ = server.Serve(listener) }()
		defer func() {
			n.stop()
			n.manager.with(func() { n.manager.off = true })
			_ = server.Close()
			time.Sleep(time.Minute)
		}()
		test(n)
	})
}

func (n *node) install() {
	for path, content := range map[string]string{
		"/etc/eks/kubelet-version.txt":                               "v1.34.3",
		"/etc/eks/containerd-version.txt":                            "v2.1.0",
		"/etc/eks/pause.tar":                                         "",
		"/usr/sbin/runc":                                             "",
		"/proc/meminfo":                                              "MemTotal: 16000000 kB",
		"/proc/net/route":                                            "ens5 00000000 0100000A 0003 0 0 0 00000000 0 0 0",
		"/sys/devices/system/cpu/online":                             "0-3",
		"/sys/fs/cgroup/cgroup.controllers":                          "",
		"/sys/devices/virtual/dmi/id/board_asset_tag":                n.cloud.Default.ID,
		"/etc/eks/image-credential-provider/ecr-credential-provider": "",
	} {
		n.write(path, content)
	}
	for _, name := range []string{"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops", "kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes", "net/ipv4/ip_forward"} {
		n.write("/proc/sys/"+name, "0")
	}
}

var clusterConfig = sync.OnceValue(func() string {
	public, key, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotBefore: time.Now().AddDate(-1, 0, 0), NotAfter: time.Now().AddDate(50, 0, 0)}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, public, key)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	return nodeConfig("cluster: {name: test, apiServerEndpoint: 'https://cluster.test', cidr: 172.20.0.0/16, certificateAuthority: " + ca + "}, " +
		"kubelet: {config: {shutdownGracePeriod: 0s, shutdownGracePeriodCriticalPods: 0s}}") // There is no logind.
})

func nodeConfig(spec string) string {
	return "---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {" + spec + "}\n"
}

func agentConfig(spec string) string {
	return "---\napiVersion: nodeward.dev/v1alpha1\nkind: AgentConfig\nspec: {" + spec + "}\n"
}

func maxPods(pods int) string {
	return nodeConfig(fmt.Sprintf("kubelet: {config: {maxPods: %d}}", pods))
}

// start starts the agent, in place of any that runs.
func (n *node) start() {
	n.stop()
	_ = os.Remove(n.link)
	n.must(os.Symlink(n.disk, n.link))
	ctx, cancel := context.WithCancel(n.Context())
	n.kill = sync.OnceFunc(func() {
		cancel()
		// With a file for its root, nothing that the agent still does reaches the disk.
		n.must(os.WriteFile(n.link+".cut", nil, 0o600))
		n.must(os.Rename(n.link+".cut", n.link))
	})
	a := agent.New(agent.Options{
		Sources: []string{source.UserData},
		Machine: &resource.Machine{Root: n.link, Systemd: n.manager, Images: n.around, Probe: n.manager.probe},
		Cloud:   cloud.NewDialing(n.link, n.dial),
		Connect: func(config.Cluster, string) agent.Cluster { return n.around },
		Log:     slog.New(slog.NewTextHandler(logger{n}, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Secrets: &agent.Secrets{}, Resident: n.around,
	})
	n.manager.with(func() { n.Agent, n.manager.changed = a, a.UnitChanged })
	done := make(chan struct{})
	go func() { defer close(done); a.Run(ctx) }()
	n.stop = func() { cancel(); <-done }
}

type logger struct{ *node }

func (l logger) Write(line []byte) (int, error) {
	_, _ = l.Output().Write(line)
	if l.fuse.Add(-1) == 0 {
		l.kill()
	}
	return len(line), nil
}

// boot is a power cut, if the node is on, and a start. It forgets the restarts so far.
func (n *node) boot() {
	if n.kill != nil {
		n.kill()
		n.stop()
	}
	n.must(os.RemoveAll(n.disk + "/run"))
	n.manager.with(func() { clear(n.manager.units) })
	n.start()
	n.wait(time.Minute)
	n.restarts()
}

func (n *node) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (n *node) must(err error) {
	n.Helper()
	if err != nil {
		n.Error(err)
	}
}

// write changes a file, and tells the agent as the kernel would.
func (n *node) write(path, content string) {
	n.must(os.MkdirAll(filepath.Dir(n.disk+path), 0o755))
	n.must(os.WriteFile(n.disk+path, []byte(content), 0o644))
	if n.Agent != nil {
		n.FileChanged(path)
	}
}

func (n *node) read(path string) string {
	content, _ := os.ReadFile(n.disk + path)
	return string(content)
}

func (n *node) status() api.Status {
	status, _ := n.Status(n.Context())
	return status
}

func (n *node) want(state api.State, words ...string) {
	n.Helper()
	status := n.status()
	text := fmt.Sprintf("%+v %+v %+v", status, status.Rejected, status.Change)
	if status.State != state || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
		n.Fatalf("want %s with %q, have %s", state, words, text)
	}
}

// restarts returns what the agent has asked of systemd since the last call.
func (n *node) restarts() (containerd, kubelet, reloads int) {
	n.manager.with(func() {
		asked := n.manager.asked
		containerd, kubelet, reloads = asked[resource.Containerd], asked[resource.Kubelet], asked["daemon-reload"]
		clear(asked)
	})
	return containerd, kubelet, reloads
}

func (n *node) wantRestarts(containerd, kubelet int) {
	n.Helper()
	if c, k, reloads := n.restarts(); c != containerd || k != kubelet || reloads > 0 {
		n.Fatalf("%d restarts of containerd, %d of kubelet and %d reloads; want %d, %d and none", c, k, reloads, containerd, kubelet)
	}
}

// loaded returns the files that a daemon's present run read.
func (n *node) loaded(unit string) (text string) {
	n.manager.with(func() {
		if r := n.manager.units[unit]; r != nil {
			text = r.loaded
		}
	})
	return text
}

func (n *node) wantLoaded(unit, text string) {
	n.Helper()
	if !strings.Contains(n.loaded(unit), text) {
		n.Fatalf("%s does not run with %s:\n%s", unit, text, n.loaded(unit))
	}
}

func (n *node) timesSaid(words string) (times int) {
	n.around.with(func() { times = strings.Count(strings.Join(n.around.said, "\n"), words) })
	return times
}

// pipes is a network that a bubble can wait on.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.conns <- server:
		return client, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) Close() error { close(p.closed); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }
