// Package preflight checks a launch against an account, and changes nothing.
// The checks run side by side, and no question is put to AWS twice.
package preflight

import (
	"context"
	"errors"
	"sync"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/account"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/eksctl"
	"github.com/nodeward/nodeward/cmd/nodeward-launch/internal/input"
)

// Launch is what to check.
type Launch struct {
	Files  *input.Files
	Groups []eksctl.Group
	// IMDSTags says that tags will be on in IMDS, whatever a template says.
	IMDSTags bool
	// Wait is how long the cluster may take to be active and to answer.
	Wait time.Duration
}

// run holds the answers that checks share. Each is fetched when first wanted.
type run struct {
	Launch
	file     *eksctl.Cluster
	details  config.Cluster
	account  *account.Account
	deadline time.Time

	cluster   func() (*ekstypes.Cluster, error)
	zones     func() (map[string]ec2types.AvailabilityZone, error)
	types     func() (map[string]ec2types.InstanceTypeInfo, error)
	offerings func() (map[string][]string, error)
	subnets   func() (map[string]string, error)
	picked    func() ([]string, error)

	parameters, entries memo[string]
	images              memo[ec2types.Image]
	templates           memo[*ec2types.ResponseLaunchTemplateData]
}

// Run makes every check. Without a region or credentials, it says just that.
func Run(ctx context.Context, launch Launch, o account.Options) Report {
	a, err := account.Open(ctx, o, launch.Files.Region())
	if err != nil {
		failure := Check{Name: "caller", Status: Fail, Detail: err.Error()}
		if _, ok := errors.AsType[account.RegionError](err); ok {
			failure.Name = "region"
		}
		return newReport([]Check{failure})
	}
	r := &run{Launch: launch, file: launch.Files.Cluster, details: launch.Files.Details(), account: a, deadline: time.Now().Add(launch.Wait)}
	if r.file == nil {
		r.file = &eksctl.Cluster{}
	}
	r.cluster = sync.OnceValues(func() (*ekstypes.Cluster, error) { return r.describeCluster(ctx) })
	r.zones = sync.OnceValues(func() (map[string]ec2types.AvailabilityZone, error) { return a.Zones(ctx) })
	r.types = sync.OnceValues(func() (map[string]ec2types.InstanceTypeInfo, error) {
		return a.InstanceTypes(ctx, r.typesOf(ctx, r.Groups))
	})
	r.offerings = sync.OnceValues(func() (map[string][]string, error) { return a.Offerings(ctx, r.typesOf(ctx, r.Groups)) })
	r.subnets = sync.OnceValues(func() (map[string]string, error) { return a.SubnetZones(ctx, r.subnetIDs()) })
	r.picked = sync.OnceValues(func() ([]string, error) { return r.pickZones(ctx) })
	return newReport(r.checkAll(ctx))
}

func (r *run) checkAll(ctx context.Context) (checks []Check) {
	var pending []func() Check
	add := func(name, group string, check func(context.Context) Check) {
		checks, pending = append(checks, Check{Name: name, Group: group}), append(pending, func() Check { return check(ctx) })
	}
	add("caller", "", r.checkCaller)
	add("region", "", r.checkRegion)
	add("cluster", "", r.checkCluster)
	add("api", "", r.checkAPI)
	add("zones", "", r.checkZones)
	if len(r.file.LocalZones) > 0 {
		add("local-zones", "", r.checkLocalZones)
	}
	for _, g := range r.Groups {
		for _, c := range []struct {
			name  string
			check func(context.Context, eksctl.Group) Check
		}{{"config", r.checkConfig}, {"ami", r.checkImage}, {"offerings", r.checkOfferings}, {"access", r.checkAccess}, {"tags", r.checkTags}} {
			add(c.name, g.Name, func(ctx context.Context) Check { return c.check(ctx, g) })
		}
	}
	var running sync.WaitGroup
	for i, check := range pending {
		running.Go(func() {
			done := check()
			done.Name, done.Group = checks[i].Name, checks[i].Group
			checks[i] = done
		})
	}
	running.Wait()
	return checks
}

// memo keeps an answer for each key.
type memo[T any] struct{ answers sync.Map }

func (m *memo[T]) get(key string, ask func() (T, error)) (T, error) {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValues(ask))
	return answer.(func() (T, error))()
}
