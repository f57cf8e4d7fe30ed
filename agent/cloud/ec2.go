package cloud

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// PrivateDNSName returns EC2's name for the instance, which is what a cluster
// knows it by. It fails for the first moments after a launch.
func (c *Client) PrivateDNSName(ctx context.Context, id string) (string, error) {
	settings, err := c.api(ctx)
	if err != nil {
		return "", err
	}
	reply, err := ec2.NewFromConfig(settings).DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}})
	if err != nil {
		return "", fmt.Errorf("asking for the node's name (needs ec2:DescribeInstances, or the feature gate InstanceIdNodeName): %w", err)
	}
	for _, reservation := range reply.Reservations {
		for _, instance := range reservation.Instances {
			if name := aws.ToString(instance.PrivateDnsName); name != "" {
				return name, nil
			}
		}
	}
	return "", fmt.Errorf("EC2 has not yet given %s its private DNS name", id)
}

// ErrNoLimits says that EC2 refuses to describe a type, or cannot be reached.
var ErrNoLimits = errors.New("EC2 will not say")

// Limits returns how many ENIs a type's default network card takes, and how
// many IPv4 addresses each of them.
func (c *Client) Limits(ctx context.Context, instanceType string) (enis, ipv4PerENI int, err error) {
	// Credentials that are late must not pass for an API that is out of reach.
	if _, err := c.Credentials(ctx); err != nil {
		return 0, 0, err
	}
	settings, err := c.api(ctx)
	if err != nil {
		return 0, 0, err
	}
	reply, err := ec2.NewFromConfig(settings).DescribeInstanceTypes(ctx,
		&ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{types.InstanceType(instanceType)}})
	if err != nil {
		if ctx.Err() == nil && (Refused(err) || apiStatus(err) == 0) {
			err = fmt.Errorf("%w: %w", ErrNoLimits, err)
		}
		return 0, 0, fmt.Errorf("asking for the limits of %s (needs ec2:DescribeInstanceTypes): %w", instanceType, err)
	}
	if len(reply.InstanceTypes) == 1 && reply.InstanceTypes[0].NetworkInfo != nil {
		network := reply.InstanceTypes[0].NetworkInfo
		for _, card := range network.NetworkCards {
			if aws.ToInt32(card.NetworkCardIndex) == aws.ToInt32(network.DefaultNetworkCardIndex) {
				return int(aws.ToInt32(card.MaximumNetworkInterfaces)), int(aws.ToInt32(network.Ipv4AddressesPerInterface)), nil
			}
		}
	}
	return 0, 0, fmt.Errorf("asking for the limits of %s: %w", instanceType, ErrEmpty)
}

// Tags returns the instance's tags from the EC2 API, in exactly one request:
// the whole account shares that API's rate.
func (c *Client) Tags(ctx context.Context) (map[string]string, error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := c.api(ctx)
	if err != nil {
		return nil, err
	}
	settings.RetryMaxAttempts = 1
	reply, err := ec2.NewFromConfig(settings).DescribeTags(ctx, &ec2.DescribeTagsInput{
		Filters:    []types.Filter{{Name: new("resource-id"), Values: []string{identity.ID}}},
		MaxResults: aws.Int32(1000), // An instance has 50 at most, besides AWS's own.
	})
	if err != nil {
		return nil, fmt.Errorf("asking for the instance's tags (needs ec2:DescribeTags, or tags in IMDS): %w", err)
	}
	tags := map[string]string{}
	for _, tag := range reply.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags, nil
}
