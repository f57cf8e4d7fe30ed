// Package cloud is the node's way to AWS: the instance metadata service, and
// the few API calls that a node makes. A call blocks, tries again only briefly,
// and leaves persistence to its caller.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	apiTimeout = 10 * time.Second
	// IMDS has new credentials at least five minutes before the old ones expire.
	credentialMargin = 5 * time.Minute
)

// Client is safe for concurrent use.
type Client struct {
	root       string
	dial       Dial
	imds       *imds.Client
	imdsErrors atomic.Uint64
	identity   atomic.Pointer[Identity]
	// hadUserData is set once IMDS has served any.
	hadUserData atomic.Bool

	mu       sync.Mutex
	vars     map[string]string
	shadowed map[string]*string
	settings *aws.Config
	objects  map[string]object
}

// New returns a Client, and does no I/O. Root is prefixed to the path of
// /etc/environment; it is empty on a node.
func New(root string) *Client { return NewDialing(root, new(net.Dialer).DialContext) }

// Dial makes a connection, as a net.Dialer does.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// NewDialing is New with a network of the caller's.
func NewDialing(root string, dial Dial) *Client {
	return &Client{root: root, dial: dial, imds: newIMDS(dial), shadowed: map[string]*string{}, objects: map[string]object{}}
}

// load returns the SDK's settings, from its standard chain. The region is that
// of the STS which a profile's role is assumed from, if there is such a profile.
func (c *Client) load(ctx context.Context, region string) (aws.Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settings != nil {
		return *c.settings, nil
	}
	httpClient := awshttp.NewBuildableClient().WithTimeout(apiTimeout).
		WithTransportOptions(func(t *http.Transport) { t.Proxy, t.DialContext = c.Proxy, c.dial })
	settings, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithRegion(region),
		awsconfig.WithHTTPClient(httpClient),
		awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithRetryer(func() aws.Retryer { return retryer(2, 250*time.Millisecond) }),
		awsconfig.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) { o.Client = c.imds }),
		awsconfig.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = credentialMargin }),
	)
	if err != nil {
		return aws.Config{}, fmt.Errorf("loading the AWS settings: %w", err)
	}
	c.settings = &settings
	return settings, nil
}

func retryer(attempts int, maxDelay time.Duration) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
		o.Backoff = retry.NewExponentialJitterBackoff(maxDelay)
	})
}

// api returns the settings for a call in the instance's own region. The SDK
// finds the partition from that, and FIPS from AWS_USE_FIPS_ENDPOINT.
func (c *Client) api(ctx context.Context) (aws.Config, error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return aws.Config{}, err
	}
	settings, err := c.load(ctx, identity.Region)
	settings.Region = identity.Region
	// The SDK refuses dual-stack beside an endpoint of the user's.
	ownEndpoint := settings.BaseEndpoint != nil || slices.ContainsFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "AWS_ENDPOINT_URL_")
	})
	if !identity.HasIPv4 && !ownEndpoint {
		settings.ConfigSources = append(slices.Clip(settings.ConfigSources),
			awsconfig.LoadOptions{UseDualStackEndpoint: aws.DualStackEndpointStateEnabled})
	}
	return settings, err
}

// Credentials returns the node's AWS credentials, which are cached.
func (c *Client) Credentials(ctx context.Context) (aws.Credentials, error) {
	settings, err := c.api(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	return credentials(ctx, settings)
}

func credentials(ctx context.Context, settings aws.Config) (aws.Credentials, error) {
	found, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return found, fmt.Errorf("getting AWS credentials (has the instance an IAM role?): %w", err)
	}
	return found, nil
}

// Refused reports whether AWS understood a call and said no, as it does to a
// missing permission or a wrong name. Asking again soon will not help.
func Refused(err error) bool {
	code := apiStatus(err)
	return code >= 400 && code < 500 && code != http.StatusTooManyRequests &&
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) != aws.TrueTernary
}

// apiStatus returns the HTTP status of an API's error, or zero. IMDS's replies
// on the way to credentials are of another type, and do not count.
func apiStatus(err error) int {
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

// Reason returns an error's cause without the ID of the request, so that the
// same refusal always reads the same.
func Reason(err error) string {
	if cause, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(cause.ErrorCode()+": "+cause.ErrorMessage(), ": ")
	}
	return err.Error()
}
