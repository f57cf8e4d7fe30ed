// Package kube speaks to the API server as the node, about the node. It makes a
// dozen kinds of request, so it uses plain HTTP and declares only the fields
// that it reads: Kubernetes' client and types would add megabytes to the binary.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

const (
	timeout = 15 * time.Second
	// stepTimeout ends a dial or a handshake first, so that the error says which hung.
	// It allows for one lost DNS query.
	stepTimeout = 7 * time.Second
	maxReply    = 64 << 20

	mergePatch     = "application/merge-patch+json"
	strategicPatch = "application/strategic-merge-patch+json"
)

// Cloud signs the node's tokens and knows its proxy: a cloud.Client.
type Cloud interface {
	Token(ctx context.Context, cluster, region string) (cloud.Token, error)
	Proxy(*http.Request) (*url.URL, error)
}

// Client is safe for concurrent use. It leaves persistence to its caller.
type Client struct {
	cluster config.Cluster
	node    string
	cloud   Cloud
	http    *http.Client
	token   atomic.Pointer[cloud.Token]

	mu     sync.Mutex
	events map[string]*rate.Limiter
}

// New returns a Client for the Node with this name, and does no I/O.
func New(cluster config.Cluster, node string, aws Cloud) *Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cluster.CertificateAuthority) // With none, no server is trusted.
	return &Client{cluster: cluster, node: node, cloud: aws, events: map[string]*rate.Limiter{}, http: &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		// HTTP/1.1, under which a request that times out takes its dead connection with it.
		Transport: &http.Transport{
			Proxy: aws.Proxy, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			DialContext: (&net.Dialer{Timeout: stepTimeout}).DialContext, TLSHandshakeTimeout: stepTimeout,
			IdleConnTimeout: 90 * time.Second, MaxIdleConnsPerHost: 1,
		},
	}}
}

// Refusal is a reply that is not a success.
type Refusal struct {
	Code    int    `json:"-"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the API server answered %d: %s", r.Code, cmp.Or(r.Message, http.StatusText(r.Code)))
}

// Code returns the HTTP status of a Refusal, and zero for any other error.
func Code(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return 0
}

// object is a request's body.
type object = map[string]any

func (c *Client) get(ctx context.Context, path string, reply any) error {
	return c.do(ctx, http.MethodGet, path, "", nil, reply)
}

func (c *Client) post(ctx context.Context, path string, body object) error {
	return c.do(ctx, http.MethodPost, path, "application/json", body, &struct{}{})
}

func (c *Client) patch(ctx context.Context, path, kind string, body object) error {
	return c.do(ctx, http.MethodPatch, path, kind, body, &struct{}{})
}

func (c *Client) do(ctx context.Context, method, path, contentType string, body object, reply any) error {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // It holds only maps, slices, texts and times.
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.cluster.APIServerEndpoint, "/")+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	token, err := c.bearer(ctx)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Accept": {"application/json"}, "User-Agent": {"nodeward"}}
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return errors.Unwrap(err) // The wrapper only repeats the path.
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode < http.StatusMultipleChoices {
		return decoder.Decode(reply)
	}
	if response.StatusCode == http.StatusUnauthorized {
		c.token.Store(nil)
	}
	refusal := &Refusal{Code: response.StatusCode}
	_ = decoder.Decode(refusal) // A proxy's or a load balancer's has no message.
	return refusal
}

func (c *Client) bearer(ctx context.Context) (string, error) {
	if token := c.token.Load(); token != nil && time.Until(token.Expires) > time.Minute {
		return token.Value, nil
	}
	name := c.cluster.Name
	if c.cluster.EnableOutpost {
		name = c.cluster.ID
	}
	token, err := c.cloud.Token(ctx, name, "")
	if err != nil {
		return "", err
	}
	c.token.Store(&token)
	return token.Value, nil
}
