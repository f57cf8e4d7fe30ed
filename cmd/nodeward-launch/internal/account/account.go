// Package account is a workstation's way to AWS.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/nodeward/nodeward/agent/cloud"
)

const (
	callTimeout = 30 * time.Second
	// maxCalls bounds the calls in flight, well below EC2's burst allowance.
	maxCalls = 8
)

// Options amend the SDK's standard chain of settings and credentials.
type Options struct {
	Profile     string `help:"The profile of the shared AWS config."`
	Region      string `help:"The region. The default is the cluster file's, else the environment's or the profile's."`
	EndpointURL string `help:"Send every AWS call here, as AWS_ENDPOINT_URL does." placeholder:"URL"`
}

// Account is one caller's view of one region. It is safe for concurrent use.
type Account struct {
	Region   string
	settings aws.Config
	ec2      *ec2.Client
}

// RegionError is a region that is missing, or cannot be one.
type RegionError struct{ error }

// Open finds the caller's credentials. fileRegion yields only to o.Region.
func Open(ctx context.Context, o Options, fileRegion string) (*Account, error) {
	settings, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithSharedConfigProfile(o.Profile),
		awsconfig.WithRegion(cmp.Or(o.Region, fileRegion)),
		awsconfig.WithBaseEndpoint(o.EndpointURL),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(callTimeout)),
		awsconfig.WithLogger(logging.Nop{}),
	)
	switch {
	case err != nil:
		return nil, fmt.Errorf("loading the AWS settings: %w", err)
	case settings.Region == "":
		return nil, RegionError{errors.New("no AWS region is set; use --region or AWS_REGION")}
	case !regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`).MatchString(settings.Region):
		return nil, RegionError{fmt.Errorf("%q is not a region's name, such as us-west-2", settings.Region)}
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("finding AWS credentials (set them, or use --profile): %w", err)
	}
	settings.HTTPClient = gate{settings.HTTPClient, make(chan struct{}, maxCalls)}
	settings.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = 5, ratelimit.None
			o.Backoff = retry.NewExponentialJitterBackoff(time.Second)
		})
	}
	return &Account{settings.Region, settings, ec2.NewFromConfig(settings)}, nil
}

// gate bounds the calls in flight. It also has a reply with no body tried
// again, which the SDK would read as a list with nothing more in it.
type gate struct {
	client aws.HTTPClient
	slots  chan struct{}
}

func (g gate) Do(r *http.Request) (*http.Response, error) {
	g.slots <- struct{}{}
	defer func() { <-g.slots }()
	reply, err := g.client.Do(r)
	if err == nil && reply.StatusCode == http.StatusOK && reply.ContentLength == 0 && r.Method != http.MethodPut {
		return nil, errors.Join(cloud.ErrEmpty, reply.Body.Close())
	}
	return reply, err
}

// Error is a call that failed.
type Error struct {
	// Permission names the call, as IAM does.
	Permission string
	cause      error
}

func (e *Error) Error() string {
	if errors.Is(e.cause, cloud.ErrEmpty) {
		return e.Permission + ": " + cloud.ErrEmpty.Error()
	}
	return e.Permission + ": " + cloud.Reason(e.cause)
}

func (e *Error) Unwrap() error { return e.cause }

// check names the call in its error. empty is asked only if there is none.
func check(permission string, err error, empty func() bool) error {
	if err == nil && empty != nil && empty() {
		err = cloud.ErrEmpty
	}
	if err == nil {
		return nil
	}
	return &Error{permission, err}
}

// Is reports whether AWS answered with one of these error codes.
func Is(err error, codes ...string) bool {
	reply, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, reply.ErrorCode())
}

// Denied returns the permission for want of which a call failed, if that is why.
func Denied(err error) string {
	if call, ok := errors.AsType[*Error](err); ok && Is(call, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation") {
		return call.Permission
	}
	return ""
}
