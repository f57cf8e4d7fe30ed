// Package fakecloud stands in for AWS in tests. One handler serves IMDSv2 for
// any number of instances, the AWS calls that nodeward makes, and the token
// webhook by which an API server learns who a node is.
//
// Every request has an operation's name, by which it is counted and can be
// made to fail: "imds:api/token", "imds:user-data", "imds:meta-data/mac",
// "ec2:DescribeInstances", "s3:GetObject", "webhook:TokenReview".
package fakecloud

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"
)

// Account is the ID of the one account.
const Account = "111122223333"

// Cloud is the fake. Once it serves, change its fields and its instances'
// only inside Update.
type Cloud struct {
	// Default answers the clients that Launch was not told of.
	Default *Instance
	// Clusters are by name.
	Clusters map[string]*Cluster
	// Objects are by "bucket/key".
	Objects map[string][]byte
	// InstanceTypes are what DescribeInstanceTypes knows, by name.
	InstanceTypes map[string]InstanceType
	// Catalog is what a launch can be made of.
	Catalog Catalog
	// IMDSDelay and APIDelay hold up each reply.
	IMDSDelay, APIDelay time.Duration

	mu         sync.Mutex
	instances  []*Instance
	byAddr     map[netip.Addr]*Instance
	tokens     map[string]session
	parameters map[string]parameter
	faults     []*Fault
	counts     map[string]int
}

// New returns a cloud with one instance, the default.
func New() *Cloud {
	c := &Cloud{
		Default:       newInstance(0, netip.MustParseAddr("10.0.0.10")),
		Clusters:      map[string]*Cluster{},
		Objects:       map[string][]byte{},
		InstanceTypes: map[string]InstanceType{},
		byAddr:        map[netip.Addr]*Instance{},
		tokens:        map[string]session{},
		parameters:    map[string]parameter{},
		counts:        map[string]int{},
	}
	c.instances = []*Instance{c.Default}
	return c
}

// Start serves a new cloud on loopback until the test ends, and points the
// process's AWS settings at it and at nothing else.
func Start(t testing.TB) (cloud *Cloud, url string) {
	cloud = New()
	server := httptest.NewServer(cloud)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	for _, name := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION",
		"AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", "/dev/null")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	return cloud, server.URL
}

// Launch makes a new instance with this address, which then answers the
// requests that come from it.
func (c *Cloud) Launch(addr netip.Addr) *Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	instance := newInstance(len(c.instances), addr)
	c.instances = append(c.instances, instance)
	c.byAddr[addr] = instance
	return instance
}

// Update runs change while no request is being answered. It must not call the
// Cloud's methods.
func (c *Cloud) Update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// Count returns how many requests there have been for operations whose names
// start with prefix.
func (c *Cloud) Count(prefix string) (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for op, count := range c.counts {
		if strings.HasPrefix(op, prefix) {
			n += count
		}
	}
	return n
}

// A call is one request and its reply. Handlers run under the Cloud's lock.
type call struct {
	*http.Request
	body  []byte
	from  *Instance
	reply *httptest.ResponseRecorder
}

type handler func(*Cloud, *call)

// ServeHTTP implements http.Handler.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	k := &call{Request: r, body: body, reply: httptest.NewRecorder()}
	fault, delay := c.answer(k)
	select {
	case <-time.After(delay):
		fault.deliver(w, k)
	case <-r.Context().Done():
	}
}

func (c *Cloud) answer(k *call) (fault Fault, delay time.Duration) {
	op, handle := route(k)
	c.mu.Lock()
	defer c.mu.Unlock()
	client, _ := netip.ParseAddrPort(k.RemoteAddr)
	if k.from = c.byAddr[client.Addr().Unmap()]; k.from == nil {
		k.from = c.Default
	}
	c.counts[op]++
	if fault = c.takeFault(op, k.from); fault.Status != 0 {
		k.fail(fault.Status, fault.code(), "injected fault")
	} else {
		handle(c, k)
	}
	if strings.HasPrefix(op, "imds:") {
		return fault, c.IMDSDelay
	}
	return fault, c.APIDelay // A token review too: EKS asks STS.
}
