package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/plan"
)

// maxSkew is how far from its own time AWS accepts a signature's.
const maxSkew = 5 * time.Minute

func (e *exam) imds(ctx context.Context) Result {
	instance, err := facts.GatherInstance(ctx, e.Cloud)
	if err != nil {
		return failed(err, "Turn the instance metadata service on (`aws ec2 modify-instance-metadata-options --http-endpoint enabled`), "+
			"and see that no route or firewall rule keeps root from it.")
	}
	if instance.ID != e.Facts.Instance.ID && e.Load != nil {
		e.secrets = slices.Collect(maps.Values(e.Facts.Lookups.Secrets))
		e.Facts, e.Running = facts.Facts{}, nil // They came with the image.
	}
	e.Facts.Instance = instance
	return ok("%s, %s in %s", instance.ID, instance.Type, instance.Zone)
}

func (e *exam) config(ctx context.Context) Result {
	var err error
	if e.Facts.Host, err = facts.GatherHost(ctx, ""); err != nil {
		return failed(err, "Launch from an image that has kubelet and containerd, such as the EKS-optimized AMI.")
	}
	if e.Running != nil {
		e.use(*e.Running)
		return ok("cluster %s", e.cfg.Node.Cluster.Name)
	}
	loaded, err := e.Load(ctx, e.Facts.Host)
	e.use(loaded.Config)
	if err != nil {
		return failed(err, "See that the source exists, and that the node may read it.")
	}
	const mend = "`nodeward config check` lists every fault. Mend the launch template, and on this node add a drop-in to /etc/eks/nodeadm.d."
	if err := loaded.Faults.Fatal().Err(); err != nil {
		return failed(err, mend)
	} else if err := loaded.Faults.Err(); err != nil {
		return warning(err, mend)
	}
	return ok("cluster %s", e.cfg.Node.Cluster.Name)
}

func (e *exam) use(cfg config.Config) {
	e.cfg, e.secrets = cfg, append(e.secrets, config.Sensitive(cfg)...)
}

func (e *exam) credentials(ctx context.Context) Result {
	keys, err := e.Cloud.Credentials(ctx)
	if err != nil {
		return failed(err, "Give the instance a profile with the node role (`aws ec2 associate-iam-instance-profile`), "+
			"and see that the role trusts ec2.amazonaws.com.")
	}
	return ok("from %s", keys.Source)
}

func (e *exam) clock(ctx context.Context) Result {
	theirs, err := e.Cloud.Time(ctx)
	if err != nil {
		return Result{Outcome: Skipped, Detail: err.Error()}
	}
	if skew := time.Since(theirs).Abs().Round(time.Second); skew > maxSkew {
		return failed(fmt.Errorf("the clock is %v from EC2's, and AWS refuses signatures that are off by minutes", skew),
			"Run chronyd or systemd-timesyncd against the Amazon Time Sync Service.")
	}
	return ok("agrees with EC2's")
}

// aws checks the API calls that this config needs, and makes the plan from them.
func (e *exam) aws(ctx context.Context) Result {
	var lookErr, err error
	e.Facts.Disks, _ = facts.GatherDisks(ctx, "") // The plan says what it misses.
	e.Facts.Lookups, lookErr = facts.Look(ctx, e.Cloud, "", e.cfg, e.Facts.Instance, e.Facts.Lookups)
	if e.plan, err = plan.Build(e.cfg, e.Facts); err != nil {
		return failed(err, "This config cannot make a node of this machine: change the setting that is named.")
	}
	e.kube = kube.New(plan.Cluster(e.cfg, e.Facts), e.plan.NodeName, e.Cloud)
	remedy := "The node needs a way to that API: a NAT gateway, a VPC endpoint or a proxy."
	if cloud.Refused(lookErr) || len(e.Facts.Lookups.Refused) > 0 {
		remedy = "See that what is named exists, and that the node's role has the permission."
	}
	switch {
	case len(e.plan.Waiting) > 0:
		return failed(errors.Join(fmt.Errorf("the node lacks %s", strings.Join(e.plan.Waiting, " and ")), lookErr), remedy)
	case lookErr != nil:
		return warning(lookErr, remedy)
	}
	return ok("the node is %s", e.plan.NodeName)
}
