// Package doctor says why a node is not healthy. It follows the chain of things
// that a node needs in order to join, and stops at the first that is broken. It
// changes nothing, and needs no running agent.
package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodeward/nodeward/agent/api"
	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/cri"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/kube"
	"github.com/nodeward/nodeward/agent/printable"
	"github.com/nodeward/nodeward/agent/resource"
	"github.com/nodeward/nodeward/agent/systemd"
)

const checkTimeout = 25 * time.Second

// Patient is the node to examine.
type Patient struct {
	Cloud   *cloud.Client
	Systemd *systemd.Client
	// Facts are those that the agent remembers, if any. They spare API calls.
	Facts facts.Facts
	// Running is the config in force, or nil if there has been none.
	Running *config.Config
	// Status is the agent's own account, if it is running.
	Status *api.Status
	// Load reads the sources, and gives Cloud their proxy. It is needed only
	// where nothing is Running.
	Load func(ctx context.Context, host facts.Host) (config.Result, error)
}

// exam is what the checks have learnt so far, each for those after it.
type exam struct {
	Patient
	cfg  config.Config
	plan resource.Plan
	cri  *cri.Client
	kube *kube.Client
	// call is the one request to the API server that the checks from DNS to
	// authorization each look at.
	call    call
	secrets []string
}

// Examine runs the checks in order.
func Examine(ctx context.Context, patient Patient) Report {
	e := &exam{Patient: patient, cri: cri.New("", patient.Cloud)}
	var report Report
	broken := false
	for _, check := range []struct {
		name string
		run  func(context.Context) Result
	}{
		{"imds", e.imds}, {"config", e.config}, {"credentials", e.credentials}, {"clock", e.clock}, {"aws", e.aws},
		{"dns", e.dns}, {"proxy", e.proxy}, {"tcp", e.tcp}, {"tls", e.tls},
		{"authentication", e.authentication}, {"authorization", e.authorization}, {"version", e.version},
		{"cri", e.runtime}, {"pause-image", e.pauseImage}, {"kubelet", e.kubelet}, {"cni", e.cni},
		{"disk", e.disk}, {"agent", e.agent},
	} {
		result := Result{Outcome: Skipped}
		// The last two need none of the others, and may explain them.
		if !broken || check.name == "disk" || check.name == "agent" {
			ctx, cancel := context.WithTimeout(ctx, checkTimeout)
			result = check.run(ctx)
			cancel()
		}
		result.Check, broken = check.name, broken || result.Outcome == Failed
		report.Checks = append(report.Checks, result)
	}

	secrets := slices.AppendSeq(e.secrets, maps.Values(e.Facts.Lookups.Secrets))
	for i := range report.Checks {
		result := &report.Checks[i]
		result.Detail = printable.Line(config.Redact(result.Detail, secrets))
		result.Remedy = printable.Line(config.Redact(result.Remedy, secrets))
	}
	report.Finding = firstCause(report.Checks)
	return report
}
