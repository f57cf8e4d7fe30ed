package preflight

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
)

// template returns a group's launch template, which is empty if it has none.
func (r *run) template(ctx context.Context, g eksctl.Group) (*types.ResponseLaunchTemplateData, error) {
	t := g.LaunchTemplate
	if t.ID == "" {
		return &types.ResponseLaunchTemplateData{}, nil
	}
	return r.templates.get(t.ID+":"+t.Version, func() (*types.ResponseLaunchTemplateData, error) {
		return r.account.LaunchTemplate(ctx, t.ID, t.Version)
	})
}

// instanceTypes returns at least one type, or else why it cannot.
func (r *run) instanceTypes(ctx context.Context, g eksctl.Group) ([]string, error) {
	if names := g.Types(); len(names) > 0 {
		return names, nil
	}
	template, err := r.template(ctx, g)
	switch {
	case err != nil:
		return nil, blocked(err, "the launch template")
	case template.InstanceType != "":
		return []string{string(template.InstanceType)}, nil
	case len(g.Selector) > 0:
		return nil, unknown("eksctl picks the instance types by instanceSelector; name them with --instance-type")
	}
	return nil, unknown("no instance type is given; name one with --instance-type")
}

// typesOf returns the distinct types of the groups whose types are known.
func (r *run) typesOf(ctx context.Context, groups []eksctl.Group) (all []string) {
	for _, g := range groups {
		names, _ := r.instanceTypes(ctx, g) // The group's own checks report it.
		all = append(all, names...)
	}
	return distinct(all)
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

func (r *run) checkConfig(_ context.Context, g eksctl.Group) Check {
	if !g.Supported() {
		return result(Skipped, "nodeward does not run on %s", g.Family())
	}
	version, _ := r.version() // Unknown, it admits what any release does.
	if _, err := r.Files.Config(g, version); err != nil {
		return stopped(err)
	}
	return result(OK, "has no fault")
}

var imdsTagKey = regexp.MustCompile(`^[A-Za-z0-9+=.,_:@-]+$`)

func (r *run) checkTags(ctx context.Context, g eksctl.Group) Check {
	template, err := r.template(ctx, g)
	if err != nil {
		return stopped(blocked(err, "the launch template"))
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(r.file.Metadata.Tags)), maps.Keys(g.Tags))
	for _, spec := range template.TagSpecifications {
		for _, tag := range spec.Tags {
			if spec.ResourceType == types.ResourceTypeInstance {
				keys = append(keys, aws.ToString(tag.Key))
			}
		}
	}
	var refused []string
	for _, key := range distinct(keys) {
		if !imdsTagKey.MatchString(key) || key == "." || key == ".." || key == "_index" {
			refused = append(refused, strconv.Quote(key))
		}
	}
	const rule = "a key takes only letters, digits and + - = . , _ : @"
	switch options := template.MetadataOptions; {
	case len(refused) == 0:
		return result(OK, "no key given would fail a launch with IMDS tags on")
	case r.IMDSTags || options != nil && options.InstanceMetadataTags == types.LaunchTemplateInstanceMetadataTagsStateEnabled:
		return result(Fail, "IMDS tags are on, so the launch fails for %s: %s", list(refused), rule)
	}
	return result(Warn, "with IMDS tags on, the launch would fail for %s: %s", list(refused), rule)
}
