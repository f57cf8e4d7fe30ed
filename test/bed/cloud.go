package bed

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"time"

	"github.com/nodeward/nodeward/test/fakecloud"
)

// Serve serves HTTP to the nodes until the test ends, and returns the URL.
func Serve(t T, handler http.Handler) string {
	t.Helper()
	listener, err := net.Listen("tcp", Address())
	must(t, err)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It ends only by Close.
	t.Cleanup(func() { must(t, server.Close()) })
	return "http://" + listener.Addr().String()
}

// startCloud starts the cluster's AWS account, and returns the URL of its token webhook.
func (c *Cluster) startCloud(t T) string {
	t.Helper()
	c.Cloud = fakecloud.New()
	c.Cloud.Clusters[c.Name] = &fakecloud.Cluster{Endpoint: c.Endpoint, CA: c.CA, CIDR: ServiceCIDR, Version: "1.34"}
	return Serve(t, c.Cloud) + fakecloud.WebhookPath(c.Name)
}

// launchInstance makes the node known to the cloud.
func (n *Node) launchInstance(t T, l *launch) {
	t.Helper()
	cloud := n.Cluster.Cloud
	n.Instance = cloud.Launch(netip.MustParseAddr(n.IP))
	n.ID, n.Name = n.Instance.ID, n.Instance.PrivateDNSName
	// The cloud knows a caller by its address. A port for each node makes that hold for
	// whichever card a request leaves by, and for a test that calls in the node's name.
	n.CloudURL = Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.RemoteAddr = net.JoinHostPort(n.IP, "1")
		cloud.ServeHTTP(w, r)
	}))

	userData := l.buildUserData(n)
	n.Update(func(instance *fakecloud.Instance) {
		instance.UserData, instance.NICs = []byte(userData), nil
		for i, device := range l.volumes {
			instance.BlockDevices[fmt.Sprint("ebs", i+1)] = filepath.Base(device)
		}
	})
	for _, card := range n.Cards {
		n.announce(card)
	}
}

// announce adds a card to the instance's metadata.
func (n *Node) announce(card Card) {
	block := netip.MustParsePrefix(subnet)
	n.Update(func(instance *fakecloud.Instance) {
		instance.NICs = append(instance.NICs, fakecloud.NIC{
			MAC: card.MAC, Device: len(instance.NICs), IPv4: []netip.Addr{netip.MustParseAddr(card.IP)},
			Subnet: block, VPC: []netip.Prefix{block},
		})
	})
}

// Update changes the node's instance: its tags, user data, notices or access to the cluster.
func (n *Node) Update(change func(*fakecloud.Instance)) {
	n.Cluster.Cloud.Update(func() { change(n.Instance) })
}

// Instance changes the instance before it boots.
func Instance(change func(*fakecloud.Instance)) Option {
	return BeforeBoot(func(n *Node) {
		n.Update(change)
		n.ID, n.Name = n.Instance.ID, n.Instance.PrivateDNSName
		if n.Instance.NameByID {
			n.Name = n.ID
		}
	})
}
