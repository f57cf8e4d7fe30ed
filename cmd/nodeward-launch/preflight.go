package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/input"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/preflight"
)

type preflightCmd struct {
	Files       []string      `name:"file" short:"f" required:"" sep:"none" placeholder:"FILE" help:"An eksctl cluster file, documents or both; - is stdin."`
	Nodegroup   string        `placeholder:"NAME" help:"Check only this node group."`
	JSON        bool          `help:"Write JSON."`
	Wait        bool          `help:"Wait for the cluster to be active, and for its API to answer."`
	WaitTimeout time.Duration `default:"20m" help:"How long --wait waits."`
	IMDSTags    bool          `name:"imds-tags" help:"The launch will have tags on in IMDS."`

	InstanceType []string `placeholder:"TYPE" help:"The instance types, where the files name none."`
	AMI          string   `placeholder:"ID" help:"The AMI, where the files name none."`
	NodeRole     string   `placeholder:"ARN" help:"The nodes' IAM role, where the files name none."`

	AWS account.Options `embed:"" group:"AWS"`
}

func (c *preflightCmd) Run(ctx context.Context, s streams) error {
	files, err := input.Read(c.Files, s.in)
	if err != nil {
		return err
	}
	launch := preflight.Launch{Files: files, IMDSTags: c.IMDSTags}
	if launch.Groups, err = c.groups(files); err != nil {
		return err
	}
	if c.Wait {
		launch.Wait = c.WaitTimeout
	}
	report := preflight.Run(ctx, launch, c.AWS)
	if c.JSON {
		err = writeJSON(s.out, report)
	} else {
		err = report.Print(s.out)
	}
	if err == nil && !report.OK {
		return errors.New("the launch is not ready")
	}
	return err
}

// groups returns the groups to check, with the flags in their gaps. Documents
// alone make one group, which has no name.
func (c *preflightCmd) groups(files *input.Files) (groups []eksctl.Group, err error) {
	if c.NodeRole != "" && (!strings.HasPrefix(c.NodeRole, "arn:") || !strings.Contains(c.NodeRole, ":role/")) {
		return nil, fmt.Errorf("--node-role wants a role's ARN, such as arn:aws:iam::111122223333:role/node, not %q", c.NodeRole)
	}
	if files.Cluster != nil && c.Nodegroup == "" {
		groups = slices.Clone(files.Cluster.Groups)
	} else {
		groups = make([]eksctl.Group, 1)
		if groups[0], err = files.Group(c.Nodegroup); err != nil {
			return nil, err
		}
	}
	for i := range groups {
		g := &groups[i]
		g.IAM.RoleARN = cmp.Or(g.IAM.RoleARN, c.NodeRole)
		if g.LaunchTemplate.ID == "" {
			g.AMI = cmp.Or(g.AMI, c.AMI)
		}
		if len(g.InstanceTypes) == 0 && (g.InstanceType == "" || g.InstanceType == "mixed") {
			g.InstanceTypes = c.InstanceType
		}
	}
	return groups, nil
}
