package containerd

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/nodeward/nodeward/agent/config"
	"github.com/nodeward/nodeward/agent/facts"
	"github.com/nodeward/nodeward/agent/resource"
)

// archivedPause is the name of the image in facts.PauseArchive.
const archivedPause = "localhost/kubernetes/pause:latest"

// sandbox plans the pause image. kubelet does not wait for it: no pod arrives
// before the node has registered.
func (p *planner) sandbox() {
	key := images("pinned_images", "sandbox")
	name := text(p.declared, key)
	// bootstrap.sh fills in this word of a --containerd-config-file.
	if name == "" || name == "SANDBOX_IMAGE" {
		name = cmp.Or(p.cfg.Agent.SandboxImage, p.regionalPause())
		if p.facts.Host.PauseArchive {
			name = archivedPause
		}
	}
	// containerd pins by the full name, so that one without a tag gets collected.
	if !strings.ContainsAny(path.Base(name), ":@") {
		name += ":latest"
	}
	key.Set(p.declared, name)

	image := resource.Image{
		Order:       resource.Order{Phase: resource.Run, Needs: []resource.ID{resource.UnitID(resource.Containerd)}},
		Socket:      p.plan.Socket,
		Name:        name,
		Snapshotter: cmp.Or(p.setting(images("snapshotter")), "overlayfs"),
	}
	if name == archivedPause && p.facts.Host.PauseArchive {
		image.Archive = facts.PauseArchive
	}
	p.plan.Resources = append(p.plan.Resources, image)
}

// regionalPause names the pause image in EKS's own registry.
func (p *planner) regionalPause() string {
	bootstrap := cmp.Or(p.cfg.Agent.Bootstrap, &config.Bootstrap{})
	account, region := eksRegistry(p.facts.Instance.Region)
	if bootstrap.PauseContainerAccount != "" {
		account, region = bootstrap.PauseContainerAccount, p.facts.Instance.Region
	}
	service := "ecr"
	if p.facts.Host.FIPS && hasFIPSRegistry(region) {
		service = "ecr-fips"
	}
	domain := cmp.Or(p.facts.Instance.Domain, "amazonaws.com")
	host := fmt.Sprintf("%s.dkr.%s.%s.%s", account, service, region, domain)
	// Only ECR's dual-stack names have an IPv6 address.
	dualStack := map[string]string{"amazonaws.com": "on.aws", "amazonaws.com.cn": "on.amazonwebservices.com.cn"}[domain]
	if !p.facts.Instance.IPv4.IsValid() && dualStack != "" {
		host = fmt.Sprintf("%s.dkr-%s.%s.%s", account, service, region, dualStack)
	}
	return host + "/eks/pause:" + cmp.Or(bootstrap.PauseContainerVersion, "3.10")
}

func hasFIPSRegistry(region string) bool {
	return strings.HasPrefix(region, "us-") && !strings.HasPrefix(region, "us-iso")
}

// eksRegistry returns where a node in region finds EKS's images. A region that
// is newer than this list borrows the first one of its partition.
func eksRegistry(region string) (account, home string) {
	partitions := []struct{ prefix, accounts string }{
		{"cn-", "cn-northwest-1=961992271922 cn-north-1=918309763551"},
		{"us-gov-", "us-gov-west-1=013241004608 us-gov-east-1=151742754352"},
		{"us-iso-", "us-iso-east-1=725322719131 us-iso-west-1=608367168043"},
		{"us-isob-", "us-isob-east-1=187977181151"},
		{"us-isof-", "us-isof-south-1=676585237158"},
		{"eu-isoe-", "eu-isoe-west-1=249663109785"},
		{"eusc-", "eusc-de-east-1=877088126301"},
		{"", `us-west-2,us-west-1,us-east-1,us-east-2,ca-central-1,sa-east-1=602401143452
			eu-central-1,eu-north-1,eu-west-1,eu-west-2,eu-west-3=602401143452
			ap-northeast-1,ap-northeast-2,ap-northeast-3,ap-south-1,ap-southeast-1,ap-southeast-2=602401143452
			af-south-1=877085696533 ap-east-1=800184023465 ap-east-2=533267051163 ap-south-2=900889452093
			ap-southeast-3=296578399912 ap-southeast-4=491585149902 ap-southeast-5=151610086707
			ap-southeast-6=333609536671 ap-southeast-7=121268973566 ca-west-1=761377655185 eu-central-2=900612956339
			eu-south-1=590381155156 eu-south-2=455263428931 il-central-1=066635153087 me-central-1=759879836304
			me-south-1=558608220178 mx-central-1=730335286997`},
	}
	for _, partition := range partitions {
		if !strings.HasPrefix(region, partition.prefix) {
			continue
		}
		for entry := range strings.FieldsSeq(partition.accounts) {
			regions, owner, _ := strings.Cut(entry, "=")
			for listed := range strings.SplitSeq(regions, ",") {
				if home == "" || listed == region {
					account, home = owner, listed
				}
			}
		}
		break
	}
	return account, home
}
