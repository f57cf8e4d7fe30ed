package fakecloud

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

const imageID = "ami-0123456789abcdef0"

// tree returns all that IMDS serves for the instance, by path.
func (i *Instance) tree() map[string]string {
	primary := i.NICs[0]
	ipv4, _, _ := strings.Cut(lines(primary.IPv4), "\n")
	ipv6, _, _ := strings.Cut(lines(primary.IPv6), "\n")
	meta := map[string]string{
		"ami-id": imageID, "ami-launch-index": "0",
		"instance-id": i.ID, "instance-type": i.Type, "instance-life-cycle": i.Lifecycle,
		"hostname": i.PrivateDNSName, "local-hostname": i.PrivateDNSName,
		"local-ipv4": ipv4, "ipv6": ipv6, "mac": primary.MAC,
		"placement/availability-zone": i.Zone, "placement/region": i.Region,
		"services/domain": i.Domain, "services/partition": i.Partition,
		MaintenancePath: "[]",
	}
	for n, nic := range i.NICs {
		for key, value := range nic.metadata(n) {
			meta["network/interfaces/macs/"+nic.MAC+"/"+key] = value
		}
	}
	for name, device := range i.BlockDevices {
		meta["block-device-mapping/"+name] = device
	}
	if i.Role != "" {
		key, secret, token := i.Credentials()
		now := time.Now().UTC().Truncate(time.Second)
		meta["iam/security-credentials/"+i.Role] = document(object{
			"Code": "Success", "Type": "AWS-HMAC", "LastUpdated": now, "Expiration": now.Add(cmp.Or(i.CredentialLife, 6*time.Hour)),
			"AccessKeyId": key, "SecretAccessKey": secret, "Token": token,
		})
	}
	maps.DeleteFunc(meta, func(_, value string) bool { return value == "" })
	if !i.HideTags {
		for key, value := range i.Tags {
			meta["tags/instance/"+key] = value
		}
	}
	maps.Copy(meta, i.Metadata)

	tree := map[string]string{"dynamic/instance-identity/document": document(object{
		"accountId": Account, "architecture": "x86_64", "imageId": imageID, "version": "2017-09-30",
		"instanceId": i.ID, "instanceType": i.Type, "region": i.Region, "availabilityZone": i.Zone,
		"privateIp": ipv4, "pendingTime": "2025-01-01T00:00:00Z",
	})}
	for name, value := range meta {
		tree["meta-data/"+name] = value
	}
	if i.UserData != nil {
		tree["user-data"] = string(i.UserData)
	}
	return tree
}

func (nic NIC) metadata(n int) map[string]string {
	block := func(p netip.Prefix) string {
		if !p.IsValid() {
			return ""
		}
		return p.String()
	}
	return map[string]string{
		"mac": nic.MAC, "interface-id": fmt.Sprintf("eni-%017x", n+1), "owner-id": Account,
		"device-number": strconv.Itoa(nic.Device), "network-card": strconv.Itoa(nic.Card),
		"local-ipv4s": lines(nic.IPv4), "ipv6s": lines(nic.IPv6),
		"subnet-id": "subnet-0123456789abcdef0", "vpc-id": "vpc-0123456789abcdef0",
		"subnet-ipv4-cidr-block": block(nic.Subnet), "subnet-ipv6-cidr-blocks": block(nic.Subnet6),
		"vpc-ipv4-cidr-blocks": lines(nic.VPC),
	}
}

func lines[T fmt.Stringer](values []T) string {
	texts := make([]string, len(values))
	for n, value := range values {
		texts[n] = value.String()
	}
	return strings.Join(texts, "\n")
}

func document(fields object) string {
	text, _ := json.MarshalIndent(fields, "", "  ")
	return string(text)
}
