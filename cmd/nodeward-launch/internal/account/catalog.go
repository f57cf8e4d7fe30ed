package account

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// maxFilterValues is the most that EC2 takes in one call.
const maxFilterValues = 200

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*ec2.Options)) (Page, error)
}

// eachPage reads every page of the reply to a filter of any number of values.
// Unlike a list of names, a filter does not fail for the one that is unknown.
func eachPage[Page any](ctx context.Context, name string, values []string, start func([]types.Filter) paginator[Page], read func(Page)) error {
	for chunk := range slices.Chunk(values, maxFilterValues) {
		for pages := start([]types.Filter{{Name: &name, Values: chunk}}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			read(page)
		}
	}
	return nil
}

// Regions returns the regions of the partition, enabled or not.
func (a *Account) Regions(ctx context.Context) ([]types.Region, error) {
	reply, err := a.ec2.DescribeRegions(ctx, &ec2.DescribeRegionsInput{AllRegions: new(true)})
	if err := check("ec2:DescribeRegions", err, func() bool { return len(reply.Regions) == 0 }); err != nil {
		return nil, err
	}
	return reply.Regions, nil
}

// Zones returns the region's zones of every type, opted in to or not, by name.
func (a *Account) Zones(ctx context.Context) (map[string]types.AvailabilityZone, error) {
	reply, err := a.ec2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{AllAvailabilityZones: new(true)})
	if err := check("ec2:DescribeAvailabilityZones", err, func() bool { return len(reply.AvailabilityZones) == 0 }); err != nil {
		return nil, err
	}
	zones := map[string]types.AvailabilityZone{}
	for _, zone := range reply.AvailabilityZones {
		zones[aws.ToString(zone.ZoneName)] = zone
	}
	return zones, nil
}

// InstanceTypes describes those of the types that the region has, by name.
func (a *Account) InstanceTypes(ctx context.Context, names []string) (map[string]types.InstanceTypeInfo, error) {
	found := map[string]types.InstanceTypeInfo{}
	err := eachPage(ctx, "instance-type", names, func(filters []types.Filter) paginator[*ec2.DescribeInstanceTypesOutput] {
		return ec2.NewDescribeInstanceTypesPaginator(a.ec2, &ec2.DescribeInstanceTypesInput{Filters: filters, MaxResults: new(int32(100))})
	}, func(page *ec2.DescribeInstanceTypesOutput) {
		for _, info := range page.InstanceTypes {
			found[string(info.InstanceType)] = info
		}
	})
	return found, check("ec2:DescribeInstanceTypes", err, nil)
}

// Offerings returns the zones in which each of the types is offered.
func (a *Account) Offerings(ctx context.Context, names []string) (map[string][]string, error) {
	zones := map[string][]string{}
	err := eachPage(ctx, "instance-type", names, func(filters []types.Filter) paginator[*ec2.DescribeInstanceTypeOfferingsOutput] {
		return ec2.NewDescribeInstanceTypeOfferingsPaginator(a.ec2, &ec2.DescribeInstanceTypeOfferingsInput{
			Filters: filters, LocationType: types.LocationTypeAvailabilityZone, MaxResults: new(int32(1000)),
		})
	}, func(page *ec2.DescribeInstanceTypeOfferingsOutput) {
		for _, offer := range page.InstanceTypeOfferings {
			zones[string(offer.InstanceType)] = append(zones[string(offer.InstanceType)], aws.ToString(offer.Location))
		}
	})
	return zones, check("ec2:DescribeInstanceTypeOfferings", err, nil)
}

// SubnetZones returns the zones of those of the subnets that exist, by ID.
func (a *Account) SubnetZones(ctx context.Context, ids []string) (map[string]string, error) {
	zones := map[string]string{}
	err := eachPage(ctx, "subnet-id", ids, func(filters []types.Filter) paginator[*ec2.DescribeSubnetsOutput] {
		return ec2.NewDescribeSubnetsPaginator(a.ec2, &ec2.DescribeSubnetsInput{Filters: filters})
	}, func(page *ec2.DescribeSubnetsOutput) {
		for _, subnet := range page.Subnets {
			zones[aws.ToString(subnet.SubnetId)] = aws.ToString(subnet.AvailabilityZone)
		}
	})
	return zones, check("ec2:DescribeSubnets", err, nil)
}
