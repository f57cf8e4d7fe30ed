package preflight

import (
	"context"
	"errors"
	"net"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

func (r *run) checkCaller(ctx context.Context) Check {
	arn, err := r.account.Caller(ctx)
	if err != nil {
		return stopped(err)
	}
	return result(OK, "%s", arn)
}

func (r *run) checkRegion(ctx context.Context) Check {
	name := r.account.Region
	regions, err := r.account.Regions(ctx)
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return result(Fail, "%s seems not to be a region: there is no host %s", name, lookup.Name)
	} else if err != nil {
		return stopped(err)
	}
	var names []string
	for _, region := range regions {
		switch {
		case aws.ToString(region.RegionName) != name:
			names = append(names, aws.ToString(region.RegionName))
		case aws.ToString(region.OptInStatus) == "not-opted-in":
			return result(Fail, "%s is not enabled for this account", name)
		default:
			return result(OK, "%s", name)
		}
	}
	return result(Fail, "%s", strings.TrimSuffix(name+" is not a region; "+shape.DidYouMean(shape.Nearest(name, names)), "; "))
}

func (r *run) checkAccess(ctx context.Context, g eksctl.Group) Check {
	role := g.IAM.RoleARN
	if role == "" {
		return result(Skipped, "the node role is not known; give iam.instanceRoleARN or --node-role")
	}
	cluster, err := r.cluster()
	var mode types.AuthenticationMode
	if err == nil && cluster.AccessConfig != nil {
		mode = cluster.AccessConfig.AuthenticationMode
	}
	switch {
	case err != nil && account.Denied(err) == "":
		return stopped(blocked(err, "the cluster"))
	case mode == types.AuthenticationModeConfigMap:
		return result(Skipped, "the cluster has no access entries, only the aws-auth ConfigMap")
	}
	entry, err := r.entries.get(role, func() (string, error) { return r.account.AccessEntry(ctx, r.details.Name, role) })
	switch missing := account.Is(err, "ResourceNotFoundException"); {
	case missing && g.Managed:
		return result(Warn, "%s has no access entry; EKS makes one with a managed group", role)
	case missing && mode == types.AuthenticationModeApiAndConfigMap:
		return result(Warn, "%s has no access entry, so nodes join only if the aws-auth ConfigMap maps it", role)
	case missing:
		return result(Fail, "%s has no access entry; run aws eks create-access-entry --cluster-name %s --type EC2_LINUX --principal-arn %[1]s", role, r.details.Name)
	case err != nil:
		return stopped(err)
	case entry != "EC2_LINUX" && g.Supported():
		return result(Fail, "the access entry of %s has the type %s, and a node needs EC2_LINUX", role, entry)
	}
	return result(OK, "%s has an access entry of type %s", role, entry)
}
