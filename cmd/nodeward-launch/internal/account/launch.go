package account

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Image describes an AMI.
func (a *Account) Image(ctx context.Context, id string) (types.Image, error) {
	return a.newestImage(ctx, &ec2.DescribeImagesInput{ImageIds: []string{id}}, id+" does not exist in "+a.Region+", or is not shared with this account")
}

// FindImage returns the newest of an owner's AMIs whose names match a pattern.
func (a *Account) FindImage(ctx context.Context, owner, pattern string) (types.Image, error) {
	return a.newestImage(ctx, &ec2.DescribeImagesInput{Owners: []string{owner}, Filters: []types.Filter{
		{Name: new("name"), Values: []string{pattern}}, {Name: new("state"), Values: []string{"available"}},
	}}, "no image in "+a.Region+" is named "+pattern)
}

func (a *Account) newestImage(ctx context.Context, query *ec2.DescribeImagesInput, none string) (types.Image, error) {
	var images []types.Image
	for pages := ec2.NewDescribeImagesPaginator(a.ec2, query); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if Is(err, "InvalidAMIID.NotFound", "InvalidAMIID.Unavailable") {
			break
		} else if err != nil {
			return types.Image{}, check("ec2:DescribeImages", err, nil)
		}
		images = append(images, page.Images...)
	}
	if len(images) == 0 {
		return types.Image{}, errors.New(none)
	}
	return slices.MaxFunc(images, func(a, b types.Image) int {
		return cmp.Compare(aws.ToString(a.CreationDate), aws.ToString(b.CreationDate))
	}), nil
}

// LaunchTemplate returns a version, or else the default one, of the launch
// template with this ID or name.
func (a *Account) LaunchTemplate(ctx context.Context, template, version string) (*types.ResponseLaunchTemplateData, error) {
	query := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: &template, Versions: []string{cmp.Or(version, "$Default")}}
	if strings.HasPrefix(template, "lt-") {
		query.LaunchTemplateName, query.LaunchTemplateId = nil, &template
	}
	reply, err := a.ec2.DescribeLaunchTemplateVersions(ctx, query)
	if err := check("ec2:DescribeLaunchTemplateVersions", err, func() bool {
		return len(reply.LaunchTemplateVersions) == 0 || reply.LaunchTemplateVersions[0].LaunchTemplateData == nil
	}); err != nil {
		return nil, err
	}
	return reply.LaunchTemplateVersions[0].LaunchTemplateData, nil
}

// TemplateUserData returns a launch template's user data, in base64.
func (a *Account) TemplateUserData(ctx context.Context, template, version string) (string, error) {
	data, err := a.LaunchTemplate(ctx, template, version)
	if err != nil {
		return "", err
	}
	return aws.ToString(data.UserData), nil
}

// InstanceUserData returns an instance's user data, in base64.
func (a *Account) InstanceUserData(ctx context.Context, instance string) (string, error) {
	reply, err := a.ec2.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &instance, Attribute: types.InstanceAttributeNameUserData})
	if err != nil || reply.UserData == nil {
		return "", check("ec2:DescribeInstanceAttribute", err, nil)
	}
	return aws.ToString(reply.UserData.Value), nil
}
