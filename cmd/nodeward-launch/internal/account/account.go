// Package account is a workstation's way to AWS.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go/logging"
)

const callTimeout = 30 * time.Second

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
