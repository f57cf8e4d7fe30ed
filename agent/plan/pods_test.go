package plan_test

import (
	"fmt"
	"testing"

	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/plan/kubelet"
)

func machine(instanceType string, cpus int, mebibytes int64) func(*facts.Facts) {
	return func(f *facts.Facts) { f.Instance.Type, f.Host.CPUs, f.Host.Memory = instanceType, cpus, mebibytes<<20 }
}

func TestPodsAndReservation(t *testing.T) {
	network := func(mode string) string { return "node: {podNetwork: " + mode + "}" }
	asked := func(limits facts.Limits) func(*facts.Facts) {
		return func(f *facts.Facts) { f.Instance.Type, f.Lookups.Limits = "z99.large", &limits }
	}
	for name, c := range map[string]struct {
		scene
		want, warning string
	}{
		"m5.large":           {scene{}, "29 70m 574Mi", ""},
		"one CPU":            {scene{edit: machine("t2.micro", 1, 950)}, "4 60m 299Mi", ""},
		"m5.4xlarge":         {scene{edit: machine("m5.4xlarge", 16, 62000)}, "234 110m 2829Mi", ""},
		"default card, p4d":  {scene{edit: machine("p4d.24xlarge", 96, 1<<20)}, "737 310m 8362Mi", ""},
		"default card, p5":   {scene{edit: machine("p5.48xlarge", 192, 2<<20)}, "100 550m 1355Mi", ""},
		"new type":           {scene{edit: asked(facts.Limits{ENIs: 3, IPv4PerENI: 20})}, "59 70m 904Mi", ""},
		"EC2 will not say":   {scene{edit: asked(facts.Limits{})}, "110 70m 1465Mi", "ec2:DescribeInstanceTypes"},
		"maxPods":            {scene{node: "kubelet: {config: {maxPods: 110}}"}, "29 70m 574Mi", ""},
		"expression":         {scene{node: `kubelet: {maxPodsExpression: "(default_enis - 1) * (ips_per_eni - 1) + 2"}`}, "20 70m 475Mi", ""},
		"capped by maxPods":  {scene{node: `kubelet: {maxPodsExpression: "200", config: {maxPods: 50}}`}, "50 70m 805Mi", ""},
		"capped by its flag": {scene{node: `kubelet: {maxPodsExpression: "200", flags: [--max-pods=50]}`}, "50 70m 805Mi", ""},
		"capped by the RAM":  {scene{node: `kubelet: {maxPodsExpression: "max_pods * 16"}`}, "322 70m 3797Mi", ""},
		"fails on this type": {scene{node: `kubelet: {maxPodsExpression: "max_pods - 100"}`}, "29 70m 574Mi", "maxPodsExpression is set aside"},

		"vpc-cni":            {scene{agent: network("vpc-cni")}, "29 70m 574Mi", ""},
		"prefixes":           {scene{agent: network("prefix-delegation")}, "110 70m 1465Mi", ""},
		"few prefixes":       {scene{agent: network("prefix-delegation"), edit: machine("t3.micro", 2, 950)}, "34 70m 629Mi", ""},
		"prefixes, 32 CPUs":  {scene{agent: network("prefix-delegation"), edit: machine("m5.8xlarge", 32, 1<<17)}, "250 150m 3005Mi", ""},
		"prefixes under Xen": {scene{agent: network("prefix-delegation"), edit: machine("m4.large", 2, 7600)}, "20 70m 475Mi", "no Nitro instance"},
		"custom-networking":  {scene{agent: network("custom-networking")}, "20 70m 475Mi", ""},
		"cilium-eni":         {scene{agent: network("cilium-eni")}, "27 70m 552Mi", ""},
		"overlay":            {scene{agent: network("overlay")}, "110 70m 1465Mi", ""},
		"overlay, new type":  {scene{agent: network("overlay"), edit: func(f *facts.Facts) { f.Instance.Type, f.Lookups.Limits = "z99.large", nil }}, "110 70m 1465Mi", ""},
		"overlay, small RAM": {scene{agent: network("overlay"), edit: machine("t3.micro", 2, 950)}, "20 70m 475Mi", ""},
		"mode, expression":   {scene{agent: network("overlay"), node: `kubelet: {maxPodsExpression: "max_pods / 2"}`}, "55 70m 860Mi", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.build(t)
			equal(t, "pods, CPU and memory", fmt.Sprintln(p.value(kubelet.ConfigPath, "maxPods"),
				p.value(kubelet.ConfigPath, "kubeReserved", "cpu"), p.value(kubelet.ConfigPath, "kubeReserved", "memory")), c.want+"\n")
			p.warns(c.warning)
		})
	}
}

func TestNewTypeWaitsForItsLimits(t *testing.T) {
	p := scene{edit: func(f *facts.Facts) { f.Instance.Type, f.Lookups.Limits = "z99.large", nil }}.build(t)
	equal(t, "waiting", p.Waiting, []string{"EC2's limits for the instance type z99.large"})
	equal(t, "a guessed config is planned", p.has(kubelet.ConfigPath), false)
}
