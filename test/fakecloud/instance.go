package fakecloud

import (
	"fmt"
	"net/netip"
	"strings"
	"time"
)

// Instance is one EC2 instance.
type Instance struct {
	ID, Type, Region, Zone string
	// Partition and Domain are aws and amazonaws.com in most regions.
	Partition, Domain string
	// Lifecycle is on-demand or spot.
	Lifecycle string
	// PrivateDNSName is what the EC2 API says. It is empty just after a launch.
	PrivateDNSName string
	// UserData is served as it is. Nil gives 404.
	UserData []byte
	// Role is the instance profile's. With none there are no credentials.
	Role string
	// CredentialLife is how long the role's keys are said to last. Zero means six hours.
	CredentialLife time.Duration
	Tags           map[string]string
	// HideTags keeps the tags out of IMDS. The EC2 API still has them.
	HideTags bool
	// NICs has the primary first.
	NICs []NIC
	// BlockDevices maps a name such as ebs1 to a device such as sdi.
	BlockDevices map[string]string
	// Metadata adds to or overrides the paths under meta-data/. See the
	// constants for those that announce an event.
	Metadata map[string]string
	// ClockAhead is how far the dates on IMDS's replies are ahead of this machine.
	ClockAhead time.Duration

	// Access is what the token webhook makes of the instance's role.
	Access Access
	// NameByID has the webhook name the node by ID, not by PrivateDNSName.
	NameByID bool
}

// NIC is a network interface.
type NIC struct {
	MAC          string
	Device, Card int
	IPv4, IPv6   []netip.Addr
	// Subnet and Subnet6 are the subnet's blocks, and VPC is the VPC's.
	Subnet, Subnet6 netip.Prefix
	VPC             []netip.Prefix
}

// Keys of Instance.Metadata, and values for them as EC2 writes them.
const (
	SpotPath   = "spot/instance-action"
	SpotNotice = `{"action": "terminate", "time": "2030-09-18T08:22:00Z"}`

	RebalancePath   = "events/recommendations/rebalance"
	RebalanceNotice = `{"noticeTime": "2030-10-27T08:22:00Z"}`

	MaintenancePath   = "events/maintenance/scheduled"
	MaintenanceNotice = `[{"NotBefore": "21 Jan 2030 09:00:43 GMT", "Code": "system-reboot", "Description": "scheduled reboot",
		"EventId": "instance-event-0d59937288b749b32", "NotAfter": "21 Jan 2030 09:17:23 GMT", "State": "active"}]`

	// TargetStatePath holds InService, Terminated, Warmed:Stopped and the like.
	TargetStatePath = "autoscaling/target-lifecycle-state"
)

func newInstance(n int, addr netip.Addr) *Instance {
	i := &Instance{
		ID: fmt.Sprintf("i-%017x", 0x1234567890abcdef+uint64(n)), Type: "m4.xlarge",
		Region: "us-west-2", Zone: "us-west-2a", Partition: "aws", Domain: "amazonaws.com",
		Lifecycle: "on-demand", Role: "node",
		Tags: map[string]string{}, Metadata: map[string]string{},
		BlockDevices: map[string]string{"ami": "/dev/xvda", "root": "/dev/xvda"},
	}
	nic := NIC{MAC: fmt.Sprintf("0e:49:61:0f:%02x:%02x", n>>8, n&0xff)}
	host := i.ID
	if addr.Is4() {
		host = "ip-" + strings.ReplaceAll(addr.String(), ".", "-")
		nic.IPv4, nic.Subnet = []netip.Addr{addr}, netip.PrefixFrom(addr, 24).Masked()
		nic.VPC = []netip.Prefix{netip.PrefixFrom(addr, 16).Masked()}
	} else {
		nic.IPv6, nic.Subnet6 = []netip.Addr{addr}, netip.PrefixFrom(addr, 64).Masked()
	}
	i.NICs = []NIC{nic}
	i.PrivateDNSName = host + ".us-west-2.compute.internal"
	return i
}

// Credentials returns the keys of the instance's role.
func (i *Instance) Credentials() (accessKey, secretKey, sessionToken string) {
	return "ASIA" + strings.ToUpper(strings.TrimPrefix(i.ID, "i-")), "secret/" + i.ID, "session+" + i.ID + "/=="
}

func (i *Instance) roleARN() string {
	return fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", i.Partition, Account, i.Role, i.ID)
}

// holder returns the instance whose role has this access key, if any.
func (c *Cloud) holder(accessKey string) *Instance {
	for _, i := range c.instances {
		if key, _, _ := i.Credentials(); key == accessKey {
			return i
		}
	}
	return nil
}
