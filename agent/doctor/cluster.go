package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/plan"
)

// call is how far a request to the API server got, and what ended it.
type call struct {
	endpoint, proxy *url.URL
	// connected says that there was a way to the server, through the proxy if any.
	connected, secured atomic.Bool
	err                error
}

// dns makes the call. Checking each layer on its own could pass where the real
// client, with its proxy and its CA, fails.
func (e *exam) dns(ctx context.Context) Result {
	c := &e.call
	if c.endpoint, c.err = url.Parse(plan.Cluster(e.cfg, e.Facts).APIServerEndpoint); c.err != nil {
		return failed(c.err, "Set spec.cluster.apiServerEndpoint to the cluster's endpoint.")
	}
	c.proxy, _ = e.Cloud.Proxy(&http.Request{URL: c.endpoint}) // The call fails with the same error.
	c.err = e.kube.Ping(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeStart: func() { c.connected.Store(true) },
		GotConn: func(conn httptrace.GotConnInfo) {
			_, secured := conn.Conn.(*tls.Conn)
			c.secured.Store(secured)
		},
	}))
	if c.proxy != nil {
		return ok("left to the proxy")
	}
	if cause, is := errors.AsType[*net.DNSError](c.err); is {
		return failed(cause, "Compare spec.cluster.apiServerEndpoint with `aws eks describe-cluster`. For a private endpoint, the VPC needs "+
			"enableDnsSupport and enableDnsHostnames, and a resolver of your own must forward to the VPC's.")
	}
	return ok("%s", c.endpoint.Hostname())
}

func (e *exam) proxy(context.Context) Result {
	c := &e.call
	if c.proxy == nil {
		return ok("none for the API server")
	}
	if op, is := errors.AsType[*net.OpError](c.err); !c.connected.Load() || is && op.Op == "proxyconnect" {
		return failed(fmt.Errorf("the proxy %s gives no way to the API server: %w", c.proxy.Host, c.err),
			"Check HTTPS_PROXY and its password, in spec.instance.environment or /etc/environment. Let the proxy CONNECT to "+
				c.endpoint.Host+", or add that name to NO_PROXY.")
	}
	return ok("%s", c.proxy.Host)
}

func (e *exam) tcp(context.Context) Result {
	if !e.call.connected.Load() {
		return failed(e.call.err, "The cluster's security group must admit the node's on port 443. A public endpoint needs a route to "+
			"the internet, and the node's public address in the cluster's publicAccessCidrs.")
	}
	return ok("%s", e.call.endpoint.Host)
}

func (e *exam) tls(context.Context) Result {
	err := e.call.err
	if _, is := errors.AsType[x509.UnknownAuthorityError](err); is {
		return failed(err, "The CA in config is not this endpoint's. Take spec.cluster.certificateAuthority and apiServerEndpoint from one "+
			"`aws eks describe-cluster`, and exempt the endpoint from any proxy that inspects TLS.")
	}
	if !e.call.secured.Load() {
		return failed(err, "See that spec.cluster.apiServerEndpoint is the cluster's own name and port, and that nothing on the way "+
			"intercepts TLS or drops large packets.")
	}
	return ok("signed by the cluster's CA")
}

func (e *exam) authentication(context.Context) Result {
	switch err := e.call.err; {
	case kube.Code(err) == http.StatusUnauthorized:
		return failed(err, fmt.Sprintf("The node's IAM role needs an access entry of type EC2_LINUX (`aws eks create-access-entry`), or a mapping "+
			"in the aws-auth ConfigMap. If it has one, see that the cluster is really named %q.", e.cfg.Node.Cluster.Name))
	case err != nil && kube.Code(err) != http.StatusForbidden:
		return failed(err, "The API server is reachable but does not serve. Look at the cluster's health in EKS.")
	}
	return ok("the cluster knows the node's role")
}

func (e *exam) authorization(context.Context) Result {
	if e.call.err != nil {
		return failed(e.call.err, fmt.Sprintf("The role must map to the user system:node:%s in the group system:nodes. An access entry of type EC2_LINUX "+
			"gives the private DNS name; with the feature gate InstanceIdNodeName the user must be system:node:{{SessionName}}.", e.plan.NodeName))
	}
	return ok("as system:node:%s", e.plan.NodeName)
}

func (e *exam) version(ctx context.Context) Result {
	const maxLag = 3
	server, err := e.kube.Version(ctx)
	if err != nil {
		return Result{Outcome: Skipped, Detail: err.Error()}
	}
	kubelet := e.Facts.Host.Kubelet
	if lag := server.Minor - kubelet.Minor; lag < 0 || lag > maxLag {
		return warning(fmt.Errorf("kubelet %v is not supported by the API server %v", kubelet, server),
			fmt.Sprintf("Launch from an image with kubelet 1.%d to 1.%d.", server.Minor-maxLag, server.Minor))
	}
	return ok("kubelet %v, API server %v", kubelet, server)
}
