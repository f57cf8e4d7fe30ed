package doctor

import (
	"context"
	"fmt"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/health"
)

func (e *exam) disk(context.Context) Result {
	if err := health.DiskSpace(10, "/var/lib/kubelet", "/var/lib/containerd", "/var/log/pods", "/var/lib"); err != nil {
		return failed(err, "kubelet evicts pods from such a node. Free space (`du -x` shows what takes it), or launch with a larger volume. "+
			"For a disk that is read-only, see `journalctl -k`.")
	}
	return ok("has room")
}

func (e *exam) agent(context.Context) Result {
	switch s := e.Status; {
	case s == nil:
		return Result{Outcome: Skipped, Detail: "it is not running"}
	case s.State != api.Ready:
		return warning(fmt.Errorf("%s: %s", s.State, s.Reason), "`nodeward status` has the rest, and `nodeward history` what changed.")
	}
	return ok("ready, at generation %d", e.Status.Generation)
}
