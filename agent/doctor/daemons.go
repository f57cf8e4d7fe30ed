package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodeward/nodeward/agent/cri"
	"github.com/nodeward/nodeward/agent/health"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/source"
)

// unit says why a daemon is not running, if it is not.
func (e *exam) unit(ctx context.Context, name string) (_ Result, running bool) {
	state, err := e.Systemd.State(ctx, name)
	switch {
	case err != nil:
		return failed(err, "Run this as root, on the node itself."), false
	case state.Running():
		return Result{}, true
	case state.Crashed():
		return failed(fmt.Errorf("%s fails: %s", name, e.Systemd.LastWords(ctx, name)),
			"Mend what it names; `nodeward diff` shows the edits to its files, and `journalctl -u "+name+"` all that it said."), false
	case state.Load != "loaded":
		return failed(fmt.Errorf("%s is %s", name, state.Load), "`nodeward reconcile` unmasks a unit, and `nodeward install` puts a missing one in place."), false
	case !state.Stopped():
		return failed(fmt.Errorf("%s is %s", name, state.Active), "`systemctl list-jobs` shows what it waits for."), false
	}
	stopped := fmt.Errorf("%s is not running", name)
	if warmed, _ := source.Warmed(ctx, e.Cloud); warmed && name == resource.Kubelet {
		return failed(fmt.Errorf("%w, since the instance is in a warm pool", stopped), "None is needed: it starts when Auto Scaling puts the instance in service."), false
	}
	if agent, err := e.Systemd.State(ctx, "nodeward.service"); err == nil && !agent.Running() && agent.Active != "activating" {
		return failed(fmt.Errorf("%w, and nor is the agent", stopped), "Run `systemctl enable --now nodeward`, then `nodeward reconcile`."), false
	}
	return failed(stopped, "If someone stopped it, run `nodeward reconcile`. Otherwise `nodeward status` says what it waits for: a boot script, a hook or a disk."), false
}

func hung(err error, name string) Result {
	return failed(err, "The agent restarts a daemon that hangs. To do so now, run `systemctl restart "+name+"`.")
}

func (e *exam) runtime(ctx context.Context) Result {
	if result, running := e.unit(ctx, resource.Containerd); !running {
		return result
	}
	if err := e.cri.Ready(ctx, e.plan.Socket); errors.Is(err, cri.ErrPluginFailed) {
		return failed(err, "Mend that setting in spec.containerd.config, or in the file under /etc/containerd that has it, and restart containerd.")
	} else if err != nil {
		return hung(err, resource.Containerd)
	}
	return ok("containerd %v", e.Facts.Host.Containerd)
}

func (e *exam) pauseImage(ctx context.Context) Result {
	for _, r := range e.plan.Resources {
		image, is := r.(resource.Image)
		if !is {
			continue
		}
		lacks, err := e.cri.Lacks(ctx, image)
		if len(lacks) > 0 {
			err = fmt.Errorf("the pause image %s, which every pod needs, is %s", image.Name, strings.Join(lacks, " and "))
		}
		switch {
		case err == nil:
			return ok("%s", image.Name)
		case image.Archive != "":
			return failed(err, "The agent imports it from "+image.Archive+": start the agent, or see in `nodeward status` why that fails.")
		}
		return failed(err, "The agent pulls it: see in `nodeward status` why that fails. ECR needs ecr:GetAuthorizationToken, ecr:BatchGetImage "+
			"and ecr:GetDownloadUrlForLayer, and a way to ECR and S3.")
	}
	return Result{Outcome: Skipped, Detail: "config names none"}
}

func (e *exam) kubelet(ctx context.Context) Result {
	if result, running := e.unit(ctx, resource.Kubelet); !running {
		return result
	}
	probe, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := health.Kubelet(probe, kubelet.Healthz(e.cfg.Node.Kubelet)); errors.Is(err, context.DeadlineExceeded) {
		return hung(err, resource.Kubelet)
	}
	err := e.kube.Registered(ctx)
	// A kubelet that has just started may take ten seconds to write its Lease.
	if run, _ := e.Systemd.State(ctx, resource.Kubelet); err == nil && time.Since(run.Started) > kube.LeaseLife {
		var renewed time.Time
		if renewed, err = e.kube.LeaseRenewed(ctx); errors.Is(err, kube.ErrNotRegistered) || err == nil && time.Since(renewed) > kube.LeaseLife {
			err = errors.New("kubelet does not renew its Lease")
		}
	}
	if err != nil {
		return failed(fmt.Errorf("%w; it last said: %s", err, e.Systemd.LastWords(ctx, resource.Kubelet)),
			"The API server accepts this node, so look at kubelet's own kubeconfig and proxy (`nodeward diff`). "+
				"A Node that was deleted comes back with `systemctl restart kubelet`.")
	}
	return ok("running, and registered")
}

func (e *exam) cni(ctx context.Context) Result {
	if err := e.cri.NetworkReady(ctx, e.plan.Socket); err != nil {
		return failed(err, "The node stays NotReady until a CNI's pod writes its config to /etc/cni/net.d. Look at that pod on this node: "+
			"aws-node needs AmazonEKS_CNI_Policy, a way to the EC2 API, and free addresses in the subnet.")
	}
	return ok("configured")
}
