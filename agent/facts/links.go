package facts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/nic"
)

// Links are the network interfaces that the instance was launched with.
type Links struct {
	// Primary is zero where no card has its MAC, as in a container. It has
	// addresses only if there are others.
	Primary   Link   `json:"primary,omitzero"`
	Secondary []Link `json:"secondary,omitempty"`
	// Crowded says that there are cards besides the primary, ours or not.
	Crowded bool `json:"crowded,omitempty"`
}

// GatherLinks finds the ENIs that are the instance's own. known is the answer
// from earlier in this instance's life, if any: no other ENI becomes ours.
func GatherLinks(ctx context.Context, imds *cloud.Client, known Links) (Links, error) {
	links, err := gatherLinks(ctx, imds, "", known)
	if err != nil {
		return Links{}, fmt.Errorf("looking up the network interfaces: %w", err)
	}
	return links, nil
}

func gatherLinks(ctx context.Context, imds *cloud.Client, root string, known Links) (Links, error) {
	answers, err := askAll(ctx, imds, "", "mac", macsPath)
	if err != nil {
		return Links{}, err
	}
	primary, macs := answers[0], strings.Fields(strings.ReplaceAll(answers[1], "/", ""))
	if !slices.Contains(macs, primary) {
		return Links{}, errors.New("IMDS does not list the primary yet")
	}
	// IMDS has answered, so the driver is loaded.
	if _, ok := nic.Find(root, primary); !ok {
		return known, nil
	}
	for _, card := range nic.Cards(root) {
		macs = append(macs, card.MAC) // IMDS lags behind.
	}
	slices.Sort(macs)
	others := slices.DeleteFunc(slices.Compact(macs), func(mac string) bool { return mac == primary })
	links := Links{Primary: Link{MAC: primary}, Crowded: len(others) > 0}
	ours, err := ownMACs(ctx, imds, root, known, others)
	if err != nil || len(ours) == 0 {
		return links, err
	}

	all := make([]Link, 1+len(ours))
	var group errgroup.Group
	group.SetLimit(4) // IMDS drops what comes too fast, and an instance can have dozens.
	for i, mac := range append([]string{primary}, ours...) {
		group.Go(func() (err error) {
			all[i], err = describeLink(ctx, imds, mac)
			return err
		})
	}
	err = group.Wait()
	links.Primary, links.Secondary = all[0], all[1:]
	return links, err
}

// ownMACs tells the launch's ENIs from the CNI's. It decides once: one that is
// absent for a time stays ours.
func ownMACs(ctx context.Context, imds *cloud.Client, root string, known Links, macs []string) (ours []string, err error) {
	if known.Primary.MAC != "" || len(macs) == 0 {
		for _, link := range known.Secondary {
			ours = append(ours, link.MAC)
		}
		return ours, nil
	}
	instance, err := imds.Identity(ctx)
	if err != nil {
		return nil, err
	}
	// nodeadm keeps a file for each card, which names its owner.
	verdicts := filepath.Join("/", root, "etc/eks/nodeadm/udev-net-manager", filepath.Base(instance.ID))
	_, notNodeadm := os.Stat(verdicts)
	_, notRunning := os.Stat(filepath.Join("/", root, "run/containerd/io.containerd.runtime.v2.task/k8s.io"))
	return slices.DeleteFunc(macs, func(mac string) bool {
		card, present := nic.Find(root, mac)
		switch {
		case notNodeadm == nil:
			owner, _ := os.ReadFile(filepath.Join(verdicts, card.Name))
			return strings.TrimSpace(string(owner)) != "io.systemd.Network"
		case notRunning == nil: // A card that networkd looks after must not be orphaned.
			return !present || card.NetworkFile() == ""
		default: // No pod has run, so no CNI has.
			return false
		}
	}), nil
}
