package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var (
	// ErrNotFound is IMDS's 404, which is how it says that there is no such thing.
	ErrNotFound = errors.New("not found")
	// ErrEmpty is a reply with nothing in it, which may be a dropped one.
	ErrEmpty = errors.New("the reply was empty")
)

func newIMDS(dial Dial) *imds.Client {
	options := imds.Options{
		EnableFallback:           aws.FalseTernary,
		Retryer:                  retryer(3, 20*time.Millisecond),
		DisableDefaultMaxBackoff: true,
		// A transport with no Proxy: IMDS is never reached through one.
		HTTPClient: &http.Client{
			Timeout:       2 * time.Second,
			Transport:     &http.Transport{DialContext: dial, DisableCompression: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"), "IPv6") {
		options.EndpointMode = imds.EndpointModeStateIPv6
	}
	return imds.New(options)
}

// IMDSErrors returns how many reads of IMDS have failed. A 404 is no failure.
func (c *Client) IMDSErrors() uint64 { return c.imdsErrors.Load() }

func (c *Client) imdsError(what string, err error) error {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.HTTPStatusCode() == http.StatusNotFound {
		err = ErrNotFound
	} else if !errors.Is(err, context.Canceled) {
		c.imdsErrors.Add(1)
	}
	return fmt.Errorf("reading %s from IMDS: %w", what, err)
}

// Metadata returns the value at a path under meta-data/. It is never empty.
func (c *Client) Metadata(ctx context.Context, path string) (string, error) {
	reply, err := c.imds.GetMetadata(ctx, &imds.GetMetadataInput{Path: path})
	if err != nil {
		return "", c.imdsError(path, err)
	}
	data, err := io.ReadAll(reply.Content)
	value := strings.TrimSpace(string(data))
	if err == nil && value == "" {
		err = fmt.Errorf("reading %s from IMDS: %w", path, ErrEmpty)
	}
	return value, err
}

// UserData returns the instance's user data, which is empty when it has none.
// An empty reply is believed only the second time, and never once there has
// been user data, since that cannot change while an instance runs.
func (c *Client) UserData(ctx context.Context) ([]byte, error) {
	data, err := c.userData(ctx)
	if err == nil && len(data) == 0 {
		data, err = c.userData(ctx)
	}
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return nil, err
	case len(data) > 0:
		c.hadUserData.Store(true)
	case c.hadUserData.Load():
		return nil, c.imdsError("user data", ErrEmpty)
	}
	return data, nil
}

func (c *Client) userData(ctx context.Context) ([]byte, error) {
	reply, err := c.imds.GetUserData(ctx, nil)
	if err != nil {
		return nil, c.imdsError("user data", err)
	}
	return io.ReadAll(reply.Content)
}

// Identity is the part of the instance's identity document that a node needs.
type Identity struct {
	ID, Type, Region, Zone string
	// HasIPv4 is false in an IPv6-only subnet.
	HasIPv4 bool
}

// Identity returns which instance this is. Only the first success asks IMDS.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	if known := c.identity.Load(); known != nil {
		return *known, nil
	}
	doc, err := c.imds.GetInstanceIdentityDocument(ctx, nil)
	if err == nil && (!strings.HasPrefix(doc.InstanceID, "i-") || doc.InstanceType == "" || doc.Region == "" || doc.AvailabilityZone == "") {
		err = errors.New("it lacks the instance's ID, type, region or zone")
	}
	if err != nil {
		return Identity{}, c.imdsError("the identity document", err)
	}
	addr, _ := netip.ParseAddr(doc.PrivateIP)
	identity := Identity{
		ID: doc.InstanceID, Type: doc.InstanceType, Region: doc.Region, Zone: doc.AvailabilityZone,
		HasIPv4: addr.Is4() && !addr.IsLinkLocalUnicast(),
	}
	c.identity.Store(&identity)
	return identity, nil
}
