package source

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/test/fakecloud"
)

func kinds(ctx context.Context, l *Lifecycle) (found []Kind) {
	notices, _ := l.Notices(ctx)
	for _, notice := range notices {
		found = append(found, notice.Kind)
	}
	return found
}

func TestNotices(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	client := cloud.New(t.TempDir())
	if notices, err := NewLifecycle(client).Notices(t.Context()); len(notices) > 0 || err != nil {
		t.Fatalf("a quiet instance has %v, %v", notices, err)
	}
	fake.Update(func() {
		fake.Default.Metadata = tags{
			fakecloud.SpotPath: fakecloud.SpotNotice, fakecloud.RebalancePath: fakecloud.RebalanceNotice,
			fakecloud.MaintenancePath: fakecloud.MaintenanceNotice, fakecloud.TargetStatePath: "Terminated",
		}
	})
	l := NewLifecycle(client)
	notices, err := l.Notices(t.Context())
	all := []Kind{SpotInterruption, AutoScalingTermination, RebalanceRecommendation, ScheduledMaintenance}
	if got := kinds(t.Context(), l); err != nil || !slices.Equal(got, all) {
		t.Fatalf("got %v, %v", got, err)
	}
	if got := notices[3].Time; !got.Equal(time.Date(2030, 1, 21, 9, 0, 43, 0, time.UTC)) {
		t.Errorf("the maintenance is at %v", got)
	}
	policy := config.Lifecycle{SpotInterruption: config.ActionDrain}
	if notices[0].Action(policy) != config.ActionDrain || notices[2].Action(policy) != config.ActionReport {
		t.Error("actions do not follow config")
	}

	for _, fault := range everyFault() {
		fault.Op = "imds:meta-data/"
		mend := fake.Inject(fault)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if got := kinds(ctx, l); !slices.Equal(got, all) {
			t.Errorf("under %+v the notices became %v", fault, got)
		}
		cancel()
		mend()
		kinds(t.Context(), l)
	}

	fake.Update(func() {
		fake.Default.Metadata = tags{fakecloud.MaintenancePath: `[{"Code": "system-reboot", "State": "canceled"}]`}
	})
	for range 25 {
		kinds(t.Context(), l)
	}
	if got := kinds(t.Context(), l); len(got) > 0 {
		t.Errorf("%v outlived their withdrawal", got)
	}
}

func TestWarmed(t *testing.T) {
	fake, _ := fakecloud.Start(t)
	client := cloud.New(t.TempDir())
	for state, want := range map[string]bool{"Warmed:Stopped": true, "Warmed:Hibernated": true, "InService": false, "Standby": false} {
		fake.Update(func() { fake.Default.Metadata[fakecloud.TargetStatePath] = state })
		if got, err := Warmed(t.Context(), client); got != want || err != nil {
			t.Errorf("%s: got %v, %v", state, got, err)
		}
	}
}
