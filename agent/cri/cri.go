// Package cri talks to containerd: whether its CRI serves, and the pause image.
package cri

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	containerd "github.com/containerd/containerd/v2/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	runtime "k8s.io/cri-api/pkg/apis/runtime/v1"
)

const (
	namespace    = "k8s.io"
	probeTimeout = 5 * time.Second
)

// ErrPluginFailed says that containerd runs without its CRI, and will until it
// is restarted with another config.
var ErrPluginFailed = errors.New("containerd is running, but its CRI plugin is not")

// Logins knows the node's login to a registry, if it has one: a cloud.Client.
type Logins interface {
	RegistryLogin(ctx context.Context, host string) (username, password string, err error)
}

// Client is safe for concurrent use. Each call has a connection of its own,
// which costs under a millisecond, and is never stale after a restart.
type Client struct {
	root   string
	logins Logins
}

// New returns a Client, and does no I/O. Root is prefixed to every path; it is
// empty on a node.
func New(root string, logins Logins) *Client { return &Client{root, logins} }

// session is one connection, with both of the APIs that containerd serves on it.
type session struct {
	*containerd.Client
	runtime runtime.RuntimeServiceClient
	images  runtime.ImageServiceClient
}

func (c *Client) path(path string) string { return filepath.Join("/", c.root, path) }

func (c *Client) connect(socket string) (session, error) {
	// containerd's own dialer would wait for a socket that does not exist.
	client, err := containerd.New(c.path(socket), containerd.WithDefaultNamespace(namespace),
		containerd.WithDialOpts([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}))
	if err != nil {
		return session{}, fmt.Errorf("connecting to containerd: %w", err)
	}
	conn := client.Conn().(*grpc.ClientConn)
	return session{client, runtime.NewRuntimeServiceClient(conn), runtime.NewImageServiceClient(conn)}, nil
}

// Ready asks once whether the CRI can run containers.
func (c *Client) Ready(ctx context.Context, socket string) error {
	return c.condition(ctx, socket, runtime.RuntimeReady)
}

// NetworkReady asks once whether the CRI has a network to give to pods.
func (c *Client) NetworkReady(ctx context.Context, socket string) error {
	return c.condition(ctx, socket, runtime.NetworkReady)
}

func (c *Client) condition(ctx context.Context, socket, kind string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s, err := c.connect(socket)
	if err != nil {
		return err
	}
	defer s.Close()
	reply, err := s.runtime.Status(ctx, &runtime.StatusRequest{})
	if status.Code(err) == codes.Unimplemented {
		return s.pluginFailure(ctx)
	} else if err != nil {
		return fmt.Errorf("containerd's CRI does not answer: %s", status.Convert(err).Message())
	}
	for _, condition := range reply.GetStatus().GetConditions() {
		if condition.Type == kind && !condition.Status {
			return fmt.Errorf("containerd reports: %s", condition.Message)
		}
	}
	return nil
}

// pluginFailure finds the reason. Plugins are listed in the order in which they
// were loaded, so the first to fail is the cause of the others' failures.
func (s session) pluginFailure(ctx context.Context) error {
	reply, err := s.IntrospectionService().Plugins(ctx, "type==io.containerd.cri.v1", "id==cri")
	if err != nil {
		return fmt.Errorf("%w, and it does not say why: %w", ErrPluginFailed, err)
	}
	for _, plugin := range reply.Plugins {
		if plugin.InitErr != nil {
			return fmt.Errorf("%w: %s", ErrPluginFailed, plugin.InitErr.Message)
		}
	}
	return fmt.Errorf("%w: it is among the disabled_plugins of containerd's config", ErrPluginFailed)
}
