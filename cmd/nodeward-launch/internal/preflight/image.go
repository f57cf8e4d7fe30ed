package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

func (r *run) checkImage(ctx context.Context, g eksctl.Group) Check {
	if !g.Supported() {
		return result(Skipped, "nodeward does not run on %s", g.Family())
	}
	template, err := r.template(ctx, g)
	if err != nil {
		return stopped(err)
	}
	g.AMI = cmp.Or(g.AMI, aws.ToString(template.ImageId))
	image, origin, err := r.findImage(ctx, g)
	if err != nil {
		return stopped(err)
	}
	found := fmt.Sprintf("%s (%s), %s", aws.ToString(image.ImageId), aws.ToString(image.Name), origin)
	version, _ := r.version() // The cluster's check says why it is unknown.
	if reason := unfit(image, version); reason != "" {
		return result(Fail, "%s, %s", found, reason)
	}
	instances, err := r.instances(ctx, g)
	if err != nil {
		check := stopped(err)
		check.Detail = found + "; whether it suits the types: " + check.Detail
		return check
	}
	var faults []string
	for _, instance := range instances {
		if reason := mismatch(image, instance, g); reason != "" {
			faults = append(faults, fmt.Sprintf("%s does not suit %s, which %s", aws.ToString(image.ImageId), instance.InstanceType, reason))
		}
	}
	return verdict(faults, result(OK, "%s", found))
}

// instances describes a group's types.
func (r *run) instances(ctx context.Context, g eksctl.Group) (instances []types.InstanceTypeInfo, err error) {
	names, err := r.instanceTypes(ctx, g)
	if err != nil {
		return nil, err
	}
	known, err := r.types()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		instance, ok := known[name]
		if !ok {
			return nil, fmt.Errorf("%s has no instance type %s", r.account.Region, name)
		}
		instances = append(instances, instance)
	}
	return instances, nil
}

// findImage takes the ID given, else the SSM parameter, else the image search.
func (r *run) findImage(ctx context.Context, g eksctl.Group) (image types.Image, origin string, err error) {
	byID := func(id string) (types.Image, error) {
		return r.images.get(id, func() (types.Image, error) { return r.account.Image(ctx, id) })
	}
	var l listing
	if name, ok := strings.CutPrefix(g.AMI, "resolve:ssm:"); ok {
		l.parameter = name
	} else if !slices.Contains([]string{"", "auto", "auto-ssm"}, g.AMI) {
		image, err = byID(g.AMI)
		return image, "as given", err
	} else if l, err = r.listing(ctx, g); err != nil {
		return image, "", err
	}
	if g.AMI != "auto" {
		id, err := r.parameters.get(l.parameter, func() (string, error) { return r.account.Parameter(ctx, l.parameter) })
		if err == nil {
			image, err = byID(id)
			return image, "from " + l.parameter, err
		}
		if g.AMI != "" || account.Denied(err) == "" && !account.Is(err, "ParameterNotFound") {
			return image, "", fmt.Errorf("reading %s: %w", l.parameter, err)
		}
	}
	image, err = r.images.get(l.pattern, func() (types.Image, error) { return r.account.FindImage(ctx, l.owner, l.pattern) })
	return image, "by image search", err
}

func (r *run) listing(ctx context.Context, g eksctl.Group) (listing, error) {
	instances, err := r.instances(ctx, g)
	if err != nil {
		return listing{}, err
	}
	version, err := r.version()
	return newListing(g.Family(), version, instances), err
}
