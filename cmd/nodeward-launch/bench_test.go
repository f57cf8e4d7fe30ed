package main

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkProcess times whole runs of the binary, from exec to exit.
func BenchmarkProcess(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "nodeward-launch")
	if out, err := exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	cloud := startAccount(b)
	cloud.APIDelay, cloud.Catalog.PageSize = 50*time.Millisecond, 0
	many, large := writeFile(b, "many.yaml", manyGroups(100)), writeFile(b, "large.yaml", withFile(noise(14_000)))
	userdata := func(args ...string) []string { return append([]string{"userdata", "-f", plain}, args...) }
	for _, run := range []struct {
		name string
		args []string
	}{
		{"userdata/nodeconfig", userdata()},
		{"userdata/eksctl", userdata("-f", clusterFile, "--nodegroup", "batch")},
		{"userdata/ignition", userdata(append(format("ignition"), "-f", clusterFile, "--nodegroup", "batch")...)},
		{"userdata/100-groups", userdata("-f", many, "--nodegroup", "g99")},
		{"userdata/gzip", userdata("-f", large, "--base64")},
		{"decode/small", []string{"decode", plain}},
		{"decode/gzip", []string{"decode", writeFile(b, "large.gz", generate(readFile(b, large)).ok(b))}},
		{"preflight/1-group/50ms-a-call", []string{"preflight", "-f", many, "--nodegroup", "g0"}},
		{"preflight/100-groups/50ms-a-call", []string{"preflight", "-f", many}},
	} {
		b.Run(run.name, func(b *testing.B) {
			calls, cpu := cloud.Count(""), time.Duration(0)
			for b.Loop() {
				cmd := exec.Command(binary, run.args...)
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, out)
				}
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(cloud.Count("")-calls)/float64(b.N), "calls/op")
		})
	}
}
