package bench

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeward/nodeward/test/bed"
)

func TestBoot(t *testing.T) {
	compareBoots(t, 11, "no delay", bed.Container, "")
}

func TestBootWithDelay(t *testing.T) {
	cloud := bed.Shared(t).Cloud
	cloud.Update(func() { cloud.IMDSDelay, cloud.APIDelay = 2*time.Millisecond, 150*time.Millisecond })
	defer cloud.Update(func() { cloud.IMDSDelay, cloud.APIDelay = 0, 0 })
	compareBoots(t, 11, "2 ms IMDS, 150 ms AWS", bed.Container, "")
}

func TestBootCold(t *testing.T) {
	compareBoots(t, 3, "QEMU, cold page cache", bed.Machine, "sync; echo 3 >/proc/sys/vm/drop_caches")
}

// compareBoots times the first start of each agent, on a new node every time.
func compareBoots(t *testing.T, rounds int, setting string, boot func(bed.T, ...bed.Option) *bed.Node, before string) {
	measures := []string{"Start to kubelet's exec, " + setting, "Start to Node Ready, " + setting}
	compare(t, rounds, measures, func(t *testing.T, a agent) []time.Duration {
		// A container may not lower its OOM score, and kubelet would sleep 200 ms over trying.
		node := boot(t, append(a.install(t), bed.NodeConfig("kubelet: {config: {oomScoreAdj: 0}}"))...)
		settle(t, node)
		waitReady := watchReady(t, node)
		ahead := time.Until(time.UnixMicro(int64(number(t, node, "echo ${EPOCHREALTIME/.}"))))

		node.Run(t, before+"\nsystemctl start --no-block "+a.unit)
		ready := waitReady().Add(ahead)

		// The clock starts when systemd starts the first unit, which may be one that the agent pulls in.
		start := timestamp(t, node, a.unit, "Unit InactiveExitTimestamp")
		if containerd := timestamp(t, node, "containerd.service", "Unit InactiveExitTimestamp"); containerd.Before(start) {
			start = containerd
		}
		return []time.Duration{timestamp(t, node, "kubelet.service", "Service ExecMainStartTimestamp").Sub(start), ready.Sub(start)}
	})
}

// watchReady returns a function that waits for the Node to turn Ready, and says when it did.
func watchReady(t *testing.T, node *bed.Node) func() time.Time {
	stream, err := node.Cluster.Watch("/api/v1/nodes", node.Name)
	if err != nil {
		t.Fatal(err)
	}
	return func() time.Time {
		defer stream.Close()
		defer time.AfterFunc(node.Patience(), func() { stream.Close() }).Stop()
		for events := json.NewDecoder(stream); ; {
			var event struct{ Object corev1.Node }
			if err := events.Decode(&event); err != nil {
				t.Fatalf("waiting for %s to be Ready: %v", node.Name, err)
			}
			if bed.Condition(&event.Object, corev1.NodeReady).Status == corev1.ConditionTrue {
				return time.Now()
			}
		}
	}
}

// timestamp reads a time that systemd keeps, given as its interface and name, to the microsecond.
func timestamp(t *testing.T, node *bed.Node, unit, property string) time.Time {
	object := "/org/freedesktop/systemd1/unit/" + strings.ReplaceAll(unit, ".", "_2e")
	micros := number(t, node, "busctl get-property org.freedesktop.systemd1 "+object+" org.freedesktop.systemd1."+property+" | cut -d' ' -f2")
	if micros == 0 {
		t.Fatalf("%s has no %s", unit, property)
	}
	return time.UnixMicro(int64(micros))
}
