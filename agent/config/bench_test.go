package config_test

import (
	"fmt"
	"testing"

	"github.com/nodeward/nodeward/agent/config"
)

// BenchmarkLoad grows each kind of input tenfold. test/bench times the whole process.
func BenchmarkLoad(b *testing.B) {
	for name, document := range map[string]string{
		"settings": `kubelet: {config: {maxPods: %[1]d, kubeReserved: {cpu: %[1]dm}}, flags: [--node-labels=l%[1]d=a]}
containerd: {config: "[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.r%[1]d]\nruntime_type = 'a'"}
instance: {environment: {default: {V%[1]d: a}}}`,
		"faults": "kubelet: {config: {maxPod%[1]d: 1, featureGates: {NoSuchGate%[1]d: true}}, flags: [--no-such-flag-%[1]d]}",
	} {
		for _, count := range []int{50, 500} {
			layers := []config.Layer{{Name: "user-data", Data: readFile(b, inputs, "plain.yaml")}}
			for i := range count {
				layers = append(layers, config.Layer{Name: fmt.Sprint(i), Data: []byte(node(fmt.Sprintf(document, i)))})
			}
			b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
				for b.Loop() {
					if got := config.Load(layers, kubelet134); (len(got.Faults) > 0) != (name == "faults") {
						b.Fatal(got.Faults.Err())
					}
				}
			})
		}
	}
}
